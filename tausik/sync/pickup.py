"""Imports what has reached the default branch. It reads commits, so what is checked out plays no part."""

import os
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from tausik.git.commands import ask
from tausik.git.worktrees import find_worktree
from tausik.store.database import reading
from tausik.store.home import SHARING_MARK
from tausik.sync import stamps, trunk
from tausik.sync.sources import Commit
from tausik.work.records import book

if TYPE_CHECKING:
    from tausik.sync.importing import Imported

_REMEMBERED = 3  # more than the local tip and the remote's


def pick_up(root: Path) -> "Imported | None":
    """None if no state file, receipt or key has arrived."""
    if not find_worktree(root):  # an archive of the project
        return None
    found = trunk.find(root)
    # Taken first, so that a ref which moves meanwhile is noticed next time.
    stamp = stamps.take(root, [found.local, found.remote, f"refs/heads/{found.here}"])
    with reading(root) as db:
        picked = stamps.arrivals(db)
    report = None
    for commit in trunk.arrived(root, found):
        if _is_new(root, commit, picked):
            picked, report = _absorb(root, commit, report)
    if picked is not None:
        register_driver(root)
    stamps.keep(root, picked, stamp)
    return _finished(root, report) if report else None


def register_driver(root: Path) -> None:
    """Git takes a merge driver from no tracked file. Where ours fails, the file gets git's usual conflict markers."""
    ours = shlex.join([Path(sys.executable).as_posix(), "-P", "-m", "tausik", "state", "merge"]).replace("%", "%%")
    key, command = "merge.tausik.driver", f"{ours} %P %A %B || git merge-file -L ours -L base -L theirs %A %O %B"
    if os.fsdecode(ask(root, "config", key, may_fail=True)).strip() != command:
        ask(root, "config", key, command, may_fail=True)  # a sandbox may keep git's folder read-only


def _is_new(root: Path, commit: str, picked: list[str] | None) -> bool:
    if picked and (commit in picked or trunk.is_within(root, [commit], trunk.existing(root, picked))):
        return False
    return bool(ask(root, "ls-tree", commit, "--", os.path.realpath(root / SHARING_MARK)))


def _absorb(root: Path, commit: str, report: "Imported | None") -> "tuple[list[str], Imported | None]":
    with book(root) as records:
        earlier = trunk.existing(root, stamps.arrivals(records.db) or [])  # another process may have come first
        source = Commit(root, commit, earlier)
        if not source.is_unchanged:
            from tausik.sync import importing  # most commits hold only code

            report = report or importing.Imported()
            importing.absorb(records, source, report, branch=None, may_destroy=True)
        picked = list(dict.fromkeys([commit, *earlier]))[:_REMEMBERED]
        stamps.set_arrivals(records.db, picked)
    return picked, report


def _finished(root: Path, report: "Imported") -> "Imported":
    from tausik.sync.importing import finish

    finish(root, report)
    return report
