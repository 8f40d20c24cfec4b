"""Puts a database of ours where the original's is. A kill at any point leaves the one or the other, whole."""

import filecmp
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path

from tausik.store.copies import back_up, copy_path, remove, sidecars
from tausik.store.database import APPLICATION_ID, database_path, open_file, refusals
from tausik.store.home import ensure_home
from tausik.store.migrations import MIGRATIONS
from tausik.sync.original.source import LOGS, Source, copy_with_logs, in_use, stamp_of


def backups(root: Path) -> Iterator[Path]:
    """The names that they take, oldest first."""
    path = database_path(root)
    return (path.with_name(f"{path.name}.original{f'.{number}' if number > 1 else ''}") for number in count(1))


def backup_for(root: Path, source: Source) -> Path:
    """A free name, or the one under which an interrupted import has put the same bytes."""
    return next(file for file in backups(root) if not file.exists() or _is_same(file, source.copy))


@contextmanager
def replacing(root: Path, source: Source, backup: Path) -> Iterator[sqlite3.Connection]:
    """A write transaction on the database that takes the original's place when the block ends."""
    path, copy = database_path(root), copy_path(root)
    with refusals(path):
        fresh = ensure_home(path.parent.parent) / f"{path.name}.importing.{os.getpid()}"
        try:
            remove(fresh)
            if copy and copy.exists():  # the original's file was put over a database of ours
                with refusals(copy, "Move it away, and run this again."):
                    back_up(copy, fresh)
            with closing(open_file(fresh, APPLICATION_ID, MIGRATIONS)) as db:
                db.execute("BEGIN IMMEDIATE")
                db.execute("UPDATE state SET token = randomblob(16)")  # the copy is behind from now on
                yield db
                db.execute("COMMIT")
            _set_aside(path, source, backup)
            fresh.replace(path)
        finally:
            remove(fresh)
        for leftover in path.parent.glob(f"{path.name}.importing.*"):
            leftover.unlink(missing_ok=True)


def _set_aside(path: Path, source: Source, backup: Path) -> None:
    if stamp_of(path) != source.stamp:
        raise in_use(path)
    if is_new := not backup.exists():
        copy_with_logs(source.copy, backup)
    if not any(log.exists() for log in sidecars(path)):
        return
    # A log that stayed would be taken for the new file's. SQLite folds it in, unless someone has the database open.
    with closing(sqlite3.connect(path, timeout=0.5, isolation_level=None)) as db:
        try:
            db.execute("PRAGMA journal_mode = DELETE").fetchall()
            db.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if is_new:
                remove(backup)
            if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY:
                raise in_use(path) from error
            raise
    for log in sidecars(path):
        log.unlink(missing_ok=True)


def _is_same(first: Path, second: Path) -> bool:
    pairs = [(Path(f"{first}{suffix}"), Path(f"{second}{suffix}")) for suffix in ("", *LOGS)]
    return all(a.exists() == b.exists() and (not a.exists() or filecmp.cmp(a, b, shallow=False)) for a, b in pairs)
