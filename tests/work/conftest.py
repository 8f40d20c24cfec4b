"""The command line run in this process, as for the tests of memory."""

from knowledge.conftest import at_work, blank, root, tausik, terminal

__all__ = ["at_work", "blank", "root", "tausik", "terminal"]
