"""What starting a program depends on. A Python child reports its own reads; for the rest we must assume."""

from __future__ import annotations

import os
from io import FileIO
from os import X_OK, access, stat
from os.path import basename, dirname, join, normpath, splitext
from stat import S_ISREG

from tausik.selection import nodes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from tausik.selection.places import Places

# These read their standard input and the files named to them, and nothing else of a project.
_FILTERS = frozenset(
    {"cat", "less", "more", "head", "tail", "tee", "tr", "sort", "uniq", "cut", "wc", "sed", "echo", "printf"}
    | {"true", "false", "sleep", "yes", "file", "uname", "hostname", "whoami", "id", "ldconfig", "stty", "tput"}
)
_GIT_QUERIES = frozenset({"describe", "rev-parse", "rev-list", "log"})
_PYTHONS = ("python", "pypy")


def dependencies(places: Places, command: list[str], folder: str, search_path: str) -> Iterator[tuple[str, str]]:
    """Pairs of a kind and an absolute path, or an empty one where the kind has no subject."""
    program, arguments = command[0], command[1:]
    candidates = [program] if dirname(program) else [join(entry, program) for entry in search_path.split(os.pathsep)]
    if not dirname(program):
        yield nodes.VARIABLE, "PATH"
    for candidate in candidates:
        found = normpath(join(folder, candidate))
        if os.name == "nt" and not splitext(found)[1]:
            found += ".exe"
        yield (nodes.FILE if places.holds(found) else nodes.LIBRARY), found
        if _is_program(found):
            break
    else:
        if os.name != "nt":  # Windows also searches folders that are not on PATH
            return
    name = basename(found).lower().removesuffix(".exe")
    if name.startswith(_PYTHONS) or _is_python_script(found):
        yield nodes.PYTHON_CHILD, ""
        return
    mentions_project = places.holds(folder) or any(places.root in word for word in [found, *arguments])
    if (name in _FILTERS and not places.holds(found)) or arguments in (["--version"], ["-V"]):
        yield from _named_files(arguments, folder)
    elif name == "git" and mentions_project and not _GIT_QUERIES.isdisjoint(arguments[:2]):
        yield nodes.GIT_HEAD, ""
    else:
        yield nodes.VARIABLES, ""
        yield from _named_files(arguments, folder)
        if mentions_project or name != "git":
            yield nodes.TREE, ""


def _named_files(arguments: list[str], folder: str) -> Iterator[tuple[str, str]]:
    return ((nodes.FILE, normpath(join(folder, word))) for word in arguments if word and not word.startswith("-"))


def _is_program(path: str) -> bool:
    return access(path, X_OK) and S_ISREG(stat(path).st_mode)


def _is_python_script(path: str) -> bool:
    try:
        with FileIO(path) as file:
            first_line = file.read(256).partition(b"\n")[0]
    except OSError:
        return False
    return first_line.startswith(b"#!") and b"python" in first_line
