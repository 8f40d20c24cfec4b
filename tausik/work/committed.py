"""Gathers the facts on a content that git holds, a commit or what is staged, where the work tree may differ."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from tausik.config.schema import COMMIT, VERIFY
from tausik.gates.api import Change
from tausik.gates.registry import in_force
from tausik.gates.runner import run_gates
from tausik.gates.verdicts import Verdict
from tausik.git.content import Content, of_work_tree
from tausik.proof.carried import affecting, carry
from tausik.proof.past import Past, find_past
from tausik.proof.runs import SHARDS
from tausik.proof.suites import NO_RUN, Suite, suite_on
from tausik.reasons import Reason, capped, counted
from tausik.work.inquiry import Inquiry

_MOST_SUSPECTS = 50  # each takes a pass over the cache


class CommitInquiry(Inquiry):
    runs_anew = True

    def __init__(self, change: Change) -> None:
        self._committed = change
        super().__init__(change.root, None, names_tests=False)

    @cached_property
    def tree(self) -> Content:
        return of_work_tree(self.root)

    @cached_property
    def verdicts(self) -> list[Verdict]:
        return run_gates(in_force(self._declared, self.settings).values(), self.change, [VERIFY], self.tree)

    def left_out(self, hidden: Sequence[str] = ()) -> Iterator[Reason]:
        """Why tests that pass in the work tree fail here. `hidden` are files whose unstaged edits are put aside."""
        reds = self.suite.failures.keys() - self.old_reds
        in_tree = (suite_on(self.root, self.tree.id) if reds else None) or NO_RUN
        differing = self.tree.differences(self.change.content) if reds - in_tree.failures.keys() else []
        suspects = self._affecting(in_tree, differing, reds - in_tree.failures.keys())
        suspects += self._affecting(in_tree, [path for path in hidden if path not in suspects], reds)
        if suspects:
            tracked = self.change.content.files
            lines = [f"{path} ({'has unstaged changes' if path in tracked else 'untracked'})" for path in suspects]
            message = (
                f"the failing tests depend on {counted(len(lines), 'file')} that the commit lacks, or has otherwise"
            )
            yield Reason("not-staged", message, "Stage what they need, with `git add`.", capped(lines))

    def _affecting(self, suite: Suite, paths: Sequence[str], tests: Collection[str]) -> list[str]:
        if not tests or len(paths) > _MOST_SUSPECTS:
            return list(paths) if tests else []
        return affecting(suite, self.change.content, paths, set(tests))

    def _is_pending(self) -> bool:
        """The environment may have changed since a run, which selection will see. Shards have only just run."""
        return super()._is_pending() or (self.runs_anew and self.suite.run.mode != SHARDS)

    def _look(self) -> Change:
        return self._committed

    def _run_tests(self) -> None:
        content = self.change.content
        self.suite = suite_on(self.root, self.tree.id) or NO_RUN
        if self.tree.id == content.id or self._is_pending():
            self.tree = self._run_in_place(self.tree)
        if self.tree.id != content.id and (self.restless or not self.unproven):
            report = carry(self.suite, self.tree, content)
            self.output, self.restless, self.unproven = report.problem if report else (), [], None
            self.suite = (None if self.output else suite_on(self.root, content.id)) or NO_RUN


class StagedInquiry(CommitInquiry):
    """A commit answers for new failures alone. Its close, and `tausik check`, answer for lost tests."""

    trigger = COMMIT
    needs_a_pass = runs_anew = False

    @cached_property
    def past(self) -> Past:
        return find_past(self.edits, self.suite, reds_only=True)

    def made_from_unstaged(self, hidden: Sequence[str]) -> Iterator[Reason]:
        """To build or install again would not help: that takes the unstaged edits in, and the commit does not."""
        cause = (self.unproven or "").partition(". ")[0]
        if path := next((path for path in hidden if f" {path} " in f" {cause}"), None):
            message = f"the tests cannot run on what is staged, since {path} has unstaged changes"
            fix = "Stage them; or put them aside with `git stash --keep-index`, and build or install again."
            yield Reason("not-staged", message, fix, [cause])

    def verdicts_on(self, change: Change) -> list[Verdict]:
        """Without the gates that the other hook runs."""
        gates = [one for one in in_force(self._declared, self.settings).values() if COMMIT not in one.gate.trigger]
        return run_gates(gates, change, [VERIFY], self.tree)
