"""What a task is judged against: the commit that it started from, moved forward over other people's work."""

import json
import sqlite3
from pathlib import Path
from typing import NamedTuple

from tausik.config.settings import Tier, user_tiers
from tausik.gates.change import Change
from tausik.git import history
from tausik.git.content import of_commit, of_work_tree
from tausik.git.history import Commit, Mark
from tausik.git.worktrees import worktree_id
from tausik.store.database import select
from tausik.store.home import HOME_NAME, RECEIPTS
from tausik.work.tasks import Task


class Start(NamedTuple):
    mark: Mark
    worktree: str
    commits: list[str]  # known to be the task's, wherever they were made
    user_tiers: list[Tier]


def start_of(root: Path, task: Task) -> Start | None:
    query = "SELECT head, reflog, branches, worktree, commits, user_tiers FROM starts WHERE task = ?"
    for head, reflog, branches, worktree, commits, tiers in select(root, query, task.id):
        mark = Mark(head, reflog, json.loads(branches))
        return Start(mark, worktree, json.loads(commits), [Tier(*tier) for tier in json.loads(tiers)])
    return None


def start_here(root: Path, task: Task | None) -> Start:
    """A task that is taken up again keeps its first start: else a block would wipe the slate."""
    here, old = worktree_id(root), task and start_of(root, task)
    if not old:
        return Start(history.mark(root), here, [], user_tiers(root))
    if old.worktree == here:
        return old
    # The other worktree's reflog may be gone, so all that was never pushed counts.
    unpushed = [commit.id for commit in history.commits_since(root, old.mark.commit, "--not", "--remotes")]
    mark = old.mark._replace(reflog=history.mark(root).reflog)
    return old._replace(mark=mark, worktree=here, commits=[*old.commits, *unpushed])


def with_own_commits(root: Path, task: Task) -> Start | None:
    start = start_of(root, task)
    if start is None or start.worktree != worktree_id(root):
        return start
    return start._replace(commits=sorted({*start.commits, *(commit.id for commit in _own(root, task, start))}))


def save(db: sqlite3.Connection, task: Task, start: Start) -> None:
    lists = map(json.dumps, (start.mark.branches, start.commits, start.user_tiers))
    values = (task.id, start.mark.commit, start.worktree, start.mark.reflog, *lists)
    db.execute("INSERT OR REPLACE INTO starts VALUES (?, ?, ?, ?, ?, ?, ?)", values)


def change_of(root: Path, task: Task | None) -> Change:
    """With no task, or one that never started, the baseline is HEAD."""
    content, start = of_work_tree(root), task and start_of(root, task)
    baseline = history.head_without(root, _own(root, task, start) if task and start else [])
    return Change(content, baseline, content.differences(baseline), task.scope_paths if task else ())


def _own(root: Path, task: Task, start: Start) -> list[Commit]:
    """Those made in this worktree since the start, but for what another task's close has proven."""
    commits = history.made_here(root, start.mark, start.commits)
    if not commits:
        return []
    query = "SELECT slug, content, commits FROM closures JOIN starts USING (task) JOIN tasks ON id = task WHERE id != ?"
    closed = select(root, query, task.id)
    theirs = {commit for _, _, made in closed for commit in json.loads(made)}.difference(start.commits)
    proven = {f"{HOME_NAME}/{RECEIPTS}/{slug}.json": content for slug, content, _ in closed}

    def carries_a_close(commit: Commit) -> bool:
        contents = {proven[path] for path in history.changes(root, commit) if path in proven} if proven else set()
        # Once this task is done, a rebase may have moved the others' commits too.
        return bool(contents) and (task.completed_at is not None or of_commit(root, commit.id).id in contents)

    def is_this_tasks_close(commit: Commit) -> bool:
        return f"{HOME_NAME}/{RECEIPTS}/{task.slug}.json" in history.changes(root, commit)

    return [one for one in commits if one.id not in theirs and (not carries_a_close(one) or is_this_tasks_close(one))]
