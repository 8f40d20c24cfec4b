"""Runs the checks: on the project as it is, or on what a commit changes in it."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from tausik.coherence import baseline, registry
from tausik.coherence.api import BLOCK, CRASHED, Check, Finding
from tausik.coherence.cache import Cache
from tausik.coherence.project import Progress, Project
from tausik.coherence.tree import on_disk
from tausik.config.schema import OFF
from tausik.errors import TausikError, describe
from tausik.git.commands import stage
from tausik.reasons import Reason, RefusedError, counted


class Examination(NamedTuple):
    findings: list[Finding]  # beyond the baseline; those that block come first
    not_examined: list[str]
    checks: dict[str, int]  # each that ran -> how many of those findings are its own
    baselined: int = 0
    outdated: int = 0  # lines of the baseline that match no finding

    @property
    def blocking(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == BLOCK]

    def plain(self) -> dict[str, object]:
        return self._asdict() | {"findings": [finding._asdict() for finding in self.findings]}


class Recorded(NamedTuple):
    file: str
    findings: int
    is_staged: bool
    not_examined: list[str]


def examine(root: Path, progress: Progress = iter) -> Examination:
    tree, cache = on_disk(root), Cache(root)
    known, project = baseline.load(tree), Project(tree, cache, progress)
    found = run_checks(project, registry.checks())
    cache.save()
    new = baseline.beyond(in_order(found), known, tree)
    unknown = set(new)
    counts = {name: sum(finding in unknown for finding in findings) for name, findings in found.items()}
    baselined = len(in_order(found)) - len(new)
    return Examination(new, _not_examined(project), counts, baselined, known.total() - baselined)


def record_baseline(root: Path, progress: Progress = iter) -> Recorded:
    tree, cache = on_disk(root), Cache(root)
    project = Project(tree, cache, progress)
    findings = in_order(run_checks(project, registry.checks()))
    cache.save()
    if crashes := [Reason(one.code, one.message, one.fix) for one in findings if one.code == CRASHED]:
        problem = "the baseline would be incomplete, and is not written"
        raise RefusedError("baseline-incomplete", problem, "Put that right, and run this again.", crashes)
    files = baseline.save(root, findings)
    if tree.in_git:
        stage(root, files)
    return Recorded(baseline.PATH, len(findings), tree.in_git, _not_examined(project))


def run_checks(project: Project, checks: Iterable[Check]) -> dict[str, list[Finding]]:
    found = {}
    for check in checks:
        try:
            found[check.name] = _as_settings_say(project, check.run(project))
        except Exception as error:
            problem, fix = describe(error), "This is a bug in that check. Report it."
            if isinstance(error, TausikError):
                problem, fix = error.message, error.fix
            message = f"the check {check.name} could not run: {problem}"
            found[check.name] = [Finding(CRASHED, BLOCK, ".", 1, message, fix, check.name)]
    return found


def _as_settings_say(project: Project, findings: Iterable[Finding]) -> list[Finding]:
    chosen = project.settings.get("severity", {})
    kept = (one for one in findings if chosen.get(one.code) != OFF and not project.leaves_out(one.path))
    return [one._replace(severity=chosen.get(one.code, one.severity)) for one in dict.fromkeys(kept)]


def in_order(found: dict[str, list[Finding]]) -> list[Finding]:
    findings = (finding for findings in found.values() for finding in findings)
    return sorted(findings, key=lambda one: (one.severity != BLOCK, one.path, one.line, one.code, one.message))


def _not_examined(project: Project) -> list[str]:
    notes = [*(f"{path}: {why}" for path, why in project.unread.items()), *dict.fromkeys(project.not_examined)]
    if left_out := sum(map(project.leaves_out, project.tree.files)):
        notes.append(f"{counted(left_out, 'file')} of test data or others' code, or under `exclude`")
    off = [code for code, severity in project.settings.get("severity", {}).items() if severity == OFF]
    return [*notes, *(f"{code}: the settings switch it off" for code in off)]
