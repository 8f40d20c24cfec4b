"""Sessions: who is at work in a worktree, on which model, and what they hand over. One is open in each at most."""

import json
import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from tausik.errors import TausikError
from tausik.git.worktrees import worktree_id
from tausik.store.database import reading, writing
from tausik.store.ledger import checked_text, insert_row, new_uid, now, require_init

# Each with the hosts that it speaks for: a shell may well export another host's.
_VARIABLES = {
    "CLAUDE_MODEL": ("claude",),
    "ANTHROPIC_MODEL": ("claude",),
    "OPENAI_MODEL": ("codex", "qwen"),
    "CURSOR_MODEL": ("cursor",),
}
_DEEPEST = 20


class Session(NamedTuple):
    id: int
    uid: str
    worktree: str | None  # None: imported
    host: str | None
    model: str | None
    model_version: str | None
    started_at: str
    ended_at: str | None
    summary: str | None


class Handoff(NamedTuple):
    session: int
    at: str
    content: Any  # as JSON has it
    is_from_elsewhere: bool  # another worktree's

    def lines(self) -> list[str]:
        return list(_outline(self.content))


def start(root: Path, *, host: str | None = None, host_session: str | None = None, model: str | None = None) -> Session:
    """`model` is the one that the host reports. A host's session that is known already is taken up again."""
    require_init(root)
    with writing(root) as db:
        return _start(root, db, host, host_session, model)


def end(root: Path, summary: str | None = None) -> Session:
    require_init(root)
    summary = None if summary is None else checked_text("summary", summary)
    with writing(root, precious=True) as db:
        session = open_in(root, db)
        if session is None:
            raise TausikError("no-session", "this worktree has no open session", "Run `tausik session start`.")
        ended = session._replace(ended_at=now(), summary=summary or session.summary)
        db.execute(
            "UPDATE sessions SET ended_at = ?, summary = ? WHERE id = ?", (ended.ended_at, ended.summary, ended.id)
        )
        return ended


def current(root: Path) -> Session | None:
    require_init(root)
    with reading(root) as db:
        return open_in(root, db)


def every(root: Path, limit: int) -> list[Session]:
    require_init(root)
    with reading(root) as db:
        return _found(db, "1 ORDER BY started_at DESC, id DESC LIMIT ?", limit)


def hand_off(root: Path, text: str) -> Handoff:
    """`text` is a JSON object, or prose. It replaces the session's earlier one, and starts a session if need be."""
    require_init(root)
    handoff = _parsed(checked_text("handoff", text.removeprefix("\ufeff")))
    with writing(root, precious=True) as db:
        session, at = open_in(root, db) or _start(root, db, None, None, None), now()
        stored = json.dumps(handoff, ensure_ascii=False)
        db.execute("UPDATE sessions SET handoff = ?, handoff_at = ? WHERE id = ?", (stored, at, session.id))
        return Handoff(session.id, at, handoff, False)


def last_handoff(root: Path) -> Handoff | None:
    """This worktree's newest; failing that, the repository's."""
    query = """SELECT id, coalesce(handoff_at, ended_at, started_at) AS at,
        CASE WHEN json_valid(handoff) THEN handoff ELSE json_quote(handoff) END, coalesce(worktree != ?, 0) AS elsewhere
        FROM sessions WHERE handoff IS NOT NULL ORDER BY elsewhere, at DESC, ended_at IS NULL DESC, id DESC LIMIT 1"""
    require_init(root)
    with reading(root) as db:
        row = db and db.execute(query, (worktree_id(root),)).fetchone()
    return Handoff(row[0], row[1], json.loads(row[2]), bool(row[3])) if row else None


def open_in(root: Path, db: sqlite3.Connection | None) -> Session | None:
    return next(iter(_found(db, "worktree = ? AND ended_at IS NULL", worktree_id(root))), None)


def model_in(root: Path, db: sqlite3.Connection) -> str | None:
    return model_at_work(open_in(root, db))


def model_at_work(session: Session | None) -> str | None:
    if session is None:
        return _model(None, None)
    return _model(session.host, session.model) if session.host else _model(None, None) or session.model


def _model(host: str | None, reported: str | None) -> str | None:
    """Never from the host's name: a host pointed at another endpoint runs that endpoint's model."""
    variables = (os.environ.get(name) for name, hosts in _VARIABLES.items() if host is None or host in hosts)
    chain = (os.environ.get("TAUSIK_AGENT_MODEL"), reported, *variables)
    return next((name.strip() for name in chain if name and name.strip()), None)


def _start(
    root: Path, db: sqlite3.Connection, host: str | None, host_session: str | None, reported: str | None
) -> Session:
    here, running = worktree_id(root), open_in(root, db)
    if host_session:
        known = next(iter(_found(db, "host_session = ? AND host IS ?", host_session, host)), None)
    else:
        known = running if running and host in (None, running.host) else None
    if running and running != known:  # few hosts say when theirs has ended
        db.execute("UPDATE sessions SET ended_at = ? WHERE id = ?", (now(), running.id))
    if known is None:
        row = {"uid": new_uid(), "host": host, "host_session": host_session, "started_at": now()}
        number, model = insert_row(db, "sessions", row), _model(host, reported)
    else:
        number, model = known.id, _model(known.host, reported) if reported else model_at_work(known)
    version = os.environ.get("TAUSIK_AGENT_MODEL_VERSION", "").strip() or None
    if known and known.model == model:
        version = version or known.model_version
    db.execute(
        "UPDATE sessions SET worktree = ?, ended_at = NULL, model = ?, model_version = ? WHERE id = ?",
        (here, model, version, number),
    )
    return _found(db, "id = ?", number)[0]


def _found(db: sqlite3.Connection | None, condition: str, *values: object) -> list[Session]:
    query = f"SELECT {', '.join(Session._fields)} FROM sessions WHERE {condition}"
    return list(map(Session._make, db.execute(query, values))) if db else []


def _parsed(text: str) -> dict[str, Any]:
    if not text.startswith("{"):
        return {"summary": text}
    fix = 'Give plain text, or an object such as {"completed": ["..."], "next_steps": ["..."]}.'
    try:
        handoff: dict[str, Any] = json.loads(text)
        json.dumps(handoff, allow_nan=False)
    except (ValueError, RecursionError) as error:
        raise TausikError("invalid-handoff", f"the handoff is not valid JSON: {error}", fix) from error
    level: list[Any] = [handoff]
    for _ in range(_DEEPEST):
        level = [inner for one in level if isinstance(one, dict | list) for inner in _members(one)]
    if level:
        raise TausikError("invalid-handoff", f"the handoff is nested over {_DEEPEST} deep", fix)
    if not any(_outline(handoff)):
        raise TausikError("invalid-handoff", "the handoff is empty", fix)
    return handoff


def _members(value: dict[str, Any] | list[Any]) -> list[Any]:
    return list(value.values()) if isinstance(value, dict) else value


def _outline(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            lines = list(_outline(inner))
            if len(lines) == 1 and not isinstance(inner, dict | list):
                yield f"{key}: {lines[0]}"
            elif lines:
                yield from (f"{key}:", *(f"  {line}" for line in lines))
    elif isinstance(value, list):
        for inner in value:
            yield from (f"{'  ' if place else '- '}{line}" for place, line in enumerate(_outline(inner)))
    elif value is not None:
        yield from (value if isinstance(value, str) else json.dumps(value)).strip().splitlines()
