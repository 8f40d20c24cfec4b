"""When a test is red, says what the project has learned about it."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from pytest_tausik.collection import Guard
from tausik.errors import TausikError
from tausik.selection import nodes
from tausik.selection.edges import printable
from tausik.selection.findings import Findings
from tausik.selection.record.recorder import Recorder
from tausik.selection.stored import unpack
from tausik.store.home import is_initialised

_GIT_SECONDS = 10


class Reminders:
    def __init__(self, own: Findings, recorder: Recorder, guard: Guard) -> None:
        self._own, self._recorder, self._guard = own, recorder, guard
        self._from_workers: list[bytes] = []

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if data := getattr(node, "workeroutput", {}).get("tausik"):
            self._from_workers.append(data)

    def pytest_terminal_summary(self, terminalreporter: Any, config: pytest.Config) -> None:
        reds = [report.nodeid for state in ("failed", "error") for report in terminalreporter.stats.get(state, ())]
        if not reds:
            return
        lines: list[str] = []
        with self._guard():
            try:
                lines += self._lines(config.rootpath, reds) if is_initialised(config.rootpath) else ()
            except TausikError as error:
                lines.append(f"tausik: memory was not consulted: {error.message}")
        for line in lines:
            terminalreporter.line(printable(line))

    def _lines(self, root: Path, reds: list[str]) -> Iterator[str]:
        from tausik.knowledge.records import one_line
        from tausik.knowledge.reminders import recall

        reminders, promises = recall(root, self._needs(reds), lambda: self._changed(root))
        for test, task, criterion in promises:
            yield f"tausik: {test} proves a criterion of the closed task {task}"
            yield f"  {one_line(criterion, 200)}"
        for record, place, _ in reminders:
            yield f"tausik: {record.name}, about {place}: {one_line(record.title)}"
            yield f"  {one_line(record.content, 200)}"
            yield from [f"  ({record.staleness})"] if record.staleness else ()

    def _needs(self, reds: list[str]) -> dict[str, set[int]]:
        """What each test depended on, with the work of its shared fixtures."""
        needs: dict[str, set[int]] = {test: set() for test in reds}
        for findings in (self._own, *map(Findings.loads, self._from_workers)):
            scopes = {**{key: unpack(packed) for key, packed in findings.scopes.items()}, **self._recorder.scopes}
            shared = {nodes.node(key): used for key, used in scopes.items() if key.startswith(nodes.FIXTURE)}
            for tests in findings.results.values():
                for test in needs.keys() & tests.keys():
                    own = set(unpack(tests[test].needs))
                    needs[test].update(own, *(shared[fixture] for fixture in shared.keys() & own))
        return needs

    def _changed(self, root: Path) -> list[str]:
        import subprocess

        command = [sys.executable, "-P", "-m", "tausik.work.changed"]
        try:
            done = subprocess.run(
                command, cwd=root, env=self._recorder.variables, capture_output=True, timeout=_GIT_SECONDS, check=True
            )
            return list(json.loads(done.stdout))
        except (OSError, ValueError, subprocess.SubprocessError):
            return []  # as outside git. What is about the test itself is still recalled
