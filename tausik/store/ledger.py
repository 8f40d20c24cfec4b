"""What all records have in common: a random id, a revision, a branch, and an event for every change."""

import json
import os
import re
import sqlite3
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tausik.errors import TausikError
from tausik.git.worktrees import branch
from tausik.store.database import reading
from tausik.store.home import is_initialised

_LONGEST_TEXT = 100_000


def timestamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def now() -> str:
    return timestamp(time.time())


def new_uid() -> str:
    return os.urandom(16).hex()


def require_init(root: Path) -> None:
    if not is_initialised(root):
        with reading(root):  # refuses a database that `init` would refuse too, such as the original's
            raise TausikError("not-initialised", f"TAUSIK is not set up in {root}", "Run `tausik init`.")


def checked_text(what: str, text: str) -> str:
    if not text.strip():
        raise TausikError("invalid-text", f"the {what} is blank", "Give it some words.")
    if len(text) > _LONGEST_TEXT:
        raise TausikError("invalid-text", f"the {what} is over {_LONGEST_TEXT:,} characters", "Shorten it.")
    return text.strip()


def slug_of(text: str) -> str:
    if not text.isascii():
        from anyascii import anyascii  # only here, to keep it out of every other command's start

        text = anyascii(text).replace("'", "")  # a soft sign would split its word
    return "-".join(re.findall(r"[a-z0-9]+", text.lower()))


def unknown(entity: str, slug: str) -> TausikError:
    return TausikError(f"unknown-{entity}", f"there is no {entity} {slug!r}", f"Run `tausik {entity} list`.")


def insert_row(db: sqlite3.Connection, table: str, row: Mapping[str, Any]) -> int:
    """A list is stored as JSON. Returns the row's id."""
    statement = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
    return db.execute(statement, _plain(row)).lastrowid or 0


def update_row(db: sqlite3.Connection, table: str, key: str, value: object, row: Mapping[str, Any]) -> None:
    columns = ", ".join(f"{name} = ?" for name in row)
    db.execute(f"UPDATE {table} SET {columns}, revision = revision + 1 WHERE {key} = ?", (*_plain(row), value))


class Ledger:
    """One write transaction on a project's records."""

    def __init__(self, root: Path, db: sqlite3.Connection) -> None:
        self.root, self.db = root, db

    def add_row(self, table: str, **fields: Any) -> int:
        return insert_row(self.db, table, {"uid": new_uid(), "created_at": now(), **fields, **self._stamp()})

    def revise_row(self, table: str, key: str, value: object, /, **fields: Any) -> None:
        update_row(self.db, table, key, value, fields | self._stamp())

    def event(self, entity: str, slug: str, action: str, /, **details: Any) -> None:
        self.db.execute(
            "INSERT INTO events (at, entity, slug, action, details) VALUES (?, ?, ?, ?, ?)",
            (now(), entity, slug, action, json.dumps(details, ensure_ascii=False)),
        )

    def _stamp(self) -> dict[str, Any]:
        on = branch(self.root)
        return {"updated_at": now(), "branch": on and on.encode("utf-8", "replace").decode()}


def _plain(row: Mapping[str, Any]) -> list[Any]:
    return [json.dumps(one, ensure_ascii=False) if isinstance(one, list | tuple) else one for one in row.values()]
