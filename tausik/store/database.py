"""Opens `.tausik/tausik.db`: one database for a repository, whatever the worktree."""

import os
import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from tausik.errors import TausikError
from tausik.git.worktrees import main_root, worktree_id
from tausik.store.copies import Recording, back_up, copy_path, mirrored
from tausik.store.home import HOME_NAME, ensure_home
from tausik.store.migrations import MIGRATIONS, Steps

APPLICATION_ID = int.from_bytes(b"TSIK")
LOCK_TIMEOUT_SECONDS = 30.0
ORIGINAL, UNAVAILABLE = "database-original", "database-unavailable"
_UNUSABLE = (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
_AS_GOOD_AS_FULL = 1 << 16  # free bytes


def database_path(root: Path) -> Path:
    return main_root(root) / HOME_NAME / "tausik.db"


@contextmanager
def writing(root: Path, *, precious: bool = False) -> Iterator[sqlite3.Connection]:
    """One write transaction, committed unless the block raises. Creates the database if there is none.

    From the first `precious` write on, a copy under git's own folder is kept current.
    """
    path, copy = database_path(root), copy_path(root)
    with refusals(path):
        _exists(path, copy)
        ensure_home(path.parent.parent)
        with closing(open_file(path, APPLICATION_ID, MIGRATIONS)) as db:
            # A deferred transaction that reads first fails at once when it meets another writer.
            db.execute("BEGIN IMMEDIATE")
            with mirrored(db, path, copy) if copy and (precious or copy.exists()) else nullcontext():
                yield db
                if precious:
                    own_changes(root, db)
            db.execute("COMMIT")


def own_changes(root: Path, db: sqlite3.Connection) -> None:
    """The records that were changed so far are for this worktree to write to their state files."""
    db.execute("UPDATE OR REPLACE unexported SET worktree = ? WHERE worktree = ''", (worktree_id(root),))


@contextmanager
def reading(root: Path) -> Iterator[sqlite3.Connection | None]:
    """One consistent view of the database, or None if there is no database yet."""
    path = database_path(root)
    with refusals(path):
        exists = _exists(path, copy_path(root))
    if not exists:
        yield None
        return
    with refusals(path), closing(open_to_read(path, APPLICATION_ID, MIGRATIONS)) as db:
        db.execute("BEGIN")
        yield db


def select(root: Path, query: str, *values: object) -> list[Any]:
    with reading(root) as db:
        return db.execute(query, values).fetchall() if db else []


def _exists(path: Path, copy: Path | None) -> bool:
    """Refuses where the database has been lost: a new one would replace its copy."""
    has_copy = copy is not None and os.path.exists(copy)  # asked first, since it is made second
    if _size(path):
        return True
    if has_copy:
        raise TausikError(
            "database-missing",
            f"{path} is gone, as after `git clean -x`, but a copy is kept",
            f"Run `tausik db restore`. To start anew instead, delete {copy}.",
        )
    return False


def _size(file: Path | str) -> int:
    """A file that may not be looked at is not a missing one."""
    try:
        return os.path.getsize(file)
    except (FileNotFoundError, NotADirectoryError):
        return 0


def open_to_read(path: Path, mark: int, steps: Steps) -> Recording:
    """A reader makes files beside the database too. On a read-only or full disk it does without them."""
    try:
        return open_file(path, mark, steps)
    except sqlite3.OperationalError as error:
        if _primary_code(error) not in _UNUSABLE or _size(f"{path}-wal"):  # which holds newer records
            raise
        with ExitStack() as failing:
            db = failing.enter_context(closing(_connect(uri_of(path, "immutable=1"), uri=True)))
            if _accepted_version(db, path, mark, steps) < len(steps):
                raise
            failing.pop_all()
        return db


def open_file(path: Path, mark: int, steps: Steps) -> Recording:
    """Brought up to the last of `steps`. `mark` is the application id that tells it from another program's."""
    if os.path.exists(f"{path}-wal"):
        # Closing a writable connection folds a leftover log into the file, which may not be ours to change.
        with closing(_connect(uri_of(path, "mode=ro"), uri=True)) as probe:
            _accepted_version(probe, path, mark, steps)
    db = _connect(str(path), uri=False)
    try:
        version = _accepted_version(db, path, mark, steps)
        # With a write-ahead log this syncs at checkpoints only, and a power cut still cannot corrupt the file.
        db.execute("PRAGMA synchronous = NORMAL")
        if version < len(steps):
            _enable_wal(db)
            _migrate(db, path, mark, steps, version)
        db.execute("PRAGMA foreign_keys = ON")
    except BaseException:
        db.close()
        raise
    return db


def is_original(db: sqlite3.Connection) -> bool:
    """Whether the original TAUSIK made it. That sets no mark, so its tables have to tell."""
    query = "SELECT count(*) FROM sqlite_master WHERE type = 'table' AND name IN ('meta', 'epics', 'stories', 'tasks')"
    return bool(db.execute(query).fetchone()[0] == 4)


def uri_of(path: Path, option: str) -> str:
    """As SQLite reads one. From Python 3.14 on, `Path.as_uri` imports an HTTP client, which doubles a short command."""
    escaped = path.absolute().as_posix().translate({ord(sign): f"%{ord(sign):X}" for sign in "%?#"})
    return f"file://{'' if escaped.startswith('/') else '/'}{escaped}?{option}"


def _connect(target: str, *, uri: bool) -> Recording:
    return Recording(target, timeout=LOCK_TIMEOUT_SECONDS, isolation_level=None, uri=uri)


def _accepted_version(db: sqlite3.Connection, path: Path, mark: int, steps: Steps) -> int:
    # One statement, so that another process cannot create the schema between the readings.
    owner, version, tables = db.execute(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if owner != mark and (owner or version or tables):
        if mark == APPLICATION_ID and is_original(db):
            fix = "Run `tausik import`, which brings its records over and keeps the file as a backup."
            raise TausikError(ORIGINAL, f"{path} is a database of the original TAUSIK", fix)
        raise TausikError(
            "database-foreign", f"{path} belongs to another program", "Move it away, and a new one will be made."
        )
    if version > len(steps):
        raise TausikError(
            "database-newer",
            f"{path} has schema {version}, and this tausik knows only up to {len(steps)}",
            "Upgrade tausik.",
        )
    return int(version)


def _enable_wal(db: sqlite3.Connection) -> None:
    # This pragma ignores the busy timeout.
    deadline = time.monotonic() + LOCK_TIMEOUT_SECONDS
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL").fetchall()
            return
        except sqlite3.OperationalError as error:
            if _primary_code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.005)


def _migrate(db: sqlite3.Connection, path: Path, mark: int, steps: Steps, old: int) -> None:
    for version, statements in enumerate(steps, start=1):
        db.execute("BEGIN IMMEDIATE")
        # Read under the lock: another process may have taken this step.
        if _accepted_version(db, path, mark, steps) < version:
            if old and version == old + 1:
                back_up(path, path.with_name(f"{path.name}.bak.v{old}"))
            for statement in statements:
                db.execute(statement)
            db.execute(f"PRAGMA application_id = {mark}")
            db.execute(f"PRAGMA user_version = {version}")
        db.execute("COMMIT")


@contextmanager
def refusals(path: Path, repair: str = "Run `tausik db restore`, or move it away.") -> Iterator[None]:
    """Turn trouble with the file into refusals, and let mistakes in our own SQL through as bugs."""
    try:
        yield
    except UnicodeEncodeError as error:
        raise TausikError("invalid-text", f"{error.object!r} is not valid Unicode", "Give it as UTF-8.") from error
    except (OSError, sqlite3.Error, zlib.error) as error:
        code = _primary_code(error)
        if isinstance(error, zlib.error) or code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise TausikError("database-damaged", f"{path} is damaged: {error}", repair) from error
        if code == sqlite3.SQLITE_BUSY:
            raise TausikError(
                "database-locked", f"{path} is locked by another process", "Let that process end, and try again."
            ) from error
        if isinstance(error, PermissionError) or code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY):
            fix = f"Check its permissions. If a sandbox makes it read-only, add {path.parent} to the writable folders"
            fix += ": all worktrees share it." if path.parent.name == HOME_NAME else "."
            raise TausikError(UNAVAILABLE, f"cannot use {path}: {error}", fix) from error
        if isinstance(error, OSError) or code in _UNUSABLE:
            message = f"cannot use {path}: {'the disk is full' if _is_full(path.parent) else error}"
            raise TausikError(UNAVAILABLE, message, "Check its permissions and the free disk space.") from error
        raise


def _is_full(folder: Path) -> bool:
    """SQLite mostly calls that an I/O error. A read-only image has no free space either."""
    from shutil import disk_usage

    return os.access(folder, os.W_OK) and disk_usage(folder).free < _AS_GOOD_AS_FULL


def _primary_code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
