"""The selection cache: a few generations of results, and the sources that they were recorded on."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from zlib import crc32

from tausik.selection import nodes, plain
from tausik.selection.fingerprints import digest
from tausik.selection.stored import FAILED, PENDING, REUSABLE, FileRecord, Generation, Summary, merge
from tausik.store.home import HOME_NAME, ensure_home

LAYOUT = 6  # changes with the meaning of anything stored, too
_GENERATIONS_KEPT = 8
_TIDY_AT = 12
_SCHEMA = """
CREATE TABLE IF NOT EXISTS generations (
    number INTEGER PRIMARY KEY AUTOINCREMENT, identity TEXT UNIQUE, context BLOB, inputs BLOB, rest BLOB);
CREATE TABLE IF NOT EXISTS blobs (name TEXT PRIMARY KEY, data BLOB);
"""
_NOTE = "note:"
AS_MODULE = "as_module"  # a note: whether the last tests ran under `python -m pytest`


class DamagedIndexError(Exception):
    pass


class Index:
    """Reads at once; holds writes back until `save`."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._path = cache_folder(root) / f"index-{LAYOUT}.db"
        self._connection: sqlite3.Connection | None = None
        self._new: dict[str, bytes] = {}
        self._records: dict[str, FileRecord] = {}

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def discard(self) -> None:
        self.close()
        for suffix in ("", "-journal"):
            with suppress(OSError):
                os.unlink(f"{self._path}{suffix}")

    def check(self) -> int:
        """Read all of it. Returns the number of generations."""
        generations = [self.generation(number, context, self.inputs(number)) for number, context in self.heads()]
        for (name,) in self._query("SELECT name FROM blobs"):
            unseal(self._one("SELECT data FROM blobs WHERE name = ?", name))
        return len(generations)

    def of_other_versions(self) -> list[Path]:
        return [file for file in self._path.parent.glob("index-*.db") if file != self._path]

    def heads(self) -> Iterator[tuple[int, dict[str, str]]]:
        """The number and context of each generation, newest first."""
        for number, context in self._query("SELECT number, context FROM generations ORDER BY number DESC"):
            yield number, unseal(context)

    def inputs(self, number: int) -> dict[str, str]:
        return unseal(self._one("SELECT inputs FROM generations WHERE number = ?", number))  # type: ignore[no-any-return]

    def generation(self, number: int, context: dict[str, str], inputs: dict[str, str]) -> Generation:
        return Generation(context, inputs, *unseal(self._one("SELECT rest FROM generations WHERE number = ?", number)))

    def find(self, wanted: str) -> Generation | None:
        """By its identity, which a run's record has."""
        rows = self._query("SELECT number, context FROM generations WHERE identity = ?", wanted)
        return self.generation(rows[0][0], unseal(rows[0][1]), self.inputs(rows[0][0])) if rows else None

    def record(self, summary: Summary) -> FileRecord:
        name = summary[0]
        if name not in self._records:
            self._records[name] = FileRecord.of(unseal(self._one("SELECT data FROM blobs WHERE name = ?", name)))
        return self._records[name]

    def source(self, fingerprint: str) -> bytes | None:
        if fingerprint in self._new:
            return unseal(self._new[fingerprint])  # type: ignore[no-any-return]
        rows = self._query("SELECT data FROM blobs WHERE name = ?", fingerprint)
        return unseal(rows[0][0]) if rows else None

    def note(self, name: str) -> Any:
        rows = self._query("SELECT data FROM blobs WHERE name = ?", _NOTE + name)
        return unseal(rows[0][0]) if rows else {}

    def add_note(self, name: str, value: object) -> None:
        self._new[_NOTE + name] = seal(value)

    def add_source(self, fingerprint: str, text: bytes) -> None:
        self._new[fingerprint] = seal(text)

    def add_record(self, record: FileRecord) -> Summary:
        name = os.urandom(12).hex()
        self._records[name] = record
        self._new[name] = b""  # written only if a saved generation refers to it
        tallies = {}
        for view, left_out in record.views.items():
            hidden = set(left_out)
            shown = [result for nodeid, result in record.tests.items() if nodeid not in hidden]
            reusable = [result.seconds for result in shown if result.outcome in REUSABLE]
            pending = [result.seconds for result in shown if result.outcome in (PENDING, FAILED)]
            tallies[view] = (len(reusable), sum(reusable), len(pending), sum(pending))
        every_node = merge(record.needs, record.watched, *(result.needs for result in record.tests.values()))
        results = "\0".join(nodeid + result.outcome for nodeid, result in record.tests.items())
        outcomes = digest(f"{results}{record.views}")
        return name, every_node, outcomes, tallies

    def save(self, generation: Generation | None, *, promote: int | None = None, forget_others: bool = False) -> None:
        """Store a new generation, or make an old one the newest."""
        if not (generation or promote or self._new):
            return
        make_cache_folder(self._root)
        for file in () if self._path.exists() else self.of_other_versions():
            file.unlink(missing_ok=True)
        connection = self._connect()
        connection.executescript(_SCHEMA)
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            connection.executemany("INSERT OR REPLACE INTO blobs VALUES (?, ?)", self._blobs_for(generation))
            if forget_others:
                connection.execute("DELETE FROM generations")
            if generation:
                context, inputs, *rest = generation
                connection.execute(
                    "INSERT OR REPLACE INTO generations VALUES (NULL, ?, ?, ?, ?)",
                    (identity(generation), seal(context), seal(inputs), seal(rest)),
                )
                self._tidy(connection)
            elif promote:
                newest = "(SELECT max(number) + 1 FROM generations)"
                connection.execute(f"UPDATE generations SET number = {newest} WHERE number = ?", (promote,))
        self._new.clear()

    def _blobs_for(self, generation: Generation | None) -> Iterator[tuple[str, bytes]]:
        yield from ((name, data) for name, data in self._new.items() if data)
        for name, *_ in generation.files.values() if generation else ():
            if name in self._new:
                yield name, seal(self._records[name])

    def _tidy(self, connection: sqlite3.Connection) -> None:
        heads = list(self.heads())
        if len(heads) < _TIDY_AT:
            return
        connection.execute("DELETE FROM generations WHERE number <= ?", (heads[_GENERATIONS_KEPT][0],))
        used: set[str] = set()
        for number, context in heads[:_GENERATIONS_KEPT]:
            generation = self.generation(number, context, self.inputs(number))
            used.update(value for key, value in generation.inputs.items() if key.startswith(nodes.SOURCE))
            used.update(summary[0] for summary in generation.files.values())
        unused = [row for row in self._query("SELECT name FROM blobs") if row[0] not in used and _NOTE not in row[0]]
        connection.executemany("DELETE FROM blobs WHERE name = ?", unused)

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            # Not sqlite3.connect: the project's conftest may have replaced it.
            self._connection = sqlite3.Connection(self._path, timeout=30, isolation_level=None)
            self._connection.execute("PRAGMA synchronous = OFF")  # every value is checked when it is read
            self._connection.execute("PRAGMA trusted_schema = OFF")  # the file may come from anywhere
        return self._connection

    def _query(self, statement: str, *values: object) -> list[Any]:
        if self._connection is None and not (self._path.exists() and self._path.stat().st_size):
            return []
        try:
            return self._connect().execute(statement, values).fetchall()
        except sqlite3.DatabaseError as error:
            raise DamagedIndexError(error) from error

    def _one(self, statement: str, value: object) -> bytes:
        rows = self._query(statement, value)
        if not rows:
            raise DamagedIndexError("a record is missing")
        return rows[0][0]  # type: ignore[no-any-return]


def cache_folder(root: Path) -> Path:
    return root / HOME_NAME / "cache"


def make_cache_folder(root: Path) -> Path:
    ensure_home(root)
    cache_folder(root).mkdir(exist_ok=True)
    return cache_folder(root)


def identity(generation: Generation) -> str:
    return digest(plain.dumps([sorted(generation.context.items()), sorted(generation.inputs.items())]))


def seal(value: Any) -> bytes:
    data = plain.dumps(value)
    return data + crc32(data).to_bytes(4, "little")


def unseal(stored: bytes) -> Any:
    data = stored[:-4]
    if crc32(data).to_bytes(4, "little") != stored[-4:]:
        raise DamagedIndexError("a record fails its checksum")
    return plain.loads(data)
