"""An exploration: time set aside to find something out, before there is a task. A worktree has one at a time."""

import sqlite3
import time
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from tausik.errors import TausikError
from tausik.git.worktrees import worktree_id
from tausik.knowledge import records
from tausik.store.ledger import Ledger, insert_row, now

DEFAULT_MINUTES = 30


class Exploration(NamedTuple):
    id: int
    title: str
    time_limit: int  # minutes
    started_at: str
    ended_at: str | None
    summary: str | None
    task: str | None  # made from it
    elapsed: int  # minutes
    is_overdue: bool


def start(root: Path, title: str, minutes: int = DEFAULT_MINUTES) -> Exploration:
    if minutes < 1:
        raise TausikError("invalid-duration", "the time limit is under a minute", "Give a number of minutes.")
    with records.changing(root) as ledger:
        if other := _open(root, ledger.db):
            message = f"this worktree is already exploring: {records.one_line(other.title)}"
            raise TausikError("exploration-active", message, "Run `tausik explore end`.")
        row = {"worktree": worktree_id(root), "title": records.prose("title", title), "time_limit": minutes}
        number = insert_row(ledger.db, "explorations", row | {"started_at": now()})
        ledger.event("exploration", str(number), "created")
        return require_open(ledger)


def current(root: Path) -> Exploration | None:
    with records.viewing(root) as db:
        return _open(root, db) if db else None


def require_open(ledger: Ledger) -> Exploration:
    if found := _open(ledger.root, ledger.db):
        return found
    raise TausikError("no-exploration", "this worktree is exploring nothing", "Run `tausik explore start TITLE`.")


def end(ledger: Ledger, summary: str | None, task: str | None) -> Exploration:
    ended = require_open(ledger)._replace(ended_at=now(), summary=summary, task=task)
    statement = "UPDATE explorations SET ended_at = ?, summary = ?, task = ? WHERE id = ?"
    ledger.db.execute(statement, (ended.ended_at, summary, task, ended.id))
    ledger.event("exploration", str(ended.id), "ended")
    return ended


def _open(root: Path, db: sqlite3.Connection) -> Exploration | None:
    query = "SELECT id, title, time_limit, started_at FROM explorations WHERE worktree = ? AND ended_at IS NULL"
    for number, title, limit, started in db.execute(query, (worktree_id(root),)).fetchall():
        minutes = max(0, time.time() - datetime.fromisoformat(started).timestamp()) / 60
        return Exploration(number, title, limit, started, None, None, None, int(minutes), minutes > limit)
    return None
