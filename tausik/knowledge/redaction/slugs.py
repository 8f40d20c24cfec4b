"""A slug is made from a title, so it may spell the text with hyphens. Such a record gets another slug."""

import json
import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from tausik.knowledge.redaction.matching import Matcher
from tausik.store.ledger import Ledger, new_uid, slug_of

_TABLES = {"epic": "epics", "story": "stories", "task": "tasks"}
_SHORTEST = 4  # a shorter spelling would be in slugs by chance


class Slug(NamedTuple):
    entity: str
    slug: str
    is_signed: bool  # into a receipt, so it has to stay


def holding(db: sqlite3.Connection, matcher: Matcher) -> Iterator[Slug]:
    """Those of deleted records too, which their events still have."""
    spellings = [one for one in map(slug_of, matcher.matched) if len(one) >= _SHORTEST]
    signed = {slug for (slug,) in db.execute("SELECT slug FROM closures JOIN tasks ON id = task")}
    for entity, table in _TABLES.items():
        query = f"SELECT slug FROM {table} UNION SELECT slug FROM events WHERE entity = ?"
        slugs = [slug for (slug,) in db.execute(query, (entity,))]
        exact = matcher.find(slugs)
        for slug in slugs:
            if slug in exact or any(one in slug for one in spellings):
                yield Slug(entity, slug, entity == "task" and slug in signed)


def replace(ledger: Ledger, old: Slug) -> str:
    """Returns the new one. Foreign keys follow by themselves."""
    new = f"{old.entity}-{new_uid()[:8]}"
    ledger.revise_row(_TABLES[old.entity], "slug", old.slug, slug=new)
    rename_in_events(ledger.db, old.entity, old.slug, new)
    return new


def rename_in_events(db: sqlite3.Connection, entity: str, old: str, new: str) -> None:
    db.execute("UPDATE events SET slug = ? WHERE entity = ? AND slug = ?", (new, entity, old))
    quoted = (json.dumps(old), json.dumps(new))
    db.execute("UPDATE events SET details = replace(details, ?, ?) WHERE instr(details, ?)", (*quoted, quoted[0]))
