"""A receipt, in words."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tausik.replies.reply import Reply
from tausik.work.findings import prose

if TYPE_CHECKING:
    from tausik.work.closing import Closed

_HOW = {
    "seen-red": "seen red",
    "baseline": "fails on the baseline's code",
    "sabotage": "sabotaged",
    "never-red": "NOT shown able to fail",
    "could-not-run": "NOT shown able to fail",
}


def closed(verb: str, done: "Closed", folder: Path) -> Reply:
    receipt = os.path.relpath(done.receipt, folder)
    lines = [f"{verb} {done.closure['task']['slug']}", *described(done.closure), f"Receipt: {receipt}"]
    return Reply(done._asdict() | {"receipt": receipt}, lines, [f"warning: {warning}" for warning in done.warnings])


def ability_of(test: dict[str, str]) -> str:
    return ": ".join(filter(None, [_HOW.get(test["ableToFail"], test["ableToFail"]), test["detail"]]))


def criteria_of(closure: dict[str, Any], rerun: Mapping[str, str]) -> Iterator[str]:
    for number, criterion in enumerate(closure["criteria"], 1):
        yield f"  AC-{number}: {prose(criterion['text'])}"
        for test in criterion["tests"]:
            again = f"; run again: {rerun[test['id']]}" if test["id"] in rerun else ""
            yield f"    {test['id']} ({ability_of(test)}{again})"
        yield from (f"    manual: {prose(text)}" for text in criterion["manual"])


def described(closure: dict[str, Any]) -> Iterator[str]:
    yield from criteria_of(closure, {})
    yield f"Suite: {', '.join(f'{count} {outcome}' for outcome, count in closure['suite'].items()) or 'not run'}"
    yield "Gates: " + ", ".join(f"{gate['name']} {gate['outcome']}" for gate in closure["gates"])
    yield from (f"Red at the baseline too: {test}" for test in closure["redAtBaseline"])
    yield from (f"Its checks were rewritten: {test}" for test in closure["rewritten"])
    if closure["scopeChanged"]:
        yield f"The scope was changed during the task, to: {' '.join(closure['scope']) or 'anything'}"
    for waiver in closure["waivers"]:
        yield f"Waived {waiver['code']}: {prose(waiver['because'])}"
        yield from (f"    {line}" for line in waiver["covers"])
    yield from (f"Weakened: {line}" for line in closure["weakened"])
