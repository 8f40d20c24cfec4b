"""Holds a commit to the proof. Every commit waits for this, so what only some need is imported late."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tausik.gates.verdicts import Verdict, blocked_by
from tausik.git.content import Content, of_commit, of_work_tree
from tausik.git.staging import Staged, merge_base
from tausik.reasons import Reason, RefusedError, capped, counted

if TYPE_CHECKING:
    from tausik.gates.api import Change

_AGAIN = "Put that right, stage it and commit again. `TAUSIK_SKIP_HOOKS=1 git commit` goes past, and is recorded."


class Admitted(NamedTuple):
    old_reds: Sequence[str] = ()
    warnings: Sequence[Verdict] = ()


def verify(root: Path, staged: Staged, hidden: Callable[[], Sequence[str]]) -> Admitted:
    """`hidden` names the files whose unstaged edits are put aside meanwhile."""
    from tausik.proof.suites import is_clean

    content = of_commit(root, staged.tree)
    if is_clean(root, content.id):
        return Admitted()
    from tausik.gates.api import Change
    from tausik.work import rules
    from tausik.work.committed import StagedInquiry

    head = of_commit(root, staged.head)
    inquiry = StagedInquiry(Change(content, head, content.differences(head)))
    verdicts = inquiry.verdicts_on(_own_change(staged, content, head, ()))
    aside = hidden() if inquiry.suite.failures or inquiry.unproven else ()
    reasons = [*inquiry.made_from_unstaged(aside)] or [*rules.tests(inquiry), *inquiry.left_out(aside)]
    _refuse([*(reasons if inquiry.needs_tests else ()), *blocked_by(verdicts)])
    return Admitted(capped(inquiry.old_reds), [verdict for verdict in verdicts if not verdict.is_fine])


def run_commit_gates(root: Path, staged: Staged) -> Admitted:
    from tausik.config.schema import COMMIT
    from tausik.config.settings import load_settings
    from tausik.gates.registry import declared, in_force
    from tausik.gates.runner import run_gates
    from tausik.work import scope, tasks

    task = tasks.active(root)
    content, head = of_commit(root, staged.tree), of_commit(root, staged.head)
    change = _own_change(staged, content, head, task.scope_paths if task else ())
    verdicts = run_gates(in_force(declared(scope), load_settings(root)).values(), change, [COMMIT], of_work_tree(root))
    _refuse([*blocked_by(verdicts), *(scope.breach(task, verdicts) if task else ())])
    return Admitted((), [verdict for verdict in verdicts if not verdict.is_fine])


def _own_change(staged: Staged, content: Content, head: Content, scope: Sequence[str]) -> "Change":
    """What a merge brings in is not the committer's."""
    import glob

    from tausik.gates.api import Change

    files = dict(head.files)
    for commit in staged.merged:
        theirs = of_commit(content.root, commit)
        base = of_commit(content.root, merge_base(content.root, staged.head or commit, commit))
        brought = theirs.differences(base)
        scope = scope and [*scope, *map(glob.escape, brought)]
        for path in (path for path in brought if content.files.get(path) == theirs.files.get(path)):
            files.pop(path, None)
            files.update({path: theirs.files[path]} if path in theirs.files else {})
    baseline = Content(content.root, files) if staged.merged else head
    return Change(content, baseline, content.differences(baseline), scope)


def _refuse(reasons: Sequence[Reason]) -> None:
    if reasons:
        raise RefusedError(
            "commit-refused", f"the commit is refused, for {counted(len(reasons), 'reason')}", _AGAIN, reasons
        )
