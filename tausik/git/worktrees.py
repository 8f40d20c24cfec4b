"""Where a work tree keeps its git files. Importing GitPython takes longer than most commands, so these are read."""

import os
from pathlib import Path
from typing import NamedTuple

MAIN = "main"  # no linked worktree's id is this, since theirs have a slash


class Worktree(NamedTuple):
    top: str
    own: str  # its git folder
    common: str  # the one that all worktrees share


class LinkedWorktree(NamedTuple):
    name: str
    twin: Path  # the same folder in the main worktree, or under the repository itself when that is bare


def find_worktree(folder: Path) -> Worktree | None:
    """The work tree that holds `folder`; None outside git."""
    top = os.path.realpath(folder)
    while not os.path.exists(os.path.join(top, ".git")):
        if top == os.path.dirname(top):
            return None
        top = os.path.dirname(top)
    own = _follow_pointer(top, ".git") or os.path.join(top, ".git")
    return Worktree(top, own, _follow_pointer(own, "commondir") or own)


def prefix_of(folder: Path, worktree: Worktree) -> str:
    """The path from the top of the work tree to `folder`."""
    return os.path.relpath(os.path.realpath(folder), worktree.top).replace(os.sep, "/")


def linked_worktree(folder: Path) -> LinkedWorktree | None:
    """The linked worktree that holds `folder`; None in a main worktree, in a submodule and outside git."""
    found = find_worktree(folder)
    if found is None or found.own == found.common:
        return None
    if os.path.basename(found.common) == ".git":
        main = os.path.dirname(found.common)
    else:
        from tausik.git.commands import configured_worktree  # which imports this module

        main = configured_worktree(found)
    return LinkedWorktree(os.path.basename(found.own), Path(main, prefix_of(folder, found)))


def main_root(root: Path) -> Path:
    """The project's root in the main worktree."""
    linked = linked_worktree(root)
    return linked.twin if linked else root


def worktree_id(folder: Path) -> str:
    found = find_worktree(folder)
    return MAIN if found is None or found.own == found.common else _linked_id(found.own)


def worktree_exists(folder: Path, identity: str) -> bool:
    found = find_worktree(folder)
    if identity == MAIN or found is None:
        return identity == MAIN
    own = os.path.join(found.common, "worktrees", identity.partition("/")[0])
    link = _follow_pointer(own, "gitdir")
    return link is not None and os.path.exists(link) and _linked_id(own) == identity


def branch(folder: Path) -> str | None:
    found = find_worktree(folder)
    head = _first_line(os.path.join(found.own, "HEAD")) if found else None
    name = head.partition("ref: refs/heads/")[2] if head else ""
    return name if name not in ("", ".invalid") else None  # reftable keeps the real one elsewhere


def _linked_id(own: str) -> str:
    # With the time of its creation: git gives a removed worktree's name to the next one.
    return f"{os.path.basename(own)}/{os.stat(os.path.join(own, 'commondir')).st_mtime_ns}"


def _follow_pointer(folder: str, name: str) -> str | None:
    target = _first_line(os.path.join(folder, name))
    return target and os.path.realpath(os.path.join(folder, target.removeprefix("gitdir: ")))


def _first_line(file: str) -> str | None:
    if not os.path.isfile(file):
        return None
    with open(file, "rb") as stream:
        return os.fsdecode(stream.read()).rstrip("\r\n")
