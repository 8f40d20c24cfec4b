"""`tausik verify`: the run that `pytest --tausik` makes, on the whole suite."""

import subprocess
from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from tausik.errors import TausikError
from tausik.proof.launch import pytest_variables, run_pending, verify_command
from tausik.proof.runs import last_run, outcomes
from tausik.proof.suites import PASSED, Suite, file_of, suite_of
from tausik.store.database import select
from tausik.work import tasks
from tausik.work.baselines import change_of
from tausik.work.learning import REGRESSED
from tausik.work.records import book
from tausik.work.tasks import Task

# One for each set of outcomes, newest first.
_RUNS_SINCE = """SELECT id FROM runs WHERE number IN (
    SELECT max(number) FROM runs WHERE worktree = (SELECT worktree FROM runs WHERE id = ?) AND started >= ?
    GROUP BY manifest) ORDER BY number DESC"""


class Verified(NamedTuple):
    passed: bool
    output: str | None = None  # if it was captured
    # Each of these is None unless the run was recorded.
    content: str | None = None
    tests: dict[str, int] | None = None
    failures: dict[str, str] | None = None
    gates: list[dict[str, Any]] | None = None
    run: int | None = None  # a memory cites it as "verify #N"


def verify(root: Path, slug: str | None, *, captured: bool) -> Verified:
    if slug is not None and tasks.show(root, slug).task != tasks.active(root):
        raise TausikError("not-started", f"{slug} is not this worktree's task", f"Run `tausik task start {slug}`.")
    earlier, output = last_run(root), None
    if captured:
        code, output = run_pending(root)
    else:
        code = subprocess.call(verify_command(root), cwd=root, env=pytest_variables())
    run = last_run(root)
    if run is None or run == earlier:
        return Verified(code == 0, output)
    suite = suite_of(root, run)
    if suite.failures and (task := tasks.active(root)) and _was_green(root, task, suite):
        with book(root) as records:
            records.event("task", task.slug, REGRESSED, run=_number(root, run.id))
    counts = Counter(outcome or "pending" for outcome in suite.outcomes.values())
    failures = {test: failure.message for test, failure in suite.failures.items()}
    gates = None if run.gates is None else [verdict._asdict() for verdict in run.gates]
    return Verified(code == 0, output, run.content, dict(counts), failures, gates, _number(root, run.id))


def _was_green(root: Path, task: Task, suite: Suite) -> bool:
    """Whether a test that is red has passed since the task started, or passes on its baseline."""
    from tausik.proof.edits import Edits  # a green run does without the parser and the selector
    from tausik.proof.past import find_past

    def is_among(passed: Iterable[str]) -> bool:
        return any(test in suite.failures or file_of(test) in suite.failures for test in passed)

    started = datetime.fromisoformat(task.started_at or task.created_at).timestamp()
    for (run_id,) in select(root, _RUNS_SINCE, suite.run.id, started):
        if is_among(test for test, one in outcomes(root, run_id).items() if one.outcome == PASSED):
            return True
    past = find_past(Edits(change_of(root, task), suite), suite, reds_only=True)
    return is_among(test for test, outcome in past.outcomes.items() if outcome == PASSED)


def _number(root: Path, run_id: str) -> int:
    return int(select(root, "SELECT number FROM runs WHERE id = ?", run_id)[0][0])
