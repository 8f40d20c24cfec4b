"""The built-in checks, each a plugin."""
