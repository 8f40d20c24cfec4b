"""Tests that can never run."""

from collections.abc import Iterator

from tausik.coherence.api import BLOCK, WARN, Check, Finding, Project, hookimpl
from tausik.coherence.reading.facts import REDEFINED


@hookimpl
def tausik_checks() -> list[Check]:
    return [Check("dead-tests", _check)]


def _check(project: Project) -> Iterator[Finding]:
    for path, tests in project.tests.items():
        for line, name, why, cause, is_sure in tests.dead:
            if why == REDEFINED:
                message = f"{name} never runs, since line {cause} defines that name again"
                fix = "Rename one of the two, or delete this one."
                yield Finding("test-redefined", BLOCK if is_sure else WARN, path, line, message, fix, name)
            elif not _is_imported(project, name):
                message = f"pytest does not collect {name}, since it has a constructor on line {cause}"
                fix = "Use `setup_method` or a fixture. If it is no test, set `__test__ = False`."
                yield Finding("test-class-init", BLOCK, path, line, message, fix, name)


def _is_imported(project: Project, name: str) -> bool:
    """Another file may mix it into a class of unittest's."""
    return any(name in names for module in project.python.values() for _, _, _, names, _ in module.imports)
