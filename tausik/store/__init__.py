"""Where TAUSIK keeps things: the .tausik folder and its SQLite database."""
