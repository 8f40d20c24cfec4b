"""Epics, stories and tasks, and the rules for starting and closing them."""
