"""The suite at the baseline: from the record, or else by running the tests in dispute on a checkout of it."""

from collections.abc import Sequence
from typing import NamedTuple

from tausik.git.checkout import checkout
from tausik.proof.builds import built_from
from tausik.proof.disputes import disputed_files
from tausik.proof.edits import Edits
from tausik.proof.forms import name_in_file
from tausik.proof.runs import Failure
from tausik.proof.suites import PASSED, Suite, file_of, function_of, suite_on
from tausik.proof.trial.orders import Orders
from tausik.proof.trial.start import try_elsewhere


class Past(NamedTuple):
    outcomes: dict[str, str | None]  # of the whole suite, or of the files in dispute
    failures: dict[str, Failure]
    on_record: bool
    problem: tuple[str, ...] = ()  # why the baseline could not be run
    # Changed files whose present build the checkout was lent, so that the change itself may have made it fail.
    rebuilt: Sequence[str] = ()

    def excuses(self, test: str, failure: Failure, edits: Edits) -> bool:
        """Whether a red test was red at the baseline too, under this name or another."""
        if self.rebuilt:
            return False
        old = self.failures.get(test) or next(
            (one for other, one in self.failures.items() if _is_renamed(other, test, edits)), None
        )
        # A checkout may lack something that the test needs, so there it has to fail in the same way.
        return old is not None and (self.on_record or (old.phase, old.error) == (failure.phase, failure.error))


def recorded_past(edits: Edits) -> Past | None:
    suite = suite_on(edits.change.root, edits.change.baseline.id)
    return Past(suite.outcomes, suite.failures, on_record=True) if suite and suite.is_complete else None


def find_past(edits: Edits, suite: Suite, *, reds_only: bool = False) -> Past:
    if past := recorded_past(edits):
        return past
    baseline = edits.change.baseline
    files = set() if reds_only else disputed_files(edits, suite)
    if files is not None:
        files.update(file_of(test) for test in suite.failures if _may_be_old(edits, test))
    if files == set() or not baseline.files:
        return Past({}, {}, on_record=False)
    passing = [test for test, outcome in suite.outcomes.items() if outcome == PASSED]
    with checkout(baseline) as elsewhere:
        orders = Orders(files=None if files is None else sorted(files), taken_as_passed=passing)
        report = try_elsewhere(baseline.root, elsewhere, orders)
    rebuilt = built_from(edits.change) if report.failures else ()
    return Past(dict(report.outcomes), report.failures, on_record=False, problem=report.problem, rebuilt=rebuilt)


def _may_be_old(edits: Edits, test: str) -> bool:
    path = file_of(test)
    if "::" not in test:  # a file or a folder that could not be collected
        return any(f"{file}/".startswith(f"{path}/") for file in edits.change.baseline.files)
    return path in edits.change.baseline.files and not edits.is_new(test)


def _is_renamed(old: str, new: str, edits: Edits) -> bool:
    if file_of(old) not in edits.test_modules or old[len(function_of(old)) :] != new[len(function_of(new)) :]:
        return False
    before, after, was, now = edits.before(file_of(old)), edits.after(file_of(new)), *map(name_in_file, (old, new))
    is_gone = was not in edits.after(file_of(old))
    return is_gone and was in before and now in after and before.body(was) == after.body(now)
