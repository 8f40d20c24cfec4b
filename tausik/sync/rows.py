"""A record as the tables have it now, with uids in place of this clone's numbers and slugs."""

import json
import sqlite3
from typing import Any, NamedTuple

from tausik.knowledge.records import KINDS
from tausik.sync.shapes import EDGE, EPIC, LISTS, REFERENCES, SHAPES, STORY, TASK

ANCHOR = ("path", "name", "is_function", "checksum", "fingerprint", "is_named")
EDGE_COLUMNS = ("relation", "target_type", "confidence", "reason", "created_by", "created_at", "valid_to")
ELSEWHERE = ("after", "about")  # the fields that have tables of their own
_HELD = {EPIC: "SELECT 1 FROM stories WHERE epic = ?", STORY: "SELECT 1 FROM tasks WHERE story = ?"}


class Row(NamedTuple):
    number: int
    slug: str
    values: dict[str, Any]  # None for what is empty
    journal: dict[str, tuple[str, str, str]]  # uid -> time, phase and message; in the order of writing


def read(db: sqlite3.Connection, kind: str, uid: str) -> Row | None:
    shape = SHAPES[kind]
    names = [name for name in shape.fields if name not in ELSEWHERE]
    columns = (
        f"(SELECT uid FROM {SHAPES[REFERENCES[name]].table} WHERE slug = own.{name})" if name in REFERENCES else name
        for name in names
    )
    found = db.execute(f"SELECT id, {', '.join(columns)} FROM {shape.table} own WHERE uid = ?", (uid,)).fetchone()
    if not found:
        return None
    number, journal = found[0], {}
    values = {name: json.loads(one) if name in LISTS else one for name, one in zip(names, found[1:], strict=True)}
    if kind in KINDS:
        values |= {"about": _anchors(db, kind, number), **_edges(db, kind, number)}
    elif kind == TASK:
        after = db.execute("SELECT uid FROM dependencies JOIN tasks ON id = after WHERE task = ?", (number,))
        values["after"] = sorted(other for (other,) in after)
        lines = db.execute("SELECT uid, at, phase, message FROM journal WHERE task = ? ORDER BY id", (number,))
        journal = {line[0]: line[1:] for line in lines}
    elif values["status"] == shape.defaults["status"] or holds_any(db, kind, values["slug"]):
        # It follows from the tasks. In the file, it would make everybody who works on the story change one line.
        values["status"] = None
    return Row(number, values["slug"], {name: value or None for name, value in values.items()}, journal)


def holds_any(db: sqlite3.Connection, kind: str, slug: str) -> bool:
    return bool(db.execute(_HELD[kind], (slug,)).fetchone())


def _anchors(db: sqlite3.Connection, kind: str, number: int) -> list[dict[str, Any]]:
    query = f"SELECT {', '.join(ANCHOR)} FROM anchors WHERE kind = ? AND record = ? ORDER BY path, name"
    anchors = (dict(zip(ANCHOR, row, strict=True)) for row in db.execute(query, (kind, number)))
    return [one | {flag: bool(one[flag]) for flag in ("is_function", "is_named")} for one in anchors]


def _edges(db: sqlite3.Connection, kind: str, number: int) -> dict[str, dict[str, Any]]:
    """An edge to a deleted memory is left out, unless that was shared, and so has left its uid behind."""
    query = f"""SELECT uid, {", ".join(EDGE_COLUMNS)}, coalesce(
            (SELECT uid FROM memory WHERE target_type = 'memory' AND id = target_id),
            (SELECT uid FROM decisions WHERE target_type = 'decision' AND id = target_id),
            (SELECT uid FROM synced WHERE kind = target_type AND number = target_id)
        ), (SELECT uid FROM edges WHERE id = own.invalidated_by)
        FROM edges own WHERE source_type = ? AND source_id = ?"""
    keys = (*EDGE_COLUMNS, "target", "invalidated_by")
    edges = {EDGE + uid: dict(zip(keys, rest, strict=True)) for uid, *rest in db.execute(query, (kind, number))}
    return {name: edge for name, edge in edges.items() if edge["target"]}
