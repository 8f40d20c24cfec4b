"""The project at a glance: its status, its roadmap and its events."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from tausik.git.worktrees import worktree_id
from tausik.store.database import reading, select
from tausik.work import groups
from tausik.work.listing import Listing, View, listing
from tausik.work.records import require_init
from tausik.work.tasks import (
    CAVEAT,
    DONE,
    IMPORTED,
    IS_UNPROVEN,
    OBSOLETE,
    STATUSES,
    UNPROVEN,
    Task,
    find,
    marked,
    ready,
)

_MOST_READY = 5
WAIVED = "waived"
_CAVEATS = f"""SELECT '{UNPROVEN}', count(*) FROM tasks WHERE {IS_UNPROVEN}
    UNION ALL SELECT '{IMPORTED}', count(*) FROM tasks WHERE status = 'done' AND imported_at IS NOT NULL
    UNION ALL SELECT '{WAIVED}', count(*) FROM tasks
        WHERE +status = 'done' AND id IN (SELECT task FROM closures WHERE waivers != '{{}}')"""


class Status(NamedTuple):
    tasks: dict[str, int]  # by status
    of_done: dict[str, int]  # how many of the done ones are unproven, imported, or closed with a waiver
    active: Task | None  # in this worktree
    blocked: list[dict[str, str]]
    ready: list[dict[str, str]]  # the first few that can be started


def status(root: Path) -> Status:
    require_init(root)
    counts, of_done = dict.fromkeys(STATUSES, 0), dict.fromkeys((UNPROVEN, IMPORTED, WAIVED), 0)
    with reading(root) as db:
        if db is None:
            return Status(counts, of_done, None, [], [])
        counts.update(db.execute("SELECT status, count(*) FROM tasks GROUP BY status"))
        of_done.update(db.execute(_CAVEATS))
        blocked = db.execute("SELECT slug, reason FROM tasks WHERE status = 'blocked' ORDER BY id LIMIT 10")
        own = find(root, db, "claimed_by = ?", worktree_id(root))
        free = [{"slug": task.slug, "title": task.title} for task in ready(root, db, _MOST_READY)]
        return Status(counts, of_done, own, [{"slug": slug, "reason": reason} for slug, reason in blocked], free)


def roadmap(root: Path, *, include_done: bool) -> dict[str, list[dict[str, Any]]]:
    """Epics with their stories and tasks; then the stories in no epic, and the tasks in no story."""
    hidden = () if include_done else (DONE, OBSOLETE)
    every_story = groups.every(root, "story")
    tasks: dict[str | None, list[dict[str, Any]]] = {}
    shown = "status NOT IN (SELECT value FROM json_each(?))"
    query = f"SELECT story, slug, status, title, {CAVEAT} FROM tasks WHERE {shown} ORDER BY id"
    for story, slug, state, title, caveat in select(root, query, json.dumps(hidden)):
        tasks.setdefault(story, []).append({"slug": slug, "status": state, "title": title} | marked(caveat))
    # The original TAUSIK leaves a story done when a task is added to it.
    stories = [story for story in every_story if story["status"] not in hidden or story["slug"] in tasks]
    by_epic: dict[str | None, list[dict[str, Any]]] = {}
    for story in stories:
        by_epic.setdefault(story.pop("epic"), []).append(story | {"tasks": tasks.get(story["slug"], [])})
    epics = (epic for epic in groups.every(root, "epic") if epic["status"] not in hidden or epic["slug"] in by_epic)
    return {
        "epics": [epic | {"stories": by_epic.get(epic["slug"], [])} for epic in epics],
        "stories": by_epic.get(None, []),
        "tasks": tasks.get(None, []),
    }


def events(root: Path, view: View, entity: str | None, slug: str | None) -> Listing:
    require_init(root)
    columns, filters = ("at", "entity", "slug", "action", "details"), {"entity = ?": entity, "slug = ?": slug}
    found = listing(root, "events", columns, filters, ("entity", "action"), view)
    for row in found.rows or ():
        row["details"] = json.loads(row["details"])
    return found
