"""Imports the mirror that TAUSIK 1.8 and earlier kept of the shared brain."""

import json
import shutil
import sqlite3
import tempfile
import uuid
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from tausik.errors import TausikError
from tausik.knowledge import sharing
from tausik.knowledge.exchange import utc
from tausik.knowledge.records import DECISION, GOTCHA, MEMORY, PATTERN, TOLD, checked_tags, prose

DEFAULT_PATH = "~/.tausik-brain/brain.db"
# The columns that make up the text, the first with no label.
_TABLES = {
    "brain_decisions": (DECISION, ("rationale", "context")),
    "brain_patterns": (PATTERN, ("description", "when_to_use", "example", "confidence")),
    "brain_gotchas": (GOTCHA, ("description", "wrong_way", "right_way", "severity", "evidence_url")),
}


def import_brain(file: Path) -> dict[str, int]:
    """Decisions, patterns and gotchas, but not the web cache. A page's id gives its uid, so it comes over once."""
    if not file.is_file():
        raise TausikError("no-brain", f"there is no {file}", "Give the path of the brain.db that TAUSIK 1.8 kept.")
    try:
        rows = _rows(file)
        entries = [_entry(row, *_TABLES[table]) for table, row in rows]
    except (OSError, sqlite3.Error, ValueError, KeyError, TypeError, AttributeError, TausikError) as error:
        message = f"{file} cannot be read as a mirror of the brain: {error}"
        raise TausikError("invalid-brain", message, "Check that it is the right file. Nothing was imported.") from error
    replaced = (row for _, row in rows if row.get("superseded_by"))
    return sharing.adopt(entries, [(_uid(row["superseded_by"]), _uid(row["notion_page_id"])) for row in replaced])


def _rows(file: Path) -> list[tuple[str, dict[str, Any]]]:
    # From a copy: SQLite leaves files beside a database that it has only read.
    with tempfile.TemporaryDirectory(prefix="tausik-") as scratch:
        copy = shutil.copyfile(file, f"{scratch}/brain.db")
        with suppress(FileNotFoundError):
            shutil.copyfile(f"{file}-wal", f"{copy}-wal")
        with closing(sqlite3.connect(copy)) as db:
            db.row_factory = sqlite3.Row
            return [(table, dict(row)) for table in _TABLES for row in db.execute(f"SELECT * FROM {table} ORDER BY id")]


def _entry(row: dict[str, Any], type_: str, columns: tuple[str, ...]) -> tuple[str, dict[str, Any]]:
    uid, name = _uid(row["notion_page_id"]), prose("name", row["name"].strip() or "Untitled")
    labelled = (f"{one.replace('_', ' ').capitalize()}: {row[one]}" for one in columns[1:] if row.get(one))
    remark = "Marked as not for other projects." if row.get("generalizable") == 0 else ""
    text = "\n".join(filter(None, [row.get(columns[0]), *labelled, remark])).strip()
    common = {
        "uid": uid,
        "slug": f"{type_}-{uid[:12]}",
        "tags": checked_tags([*json.loads(row.get("tags") or "[]"), *json.loads(row.get("stack") or "[]")]),
        "origin": f"brain:{row['source_project_hash']}",
        "created_at": utc(row["created_time"]),
        "updated_at": utc(row["last_edited_time"]),
    }
    if type_ == DECISION:
        decision = prose("decision", ": ".join(dict.fromkeys(filter(None, [name, row.get("decision")]))))
        return DECISION, common | {"decision": decision, "rationale": prose("rationale", text) if text else None}
    return MEMORY, common | {"type": type_, "title": name, "content": prose("text", text or name), "provenance": TOLD}


def _uid(page: str) -> str:
    return uuid.uuid5(uuid.NAMESPACE_URL, f"tausik-brain:{page}").hex
