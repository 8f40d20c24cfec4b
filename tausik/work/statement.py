"""What a receipt says of a close. It goes into git, so it holds no path of the machine and no tool's output."""

import platform
import sys
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any

from tausik.config.schema import BLOCK, WARN
from tausik.gates import verdicts
from tausik.gates.verdicts import TESTS
from tausik.git.content import Content
from tausik.proof.receipts import Prose, own_files
from tausik.proof.sabotage import NEVER_RED, Ability
from tausik.proof.suites import file_of, function_of
from tausik.reasons import Reason, capped
from tausik.store.database import select
from tausik.work.baselines import start_of
from tausik.work.evidence import Support
from tausik.work.inquiry import Inquiry
from tausik.work.records import now
from tausik.work.tasks import Task

_MOST_LISTED = 20
_SCOPE_CHANGED = """SELECT 1 FROM events WHERE entity = 'task' AND slug = ?
    AND json_type(details, '$.scope_paths') IS NOT NULL AND id > (
        SELECT max(id) FROM events WHERE entity = 'task' AND slug = ? AND json_extract(details, '$.attempts') = 1)"""
_QUOTES_NOTHING = ("out-of-scope", "settings-weakened", "manual-only")


def closure_of(
    task: Task,
    inquiry: Inquiry,
    supports: Sequence[Support],
    abilities: Mapping[str, Ability],
    waived: Sequence[tuple[Reason, str]],
) -> dict[str, Any]:
    change, suite, start = inquiry.change, inquiry.suite, start_of(inquiry.root, task)
    outcomes = sorted({outcome for outcome in suite.outcomes.values() if outcome})
    tests_gate = (BLOCK, verdicts.PASSED) if inquiry.needs_tests else (WARN, verdicts.NOT_APPLICABLE)
    gates = [(TESTS, *tests_gate), *(verdict[:3] for verdict in inquiry.verdicts)]
    return {
        "task": {"slug": task.slug, "id": task.uid, "title": Prose(task.title), "goal": Prose(task.goal or "")},
        "closedAt": task.completed_at or now(),
        "signedAt": now(),
        "baseline": {"commit": start and start.mark.commit, "content": change.baseline.id},
        "files": own_files(change.content, list(change.paths)),
        "scope": task.scope_paths,
        "scopeChanged": bool(select(inquiry.root, _SCOPE_CHANGED, task.slug, task.slug)),
        "criteria": [
            {
                "text": Prose(criterion),
                "tests": [_cited(test, abilities, change.content) for test in support.tests],
                "manual": list(map(Prose, support.manual)),
            }
            for criterion, support in zip(task.criteria, supports, strict=True)
        ],
        "suite": {outcome: suite.count(outcome) for outcome in outcomes},
        # Without their parameters, which may hold anything.
        "redAtBaseline": capped(list(dict.fromkeys(map(function_of, inquiry.old_reds))), _MOST_LISTED),
        "rewritten": capped(inquiry.losses.rewritten if suite.is_complete else [], _MOST_LISTED),
        "gates": [dict(zip(("name", "severity", "outcome"), gate, strict=True)) for gate in gates],
        "waivers": [{"code": one.code, "because": Prose(because), "covers": _covered(one)} for one, because in waived],
        "weakened": inquiry.weakened,
        "environment": environment(),
    }


def environment() -> dict[str, str]:
    versions = {package: version(package) for package in ("pytest", "tausik")}
    return {"python": platform.python_version(), "platform": sys.platform, **versions}


def _cited(test: str, abilities: Mapping[str, Ability], content: Content) -> dict[str, str | None]:
    ability = abilities.get(function_of(test), Ability(NEVER_RED))
    blob = own_files(content, [file_of(test)])[file_of(test)]
    return {"id": test, "file": blob, "ableToFail": ability.how, "detail": ability.detail if ability.is_shown else ""}


def _covered(reason: Reason) -> Sequence[str]:
    if reason.code in _QUOTES_NOTHING:
        return capped(reason.details, _MOST_LISTED)
    losses = (line.partition(": ")[0] for line in reason.details if "::" in line and "may have" not in reason.message)
    return capped(list(losses), _MOST_LISTED) if reason.code == "suite-shrank" else ()
