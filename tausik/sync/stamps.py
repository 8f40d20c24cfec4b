"""Tells, without running git, that no ref has moved since this worktree last picked up."""

import json
import os
import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from tausik.git.worktrees import find_worktree
from tausik.store.home import HOME_NAME, write_whole

_FILE = f"{HOME_NAME}/cache/pickup.json"
Stamp = dict[str, str | None]  # a file in git's folder -> what it held


def arrivals(db: sqlite3.Connection | None) -> list[str] | None:
    """The last commits that were picked up, newest first. None: sharing has not reached this clone."""
    text = db and db.execute("SELECT arrivals FROM state").fetchone()[0]
    return json.loads(text) if text else None


def set_arrivals(db: sqlite3.Connection, commits: list[str]) -> None:
    db.execute("UPDATE state SET arrivals = ?", (json.dumps(commits),))


def take(root: Path, refs: Iterable[str]) -> Stamp:
    """Of HEAD and those refs, whether git keeps them loose, packed or in a reftable."""
    worktree = find_worktree(root)
    if worktree is None:
        return {}
    own = {name: _text(worktree.own, name) for name in ("HEAD", "reftable/tables.list")}
    stamp = {ref: _text(worktree.common, ref) for ref in refs}
    with suppress(OSError):
        packed = os.stat(os.path.join(worktree.common, "packed-refs"))
        own["packed-refs"] = f"{packed.st_ino} {packed.st_size} {packed.st_mtime_ns}"
    return stamp | {"": json.dumps([own, _text(worktree.common, "reftable/tables.list")])}


def is_current(root: Path, picked: list[str] | None) -> bool:
    """`picked` is compared too, since the database may have been replaced."""
    try:
        commits, stamp = json.loads((root / _FILE).read_bytes())
        return bool(commits == picked and stamp == take(root, filter(None, stamp)))
    except (OSError, ValueError, TypeError):
        return False


def keep(root: Path, picked: list[str] | None, stamp: Stamp) -> None:
    with suppress(OSError):  # without it, each command asks git
        write_whole(root / _FILE, json.dumps([picked, stamp]).encode())


def _text(folder: str, name: str) -> str | None:
    try:
        with open(os.path.join(folder, name), encoding="latin-1") as stream:
            return stream.read()
    except OSError:
        return None
