"""The `synced` table: each record's versions, beside checksums that tell what has changed in the tables since.

Texts are not stored again, but for those that the tables cannot hold: the rival in a conflict, a reference to a
record that has not arrived, a citation as the file spells it.
"""

import json
import sqlite3
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from tausik.git.worktrees import branch
from tausik.knowledge.records import KINDS
from tausik.knowledge.redaction.markers import MARKER
from tausik.sync import citations, rows
from tausik.sync.pages import JOURNAL, Line, Page, buried
from tausik.sync.shapes import EDGE
from tausik.sync.versions import REDACTION, Field, checksum, checksum_in

DETACHED = "HEAD"
_ASIDE = "aside"


class Known(NamedTuple):
    page: Page
    row: rows.Row | None = None  # None: it is deleted, or has not arrived
    number: int | None = None
    branch: str | None = None  # that carries what the default branch lacks
    aside: Mapping[str, Any] = {}  # values that a redaction elsewhere has overruled; they stay in this clone
    is_saved: bool = False  # whether the page is just what was stored
    last_file: str | None = None  # the name of its file, if it was deleted here and that is not written yet

    @property
    def name(self) -> str:
        kind, slug = self.page.kind, self.row.slug if self.row else self.page.value("slug")
        return f"{kind} #{self.number}" if kind in KINDS and self.number else f"{kind} {slug or self.page.uid}"


def carrier(root: Path) -> str:
    """The branch that is checked out, as the table names it."""
    return (branch(root) or DETACHED).encode("utf-8", "replace").decode()


def load(db: sqlite3.Connection, kind: str, uid: str) -> Known | None:
    """What has changed in the tables comes back as new versions."""
    row = rows.read(db, kind, uid)
    query = "SELECT number, branch, history, kept FROM synced WHERE kind = ? AND uid = ?"
    stored = db.execute(query, (kind, uid)).fetchone()
    if not stored and not row:
        return None
    number, branch, *texts = stored or (None, None, "{}", "{}")
    history, kept = map(json.loads, texts)
    stamps, lines = history.get("fields", {}), history.get(JOURNAL, {})
    fields = {name: Field(dict.fromkeys(heads), frozenset(seen)) for name, (heads, seen, _) in stamps.items()}
    if row is None:
        if history["is_gone"]:
            return Known(Page(kind, uid, fields, is_gone=True), None, number, branch, is_saved=True)
        journal = {line: Line("", 0, "", marker) for line, (*_, marker) in lines.items()}
        return Known(buried(Page(kind, uid, fields, journal)), None, number, branch, last_file=history["file"])
    redacted = _redactions(db, uid, row)
    is_saved = bool(stored) and lines.keys() == row.journal.keys()
    for name in stamps.keys() | {name for name, value in row.values.items() if value is not None}:
        value, old = row.values.get(name), fields.get(name, Field())
        heads = {version: kept.get(name, {}).get(version, value) for version in old.heads}
        is_changed = name not in stamps or checksum(value) != stamps[name][2]
        is_kept_redacted = any(checksum(one) != checksum_in(v) for v, one in kept.get(name, {}).items())
        if name in stamps and (is_kept_redacted or redacted[name] > history["redactions"].get(name, 0)):
            # A redaction settles no conflict, so the rivals go on.
            first, *rivals = old._replace(heads=heads).values
            fields[name] = old.replaced_by([citations.portable(db, value) if is_changed else first, *rivals], REDACTION)
        elif is_changed:
            fields[name] = old.replaced_by([citations.portable(db, value)])
        elif name in stamps:
            fields[name] = old._replace(heads=heads)
        is_saved &= fields.get(name, old).seen == old.seen
    page = Page(kind, uid, fields, _journal(db, row, lines, kept.get(JOURNAL, {})))
    return Known(page, row, row.number, branch, kept.get(_ASIDE, {}), is_saved)


def save(db: sqlite3.Connection, known: Known, *, is_waiting: bool | None = None) -> None:
    """`known.row` is what the tables have for `known.page`. `is_waiting`: it names a record that has not arrived."""
    page, row = known.page, known.row
    values = row.values if row else {}
    if row and page.kind not in KINDS:  # a slug that had to give way is a change like any other
        values = values | {"slug": page.value("slug")}
    stamps = {
        name: [sorted(field.heads), sorted(field.seen), checksum(values.get(name))]
        for name, field in page.fields.items()
    }
    # A field that the file lacks may have got a default, which is no change.
    stamps |= {name: [[], [], checksum(value)] for name, value in values.items() if value and name not in stamps}
    kept: dict[str, Any] = {
        name: {version: one for version, one in field.heads.items() if one != values.get(name)}
        for name, field in page.fields.items()
    }
    messages = {uid: line[2] for uid, line in row.journal.items() if uid in page.journal} if row else {}
    kept[JOURNAL] = {uid: page.journal[uid].message for uid in messages if messages[uid] != page.journal[uid].message}
    lines = {uid: [page.journal[uid].position, checksum(text), _marker(text)] for uid, text in messages.items()}
    history = {"fields": stamps, JOURNAL: lines, "is_gone": page.is_gone, "file": page.file_name}
    history["redactions"] = _redactions(db, page.uid, row) if row else {}
    kept = {name: value for name, value in (kept | {_ASIDE: known.aside}).items() if value}
    names = {"kind": page.kind, "uid": page.uid, "number": known.number, "branch": known.branch}
    db.execute(
        """INSERT OR REPLACE INTO synced VALUES (:kind, :uid, :number, :branch, :history, :kept, :is_disputed,
            coalesce(:is_waiting, (SELECT is_waiting FROM synced WHERE kind = :kind AND uid = :uid), false))""",
        names
        | {"history": json.dumps(history), "kept": json.dumps(kept, ensure_ascii=False)}
        | {"is_disputed": bool(page.conflicts or known.aside), "is_waiting": is_waiting},
    )


def _journal(db: sqlite3.Connection, row: rows.Row, lines: dict[str, Any], kept: dict[str, str]) -> dict[str, Line]:
    journal, last = {}, max((line[0] for line in lines.values()), default=0)
    for uid, (at, phase, message) in row.journal.items():
        position, was, _ = lines.get(uid) or (last := last + 1, None, None)
        text = kept.get(uid, message) if checksum(message) == was else citations.portable(db, message)
        journal[uid] = Line(at, position, phase, text)
    return journal


def _marker(text: str) -> str:
    found = MARKER.search(text)
    return found[0] if found else ""


def _redactions(db: sqlite3.Connection, uid: str, row: rows.Row) -> Counter[str]:
    """How many times each field has been redacted."""
    edges = [name.removeprefix(EDGE) for name in row.values if name.startswith(EDGE)]
    query = """SELECT iif(entity = 'edge', ? || record, field) FROM redactions
        WHERE record IN (SELECT value FROM json_each(?)) AND (record != ? OR field = 'slug')"""
    return Counter(name for (name,) in db.execute(query, (EDGE, json.dumps([uid, row.slug, *edges]), row.slug)))
