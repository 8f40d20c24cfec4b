"""Ties a record to files, functions and tests."""

import os
import sqlite3
import zlib
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from pathlib import Path

from tausik.config.schema import posix
from tausik.errors import TausikError
from tausik.knowledge import code
from tausik.knowledge.records import TABLES, follows_task, revise
from tausik.store.ledger import Ledger

MOST_ANCHORS = 50


def attach(ledger: Ledger, kind: str, number: int, places: Collection[str], *, is_named: bool) -> None:
    """A place that somebody named has to exist. It is given from the project's root, or by an absolute path."""
    if len(places) > MOST_ANCHORS:
        raise TausikError("invalid-anchor", f"a record takes at most {MOST_ANCHORS} anchors", "Name their folder.")
    for place in places:
        path, name = code.split_place(place.strip())
        path = _from_root(ledger.root, path) if is_named else path
        text = code.read(ledger.root, path)
        if text is not None and (found := code.piece(text, name)):
            row = (kind, number, path, name, found.is_function, zlib.crc32(text), str(found.fingerprint), is_named)
            ledger.db.execute("INSERT OR REPLACE INTO anchors VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
        elif is_named:
            raise _missing(path, name, text)


def detach(ledger: Ledger, kind: str, number: int) -> None:
    ledger.db.execute("DELETE FROM anchors WHERE kind = ? AND record = ?", (kind, number))


def followers(db: sqlite3.Connection, task: str) -> list[tuple[str, int]]:
    queries = (
        f"SELECT '{kind}', id FROM {table} WHERE task = ? AND {follows_task(kind)}" for kind, table in TABLES.items()
    )
    return [row for query in queries for row in db.execute(query, (task,))]


def follow(ledger: Ledger, records: Iterable[tuple[str, int]], changed: list[str]) -> None:
    """Anchor them to what a task has changed. Where they were anchored before, they take the code as it is now."""
    places = condensed(changed)
    for kind, number in records:
        rows = ledger.db.execute("SELECT path, name FROM anchors WHERE kind = ? AND record = ?", (kind, number))
        earlier = [code.place_of(*row) for row in rows]
        if earlier or places:
            detach(ledger, kind, number)
            attach(ledger, kind, number, condensed([*places, *earlier]), is_named=False)
            revise(ledger, kind, number, "anchored")


def condensed(places: list[str]) -> list[str]:
    """A large change goes by its files, and a larger one by the first of them."""
    places = list(dict.fromkeys(places))
    if len(places) > MOST_ANCHORS:
        places = list(dict.fromkeys(code.split_place(place)[0] for place in places))
    return places[:MOST_ANCHORS]


def _from_root(root: Path, path: str) -> str:
    real = os.path.realpath(root / posix(path).replace("\0", ""))
    if not path or not Path(real).parent.is_relative_to(os.path.realpath(root)):
        raise TausikError("invalid-anchor", f"{path!r} is not inside the project", "Write it as PATH or PATH::NAME.")
    return Path(os.path.relpath(real, os.path.realpath(root))).as_posix()


def _missing(path: str, name: str, text: bytes | None) -> TausikError:
    if text is None:
        return TausikError("invalid-anchor", f"there is no {path}", "Name a file or folder of the project.")
    near = get_close_matches(name, code.definitions(text), 1)
    fix = f"Did you mean {path}::{near[0]}?" if near else "Name a Python function, class or constant, or just the file."
    return TausikError("invalid-anchor", f"{path} does not define {name}", fix)
