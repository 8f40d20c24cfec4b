"""Reading tasks."""

import json
import sqlite3
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from tausik.errors import TausikError
from tausik.git.worktrees import worktree_exists, worktree_id
from tausik.store.database import reading, select
from tausik.work.listing import Listing, View, listing
from tausik.work.records import require_init, unknown

PLANNING, ACTIVE, BLOCKED, DONE, OBSOLETE = STATUSES = ("planning", "active", "blocked", "done", "obsolete")
_LISTS = ("criteria", "plan", "scope_paths", "relevant_files", "tracker_refs")
_WAITS_FOR = (
    "SELECT other.slug FROM dependencies JOIN tasks other ON other.id = after"
    " WHERE task = {} AND other.status NOT IN ('done', 'obsolete')"
)

# A state file has said that it is done, and no valid receipt has.
IS_UNPROVEN = """status = 'done'
    AND id NOT IN (SELECT task FROM closures UNION ALL SELECT id FROM tasks WHERE imported_at IS NOT NULL)"""
# What a listing says of a task that is done with no proof here. NULL for any other.
UNPROVEN, IMPORTED = "unproven", "imported"
CAVEAT = f"CASE WHEN {IS_UNPROVEN} THEN '{UNPROVEN}' WHEN imported_at IS NOT NULL THEN '{IMPORTED}' END"

_IS_A_TEAMMATES = """NOT EXISTS (SELECT 1 FROM starts WHERE task = id)
    AND EXISTS (SELECT 1 FROM events WHERE events.slug = tasks.slug AND +entity = 'task' AND action = 'synced')"""


class Task(NamedTuple):
    id: int
    uid: str
    revision: int
    slug: str
    title: str
    status: str
    story: str | None
    goal: str | None
    criteria: list[str]
    plan: list[dict[str, Any]]  # each has `step` and `done`
    role: str | None
    stack: str | None
    complexity: str | None
    scope: str | None
    scope_exclude: str | None
    scope_paths: list[str]
    relevant_files: list[str]
    rollback_plan: str | None
    defect_of: str | None
    tracker_refs: list[str]
    reason: str | None  # why it is blocked or obsolete
    attempts: int
    claimed_by: str | None  # a worktree
    created_at: str
    started_at: str | None
    completed_at: str | None
    started_model: str | None
    done_model: str | None
    imported_at: str | None  # if it was closed in the original TAUSIK, and so not proven

    @property
    def declaration(self) -> list[str]:
        """Its own words, the most telling first."""
        files = (path.rpartition("/")[2].partition(".")[0] for path in (*self.relevant_files, *self.scope_paths))
        return [self.title, self.goal or "", *files, *self.criteria, self.scope or ""]


class Shown(NamedTuple):
    task: Task
    baseline: str | None
    depends_on: list[str]
    journal: list[dict[str, str]]
    unproven: bool


def find(root: Path, db: sqlite3.Connection | None, condition: str, *values: object) -> Task | None:
    row = db and db.execute(f"SELECT {', '.join(Task._fields)} FROM tasks WHERE {condition}", values).fetchone()
    if not row:
        return None
    task = Task(*row)
    has_lapsed = task.claimed_by is not None and not worktree_exists(root, task.claimed_by)
    lists = {name: json.loads(getattr(task, name)) for name in _LISTS}
    return task._replace(claimed_by=None if has_lapsed else task.claimed_by, **lists)


def named(root: Path, db: sqlite3.Connection | None, slug: str) -> Task:
    task = find(root, db, "slug = ?", slug)
    if task is None:
        raise unknown("task", slug)
    return task


def show(root: Path, slug: str) -> Shown:
    require_init(root)
    with reading(root) as db:
        task = named(root, db, slug)
        assert db is not None
        baseline = db.execute("SELECT head FROM starts WHERE task = ?", (task.id,)).fetchone()
        after = db.execute("SELECT slug FROM dependencies JOIN tasks ON id = after WHERE task = ?", (task.id,))
        lines = db.execute("SELECT at, phase, message FROM journal WHERE task = ? ORDER BY id", (task.id,))
        journal = [{"at": at, "phase": phase, "message": message} for at, phase, message in lines]
        (unproven,) = db.execute(f"SELECT {IS_UNPROVEN} FROM tasks WHERE id = ?", (task.id,)).fetchone()
        return Shown(task, baseline and baseline[0], [other for (other,) in after], journal, bool(unproven))


def refuse_if_imported(root: Path, slug: str) -> None:
    """For what needs the task's receipt."""
    if select(root, "SELECT 1 FROM tasks WHERE slug = ? AND imported_at IS NOT NULL", slug):
        message = f"{slug} is imported, not proven: it was closed in the original TAUSIK, and has no receipt"
        raise TausikError("task-imported", message, f"To prove it, run `tausik task reopen {slug}`, and close it here.")


def active(root: Path) -> Task | None:
    """The task that this worktree has claimed."""
    with reading(root) as db:
        return find(root, db, "claimed_by = ?", worktree_id(root))


def slugs_from(root: Path, start: str) -> list[str]:
    """Those that begin so. With nothing to go by, the open tasks alone."""
    query = "SELECT slug FROM tasks WHERE instr(slug, ?) = 1 AND (? OR status NOT IN ('done', 'obsolete'))"
    return [slug for (slug,) in select(root, query, start, bool(start))]


def waits_for(db: sqlite3.Connection, task: Task) -> list[str]:
    return [slug for (slug,) in db.execute(_WAITS_FOR.format("?"), (task.id,))]


def next_up(root: Path) -> Task | None:
    """This worktree's own, or else the first that is ready."""
    require_init(root)
    with reading(root) as db:
        return find(root, db, "claimed_by = ?", worktree_id(root)) or next(iter(ready(root, db, 1) if db else ()), None)


def ready(root: Path, db: sqlite3.Connection, most: int) -> list[Task]:
    """Those that were begun and let go, then those that wait for nothing; each oldest first."""
    query = f"SELECT slug, claimed_by FROM tasks WHERE status = 'active' AND NOT ({_IS_A_TEAMMATES}) ORDER BY id"
    begun = db.execute(query).fetchall()
    free = [slug for slug, owner in begun if owner is None or not worktree_exists(root, owner)]
    query = f"SELECT slug FROM tasks WHERE status = 'planning' AND NOT EXISTS ({_WAITS_FOR.format('tasks.id')})"
    free += (slug for (slug,) in db.execute(f"{query} ORDER BY id LIMIT ?", (most,)))
    return [named(root, db, slug) for slug in free[:most]]


def every(
    root: Path, view: View, *, status: str | None = None, epic: str | None = None, **equal: str | None
) -> Listing:
    """`equal` takes `story`, `role` and `stack`."""
    require_init(root)
    filters: dict[str, object] = {f"{column} = ?": value for column, value in equal.items()}
    filters["status IN (SELECT value FROM json_each(?))"] = status and json.dumps(status.split(","))
    filters["story IN (SELECT slug FROM stories WHERE epic = ?)"] = epic
    columns = ("slug", "status", "role", "story", "title", CAVEAT)
    found = listing(root, "tasks", columns, filters, ("status", "role"), view)
    for row in found.rows or ():
        row |= marked(row.pop(CAVEAT))
    return found


def marked(caveat: str | None) -> dict[str, bool]:
    return {caveat: True} if caveat else {}


def state_of(row: Mapping[str, Any]) -> str:
    """Of a row in a listing, in words."""
    return ", ".join([row["status"], *filter(row.get, (UNPROVEN, IMPORTED))])
