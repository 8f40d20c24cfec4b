"""Runs gates side by side, and reuses a pass for the same content."""

import hashlib
import os
import sys
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from threading import Thread

from tausik.config.schema import BLOCK
from tausik.errors import TausikError, describe
from tausik.gates.api import Change, Gate, Result
from tausik.gates.command import FILES, run_command, words_of
from tausik.gates.registry import TESTS, InForce
from tausik.gates.verdicts import COULD_NOT_RUN, NOT_APPLICABLE, OUTCOMES, PASSED, Verdict
from tausik.git.content import of_work_tree
from tausik.patterns import matches
from tausik.processes import find_program
from tausik.store.database import select, writing

_GRACE = 5  # seconds for a command that ran out of time to say so itself


def run_gates(gates: Iterable[InForce], change: Change, triggers: Collection[str]) -> list[Verdict]:
    verdicts: dict[str, Verdict] = {}
    jobs: list[_Job] = []
    for gate, _, _, problem in gates:
        if not gate.enabled or set(gate.trigger).isdisjoint(triggers) or (gate.name == TESTS and not problem):
            continue
        own = change._replace(paths=[path for path in change.paths if not gate.files or matches(path, gate.files)])
        if problem:
            verdicts[gate.name] = Verdict(gate.name, BLOCK, COULD_NOT_RUN, [problem])
        elif gate.files and not own.paths:
            verdicts[gate.name] = Verdict(gate.name, gate.severity, NOT_APPLICABLE)
        elif _has_passed(own, key := _key(gate, own)):
            verdicts[gate.name] = Verdict(gate.name, gate.severity, PASSED, reused=True)
        else:
            jobs.append(_Job(gate, own, key))
    verdicts |= {job.gate.name: job.verdict() for job in jobs}
    passes = [(job.key,) for job in jobs if verdicts[job.gate.name].outcome == PASSED]
    if passes and of_work_tree(change.root).id == change.content.id:  # else they may have judged other content
        with suppress(TausikError), writing(change.root) as db:  # reported by whoever needs the database
            db.executemany("INSERT OR IGNORE INTO gate_passes VALUES (?)", passes)
    return [verdicts[name] for name in sorted(verdicts)]


class _Job(Thread):
    """A daemon, since a check that hangs cannot be stopped, only left behind."""

    def __init__(self, gate: Gate, change: Change, key: str) -> None:
        super().__init__(daemon=True)
        self.gate, self.key, self._change = gate, key, change
        self._deadline = time.monotonic() + gate.timeout + (0 if gate.check else _GRACE)
        self._result = Result(COULD_NOT_RUN, [f"it took longer than {gate.timeout:g} seconds"])
        self.start()

    def run(self) -> None:
        try:
            result = self.gate.check(self._change) if self.gate.check else run_command(self.gate, self._change)
            if not isinstance(result, Result) or result.outcome not in OUTCOMES:
                raise TypeError(f"the check returned {result!r}")
            self._result = result
        except BaseException as error:
            self._result = Result(COULD_NOT_RUN, [f"it crashed: {describe(error)}"])

    def verdict(self) -> Verdict:
        self.join(max(0, self._deadline - time.monotonic()))
        outcome, details = self._result
        lines = details.splitlines() if isinstance(details, str) else list(map(str, details))
        return Verdict(self.gate.name, self.gate.severity, outcome, lines)


def _key(gate: Gate, change: Change) -> str:
    """The whole content, not the gate's `files`: a tool also reads its settings, and whatever those files import."""
    if gate.check:
        module = sys.modules.get(getattr(gate.check, "__module__", ""))
        tools = [getattr(module, "__file__", None), find_program(gate.name, change.root)]
    else:
        tools = [find_program(words_of(gate.command)[0], change.root)]
    versions = [(found.st_size, found.st_mtime_ns) for found in map(os.stat, filter(None, tools))]
    # A command sees the baseline only through the files that it is given.
    given = [change.baseline.id, change.scope] if gate.check else [change.existing if FILES in gate.command else None]
    return hashlib.sha256(
        ascii([gate.name, gate.command, gate.files, versions, change.content.id, given]).encode()
    ).hexdigest()


def _has_passed(change: Change, key: str) -> bool:
    with suppress(TausikError):
        return bool(select(change.root, "SELECT 1 FROM gate_passes WHERE key = ?", key))
    return False
