"""The shapes of what is read. A set of words is one string, with spaces between them, which loads much faster."""

from collections.abc import Sequence
from typing import NamedTuple

# Where an import stands.
AT_TOP, IN_FUNCTION, CONDITIONAL, GUARDED = range(4)
# Folders that have no name.
OWN_FOLDER, SOME_FOLDER = ".", "?"
# Why a test cannot run.
REDEFINED, HAS_CONSTRUCTOR = "redefined", "constructor"


class Naming(NamedTuple):
    """The prefixes or patterns by which pytest takes a class or a function for a test."""

    classes: Sequence[str] = ("Test",)
    functions: Sequence[str] = ("test",)


class Module(NamedTuple):
    imports: Sequence[tuple[int, int, str, list[str], int]]  # line, leading dots, module, names taken, where it stands
    # What it binds; also CLASS.MEMBER, and NAME.* where there may be more members. `from . import x` gives only x.*,
    # since in an __init__.py it binds nothing that was not there.
    names: str
    is_open: bool  # it may have any name
    makes_modules: bool  # by sys.modules, __path__ or an import hook
    may_gain_names: bool  # from the code that it calls
    binders: str  # its functions that may bind a name in their caller's module
    applied: str  # what it calls, or decorates with, as it is imported
    injects: Sequence[str]  # the names that it sets in what it imports
    patches: Sequence[str]  # the imported things in which it sets computed names
    words: str  # in its strings, that may name a module
    loads: str  # the names of the folders from which it may load any module
    runs: bool  # as a script
    checkers: str  # its functions that assert
    raisers: str  # those that raise
    versions: Sequence[tuple[int, str, str]]  # line, variable, value

    def may_define(self, name: str) -> bool:
        """Takes a name as Python qualifies it."""
        names, parts = set(self.names.split()), name.split(".")
        inherited = (".".join([*parts[:end], "*"]) for end in range(1, len(parts) + 1))
        has_star = any(taken == ["*"] for _, _, _, taken, _ in self.imports)
        return self.is_open or has_star or name in names or not names.isdisjoint(inherited)


class Tests(NamedTuple):
    dead: Sequence[tuple[int, str, str, int, bool]]  # line, name, why, the line of the cause, whether that is sure
    unchecked: Sequence[tuple[int, str, list[str]]]  # line, name, the names that it uses
    forms: Sequence[tuple[int, str, str, bool]]  # line, name, digest, whether it means the same in another file


class Document(NamedTuple):
    links: Sequence[tuple[int, str]]
    citations: Sequence[tuple[int, str]]  # what looks like a path or a test's id, in a code span or a command
    anchors: str | None  # None: some are generated
    words: str  # that may name a module
    pins: Sequence[tuple[int, str, str]]  # line, distribution and version in a command that installs it
    pages: Sequence[tuple[int, str]]  # that it asks Sphinx for, by a name with no suffix
