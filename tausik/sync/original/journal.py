"""One journal for each task, out of its logs, its notes, its reasoning steps and its reviews."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tausik.sync.original import cells
from tausik.sync.original.source import Row
from tausik.sync.original.transfer import Count, Placed, Transfer, uid_of
from tausik.work.editing import PHASES

NOTES = "tasks.notes"
_STAMP = re.compile(r"(?:\A\ufeff?|\r?\n)\[(\d{4}-\d\d-\d\d[T ][\d:.]{5,15}(?:Z|[+-][\d:]{2,5})?)\] ?")
_USUAL_PHASE = "implementation"


class _Line(NamedTuple):
    origin: str
    at: str
    phase: str
    message: str


def bring(transfer: Transfer) -> None:
    logs: defaultdict[Placed, list[_Line]] = defaultdict(list)
    for owner, line in _recorded(transfer):
        logs[owner].append(line)
    transfer.counts[NOTES] = Count()
    for row in transfer.source.rows("tasks"):
        if (task := transfer.placed["tasks"].get(row["id"])) is None:
            continue
        lines = _with_notes(logs[task], row["notes"], transfer.since("tasks", row))
        transfer.counts[NOTES].found += sum(line.origin == NOTES for line in lines)
        repeats: Counter[tuple[str, str]] = Counter()
        for origin, at, phase, message in lines:
            repeats[at, message] += 1
            uid = uid_of("journal", task.uid, at, message, repeats[at, message])
            if transfer.is_new("journal", uid, origin):
                line_fields = {"uid": uid, "task": task.id, "at": at, "phase": phase, "message": message}
                transfer.add("journal", origin, line_fields)


def notes_in(notes: object) -> list[tuple[str | None, str]]:
    """Each with its time. An entry goes on until a line starts with another."""
    first, *rest = _STAMP.split(cells.text(notes) or "")
    entries = [(None, first), *zip(rest[::2], rest[1::2], strict=True)]
    return [(cells.moment(at), note) for at, note in entries if note.strip()]


def _recorded(transfer: Transfer) -> Iterator[tuple[Placed, _Line]]:
    tables = (
        ("task_logs", "created_at", "message phase", lambda row: cells.text(row["message"]) or ""),
        ("reasoning_steps", "created_at", "seq kind content", _reasoning),
        ("reviews", "run_at", "run_type critical_findings warnings notes", _review),
    )
    for table, time, columns, message_of in tables:
        for row in transfer.rows(table, f"task_slug {time} {columns}"):
            if not (message := message_of(row)).strip():
                transfer.leave(table, "is blank")
            elif task := transfer.linked("tasks", table, row, "task_slug"):
                phase = transfer.choice(table, row, "phase", PHASES, "review" if table == "reviews" else _USUAL_PHASE)
                yield task, _Line(table, transfer.since(table, row, time), phase, message)


def _reasoning(row: Row) -> str:
    return f"Reasoning, {row['kind']}: {cells.text(row['content'])}"


def _review(row: Row) -> str:
    summary = f"Review {row['run_type']}: critical findings {row['critical_findings']}, warnings {row['warnings']}"
    return "\n".join(filter(None, [summary, cells.text(row["notes"])]))


def _with_notes(logs: list[_Line], notes: object, created: str) -> list[_Line]:
    """The notes repeat the logs, at times a second apart, and alone have the order of all the lines."""
    places: defaultdict[str, list[int]] = defaultdict(list)
    for place, line in enumerate(logs):
        places[" ".join(line.message.split())].append(place)
    lines, unmatched = [], dict(enumerate(logs))
    for at, note in notes_in(notes):
        twins = places[" ".join(note.split())]
        lines.append(unmatched.pop(twins.pop(0)) if twins else _Line(NOTES, at or created, _USUAL_PHASE, note))
    return sorted([*lines, *unmatched.values()], key=lambda line: line.at)
