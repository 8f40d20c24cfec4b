"""Imports a database of the original TAUSIK, 1.7 to 1.10."""
