"""Tests that are identical in body, parameters and decorators, and stand where those mean the same."""

from collections.abc import Iterator

from tausik.coherence.api import WARN, Check, Finding, Project, hookimpl


@hookimpl
def tausik_checks() -> list[Check]:
    return [Check("duplicate-tests", _check)]


def _check(project: Project) -> Iterator[Finding]:
    seen: dict[tuple[str, str], tuple[str, int, str]] = {}
    for path, tests in project.tests.items():
        folder = path.rpartition("/")[0]  # another has other fixtures
        for line, name, digest, is_portable in tests.forms:
            first = seen.setdefault((folder if is_portable else path, digest), (path, line, name))
            if first != (path, line, name):
                message = f"{name} is identical to {first[2]} at {first[0]}:{first[1]}"
                fix = "Make it test what its name says, or delete it."
                yield Finding("test-duplicate", WARN, path, line, message, fix, name)
