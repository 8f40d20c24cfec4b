"""Reads the original's database from a private copy, by column name. The file itself is never opened by SQLite."""

import os
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from tausik.errors import TausikError
from tausik.store.database import APPLICATION_ID, is_original

LOGS = ("-wal", "-journal")
_ATTEMPTS = 20
_TABLES = """SELECT name FROM sqlite_master WHERE type = 'table' AND sql NOT LIKE 'CREATE VIRTUAL%'
    AND name NOT GLOB 'fts_*' AND name NOT GLOB 'sqlite_*' AND name != 'meta' ORDER BY name"""
Stamp = list[tuple[str, int, int, int]]


class Row(dict[str, Any]):
    def __missing__(self, column: str) -> None:
        """A column that this schema lacks is empty."""


class Source(NamedTuple):
    db: sqlite3.Connection
    copy: Path  # byte for byte, with its logs beside it
    stamp: Stamp

    def tables(self) -> list[str]:
        return [name for (name,) in self.db.execute(_TABLES)]

    def columns(self, table: str) -> dict[str, bool]:
        """Each with whether it can hold NULL."""
        return dict(self.db.execute('SELECT name, NOT "notnull" FROM pragma_table_info(?)', (table,)))

    def rows(self, table: str) -> list[Row]:
        if not (names := list(self.columns(table))):
            return []
        order = " ORDER BY id" if "id" in names else ""
        found = self.db.execute(f"SELECT * FROM {_quoted(table)}{order}")
        return [Row(zip(names, row, strict=True)) for row in found]

    def count(self, table: str, column: str | None = None) -> int:
        """Of rows; with a `column`, of those that have something in it."""
        filled = f" WHERE {_quoted(column)} NOT IN ('', '[]', '{{}}', 0)" if column else ""
        return int(self.db.execute(f"SELECT count(*) FROM {_quoted(table)}{filled}").fetchone()[0])

    def lookup(self, table: str, key: str, value: str, column: str) -> Any:
        return next((row[column] for row in self.rows(table) if row[key] == value), None)


@contextmanager
def opened(file: Path) -> Iterator[Source]:
    with tempfile.TemporaryDirectory(prefix="tausik-") as scratch:
        exact, working = Path(scratch, "exact.db"), Path(scratch, "working.db")
        try:
            stamp = _copy_at_rest(file, exact)
            copy_with_logs(exact, working)  # reading folds the log in
        except OSError as error:
            fix = "Check its permissions and the free disk space."
            raise TausikError("source-unreadable", f"cannot copy {file}: {error.strerror}", fix) from error
        with closing(sqlite3.connect(working)) as db:
            db.text_factory = decoded
            _require_sound(db, file)
            yield Source(db, exact, stamp)


def stamp_of(file: Path) -> Stamp:
    """Changes with every write. A reader may leave an empty log, which says nothing."""
    stamp = []
    for suffix in ("", *LOGS):
        with suppress(FileNotFoundError):
            if (found := os.stat(f"{file}{suffix}")).st_size:
                stamp.append((suffix, found.st_ino, found.st_size, found.st_mtime_ns))
    return stamp


def copy_with_logs(file: Path, target: Path) -> None:
    """The database comes last and at once, so that it is never there without its log."""
    for suffix in LOGS:
        Path(f"{target}{suffix}").unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            shutil.copyfile(f"{file}{suffix}", f"{target}{suffix}")
    with open(file, "rb") as old, open(f"{target}.partial", "wb") as new:
        shutil.copyfileobj(old, new)
        new.flush()
        os.fsync(new.fileno())
    os.replace(new.name, target)


def decoded(data: bytes) -> str:
    return data.decode("utf-8", "backslashreplace")


def in_use(file: Path) -> TausikError:
    fix = "Stop the original TAUSIK, its MCP server included, and run this again. Nothing was imported."
    return TausikError("source-in-use", f"another process is using {file}", fix)


def _copy_at_rest(file: Path, target: Path) -> Stamp:
    for _ in range(_ATTEMPTS):
        before = stamp_of(file)
        copy_with_logs(file, target)
        if stamp_of(file) == before:
            return before
        time.sleep(0.05)
    raise in_use(file)


def _require_sound(db: sqlite3.Connection, file: Path) -> None:
    fix = "Give the path of the .tausik/tausik.db that TAUSIK 1.x kept."
    try:
        if not is_original(db):
            if db.execute("PRAGMA application_id").fetchone()[0] == APPLICATION_ID:
                raise TausikError("source-foreign", f"{file} is a database of this TAUSIK already", fix)
            if db.execute("SELECT 1 FROM sqlite_master WHERE name = 'brain_meta'").fetchone():
                fix = f"Run `tausik knowledge import-brain {file}`."
            raise TausikError("source-foreign", f"{file} is not a project's database of the original TAUSIK", fix)
        db.execute("PRAGMA ignore_check_constraints = ON")  # a value out of its range is no damage
        verdict = db.execute("PRAGMA quick_check(1)").fetchone()[0]
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_NOTADB:
            raise TausikError("source-foreign", f"{file} is not an SQLite database", fix) from error
        verdict = str(error)
    if verdict != "ok":
        fix = "Nothing was imported. Import a backup, or what `.recover` in the sqlite3 shell saves of it."
        raise TausikError("source-damaged", f"{file} is damaged: {' '.join(verdict.split())}", fix)


def _quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))
