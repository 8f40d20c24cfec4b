"""The ways into and out of the shared store. Whatever comes from a project is scrubbed first."""

import hashlib
import os
import sqlite3
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from tausik.errors import TausikError
from tausik.git.worktrees import main_root
from tausik.knowledge import index, records, similarity
from tausik.knowledge.classifier import LOCAL, Advice, classify
from tausik.knowledge.privacy import CREDENTIAL, PROJECT, Scrubber, placeholder, texts_of
from tausik.knowledge.records import DECISION, KINDS, MEMORY, TABLES, Record, Written, one_line
from tausik.reasons import Reason, RefusedError, capped
from tausik.store.ledger import insert_row, new_uid, now, update_row
from tausik.store.shared import shared_path, writing_shared
from tausik.store.upkeep import wipe

# What a record takes along, as the column and the field of Record that has it.
CARRIED = {
    MEMORY: {name: name for name in ("type", "title", "content", "provenance", "tags")},
    DECISION: {"decision": "title", "rationale": "content", "rejected": "rejected", "tags": "tags"},
}


class Promoted(NamedTuple):
    record: Record
    advice: Advice
    copy: Record | None  # None until it is confirmed


def write(root: Path, kind: str, fields: dict[str, Any], *, local_options: Mapping[str, object]) -> Written:
    """A record that the project does not keep."""
    if given := [option for option, value in local_options.items() if value]:
        message = f"{' and '.join(given)} would tie the record to this project, so it stays local"
        raise TausikError("stays-local", message, "Leave out either that or --global.")
    scrub(root, fields)
    with writing_shared() as db:
        twin = kind == MEMORY and similarity.repeated(db, fields["type"], fields["title"], fields["content"])
        number = insert(db, kind, fields | records.identity(fields.get("type", kind)) | {"origin": origin_of(root)})
        record = records.numbered(None, db, kind, number)
        advice = classify(root, record.text, record.type)  # which may refuse
    hints = [f"It may not be for other projects: {'; '.join(advice.reasons)}."] if advice.place == LOCAL else []
    hints += [f"It is {twin[0]:.0%} like shared {record.type} #{twin[1]}."] if twin else []
    undo = f"To take it back, run `tausik knowledge forget --{kind} {number}`."
    return Written(record, [*hints, undo] if hints else [])


def promote(root: Path, kind: str, number: int, *, confirm: bool) -> Promoted:
    """The copy keeps the record's uid and slug. Its task, anchors and edges stay behind."""
    kind = records.chosen("kind", kind, KINDS)
    with records.viewing(root) as db:
        record = records.numbered(root, db, kind, number)
    fields = carried(record)
    scrub(root, fields)
    advice = classify(root, record.text, record.type, record.task)
    if record.superseded_by or record.archived_at:
        advice = Advice(LOCAL, ["it is no longer in force"])
    with writing_shared() if confirm else records.viewing(None) as db:
        for copy in records.load(None, db, kind, "uid = ?", record.uid):
            fix = f"To replace it, run `tausik knowledge forget --{kind} {copy.id}` first."
            raise TausikError("already-shared", f"{record.name} is already {copy.name}", fix)
        if db is None or not confirm:
            return Promoted(record, advice, None)
        number = insert(db, kind, fields | {"uid": record.uid, "slug": record.slug, "origin": origin_of(root)})
        return Promoted(record, advice, records.numbered(None, db, kind, number))


def forget(kind: str, number: int) -> Written:
    """Delete a shared record, and wipe its text from the file."""
    kind = records.chosen("kind", kind, KINDS)
    with records.viewing(None) as db:
        record = records.numbered(None, db, kind, number)
    with writing_shared() as db:
        db.execute(
            "DELETE FROM edges WHERE (?, ?) IN (VALUES (source_type, source_id), (target_type, target_id))",
            (kind, number),
        )
        db.execute(f"DELETE FROM {TABLES[kind]} WHERE id = ?", (number,))
        index.catch_up(db)
    warning = f"Another process is reading {shared_path()}, so the text may stay in that file's unused pages."
    return Written(record, [] if wipe(shared_path()) else [warning])


def scrub(root: Path, fields: Mapping[str, Any]) -> None:
    """Refuses with all that has to be rewritten. A credential is not quoted, since that would put it in a log."""
    scrubber, found = Scrubber(root), dict[str, list[str]]()
    scrubber.read_ahead(text for _, text in texts_of(fields))
    for name, text in texts_of(fields):
        for start, end, kind, what in scrubber.findings(text):
            quoted = "" if kind == CREDENTIAL else f": {one_line(text[start:end])}"
            found.setdefault(kind, []).append(f"{name} holds {what}{quoted}")
    if found:
        reasons = [
            Reason(kind, lines[0], "Say it in general terms.", capped(lines[1:])) for kind, lines in found.items()
        ]
        fix = "Rewrite those parts, or keep the record in the project."
        raise RefusedError("scrub_blocked", "the text would take private details out of the project", fix, reasons)


def carried(record: Record) -> dict[str, Any]:
    return {column: getattr(record, field) for column, field in CARRIED[record.kind].items()}


def insert(db: sqlite3.Connection, kind: str, fields: Mapping[str, Any]) -> int:
    number = insert_row(db, TABLES[kind], {"created_at": now(), "updated_at": now(), **fields})
    index.catch_up(db)
    return number


def adopt(entries: list[tuple[str, dict[str, Any]]], successions: list[tuple[str, str]]) -> dict[str, int]:
    """Add the records whose uid is new, all or none. `successions` has the uids of a later and an earlier decision."""
    added = set()
    with writing_shared() as db:
        for kind, fields in entries:
            old = db.execute(f"SELECT origin FROM {TABLES[kind]} WHERE uid = ?", (fields["uid"],)).fetchone()
            if old is None:
                insert(db, kind, fields)
                added.add((kind, fields["uid"]))
            elif old[0] == placeholder(PROJECT) != fields["origin"]:  # the whole record, of which this was an export
                update_row(db, TABLES[kind], "uid", fields["uid"], fields)
                index.catch_up(db)
                added.add((kind, fields["uid"]))
        for uids in dict.fromkeys(successions):
            query = "SELECT one.id, other.id FROM decisions one, decisions other WHERE one.uid = ? AND other.uid = ?"
            query += " AND NOT EXISTS (SELECT 1 FROM edges WHERE source_id = one.id AND target_id = other.id)"
            is_new = uids[0] != uids[1] and any((DECISION, uid) in added for uid in uids)
            for later, earlier in db.execute(query, uids).fetchall() if is_new else ():
                ends = {"source_type": DECISION, "source_id": later, "target_type": DECISION, "target_id": earlier}
                times = {"created_at": now(), "updated_at": now()}
                insert_row(db, "edges", {"uid": new_uid(), **times, **ends, "relation": "supersedes"})
    counts = {table: sum(one == kind for one, _ in added) for kind, table in TABLES.items()}
    return counts | {"present": len(entries) - len(added)}


def origin_of(root: Path) -> str:
    """The folder's name, with a digest that tells it from others of that name."""
    folder = os.fsencode(os.path.realpath(main_root(root)))
    return f"{os.path.basename(folder).decode('utf-8', 'replace')}@{hashlib.sha256(folder).hexdigest()[:8]}"
