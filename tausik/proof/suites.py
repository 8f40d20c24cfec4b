"""What is known of the whole suite on one content."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from tausik.proof.runs import DESELECTED, Failure, RecordedRun, failures, may_have_pending, outcomes, runs_on

PASSED, FAILED, XPASSED = "passed", "failed", "xpassed"
_ENDED_NORMALLY = (0, 1)
_NO_TESTS = 5


class Suite(NamedTuple):
    run: RecordedRun
    outcomes: dict[str, str | None]  # None: pending
    failures: dict[str, Failure]  # of tests, and of files that could not be collected

    @property
    def is_complete(self) -> bool:
        return self.run.exit_code in (*_ENDED_NORMALLY, _NO_TESTS) and None not in self.outcomes.values()

    @property
    def passing(self) -> set[str]:
        """By their functions' ids."""
        return {function_of(test) for test, outcome in self.outcomes.items() if outcome == PASSED}

    def count(self, outcome: str) -> int:
        return sum(found == outcome for found in self.outcomes.values())


NO_RUN = Suite(RecordedRun("", 0, 0, -1, "", True, "", "", 0, 0, True, None, None), {}, {})


def suite_on(root: Path, content: str) -> Suite | None:
    run = _standing_run(root, content)
    return suite_of(root, run) if run else None


def is_clean(root: Path, content: str) -> bool:
    """Whether the content is proven whatever its baseline: the whole suite and the gates passed on it."""
    run = _standing_run(root, content)
    if not run or run.exit_code not in (0, _NO_TESTS) or run.gates is None:
        return False
    is_green = all(verdict.is_fine for verdict in run.gates) and not failures(root, run.id)
    return is_green and not may_have_pending(root, run.id)


def _standing_run(root: Path, content: str) -> RecordedRun | None:
    """The last run of the whole suite on this content, unless a narrower one has failed since."""
    for run in runs_on(root, content):
        if not run.narrowed and run.mode != "since":
            return run
        if run.exit_code not in (0, _NO_TESTS):
            break
    return None


def suite_of(root: Path, run: RecordedRun) -> Suite:
    return Suite(run, {nodeid: one.outcome for nodeid, one in outcomes(root, run.id).items()}, failures(root, run.id))


def file_of(nodeid: str) -> str:
    return nodeid.partition("::")[0]


def function_of(nodeid: str) -> str:
    """The id without its parameters."""
    path, separator, name = nodeid.partition("::")
    return path + separator + name.partition("[")[0]


def by_function(results: Mapping[str, str | None]) -> dict[str, dict[str, str | None]]:
    grouped: dict[str, dict[str, str | None]] = defaultdict(dict)
    for nodeid, outcome in results.items():
        grouped[function_of(nodeid)][nodeid] = outcome
    return dict(grouped)


def is_live(outcome: str | None) -> bool:
    """Whether a failure of the test would fail the run."""
    return outcome not in ("skipped", "xfailed", XPASSED, DESELECTED)
