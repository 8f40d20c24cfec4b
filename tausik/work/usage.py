"""Recording the tokens that agents use. What was not measured is None."""

import json
from pathlib import Path
from typing import NamedTuple

from tausik.errors import TausikError
from tausik.git.worktrees import worktree_id
from tausik.store.database import writing
from tausik.store.ledger import checked_text, insert_row, now, require_init, unknown
from tausik.work.sessions import model_at_work, open_in

MANUAL, SESSION_TOTAL = "manual", "session_record"
_LARGEST = 10**15


class Amounts(NamedTuple):
    tokens_input: int | None = None
    tokens_output: int | None = None
    tokens_total: int | None = None
    cost_usd: float | None = None  # as reported, and not from the prices
    tool_calls: int | None = None


class Recorded(NamedTuple):
    is_new: bool
    task: str | None
    session: int | None
    model: str | None
    amounts: Amounts


def record(
    root: Path,
    amounts: Amounts,
    *,
    key: str | None = None,
    source: str = MANUAL,
    model: str | None = None,
    task: str | None = None,
) -> Recorded:
    """Model, task and session default to those at work here.

    `key` names the usage, as a host's message id does, and later amounts under it replace earlier ones. With none, the
    same amounts for the same model, task and session are the same usage. `SESSION_TOTAL` is a session's running total.
    """
    require_init(root)
    amounts = _checked(amounts)
    with writing(root, precious=True) as db:
        session = open_in(root, db)
        model = model_at_work(session) if model is None else checked_text("model", model)
        column, value = ("claimed_by", worktree_id(root)) if task is None else ("slug", task)
        owner = db.execute(f"SELECT slug, uid FROM tasks WHERE {column} = ?", (value,)).fetchone()
        if task is not None and owner is None:
            raise unknown("task", task)
        task, task_uid = owner or (None, None)
        identity: list[object]
        if source == SESSION_TOTAL:
            if session is None:
                raise TausikError("no-session", "this worktree has no open session", "Run `tausik session start`.")
            task, identity = None, [session.uid, model]  # a session may span several tasks
        elif key is None:
            identity = [session and session.uid, task_uid, model, *amounts]
        else:
            identity = [checked_text("id", key)]
        key = json.dumps([source, *identity])
        if earlier := db.execute("SELECT task, session, model FROM usage WHERE key = ?", (key,)).fetchone():
            columns = ", ".join(f"{name} = ?" for name in Amounts._fields)
            db.execute(f"UPDATE usage SET {columns} WHERE key = ?", (*amounts, key))
            return Recorded(False, earlier[0], earlier[1], earlier[2], amounts)
        number = session.id if session else None
        row = {"key": key, "at": now(), "session": number, "task": task, "source": source, "model": model}
        insert_row(db, "usage", row | amounts._asdict())
        return Recorded(True, task, number, model, amounts)


def _checked(amounts: Amounts) -> Amounts:
    for name, value in amounts._asdict().items():
        if value is not None and not 0 <= value <= _LARGEST:
            raise TausikError("invalid-usage", f"{name} cannot be {value}", "Leave out what was not measured.")
    parts = [count for count in (amounts.tokens_input, amounts.tokens_output) if count is not None]
    if amounts.tokens_total is None:
        return amounts._replace(tokens_total=sum(parts) if len(parts) == 2 else None)
    if amounts.tokens_total < sum(parts):
        message = f"tokens_total is {amounts.tokens_total}, but input and output come to {sum(parts)}"
        raise TausikError("invalid-usage", message, "Correct it, or leave the total out.")
    return amounts
