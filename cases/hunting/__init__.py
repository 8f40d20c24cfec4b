"""The parts of hunt.py: projects made at random, edits to them, and a quick way to run pytest."""
