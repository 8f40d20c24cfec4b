"""Epics, stories, tasks and their dependencies."""

import re
from collections.abc import Callable
from typing import Any

from tausik.config.schema import posix
from tausik.errors import TausikError
from tausik.proof.receipts import receipt_path
from tausik.store.ledger import slug_of
from tausik.sync.original import cells
from tausik.sync.original.journal import notes_in
from tausik.sync.original.source import Row
from tausik.sync.original.transfer import Transfer, uid_of
from tausik.work.editing import split_criteria, would_wait_for_itself
from tausik.work.records import LONGEST_SLUG, is_slug
from tausik.work.tasks import ACTIVE, BLOCKED, DONE, OBSOLETE, PLANNING, STATUSES

_TEXTS = ("goal", "role", "stack", "complexity", "scope", "scope_exclude", "rollback_plan")
_TASK_COLUMNS = (
    f"{' '.join(_TEXTS)} story_id notes acceptance_criteria plan scope_paths relevant_files tracker_refs defect_of"
    " attempts started_at completed_at started_model_id done_model_id resolution resolution_reason"
)
_Fields = Callable[[Transfer, Row], dict[str, Any]]


def bring(transfer: Transfer) -> None:
    _bring(transfer, "epics", "description", _epic)
    _bring(transfer, "stories", "description epic_id", _story)
    added = _bring(transfer, "tasks", _TASK_COLUMNS, _task)
    for number, row in added.items():  # a task may be the defect of a later one
        if other := transfer.slug("tasks", "tasks", row, "defect_of"):
            transfer.db.execute("UPDATE tasks SET defect_of = ? WHERE id = ?", (other, number))
    _dependencies(transfer)


def _bring(transfer: Transfer, table: str, columns: str, fields_of: _Fields) -> dict[int, Row]:
    added = {}
    for row in transfer.rows(table, f"slug title status created_at updated_at {columns}"):
        uid = uid_of(table, row["slug"], row["created_at"])
        # Notes grow, and their new lines do come over.
        if transfer.is_new(table, uid, table, row | {"notes": None, "updated_at": None}):
            fields = transfer.shared(uid, table, row) | fields_of(transfer, row)
            slug = _free_slug(transfer, table, cells.text(row["slug"]) or "", fields)
            added[transfer.add(table, table, fields | {"slug": slug, "title": cells.text(row["title"]) or slug})] = row
        transfer.place(table, uid, row["id"], row["slug"])
    return added


def _free_slug(transfer: Transfer, table: str, slug: str, fields: dict[str, Any]) -> str:
    is_usable = is_slug(slug) and not transfer.db.execute(f"SELECT 1 FROM {table} WHERE slug = ?", (slug,)).fetchone()
    # In a fresh clone a task may be there as a receipt alone, which must not come to speak for this one.
    if is_usable and not (fields.get("imported_at") and receipt_path(transfer.root, slug).exists()):
        return slug
    new = f"{slug_of(slug)[: LONGEST_SLUG - 9]}-{fields['uid'][:8]}".lstrip("-")
    transfer.renamed.append({"table": table, "old": slug, "new": new})
    return new


def _epic(transfer: Transfer, row: Row) -> dict[str, Any]:
    status = transfer.choice("epics", row, "status", (ACTIVE, DONE), ACTIVE, archived=DONE)
    return {"status": status, "description": cells.text(row["description"])}


def _story(transfer: Transfer, row: Row) -> dict[str, Any]:
    return {
        "status": transfer.choice("stories", row, "status", ("open", ACTIVE, DONE), "open"),
        "description": cells.text(row["description"]),
        "epic": transfer.slug("epics", "stories", row, "epic_id"),
    }


def _task(transfer: Transfer, row: Row) -> dict[str, Any]:
    status = transfer.choice("tasks", row, "status", STATUSES, PLANNING, review=ACTIVE)
    if status == DONE and cells.word(row["resolution"]) == OBSOLETE:
        status = OBSOLETE
    completed = transfer.time("tasks", row, "completed_at")
    return {
        **{name: cells.text(row[name]) for name in _TEXTS},
        **{name: list(map(posix, cells.strings(row[name]))) for name in ("scope_paths", "relevant_files")},
        "status": status,
        "story": transfer.slug("stories", "tasks", row, "story_id"),
        "criteria": _criteria(cells.text(row["acceptance_criteria"]) or ""),
        "plan": list(map(_step, cells.items(row["plan"]))),
        "tracker_refs": cells.strings(row["tracker_refs"]),
        "reason": _why_blocked(row) if status == BLOCKED else cells.text(row["resolution_reason"]),
        "attempts": cells.whole(row["attempts"]) or 0,
        "started_at": transfer.time("tasks", row, "started_at"),
        "completed_at": completed,
        "started_model": cells.text(row["started_model_id"]),
        "done_model": cells.text(row["done_model_id"]),
        # Not the time of the import, in which two teammates' state files would differ.
        "imported_at": (completed or transfer.since("tasks", row)) if status == DONE else None,
    }


def _criteria(text: str) -> list[str]:
    try:
        return split_criteria(text.removeprefix("\ufeff"))
    except TausikError:  # blank, very long, or with an empty item
        return [text] if text.strip() else []


def _step(item: object) -> dict[str, Any]:
    if isinstance(item, dict) and "step" in item:
        return {"step": cells.spelled(item["step"]), "done": item.get("done") in (True, "true")}
    return {"step": cells.spelled(item), "done": False}


def _why_blocked(row: Row) -> str:
    said = (re.fullmatch(r"(?s)BLOCKED:\s*(\S.*)", note) for _, note in reversed(notes_in(row["notes"])))
    return next((found[1] for found in said if found), "no reason was given")


def _dependencies(transfer: Transfer) -> None:
    for row in transfer.rows("task_deps", "task_slug depends_on_slug created_at"):
        task, other = (transfer.linked("tasks", "task_deps", row, end) for end in ("task_slug", "depends_on_slug"))
        if not (task and other and transfer.is_new("dependencies", uid_of("after", task.uid, other.uid), "task_deps")):
            continue
        if would_wait_for_itself(transfer.db, task.id, other.id):
            transfer.leave("task_deps", "would make a task wait for itself")
        else:
            added = transfer.db.execute("INSERT OR IGNORE INTO dependencies VALUES (?, ?)", (task.id, other.id))
            transfer.counts["task_deps"].added += added.rowcount
