"""What stays in one clone: events, sessions and usage."""

from collections.abc import Mapping
from typing import Any

from tausik.sync.original import cells
from tausik.sync.original.source import Row
from tausik.sync.original.transfer import Transfer, uid_of
from tausik.work.records import TABLES

_USAGE, _TOTALS = "usage_events", "session_usage_metrics"
_SESSION_RECORD = "session_record"
_TOKENS = ("tokens_input", "tokens_output", "tokens_total")
_MEASURES = f"{' '.join(_TOKENS)} cost_usd tool_calls session_id recorded_at"


def bring(transfer: Transfer) -> None:
    _events(transfer)
    _sessions(transfer)
    rows = transfer.rows(_USAGE, f"{_MEASURES} task_slug model_id source")
    _usage(transfer, _USAGE, rows)
    # A session's totals repeat its record among the events, where it has one.
    recorded = {row["session_id"] for row in rows if row["source"] == _SESSION_RECORD}
    totals = transfer.rows(_TOTALS, f"{_MEASURES} model")
    alone = [row for row in totals if row["session_id"] not in recorded]
    _usage(transfer, _TOTALS, [Row(row, model_id=row["model"], source=_SESSION_RECORD) for row in alone])
    for _ in range(len(totals) - len(alone)):
        transfer.leave(_TOTALS, f"repeats a row of {_USAGE}")


def _events(transfer: Transfer) -> None:
    for row in transfer.rows("events", "entity_type entity_id action actor details created_at"):
        uid = uid_of("events", *(row[name] for name in ("id", "created_at", "entity_id", "action", "details")))
        if not transfer.is_new("events", uid, "events"):
            continue
        entity, name = cells.word(row["entity_type"]), cells.text(row["entity_id"]) or ""
        record, said = transfer.placed[TABLES.get(entity, "")].get(name), cells.parsed(row["details"])
        details = said if isinstance(said, dict) else {} if said is None else {"text": said}
        fields = {
            "at": transfer.since("events", row),
            "entity": entity,
            "slug": record.slug if record else name,
            "action": cells.text(row["action"]) or "",
            "details": cells.spelled(({"actor": cells.text(row["actor"])} if row["actor"] else {}) | details),
        }
        transfer.add("events", "events", fields)


def _sessions(transfer: Transfer) -> None:
    table = "sessions"
    rows = transfer.rows(table, "started_at ended_at summary handoff model_id model_version host_session_id")
    by_uid = {uid_of(table, row["id"], row["started_at"]): row for row in rows}
    new = {uid: row for uid, row in by_uid.items() if transfer.is_new(table, uid, table, row)}
    for number, (uid, row) in zip(transfer.numbers(table, table, [*new.values()]), new.items(), strict=True):
        started, ended = transfer.since(table, row, "started_at"), transfer.time(table, row, "ended_at")
        handoff = cells.parsed(row["handoff"])
        fields = {
            "id": number,
            "uid": uid,
            "started_at": started,
            "ended_at": ended,
            **{name: cells.text(row[name]) for name in ("summary", "model_version")},
            "model": cells.text(row["model_id"]),
            "host_session": cells.text(row["host_session_id"]),
        }
        if handoff:
            said = handoff if isinstance(handoff, dict) else {"text": handoff}
            fields |= {"handoff": cells.spelled(said), "handoff_at": ended or started}
        transfer.add(table, table, fields)
    for uid, row in by_uid.items():
        transfer.place(table, uid, row["id"])


def _usage(transfer: Transfer, origin: str, rows: list[Row]) -> None:
    nullable = transfer.source.columns(origin)
    for row in rows:
        key = uid_of(origin, row["id"], row["recorded_at"], row["session_id"], row["task_slug"])
        if not transfer.is_new("usage", key, origin):
            continue
        session, measured = transfer.linked("sessions", origin, row, "session_id"), _measured(row, nullable)
        if row["tokens_total"] == 0 and measured["tokens_total"] is None:
            transfer.change(origin, "0 tokens became not measured")
        fields = {
            "key": key,
            "at": transfer.since(origin, row, "recorded_at"),
            "session": session.id if session else None,
            "task": transfer.slug("tasks", origin, row),
            "source": cells.word(row["source"]) or "manual",
            "model": cells.text(row["model_id"]) or None,
            "tool_calls": cells.whole(row["tool_calls"]),
        }
        transfer.add("usage", origin, fields | measured)


def _measured(row: Row, nullable: Mapping[str, bool]) -> dict[str, Any]:
    """Until its columns could be NULL the original wrote 0 for "not measured", and such rows outlive a migration."""
    tokens_in, tokens_out, total = (cells.whole(row[name]) for name in _TOKENS)
    cost = cells.amount(row["cost_usd"])
    is_zero_meant = nullable.get("tokens_total") and row["model_id"] and row["source"] != "posttool"
    if not (tokens_in or tokens_out) and (total or not is_zero_meant):
        tokens_in, tokens_out, total = None, None, total or None
    if not total and tokens_in is not None and tokens_out is not None:
        total = tokens_in + tokens_out
    if not (nullable.get("cost_usd") and row["model_id"] and total is not None):
        cost = cost or None
    return {"tokens_input": tokens_in, "tokens_output": tokens_out, "tokens_total": total, "cost_usd": cost}
