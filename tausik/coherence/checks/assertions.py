"""Tests with no assertion, in themselves or in what they use."""

import re
from collections.abc import Iterator

from tausik.coherence.api import WARN, Check, Finding, Project, hookimpl

_SERVES_TESTS = re.compile(r"(^|[/_])(conftest|test(s|ing|_?utils?)?)[/._]").search


@hookimpl
def tausik_checks() -> list[Check]:
    return [Check("assertions", _check)]


def _check(project: Project) -> Iterator[Finding]:
    helpers = [module for path, module in project.python.items() if _SERVES_TESTS(path)]
    checking = {name for module in helpers for name in f"{module.checkers} {module.raisers}".split()}
    for path, tests in project.tests.items():
        for line, name, used in tests.unchecked:
            if checking.isdisjoint(used):
                message = f"{name} asserts nothing, so only an exception can fail it"
                fix = "Assert on the result. If not raising is the point, say so in it: `# does not raise`."
                yield Finding("test-no-assertion", WARN, path, line, message, fix, name)
