"""Writing and reading memories."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tausik.errors import TausikError
from tausik.knowledge import index, records, similarity, topics
from tausik.knowledge.records import DEAD_END, INFERRED, MEMORY, OBSERVED, PROVENANCES, TYPES, Record, Written
from tausik.store.ledger import Ledger, now, timestamp

_DAYS = {"d": 1, "w": 7, "m": 30, "y": 365}
_DOWNGRADED = (
    "Stored as inferred. To count as observed, it has to name a test that has run here, a run on record (verify #N), "
    "or a task with a journal (--task SLUG)."
)


class Archived(NamedTuple):
    before: str
    memories: list[dict[str, Any]]
    applied: bool


def add(
    root: Path,
    type_: str,
    title: str,
    content: str,
    *,
    tags: Sequence[str] = (),
    task: str | None = None,
    provenance: str = INFERRED,
    about: Sequence[str] = (),
    shared: bool = False,
) -> Written:
    """With no `task`, it belongs to the one that this worktree is working on."""
    fields: dict[str, Any] = {
        "type": records.chosen("type", type_, TYPES),
        "title": records.prose("title", title),
        "content": records.prose("content", content),
        "tags": records.checked_tags(tags),
        "provenance": records.chosen("provenance", provenance, PROVENANCES),
    }
    hints = []
    if fields["provenance"] == OBSERVED and not _is_observed(root, [title, content, *about], task):
        fields["provenance"], hints = INFERRED, [_DOWNGRADED]
    if shared:
        from tausik.knowledge.sharing import write

        record, more = write(root, MEMORY, fields, local_options={"--task": task, "--about": about})
        return Written(record, hints + more)
    with records.changing(root) as ledger:
        fields["task"] = records.task_of(ledger, task) or (_only_task(ledger) if fields["type"] == DEAD_END else None)
        index.catch_up(ledger.db)
        twin = similarity.repeated(ledger.db, fields["type"], fields["title"], fields["content"])
        record = records.numbered(root, ledger.db, MEMORY, records.insert(ledger, MEMORY, fields, about))
    if twin:
        hints.append(
            f"It is {twin[0]:.0%} like {record.type} #{twin[1]}. To merge them, run "
            f"`tausik memory edit {twin[1]} --content TEXT` and `tausik memory delete {record.id}`."
        )
    return Written(record, hints + topics.hints(root, record))


def edit(
    root: Path,
    number: int,
    *,
    title: str | None = None,
    content: str | None = None,
    tags: Sequence[str] | None = None,
    about: Sequence[str] | None = None,
) -> Written:
    """`about` replaces the anchors, and takes their code as it is now."""
    texts = {"title": title, "content": content}
    fields: dict[str, Any] = {name: records.prose(name, text) for name, text in texts.items() if text is not None}
    hints = []
    with records.changing(root) as ledger:
        old = records.numbered(root, ledger.db, MEMORY, number)
        new = old._replace(**fields)
        named = [new.title, new.content, *(old.about if about is None else about)]
        if fields and old.provenance == OBSERVED and not _is_observed(root, named, old.task):
            fields["provenance"], hints = INFERRED, [_DOWNGRADED]
        if tags is not None:
            fields["tags"] = records.checked_tags(tags)
        if about is not None:
            from tausik.knowledge import anchors

            anchors.detach(ledger, MEMORY, number)
            anchors.attach(ledger, MEMORY, number, list(filter(None, about)), is_named=True)
        records.revise(ledger, MEMORY, number, "updated", **fields)
        return Written(records.numbered(root, ledger.db, MEMORY, number), hints)


def delete(root: Path, number: int) -> Record:
    """Its edges stay, as invalid ones."""
    from tausik.knowledge import anchors, graph

    with records.changing(root) as ledger:
        record = records.numbered(root, ledger.db, MEMORY, number)
        graph.isolate(ledger, MEMORY, number)
        anchors.detach(ledger, MEMORY, number)
        ledger.db.execute("DELETE FROM memory WHERE id = ?", (number,))
        ledger.event(MEMORY, record.slug, "deleted", id=number, uid=record.uid)
        return record


def show(root: Path | None, number: int) -> Record:
    """With no root, from the shared store."""
    with records.viewing(root) as db:
        return records.numbered(root, db, MEMORY, number)


def every(root: Path | None, type_: str | None = None, limit: int = 50, *, archived: bool = False) -> list[Record]:
    """Newest first. With no root, from the shared store."""
    type_ = type_ and records.chosen("type", type_, TYPES)
    condition = "type = coalesce(?, type) AND (? OR archived_at IS NULL) ORDER BY id DESC LIMIT ?"
    with records.viewing(root) as db:
        return records.load(root, db, MEMORY, condition, type_, archived, limit)


def archive(root: Path, age: str, *, confirm: bool) -> Archived:
    """Hide the memories made longer ago than `age`, such as 90d."""
    count, unit = age.strip()[:-1], age.strip()[-1:].lower()
    if not (count.isascii() and count.isdecimal() and len(count) < 10 and unit in _DAYS):
        fix = "Write a whole number with d, w, m (30 days) or y (365 days), such as 90d."
        raise TausikError("invalid-duration", f"{age!r} is not a duration", fix)
    before = timestamp(max(0, time.time() - int(count) * _DAYS[unit] * 86_400))
    columns = ("id", "type", "title", "created_at")
    query = f"SELECT {', '.join(columns)} FROM memory WHERE archived_at IS NULL AND created_at <= ? ORDER BY id"
    with records.viewing(root) as db:
        old = [dict(zip(columns, row, strict=True)) for row in db.execute(query, (before,))] if db else []
    if confirm and old:
        with records.changing(root) as ledger:
            for one in old:
                records.revise(ledger, MEMORY, one["id"], "archived", archived_at=now())
    return Archived(before, old, confirm)


def unarchive(root: Path, number: int) -> Record:
    with records.changing(root) as ledger:
        if records.numbered(root, ledger.db, MEMORY, number).archived_at:
            records.revise(ledger, MEMORY, number, "unarchived", archived_at=None)
        return records.numbered(root, ledger.db, MEMORY, number)


def _is_observed(root: Path, texts: Sequence[str], task: str | None) -> bool:
    from tausik.knowledge.provenance import is_supported
    from tausik.store.database import reading

    with reading(root) as db:
        return db is not None and is_supported(db, "\n".join(texts), task)


def _only_task(ledger: Ledger) -> str:
    """Where this worktree has claimed none. Another worktree's task is never meant."""
    active = ledger.db.execute("SELECT slug, claimed_by FROM tasks WHERE status = 'active'").fetchall()
    if len(active) == 1 and active[0][1] is None:
        return str(active[0][0])
    state = f"this worktree has none of the active ones: {', '.join(row[0] for row in active[:5])}"
    message = f"a dead end names its task, and {state if active else 'no task is active'}"
    raise TausikError("no-task", message, "Add --task SLUG.")
