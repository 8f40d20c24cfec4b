"""`tausik verify`: the run that `pytest --tausik` makes, on the whole suite."""

import subprocess
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from tausik.errors import TausikError
from tausik.proof.launch import pytest_variables, run_pending, verify_command
from tausik.proof.runs import last_run
from tausik.proof.suites import suite_of
from tausik.work import tasks


class Verified(NamedTuple):
    passed: bool
    # Each of these is None unless the output was captured and the run was recorded.
    output: str | None = None
    content: str | None = None
    tests: dict[str, int] | None = None
    failures: dict[str, str] | None = None
    gates: list[dict[str, Any]] | None = None


def verify(root: Path, slug: str | None, *, captured: bool) -> Verified:
    if slug is not None and tasks.show(root, slug).task != tasks.active(root):
        raise TausikError("not-started", f"{slug} is not this worktree's task", f"Run `tausik task start {slug}`.")
    if not captured:
        return Verified(subprocess.call(verify_command(root), cwd=root, env=pytest_variables()) == 0)
    earlier, done = last_run(root), run_pending(root)
    run = last_run(root)
    if run is None or run == earlier:
        return Verified(done.code == 0, done.output)
    suite = suite_of(root, run)
    counts = Counter(outcome or "pending" for outcome in suite.outcomes.values())
    failures = {test: failure.message for test, failure in suite.failures.items()}
    gates = None if run.gates is None else [verdict._asdict() for verdict in run.gates]
    return Verified(done.code == 0, done.output, run.content, dict(counts), failures, gates)
