"""Epics hold stories, and stories hold tasks. The status of each follows what it holds."""

from pathlib import Path
from typing import Any

from tausik.errors import TausikError
from tausik.store.database import select
from tausik.work.records import TABLES, Book, book, checked_text, require_init

_UNFINISHED = {
    "epic": "SELECT slug FROM stories WHERE epic = ? AND status != 'done'",
    "story": "SELECT slug FROM tasks WHERE story = ? AND status NOT IN ('done', 'obsolete')",
}


def add(root: Path, entity: str, slug: str, title: str, description: str | None, epic: str | None = None) -> None:
    fields = {"status": "active"} if entity == "epic" else {"status": "open", "epic": epic}
    with book(root) as records:
        records.require("epic", epic)
        records.insert(entity, slug, title=checked_text("title", title), description=description, **fields)
        follow_stories(records, epic)


def update(root: Path, entity: str, slug: str, **texts: str) -> None:
    with book(root) as records:
        records.change(entity, slug, "updated", **{name: checked_text(name, text) for name, text in texts.items()})


def finish(root: Path, entity: str, slug: str) -> None:
    with book(root) as records:
        records.require(entity, slug)
        if left := [name for (name,) in records.db.execute(_UNFINISHED[entity], (slug,))]:
            raise TausikError("unfinished", f"{slug} still holds {', '.join(left)}", "Close those first.")
        _set_status(records, entity, slug, "done")
        follow_stories(records, _epic_of(records, slug) if entity == "story" else None)


def delete(root: Path, entity: str, slug: str) -> None:
    """What it held is kept, and belongs to nothing."""
    with book(root) as records:
        epic = _epic_of(records, slug) if entity == "story" else None
        records.delete(entity, slug)
        follow_stories(records, epic)


def every(root: Path, entity: str, epic: str | None = None) -> list[dict[str, Any]]:
    require_init(root)
    columns = ["slug", "status", "title", "description", *(["epic"] if entity == "story" else [])]
    rows = select(root, f"SELECT {', '.join(columns)} FROM {TABLES[entity]} ORDER BY id")
    found = (dict(zip(columns, row, strict=True)) for row in rows)
    return [row for row in found if epic is None or row["epic"] == epic]


def follow_tasks(records: Book, story: str | None) -> None:
    if story is not None:
        held = {
            status for (status,) in records.db.execute("SELECT DISTINCT status FROM tasks WHERE story = ?", (story,))
        }
        status = "open" if held <= {"planning"} else "done" if held <= {"done", "obsolete"} else "active"
        _set_status(records, "story", story, status)
        follow_stories(records, _epic_of(records, story))


def follow_stories(records: Book, epic: str | None) -> None:
    if epic is not None:
        held = {status for (status,) in records.db.execute("SELECT status FROM stories WHERE epic = ?", (epic,))}
        _set_status(records, "epic", epic, "done" if held == {"done"} else "active")


def _epic_of(records: Book, story: str) -> str | None:
    return next((epic for (epic,) in records.db.execute("SELECT epic FROM stories WHERE slug = ?", (story,))), None)


def _set_status(records: Book, entity: str, slug: str, status: str) -> None:
    if records.db.execute(f"SELECT 1 FROM {TABLES[entity]} WHERE slug = ? AND status != ?", (slug, status)).fetchone():
        records.change(entity, slug, "status_changed", status=status)
