"""The pytest entry point: options, hooks and terminal output."""
