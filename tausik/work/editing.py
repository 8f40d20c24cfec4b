"""Writing tasks down: their fields, plan, dependencies and journal."""

import os
import re
import sqlite3
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any

from tausik.config.schema import posix
from tausik.errors import TausikError
from tausik.store.ledger import slug_of
from tausik.work.groups import follow_tasks
from tausik.work.records import LONGEST_SLUG, Book, book, checked_text, new_uid, now
from tausik.work.tasks import DONE, PLANNING, Task, named

PHASES = ("planning", "implementation", "review", "testing", "done")
_SIGNED = ("title", "goal", "criteria", "scope_paths")  # a receipt speaks of these
_NUMBER = r"(?i)(?:^|(?<=\s))(?:AC-?(\d{1,3})[:.)]|(\d{1,3})[.)])\s"


def add(root: Path, title: str, slug: str | None = None, **fields: Any) -> Task:
    with book(root) as records:
        return insert(records, title, slug, fields)


def insert(records: Book, title: str, slug: str | None, fields: dict[str, Any]) -> Task:
    checked = _checked(records, {"title": title, **fields})
    slug = _free_slug(records, title) if slug is None else slug
    records.insert("task", slug, status=PLANNING, **checked)
    follow_tasks(records, checked.get("story"))
    return named(records.root, records.db, slug)


def update(root: Path, slug: str, **fields: Any) -> Task:
    with book(root) as records:
        task = named(root, records.db, slug)
        steps = fields.pop("plan", None)
        checked = _checked(records, fields)
        if steps is not None:
            checked["plan"] = _plan(_require_open(task), steps)
        if checked.keys() & _SIGNED:
            _require_open(task)
        if checked.get("defect_of") == slug:
            raise TausikError("invalid-reference", "a task cannot be a defect of itself", "Name another task.")
        records.change("task", slug, "updated", **checked)
        for story in {task.story, checked.get("story")}:
            follow_tasks(records, story)
        return named(root, records.db, slug)


def delete(root: Path, slug: str) -> None:
    with book(root) as records:
        task = named(root, records.db, slug)
        _require_open(task)
        records.delete("task", slug)
        follow_tasks(records, task.story)


def set_plan(root: Path, slug: str, steps: Sequence[str]) -> Task:
    with book(root) as records:
        task = _require_open(named(root, records.db, slug))
        plan = _plan(task, steps)
        records.change("task", slug, "planned", plan=plan)
        return task._replace(plan=plan)


def finish_step(root: Path, slug: str, number: int) -> Task:
    with book(root) as records:
        task = named(root, records.db, slug)
        if not 1 <= number <= len(task.plan):
            raise TausikError("unknown-step", f"{slug} has no step {number}", f"Run `tausik task show {slug}`.")
        task.plan[number - 1]["done"] = True
        records.change("task", slug, "step_done", plan=task.plan)
        return task


def depend(root: Path, slug: str, others: Sequence[str], *, remove: bool = False) -> None:
    with book(root) as records:
        task = _require_open(named(root, records.db, slug))
        for other in (named(root, records.db, name) for name in others):
            if remove:
                records.db.execute("DELETE FROM dependencies WHERE task = ? AND after = ?", (task.id, other.id))
            elif would_wait_for_itself(records.db, task.id, other.id):
                fix = f"Run `tausik task show {other.slug}` to see what it waits for."
                raise TausikError("dependency-cycle", f"{slug} would wait for itself, through {other.slug}", fix)
            else:
                records.db.execute("INSERT OR IGNORE INTO dependencies VALUES (?, ?)", (task.id, other.id))
        records.change("task", slug, "dependency_removed" if remove else "dependency_added")


def would_wait_for_itself(db: sqlite3.Connection, task: int, after: int) -> bool:
    above = (
        "WITH RECURSIVE above (id) AS (SELECT ? UNION SELECT after FROM dependencies JOIN above ON task = id)"
        " SELECT 1 FROM above WHERE id = ?"
    )
    return bool(db.execute(above, (after, task)).fetchone())


def log(root: Path, slug: str, message: str, phase: str | None = None) -> None:
    with book(root) as records:
        task = named(root, records.db, slug)
        append(records, task, message, phase or {PLANNING: "planning", DONE: "done"}.get(task.status, "implementation"))


def append(records: Book, task: Task, message: str, phase: str = "implementation") -> None:
    records.db.execute(
        "INSERT INTO journal (uid, task, at, phase, message) VALUES (?, ?, ?, ?, ?)",
        (new_uid(), task.id, now(), phase, checked_text("message", message)),
    )


def split_criteria(text: str) -> list[str]:
    """One criterion, or a list of them: numbered from 1, or else one to a line."""
    text = checked_text("criterion", text)
    starts: list[re.Match[str]] = []
    for found in re.finditer(_NUMBER, text):
        if int(found[1] or found[2]) == len(starts) + 1 and (starts or found.start() == 0):
            starts.append(found)
    if not starts:
        return [line.strip().removeprefix("- ") for line in text.splitlines() if line.strip()]
    ends = [*(found.start() for found in starts[1:]), len(text)]
    return [checked_text("criterion", text[found.end() : end]) for found, end in zip(starts, ends, strict=True)]


def _plan(task: Task, steps: Sequence[str]) -> list[dict[str, Any]]:
    """A step that is in the new plan as it was in the old one stays done."""
    finished = {step["step"] for step in task.plan if step["done"]}
    return [{"step": checked_text("step", step), "done": step.strip() in finished} for step in steps]


def _checked(records: Book, fields: dict[str, Any]) -> dict[str, Any]:
    """An empty text clears a field."""
    checked: dict[str, Any] = {}
    for name, value in fields.items():
        if name == "criteria":
            checked[name] = [criterion for text in value for criterion in split_criteria(text)]
        elif name in ("scope_paths", "relevant_files"):
            checked[name] = [
                _from_root(records.root, path) for text in value for path in text.split(",") if path.strip()
            ]
        elif name == "tracker_refs":
            checked[name] = [_tracker_ref(ref) for ref in value if ref]
        else:
            checked[name] = checked_text(name, value) if value or name == "title" else None
    records.require("story", checked.get("story"))
    records.require("task", checked.get("defect_of"))
    return checked


def _from_root(root: Path, path: str) -> str:
    """So that no path of this machine is stored."""
    return posix(os.path.relpath(os.path.realpath(path), os.path.realpath(root)) if os.path.isabs(path) else path)


def _tracker_ref(ref: str) -> str:
    if not re.fullmatch(r"[\w./-]+#[\w-]+|https?://\S+|[A-Z][A-Z0-9]*-\d+", ref.strip()):
        raise TausikError("invalid-ticket", f"{ref!r} does not say which tracker it is in", "Write it as github#7.")
    return ref.strip()


def _free_slug(records: Book, title: str) -> str:
    base = slug_of(title)[: LONGEST_SLUG - 8].strip("-") or "task"
    return next(slug for n in count(1) if not records.has("task", slug := base if n == 1 else f"{base}-{n}"))


def _require_open(task: Task) -> Task:
    if task.status == DONE:
        raise TausikError("task-done", f"{task.slug} is done", f"Run `tausik task reopen {task.slug}` first.")
    return task
