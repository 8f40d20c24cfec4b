"""The git hook entry points."""
