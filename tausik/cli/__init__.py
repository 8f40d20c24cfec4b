"""The tausik command: arguments in, text or JSON out."""
