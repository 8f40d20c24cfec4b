"""Copies of the database: one that `git clean` cannot reach, and the backups made before migrations."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from tausik.git.worktrees import find_worktree, prefix_of

_STATE = "SELECT user_version, (SELECT token FROM state) FROM pragma_user_version"


class Recording(sqlite3.Connection):
    """Remembers its writes, so that the copy can repeat them instead of being made anew."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.writes: list[tuple[str, Any]] = []

    def execute(self, sql: str, parameters: Any = (), /) -> sqlite3.Cursor:
        cursor = super().execute(sql, parameters)
        if sql.startswith(("INSERT", "UPDATE", "DELETE")):
            self.writes.append((sql, parameters))
        return cursor

    def executemany(self, sql: str, rows: Iterable[Any], /) -> sqlite3.Cursor:
        for row in rows:
            self.execute(sql, row)
        return self.cursor()


def copy_path(root: Path) -> Path | None:
    worktree = find_worktree(root)
    return Path(worktree.common, "tausik", prefix_of(root, worktree), "tausik.db") if worktree else None


@contextmanager
def mirrored(db: Recording, path: Path, copy: Path) -> Iterator[None]:
    """Around the body of a write transaction, whose lock serves for the copy too."""
    before = db.execute(_STATE).fetchone()
    db.writes.clear()
    db.execute("UPDATE state SET token = ?", (os.urandom(16),))
    yield
    # A copy that cannot be written now, as in a sandbox, is behind, and the next write makes it anew.
    with suppress(OSError, sqlite3.Error), closing(_in_state(before, path, copy)) as mirror:
        mirror.executescript("PRAGMA synchronous = OFF; PRAGMA foreign_keys = ON; BEGIN IMMEDIATE")
        for statement, values in db.writes:
            mirror.execute(statement, values)
        mirror.execute("COMMIT")


def back_up(source: Path, target: Path) -> None:
    """What is committed in `source` replaces `target`, all at once. A damaged one replaces nothing."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name("partial.db")
    remove(partial)
    try:
        with closing(sqlite3.connect(source)) as original, closing(sqlite3.connect(partial)) as duplicate:
            original.backup(duplicate)
            require_whole(duplicate)
        for log in sidecars(target):
            log.unlink(missing_ok=True)
        partial.replace(target)
    finally:
        remove(partial)  # on a full disk it holds the last free space


def require_whole(db: sqlite3.Connection) -> None:
    if (verdict := db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
        error = sqlite3.DatabaseError(" ".join(verdict.split()))
        error.sqlite_errorcode = sqlite3.SQLITE_CORRUPT
        raise error


def sidecars(path: Path) -> list[Path]:
    return [path.with_name(path.name + suffix) for suffix in ("-wal", "-shm", "-journal")]


def remove(path: Path) -> None:
    for file in (path, *sidecars(path)):
        file.unlink(missing_ok=True)


def _in_state(state: object, path: Path, copy: Path) -> sqlite3.Connection:
    """A connection to the copy, which is made anew unless it is in this state."""
    if copy.exists():
        mirror = sqlite3.connect(copy, isolation_level=None)
        with suppress(sqlite3.Error):
            if mirror.execute(_STATE).fetchone() == state:
                return mirror
        mirror.close()
    back_up(path, copy)
    return sqlite3.connect(copy, isolation_level=None)
