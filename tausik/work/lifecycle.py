"""Starting a task, and every way of leaving it but a close."""

from pathlib import Path
from typing import Any

from tausik.errors import TausikError
from tausik.git.worktrees import MAIN, worktree_id
from tausik.work import baselines, editing, learning, sessions
from tausik.work.groups import follow_tasks
from tausik.work.records import Book, book, checked_text, now
from tausik.work.tasks import ACTIVE, BLOCKED, DONE, OBSOLETE, PLANNING, Task, find, named


def add_and_start(root: Path, title: str, slug: str | None = None, **fields: Any) -> Task:
    """All or nothing, so that the same command can be given again once it is put right."""
    with book(root) as records:
        task = editing.insert(records, title, slug, fields)
        _require_goal(task, "Add --goal TEXT and --ac TEXT. The task was not made.")
        return _claim(records, task, baselines.start_here(root, None))


def start(root: Path, slug: str) -> Task:
    with book(root) as records:
        task = _require_status(named(root, records.db, slug), PLANNING, ACTIVE, BLOCKED)
        if task.claimed_by == worktree_id(root):
            return task
        _require_goal(task, f"Run `tausik task update {slug} --goal TEXT --ac TEXT`.")
        return _claim(records, task, baselines.start_here(root, task))


def block(root: Path, slug: str, reason: str) -> Task:
    return _leave(root, slug, (PLANNING, ACTIVE), BLOCKED, checked_text("reason", reason))


def unblock(root: Path, slug: str) -> Task:
    """A task that had started is this worktree's again, unless that has another by now."""
    with book(root) as records:
        task = _require_status(named(root, records.db, slug), BLOCKED)
        editing.append(records, task, "Unblocked")
        if task.started_at and not find(root, records.db, "claimed_by = ?", worktree_id(root)):
            return _claim(records, task, baselines.start_here(root, task))
        return set_status(records, task, ACTIVE if task.started_at else PLANNING, reason=None)


def unclaim(root: Path, slug: str) -> Task:
    return _leave(root, slug, (ACTIVE,), ACTIVE, None)


def make_obsolete(root: Path, slug: str, reason: str) -> Task:
    return _leave(root, slug, (PLANNING, ACTIVE, BLOCKED), OBSOLETE, checked_text("reason", reason))


def reopen(root: Path, slug: str, reason: str | None) -> Task:
    """What a close has proven is no longer the task's to answer for, so its next start is a fresh one."""
    with book(root) as records:
        task = _require_status(named(root, records.db, slug), DONE, OBSOLETE)
        for table in ("starts", "closures") if task.status == DONE else ():
            records.db.execute(f"DELETE FROM {table} WHERE task = ?", (task.id,))
        editing.append(records, task, f"Reopened: {reason}" if reason else "Reopened", "planning")
        return set_status(records, task, PLANNING, reason=None, completed_at=None, done_model=None, imported_at=None)


def set_status(records: Book, task: Task, status: str, **fields: Any) -> Task:
    action = "status_changed" if status != task.status else "claimed" if fields.get("claimed_by") else "unclaimed"
    records.change("task", task.slug, action, **{"status": status, "claimed_by": None, **fields})
    follow_tasks(records, task.story)
    return named(records.root, records.db, task.slug)


def require_unclaimed_elsewhere(root: Path, task: Task) -> None:
    if task.claimed_by not in (None, worktree_id(root)):
        where = "the main worktree" if task.claimed_by == MAIN else f"the worktree {str(task.claimed_by).split('/')[0]}"
        fix = f"Work on it there, or run `tausik task unclaim {task.slug}`."
        raise TausikError("task-claimed", f"{task.slug} is claimed by {where}", fix)


def _claim(records: Book, task: Task, start: baselines.Start) -> Task:
    root, here = records.root, worktree_id(records.root)
    require_unclaimed_elsewhere(root, task)
    if other := find(root, records.db, "claimed_by = ?", here):
        fix = f"Close it, or run `tausik task block {other.slug} --reason TEXT` or `tausik task unclaim {other.slug}`."
        raise TausikError("task-active", f"this worktree is already working on {other.slug}", fix)
    # Under way, but with no start on record, as after an import: this goes on with that attempt.
    goes_on = task.status == ACTIVE and task.attempts > 0 and baselines.start_of(root, task) is None
    baselines.save(records.db, task, start)
    fields = {"attempts": task.attempts + (not goes_on), "started_at": task.started_at or now(), "reason": None}
    fields["started_model"] = task.started_model if task.started_at else sessions.model_in(root, records.db)
    return set_status(records, task, ACTIVE, claimed_by=here, **fields)


def _leave(root: Path, slug: str, allowed: tuple[str, ...], status: str, reason: str | None) -> Task:
    with book(root) as records:
        task = _require_status(named(root, records.db, slug), *allowed)
        if start := baselines.with_own_commits(root, task):
            baselines.save(records.db, task, start)
        if task.claimed_by == worktree_id(root):
            learning.settle(records, task)
        if reason:
            editing.append(records, task, f"{status.capitalize()}: {reason}")
        return set_status(records, task, status, reason=reason)


def _require_goal(task: Task, fix: str) -> None:
    if missing := [what for what, value in (("goal", task.goal), ("criterion", task.criteria)) if not value]:
        raise TausikError("task-undefined", f"{task.slug} cannot start with no {' and no '.join(missing)}", fix)


def _require_status(task: Task, *allowed: str) -> Task:
    if task.status not in allowed:
        verb = "reopen" if task.status in (DONE, OBSOLETE) else "show"
        message = f"{task.slug} is {task.status}, and this needs it {' or '.join(allowed)}"
        raise TausikError("wrong-status", message, f"Run `tausik task {verb} {task.slug}`.")
    return task
