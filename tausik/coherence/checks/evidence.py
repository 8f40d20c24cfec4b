"""Closed tasks whose cited tests are gone, or no longer show what they showed."""

import json
from collections.abc import Iterator

from tausik.coherence.api import WARN, Check, Finding, Project, hookimpl
from tausik.knowledge.code import split_place
from tausik.store.database import select
from tausik.store.home import HOME_NAME, RECEIPTS

_IMPORTED = "SELECT 1 FROM tasks WHERE imported_at IS NOT NULL LIMIT 1"


@hookimpl
def tausik_checks() -> list[Check]:
    return [Check("evidence", _check)]


def _check(project: Project) -> Iterator[Finding]:
    if not project.tree.content.is_on_disk:
        yield from _gone_from_commit(project)
    elif (project.root / HOME_NAME / RECEIPTS).is_dir() or select(project.root, _IMPORTED):
        from tausik.coherence.audit import audit  # it brings in cryptography, which the hook cannot wait for

        found = audit(project.root, uses_git=project.tree.in_git)
        project.not_examined += found.not_examined[:5]
        yield from (
            _finding(one.task, one.test, f"{one.status}: {one.detail}") for one in found.citations if not one.holds
        )


def _gone_from_commit(project: Project) -> Iterator[Finding]:
    """From the database alone, since checking every receipt's signature is too slow for a hook."""
    for slug, evidence in project.select("SELECT slug, evidence FROM closures JOIN tasks ON id = task"):
        for test in (line.partition(": ")[2] for line in json.loads(evidence)):
            path, name = split_place(test)
            if name and not test.startswith("manual:") and path not in project.unread:
                module = project.python.get(path)
                if not (module.may_define(name) if module else project.tree.may_have(path)):
                    yield _finding(slug, test, "gone, or has moved")


def _finding(slug: str, test: str, state: str) -> Finding:
    fix = f"Restore it, or run `tausik task reprove {slug}` with other evidence. `tausik audit evidence` says more."
    message = f"{slug} cites {test}, which is {state}"
    return Finding("evidence-rotted", WARN, f"{HOME_NAME}/{RECEIPTS}/{slug}.json", 1, message, fix, test)
