"""`tausik mcp`. Only `protocol.py` imports the SDK, which is an extra and slow to load."""
