"""Where tasks meet memory: what is learned follows the task's changes, and a task that failed says what it learned."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from tausik.gates.change import Change
from tausik.knowledge import anchors, code, memory, records
from tausik.knowledge.records import DEAD_END, MEMORY, Record, Written
from tausik.reasons import Reason
from tausik.store.database import reading, select
from tausik.store.ledger import Ledger
from tausik.work import tasks
from tausik.work.baselines import change_of
from tausik.work.tasks import Task

REGRESSED = "verify_regressed"
_SHORTEST_EXCUSE = 10
_MOST_PARSED = 200
_FAILURES = """SELECT action FROM events WHERE entity = 'task' AND slug = ?
    AND (action = ? OR action = 'status_changed' AND json_extract(details, '$.status') = 'blocked')
    AND id > (SELECT coalesce(max(id), 0) FROM events WHERE entity = 'task' AND slug = ? AND action = 'created')"""


def dead_end(
    root: Path, approach: str, reason: str, task: str | None = None, tags: Sequence[str] = (), about: Sequence[str] = ()
) -> Written:
    """It is anchored at once, since the failed approach is about to be undone."""
    record, hints = memory.add(root, DEAD_END, approach, reason, task=task, tags=tags, about=about)
    if changed := changed_so_far(root, record):
        with records.changing(root) as ledger:
            anchors.follow(ledger, [(MEMORY, record.id)], changed)
            record = records.numbered(root, ledger.db, MEMORY, record.id)
    return Written(record, hints)


def changed_so_far(root: Path, record: Record) -> list[str]:
    """What a record of this worktree's task would be anchored to, if the task were closed now."""
    task = tasks.active(root)
    with reading(root) as db:
        follows = db and task and (record.kind, record.id) in anchors.followers(db, task.slug)
    return anchors.condensed(places_in(change_of(root, task))) if follows else []


def settle(ledger: Ledger, task: Task, change: Change | None = None) -> None:
    """Anchor the task's records to what it has changed, as it is closed or put aside."""
    if followers := anchors.followers(ledger.db, task.slug):
        anchors.follow(ledger, followers, places_in(change or change_of(ledger.root, task)))


def places_in(change: Change) -> list[str]:
    """The functions and constants that changed. Other files, and all past a limit, go by their paths."""
    paths = [path for path in change.existing if path.isprintable()]  # no other name can be stored
    parsed = [path for path in paths if path.endswith(".py")][:_MOST_PARSED]
    versions = ((path, change.baseline.committed_text(path), code.read(change.root, path) or b"") for path in parsed)
    return [*(place for one in versions for place in code.changed_places(*one)), *sorted(set(paths) - set(parsed))]


def unexplained_failure(root: Path, task: Task, journal: Sequence[str]) -> Iterator[Reason]:
    actions = {action for (action,) in select(root, _FAILURES, task.slug, REGRESSED, task.slug)}
    signs = {
        "was blocked": "status_changed" in actions,
        "broke a green test under `tausik verify`": REGRESSED in actions,
        f"is on attempt {task.attempts}": task.attempts > 1,
    }
    excuses = (found for message in journal for found in re.findall(r"(?im)^[-* \t]*NO-DEAD-END:(.*)", message))
    if (
        any(signs.values())
        and all(len(excuse.strip()) < _SHORTEST_EXCUSE for excuse in excuses)
        and not select(root, "SELECT 1 FROM memory WHERE task = ? AND type = ?", task.slug, DEAD_END)
    ):
        message = f"the task {' and '.join(sign for sign, holds in signs.items() if holds)}, and records no dead end"
        fix = (
            f'Run `tausik dead-end "WHAT WAS TRIED" "WHY IT FAILED" --task {task.slug}`, or '
            f'`tausik task log {task.slug} "NO-DEAD-END: WHY"` with a reason of {_SHORTEST_EXCUSE} characters or more.'
        )
        yield Reason("no-dead-end", message, fix)
