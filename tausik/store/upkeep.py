"""Restoring the database from its copy, clearing old backups, and wiping what was deleted."""

import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

from tausik.errors import TausikError
from tausik.store.copies import back_up, copy_path, remove, require_whole, sidecars
from tausik.store.database import APPLICATION_ID, LOCK_TIMEOUT_SECONDS, database_path, reading, refusals
from tausik.store.home import ensure_home

READER_TIMEOUT_SECONDS = 5.0


def restore(root: Path) -> Path | None:
    """Replace a missing or damaged database. Returns where the damaged one was put."""
    path, copy = database_path(root), copy_path(root)
    if copy is None or not copy.exists():
        raise TausikError("no-copy", "there is no copy of the database to restore", "Run `tausik init` to start anew.")
    if _is_whole(root):
        raise TausikError("database-present", f"{path} is whole", "Move it away first, if you want the copy instead.")
    if not _is_whole_copy(copy):
        raise TausikError("no-copy", f"the copy at {copy} is damaged too", "Delete it to start anew.")
    with refusals(path):
        ensure_home(path.parent.parent)
        aside = path.with_name(f"{path.name}.damaged.{time.time_ns()}") if path.exists() else None
        for old, new in zip((path, *sidecars(path)), (aside, *sidecars(aside)), strict=True) if aside else ():
            with suppress(FileNotFoundError):
                old.rename(new)
        back_up(copy, path)
    return aside


def prune(root: Path, keep: int) -> list[Path]:
    """Delete all but the `keep` newest of the backups made before migrations."""
    path = database_path(root)
    versions = {file: file.name.rpartition(".v")[2] for file in path.parent.glob(f"{path.name}.bak.v*")}
    backups = sorted((file for file in versions if versions[file].isdecimal()), key=lambda file: -int(versions[file]))
    with refusals(path):
        for file in backups[keep:]:
            remove(file)
    return backups[keep:]


def wipe(path: Path, copy: Path | None = None) -> bool:
    """Deleted text lives on in the search index's segments, in free pages and in the log, until this has run.

    False if another process is still reading the old pages, which then stay.
    """
    with refusals(path), closing(sqlite3.connect(path, timeout=LOCK_TIMEOUT_SECONDS, isolation_level=None)) as db:
        db.execute("INSERT INTO words (words) VALUES ('rebuild')")
        db.execute("VACUUM")
        if copy and copy.exists():
            db.execute("BEGIN IMMEDIATE")  # this lock guards the copy too
            back_up(path, copy)
            db.execute("ROLLBACK")
        db.execute(f"PRAGMA busy_timeout = {int(READER_TIMEOUT_SECONDS * 1000)}")
        is_busy, *_ = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        return not is_busy


def _is_whole(root: Path) -> bool:
    try:
        with reading(root) as db:
            if db:
                require_whole(db)
            return db is not None
    except TausikError as error:
        if error.code not in ("database-missing", "database-damaged"):
            raise
        return False


def _is_whole_copy(copy: Path) -> bool:
    try:
        with refusals(copy), closing(sqlite3.connect(copy)) as db:
            require_whole(db)
            return bool(db.execute("PRAGMA application_id").fetchone()[0] == APPLICATION_ID)  # an empty file is whole
    except TausikError as error:
        if error.code != "database-damaged":
            raise
        return False
