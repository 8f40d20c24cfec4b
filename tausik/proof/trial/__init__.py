"""Trials: pytest run in a child process, on the baseline's code or on sabotaged code. Nothing of them is recorded."""
