"""All that the report says, as plain data."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tausik.git.commands import head
from tausik.git.content import Content, of_work_tree
from tausik.git.worktrees import branch, find_worktree, main_root
from tausik.proof.runs import flaky_since, last_whole_run
from tausik.proof.suites import Suite, suite_of
from tausik.reporting import board, recollection
from tausik.reporting.metrics import measure, recently
from tausik.reporting.proven import proven_tests
from tausik.reporting.trends import trends
from tausik.store.database import select
from tausik.store.ledger import timestamp

Findings = Sequence[Mapping[str, Any]]
_OF_A_FINDING = ("code", "severity", "path", "line", "message", "fix")


def contents(root: Path, findings: Findings | None, not_examined: Sequence[str]) -> dict[str, Any]:
    now, run, is_in_git = time.time(), last_whole_run(root), bool(find_worktree(root))
    suite = suite_of(root, run) if run else None
    content = of_work_tree(root) if is_in_git else Content(root, {})
    unit, periods = trends(root, now)
    return {
        "project": main_root(root).name,
        "branch": branch(root),
        "commit": head(root) if is_in_git else None,
        "made": timestamp(now),
        "figures": {name: figure._asdict() | {"text": figure.text} for name, figure in measure(root).items()},
        "trends": {"unit": unit, "periods": [period._asdict() for period in periods]},
        "stories": select(root, "SELECT slug, title FROM stories ORDER BY id"),
        "tasks": board.cards(root, content, suite),
        "suite": suite and _suite(root, suite, content),
        "flaky": [[test, flips, timestamp(last)] for test, flips, last in flaky_since(root, recently(now))],
        "findings": findings and [{name: finding.get(name) for name in _OF_A_FINDING} for finding in findings],
        "notExamined": list(not_examined),
        "records": recollection.entries(root),
        "edges": recollection.edges(root),
    }


def _suite(root: Path, suite: Suite, content: Content) -> dict[str, Any]:
    """Without the messages of failures, which may quote any value that a test had."""
    proven, passing = proven_tests(root), suite.passing
    return {
        "at": timestamp(suite.run.started),
        "isCurrent": suite.run.content and suite.run.content == content.id,
        "isComplete": suite.is_complete,
        "outcomes": Counter(outcome or "pending" for outcome in suite.outcomes.values()).most_common(),
        "red": [[test, failure.phase, failure.error] for test, failure in suite.failures.items()],
        "proven": Counter(proven[test] for test in passing & proven.keys()).most_common(),
        "unproven": sorted(passing - proven.keys()),
    }
