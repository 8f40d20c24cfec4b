"""Decisions. One is never changed or deleted: a later one supersedes it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tausik.errors import TausikError
from tausik.knowledge import graph, records, topics
from tausik.knowledge.records import DECISION, Record, Written
from tausik.knowledge.words import terms_in
from tausik.store.ledger import unknown

STATUSES = ("all", "active", "superseded")


def decide(
    root: Path,
    text: str,
    *,
    rationale: str | None = None,
    rejected: Sequence[str] = (),
    supersedes: int | None = None,
    because: str | None = None,
    task: str | None = None,
    about: Sequence[str] = (),
    shared: bool = False,
) -> Written:
    if (supersedes is None) != (because is None):
        message = "a decision that replaces another has to say which, and why"
        raise TausikError("invalid-supersession", message, "Give both --supersedes N and --because TEXT.")
    fields: dict[str, Any] = {
        "decision": records.prose("decision", text),
        "rationale": records.prose("rationale", rationale) if rationale else None,
        "rejected": list(map(_rejection, rejected)),
    }
    if shared:
        from tausik.knowledge.sharing import write

        local_options = {"--task": task, "--about": about, "--supersedes": supersedes is not None}
        return write(root, DECISION, fields, local_options=local_options)
    with records.changing(root) as ledger:
        old = None if supersedes is None else records.numbered(root, ledger.db, DECISION, supersedes)
        number = records.insert(ledger, DECISION, fields | {"task": records.task_of(ledger, task)}, about)
        if old:
            reason = records.prose("reason", because or "")
            graph.connect(ledger, (DECISION, number), (DECISION, old.id), "supersedes", reason=reason)
        record = records.numbered(root, ledger.db, DECISION, number)
    rivals = old.superseded_by if old else []
    hints = [f"{one['kind'].capitalize()} #{one['id']} supersedes #{supersedes} too." for one in rivals]
    return Written(record, hints + topics.hints(root, record))


def every(
    root: Path | None, *, limit: int = 20, status: str = "all", task: str | None = None, rejected: str | None = None
) -> list[Record]:
    """Newest first. `rejected` is looked for in the options that were turned down. With no root, the shared ones."""
    current = records.is_current(DECISION)
    state = {"all": "true", "active": current, "superseded": f"NOT {current}"}[
        records.chosen("status", status, STATUSES)
    ]
    condition = f"{state} AND task IS coalesce(?, task) AND (? OR rejected != '[]') ORDER BY id DESC LIMIT ?"
    with records.viewing(root) as db:
        if root and task and not (db and db.execute("SELECT 1 FROM tasks WHERE slug = ?", (task,)).fetchone()):
            raise unknown("task", task)
        found = records.load(root, db, DECISION, condition, task, rejected is None, limit if rejected is None else -1)
    if rejected is not None:
        found = [one for one in found if any(_mentions(option, rejected) for option in one.rejected)]
    return found[:limit]


def _rejection(text: str) -> str:
    # With spaces first, since an option may be a name such as std::map.
    option, _, why = records.prose("rejected option", text).partition(" :: " if " :: " in text else "::")
    if not option.strip() or not why.strip():
        message = f"{records.one_line(text)!r} does not give both an option and why it was rejected"
        raise TausikError("invalid-rejected", message, 'Write it as "option :: why".')
    return f"{option.strip()} :: {why.strip()}"


def _mentions(option: str, query: str) -> bool:
    wanted = set(terms_in(query))
    return query.casefold() in option.casefold() or (bool(wanted) and wanted.issubset(terms_in(option)))
