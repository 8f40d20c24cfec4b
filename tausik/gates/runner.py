"""Runs gates side by side, and reuses a pass for the same content."""

import hashlib
import os
import sys
import time
from collections.abc import Collection, Iterable
from contextlib import ExitStack, suppress
from functools import cache
from threading import Thread

from tausik.config.schema import BLOCK
from tausik.errors import TausikError, describe
from tausik.gates.api import Change, Gate, Result
from tausik.gates.command import FILES, run_command, words_of
from tausik.gates.registry import InForce
from tausik.gates.verdicts import COULD_NOT_RUN, NOT_APPLICABLE, OUTCOMES, PASSED, SCOPE, TESTS, Verdict
from tausik.git.content import Content, of_work_tree
from tausik.patterns import matches
from tausik.processes import find_program
from tausik.store.database import select, writing

_GRACE = 5  # seconds for a command that ran out of time to say so itself


def run_gates(
    gates: Iterable[InForce], change: Change, triggers: Collection[str], tree: Content | None = None
) -> list[Verdict]:
    """`tree` is the work tree, where the change is not. A gate that could tell the two apart runs in a checkout."""
    tree = tree or change.content
    unlike = tree.differences(change.content)
    verdicts: dict[str, Verdict] = {}
    jobs: list[_Job] = []
    with ExitStack() as cleanup:
        elsewhere = cache(lambda: _checked_out(change.content, cleanup))
        for gate, _, _, problem in gates:
            if not gate.enabled or set(gate.trigger).isdisjoint(triggers) or (gate.name == TESTS and not problem):
                continue
            own = change._replace(paths=_among(gate, change.paths))
            is_in_place = not (set(own.paths).intersection(unlike) if gate.reads_only_changed else _among(gate, unlike))
            if problem:
                verdicts[gate.name] = Verdict(gate.name, BLOCK, COULD_NOT_RUN, [problem])
            elif gate.files and not own.paths:
                if not gate.is_quiet:
                    verdicts[gate.name] = Verdict(gate.name, gate.severity, NOT_APPLICABLE)
            elif _has_passed(own, key := _key(gate, own, tree if is_in_place else change.content)):
                verdicts[gate.name] = Verdict(gate.name, gate.severity, PASSED, reused=True)
            else:
                jobs.append(_Job(gate, own if is_in_place else own._replace(content=elsewhere()), key))
        verdicts |= {job.gate.name: job.verdict() for job in jobs}
    passes = [(job.key,) for job in jobs if verdicts[job.gate.name].outcome == PASSED and job.gate.name != SCOPE]
    if passes and of_work_tree(change.root).id == tree.id:  # else they may have judged other content
        with suppress(TausikError), writing(change.root) as db:  # reported by whoever needs the database
            db.executemany("INSERT OR IGNORE INTO gate_passes VALUES (?)", passes)
    return [verdicts[name] for name in sorted(verdicts)]


def _among(gate: Gate, paths: Iterable[str]) -> list[str]:
    return [path for path in paths if not gate.files or matches(path, gate.files)]


def _checked_out(content: Content, cleanup: ExitStack) -> Content:
    from tausik.git.checkout import checkout  # rare, and every commit waits for this module

    return Content(cleanup.enter_context(checkout(content)), content.files, is_on_disk=True)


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


def _key(gate: Gate, change: Change, seen: Content) -> str:
    """The whole content, not the gate's `files`: a tool also reads its settings, and whatever those files import."""
    if gate.check:
        module = sys.modules.get(getattr(gate.check, "__module__", ""))
        tools = [getattr(module, "__file__", None), find_program(gate.name, change.root)]
    else:
        tools = [find_program(words_of(gate.command)[0], change.root)]
    versions = [(found.st_size, found.st_mtime_ns) for found in map(os.stat, filter(None, tools))]
    # A command sees the baseline only through the files that it is given.
    given = (
        [change.baseline.id, change.scope, change.paths] if gate.check else [FILES in gate.command and change.existing]
    )
    return hashlib.sha256(ascii([gate.name, gate.command, gate.files, versions, seen.id, given]).encode()).hexdigest()


def _has_passed(change: Change, key: str) -> bool:
    with suppress(TausikError):
        return bool(select(change.root, "SELECT 1 FROM gate_passes WHERE key = ?", key))
    return False
