"""Holds a commit to the findings that it brings: those in what is staged that none of its parents has."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from tausik.coherence import baseline, registry
from tausik.coherence.api import BLOCK, Finding
from tausik.coherence.cache import Cache
from tausik.coherence.project import Project
from tausik.coherence.runner import in_order, run_checks
from tausik.coherence.tree import held_by_git
from tausik.git.content import of_commit
from tausik.git.staging import Staged
from tausik.reasons import Reason, RefusedError, counted

_AGAIN = (
    "Put that right, stage it and commit again. `tausik coherence --baseline` accepts a finding."
    " `TAUSIK_SKIP_HOOKS=1 git commit` goes past, and is recorded."
)


class Admitted(NamedTuple):
    warnings: list[Finding]
    not_examined: list[str]  # of the files that the commit changes


def admit(root: Path, staged: Staged) -> Admitted:
    cache, checks = Cache(root), [check for check in registry.checks() if check.at_commit]
    project = Project(tree := held_by_git(root, staged.tree, staged.head), cache)
    found, known = run_checks(project, checks), baseline.load(tree)
    new = baseline.beyond(in_order(found), known, tree)
    for parent in filter(None, [staged.head, *staged.merged]):
        left = set(new)
        if suspects := [check for check in checks if not left.isdisjoint(found[check.name])]:
            before = Project(tree.at(parent), cache, settings=project.settings)
            known |= Counter(map(baseline.key_of, in_order(run_checks(before, suspects))))
            new = baseline.beyond(in_order(found), known, tree)
    cache.save()
    if blocking := sum(finding.severity == BLOCK for finding in new):
        reasons = [Reason(one.code, f"{one.place}: {one.message}", one.fix) for one in new if one.severity == BLOCK]
        raise RefusedError(
            "commit-refused", f"the commit is refused, for {counted(blocking, 'finding')}", _AGAIN, reasons
        )
    changed = tree.content.differences(of_commit(root, staged.head)) if project.unread else []
    return Admitted(new, [f"{path}: {project.unread[path]}" for path in changed if path in project.unread])
