"""Showing tests able to fail, outside a close."""

from collections.abc import Sequence
from pathlib import Path

from tausik.errors import TausikError
from tausik.proof.ability import on_record, show_able_to_fail
from tausik.proof.runs import last_whole_run
from tausik.proof.sabotage import Ability
from tausik.proof.suites import PASSED, function_of, suite_of
from tausik.work import evidence, tasks
from tausik.work.inquiry import Inquiry
from tausik.work.records import require_init


def prove(root: Path, names: Sequence[str]) -> dict[str, Ability]:
    """Each name is a test, a class or a file. With none, the tests that were added or changed since the baseline."""
    require_init(root)
    inquiry = Inquiry(root, tasks.active(root), names_tests=True)
    if not inquiry.suite.is_complete:
        raise TausikError("not-proven", "the suite did not run to its end", "Run `tausik verify` to see why.")
    passing = dict.fromkeys(function_of(test) for test, outcome in inquiry.suite.outcomes.items() if outcome == PASSED)
    tests = [] if names else inquiry.edits.tests
    for name in names:
        inside = [test for test in passing if test.startswith(f"{name}::")]
        (support,) = evidence.weigh(1, [evidence.Citation(1, name)], [], inquiry.suite)
        if not inside and not support.tests:
            raise TausikError("bad-citation", "; ".join(support.problems) or name, "Name a test that passes.")
        tests += inside or map(function_of, support.tests)
    return show_able_to_fail(list(dict.fromkeys(tests)), inquiry.edits, inquiry.settings)


def never_red(root: Path) -> list[str]:
    """The passing tests of the last whole run that have not, in their present form, been shown able to fail."""
    run = last_whole_run(root)
    if run is None:
        raise TausikError("no-run", "no run of the whole suite is on record", "Run `pytest --tausik`.")
    passing = suite_of(root, run).passing
    return sorted(passing - on_record(root, passing).keys())
