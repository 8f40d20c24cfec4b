"""What epics, stories and tasks have in common: a slug, a revision, and an event for every change."""

import json
import os
import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tausik.errors import TausikError
from tausik.git.worktrees import branch
from tausik.store.database import writing
from tausik.store.home import is_initialised

TABLES = {"epic": "epics", "story": "stories", "task": "tasks"}
LONGEST_SLUG = 64
_LONGEST_TEXT = 100_000
_DEVICES = r"con|prn|aux|nul|com\d|lpt\d"  # a slug names a file, and Windows keeps these names


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def new_uid() -> str:
    return os.urandom(16).hex()


def require_init(root: Path) -> None:
    if not is_initialised(root):
        raise TausikError("not-initialised", f"TAUSIK is not set up in {root}", "Run `tausik init`.")


def checked_text(what: str, text: str) -> str:
    if not text.strip():
        raise TausikError("invalid-text", f"the {what} is blank", "Give it some words.")
    if len(text) > _LONGEST_TEXT:
        raise TausikError("invalid-text", f"the {what} is over {_LONGEST_TEXT:,} characters", "Shorten it.")
    return text.strip()


def unknown(entity: str, slug: str) -> TausikError:
    return TausikError(f"unknown-{entity}", f"there is no {entity} {slug!r}", f"Run `tausik {entity} list`.")


class Book:
    """One write transaction on the records."""

    def __init__(self, root: Path, db: sqlite3.Connection) -> None:
        self.root, self.db = root, db

    def has(self, entity: str, slug: str) -> bool:
        return bool(self.db.execute(f"SELECT 1 FROM {TABLES[entity]} WHERE slug = ?", (slug,)).fetchone())

    def require(self, entity: str, slug: str | None) -> None:
        if slug is not None and not self.has(entity, slug):
            raise unknown(entity, slug)

    def insert(self, entity: str, slug: str, **fields: Any) -> None:
        if not re.fullmatch(rf"(?!({_DEVICES})$)[a-z0-9][a-z0-9-]*", slug) or len(slug) > LONGEST_SLUG:
            fix = f"Use up to {LONGEST_SLUG} lower-case letters, digits and hyphens, such as round-half-up."
            raise TausikError("invalid-slug", f"{slug!r} cannot be a slug", fix)
        if self.has(entity, slug):
            raise TausikError("slug-taken", f"the {entity} {slug!r} exists already", "Choose another slug.")
        row = self._stamped(fields) | {"uid": new_uid(), "slug": slug, "created_at": now()}
        places = ", ".join("?" * len(row))
        self.db.execute(f"INSERT INTO {TABLES[entity]} ({', '.join(row)}) VALUES ({places})", tuple(row.values()))
        self.event(entity, slug, "created")

    def change(self, entity: str, slug: str, action: str, **fields: Any) -> None:
        self.require(entity, slug)
        row = self._stamped(fields)
        columns = ", ".join(f"{name} = ?" for name in row)
        statement = f"UPDATE {TABLES[entity]} SET {columns}, revision = revision + 1 WHERE slug = ?"
        self.db.execute(statement, (*row.values(), slug))
        self.event(entity, slug, action, **fields)

    def delete(self, entity: str, slug: str) -> None:
        self.require(entity, slug)
        self.db.execute(f"DELETE FROM {TABLES[entity]} WHERE slug = ?", (slug,))
        self.event(entity, slug, "deleted")

    def event(self, entity: str, slug: str, action: str, /, **details: Any) -> None:
        self.db.execute(
            "INSERT INTO events (at, entity, slug, action, details) VALUES (?, ?, ?, ?, ?)",
            (now(), entity, slug, action, json.dumps(details, ensure_ascii=False)),
        )

    def _stamped(self, fields: dict[str, Any]) -> dict[str, Any]:
        plain = {
            name: json.dumps(value, ensure_ascii=False) if isinstance(value, list | tuple) else value
            for name, value in fields.items()
        }
        on = branch(self.root)
        return plain | {"updated_at": now(), "branch": on and on.encode("utf-8", "replace").decode()}


@contextmanager
def book(root: Path) -> Iterator[Book]:
    require_init(root)
    with writing(root, precious=True) as db:
        yield Book(root, db)
