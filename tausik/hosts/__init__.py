"""The files that connect a coding agent's host to TAUSIK, and what each host then enforces."""
