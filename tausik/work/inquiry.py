"""Gathers the facts that the work tree is judged on, running whatever is still pending."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath

from tausik.config.schema import BLOCK, TASK_DONE, VERIFY
from tausik.config.settings import PROJECT, Tier, merge, project_tier, user_tiers
from tausik.errors import TausikError
from tausik.gates.api import Change
from tausik.gates.registry import declared, in_force
from tausik.gates.runner import run_gates
from tausik.gates.verdicts import TESTS, Verdict
from tausik.gates.weakening import standing_weakenings, weakenings
from tausik.git.content import Content, of_work_tree
from tausik.proof.edits import Edits
from tausik.proof.launch import last_words, run_pending, why_unproven
from tausik.proof.losses import Losses
from tausik.proof.past import Past, find_past, recorded_past
from tausik.proof.suites import NO_RUN, PASSED, file_of, function_of, suite_on
from tausik.work import scope
from tausik.work.baselines import change_of, start_of
from tausik.work.tasks import Task


class Inquiry:
    trigger = TASK_DONE
    needs_a_pass = True  # a suite in which no test passed is not green

    def __init__(self, root: Path, task: Task | None, *, names_tests: bool) -> None:
        self.root, self._task = root, task
        self._tiers = [project_tier(root), *user_tiers(root)]
        self.settings = merge(self._tiers)
        self._declared = declared(scope)
        self.change = self._look()
        self.output: Sequence[str] = ()  # the end of pytest's, if it had to be started
        self.unproven: str | None = None  # why its run does not count
        self.restless: list[str] = []  # files that every run of the tests changes
        self.suite = suite_on(root, self.change.content.id) or NO_RUN
        if (names_tests or self.needs_tests) and self._is_pending():
            self._run_tests()
        self.edits = Edits(self.change, self.suite)

    @cached_property
    def needs_tests(self) -> bool:
        """Switching the tests gate off counts only from the next task on, so no waiver leads past a red suite."""
        gates = (in_force(self._declared, tiers)[TESTS].gate for tiers in (self.settings, merge(self._earlier_tiers)))
        return any(gate.enabled and gate.severity == BLOCK and self.trigger in gate.trigger for gate in gates)

    @cached_property
    def past(self) -> Past:
        return find_past(self.edits, self.suite) if self.suite.is_complete else Past({}, {}, on_record=False)

    @cached_property
    def old_reds(self) -> list[str]:
        return [test for test, failure in self.suite.failures.items() if self.past.excuses(test, failure, self.edits)]

    @cached_property
    def verdicts(self) -> list[Verdict]:
        return run_gates(in_force(self._declared, self.settings).values(), self.change, (VERIFY, TASK_DONE))

    @cached_property
    def weakened_meanwhile(self) -> list[str]:
        return list(weakenings(self._declared, merge(self._earlier_tiers), self.settings))

    @property
    def weakened(self) -> list[str]:
        return list(dict.fromkeys([*standing_weakenings(self._declared, self._tiers), *self.weakened_meanwhile]))

    @cached_property
    def losses(self) -> Losses:
        return Losses(self.edits, self.suite, self.past)

    def objection(self, test: str) -> str | None:
        """To citing a test that passed."""
        path = PurePosixPath(file_of(test))
        if self.change.content.files.keys().isdisjoint(map(str, (path, *path.parents))):
            return "is in a file that git ignores"
        # An old test may have cases for another platform. In the task's own, each has to pass.
        cases = self.suite.outcomes.items() if test in self.edits.tests else ()
        left_out = (
            f"{case} was {outcome}" for case, outcome in cases if function_of(case) == test and outcome != PASSED
        )
        return next((f"did not pass in every case: {one}" for one in left_out), None)

    @cached_property
    def _earlier_tiers(self) -> list[Tier]:
        project = Tier(PROJECT, {})
        with suppress(TausikError):  # settings that could not be read asked for nothing more than the defaults
            project = project_tier(self.root, self.change.baseline.committed_text)
        start = self._task and start_of(self.root, self._task)
        return [project, *(start.user_tiers if start else self._tiers[1:])]

    def _is_pending(self) -> bool:
        """A red test runs again, as it does under `pytest --tausik`, unless it is known to be an old one."""
        if not self.suite.is_complete:
            return True
        past = recorded_past(Edits(self.change, self.suite)) if self.suite.failures else None
        return not self.suite.failures.keys() <= (past.failures.keys() if past else set())

    def _look(self) -> Change:
        return change_of(self.root, self._task)

    def _run_tests(self) -> None:
        self._run_in_place(self.change.content)
        if self.change.content.id != self.suite.run.content:
            self.change = self._look()

    def _run_in_place(self, tree: Content) -> Content:
        """Returns the work tree as the tests have left it."""
        # A test may write a file that git does not ignore. The second run finds it there, and reuses the result.
        for _ in range(2):
            done = run_pending(self.root)
            self.output, self.unproven = last_words(done, 8), why_unproven(done)
            before, tree = tree, of_work_tree(self.root)
            self.restless = tree.differences(before)
            if not self.restless:
                break
        self.suite = (None if self.unproven else suite_on(self.root, tree.id)) or NO_RUN
        return tree
