"""Every question that TAUSIK asks of git."""
