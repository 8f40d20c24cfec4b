"""Memory, decisions, the edges between them, and explorations."""

from collections.abc import Callable
from typing import Any

from tausik.knowledge import index
from tausik.knowledge.explorations import DEFAULT_MINUTES
from tausik.knowledge.records import CONTEXT, DECISION, INFERRED, PROVENANCES, RELATIONS, TABLES, TYPES, identity
from tausik.sync.original import cells
from tausik.sync.original.source import Row
from tausik.sync.original.transfer import Placed, Transfer, uid_of

_EDGES = "memory_edges"
_ENDS = ("source", "target")


def bring(transfer: Transfer) -> None:
    _records(transfer, "memory", "title", "type content provenance archived_at", _memory)
    _records(transfer, "decisions", "decision", "rationale rejected", _decision)
    _edges(transfer)
    _explorations(transfer)
    index.catch_up(transfer.db)


def _records(
    transfer: Transfer, table: str, heading: str, columns: str, fields_of: Callable[[Transfer, Row], dict[str, Any]]
) -> None:
    rows = transfer.rows(table, f"{heading} tags task_slug created_at updated_at {columns}")
    by_uid = {uid_of(table, row["id"], row["created_at"], row[heading]): row for row in rows}
    new = {uid: row for uid, row in by_uid.items() if transfer.is_new(table, uid, table, row)}
    for number, (uid, row) in zip(transfer.numbers(table, table, [*new.values()]), new.items(), strict=True):
        fields = transfer.shared(uid, table, row) | fields_of(transfer, row)
        fields |= {"id": number, "tags": cells.strings(row["tags"]), "task": transfer.slug("tasks", table, row)}
        fields[heading] = _filled(row[heading])
        transfer.add(table, table, fields | identity(fields.get("type", DECISION), uid))
    for uid, row in by_uid.items():
        transfer.place(table, uid, row["id"])


def _memory(transfer: Transfer, row: Row) -> dict[str, Any]:
    return {
        "type": transfer.choice("memory", row, "type", TYPES, CONTEXT),
        "content": _filled(row["content"]),
        "provenance": transfer.choice("memory", row, "provenance", PROVENANCES, INFERRED),
        "archived_at": transfer.since("memory", row, "archived_at") if row["archived_at"] else None,
    }


def _decision(transfer: Transfer, row: Row) -> dict[str, Any]:
    return {"rationale": cells.text(row["rationale"]), "rejected": cells.strings(row["rejected"])}


def _filled(value: object) -> str:
    written = cells.text(value) or ""
    return written if written.strip() else "(blank)"


def _edges(transfer: Transfer) -> None:
    columns = "source_type source_id target_type target_id relation confidence reason created_by created_at"
    by_uid: dict[str, Row] = {}
    for row in transfer.rows(_EDGES, f"{columns} valid_from valid_to invalidated_by"):
        source, target = (_end(transfer, row, end) for end in _ENDS)
        if source and target:
            uid = uid_of("edges", row["id"], row["created_at"], source.uid, target.uid)
            by_uid[uid] = Row(row, source_id=source.id, target_id=target.id)
        else:
            transfer.leave(_EDGES, "joins a record that is gone")
    new = {uid: row for uid, row in by_uid.items() if transfer.is_new("edges", uid, _EDGES, {"to": row["valid_to"]})}
    for number, (uid, row) in zip(transfer.numbers("edges", _EDGES, [*new.values()]), new.items(), strict=True):
        transfer.add("edges", _EDGES, transfer.shared(uid, _EDGES, row) | _edge(transfer, row) | {"id": number})
    for uid, row in by_uid.items():
        transfer.place("edges", uid, row["id"])
    for uid, row in new.items():
        if heir := transfer.linked("edges", _EDGES, row, "invalidated_by"):
            transfer.db.execute("UPDATE edges SET invalidated_by = ? WHERE uid = ?", (heir.id, uid))


def _end(transfer: Transfer, row: Row, end: str) -> Placed | None:
    return transfer.placed[TABLES.get(cells.word(row[f"{end}_type"]), "")].get(row[f"{end}_id"])


def _edge(transfer: Transfer, row: Row) -> dict[str, Any]:
    confidence = cells.amount(row["confidence"])
    return {
        **{f"{end}_type": cells.word(row[f"{end}_type"]) for end in _ENDS},
        **{f"{end}_id": row[f"{end}_id"] for end in _ENDS},
        **{name: cells.text(row[name]) for name in ("reason", "created_by")},
        "relation": transfer.choice(_EDGES, row, "relation", RELATIONS, "relates_to"),
        "confidence": 1 if confidence is None else min(confidence, 1),
        "created_at": transfer.time(_EDGES, row, "valid_from") or transfer.since(_EDGES, row),
        "valid_to": transfer.since(_EDGES, row, "valid_to") if row["valid_to"] else None,
    }


def _explorations(transfer: Transfer) -> None:
    table = "explorations"
    for row in transfer.rows(table, "title summary time_limit_min task_slug started_at ended_at created_at"):
        if transfer.is_new(table, uid_of(table, row["id"], row["started_at"], row["title"]), table, row):
            fields = {
                "worktree": "",  # no worktree is still on it
                "title": _filled(row["title"]),
                "summary": cells.text(row["summary"]),
                "time_limit": cells.whole(row["time_limit_min"]) or DEFAULT_MINUTES,
                "task": transfer.slug("tasks", table, row),
                "started_at": transfer.since(table, row, "started_at"),
                "ended_at": transfer.time(table, row, "ended_at"),
            }
            transfer.add(table, table, fields)
