"""`--tausik-coherence`: reports each finding as a test, after the project's own.

They are no part of the suite. So they are not collected, and selection, the proof, `--lf` and xdist never hear of them.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import nullcontext
from typing import Any, Literal

import pytest

from tausik.config.schema import BLOCK
from tausik.reasons import capped
from tausik.selection.edges import printable

_GROUP = "tausik-coherence"
_KEEP_RESULTS = ("session", "lfplugin", "stepwiseplugin", "tausik-controller", "tausik-running", "tausik-reminders")
_Outcome = Literal["passed", "failed", "skipped"]


class Coherence:
    def __init__(self) -> None:
        self._variables = dict(os.environ)  # from before the recorder, which would follow the child
        self._not_examined: list[str] = []
        self._outcomes: set[str] = set()
        self._reported = 0

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_cmdline_main(self) -> Generator[None, int, int]:
        """Outermost, so that the run is stored with the exit code of its tests."""
        code = yield
        if self._outcomes and code in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
            return pytest.ExitCode.TESTS_FAILED if "failed" in self._outcomes else pytest.ExitCode.OK
        return code

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        config = session.config
        shard = config.option.tausik_shard
        if hasattr(config, "workerinput") or config.option.collectonly or (shard and shard[0] > 1):
            return (yield)
        recording = config.pluginmanager.get_plugin("tausik-session")
        results: list[tuple[str, _Outcome, str]] = [("examination", "failed", "the checks could not be started")]
        with recording.guard() if recording else nullcontext():
            results = list(self._examine(config))  # before a test can leave files behind
        done = yield
        self._reported = len(results)
        session.testscollected += self._reported  # for the terminal's percentage
        for result in results:
            self._report(config, *result)
        return done

    @pytest.hookimpl(wrapper=True, tryfirst=True, specname="pytest_runtestloop")
    def pytest_runtestloop_around_the_terminal(self, session: pytest.Session) -> Generator[None, object, object]:
        """The count also decides the exit code of the tests."""
        try:
            return (yield)
        finally:
            session.testscollected -= self._reported

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for note in capped(self._not_examined):
            terminalreporter.line(printable(f"tausik: coherence did not examine {note}"))

    def _examine(self, config: pytest.Config) -> Iterator[tuple[str, _Outcome, str]]:
        """In a process of its own, since a check may import anything."""
        command = [sys.executable, "-P", "-m", "tausik.coherence", str(config.rootpath)]
        child = subprocess.run(command, env=self._variables, input=b"", capture_output=True, check=False)
        if child.returncode:
            yield "examination", "failed", "\n".join(map(printable, os.fsdecode(child.stderr).splitlines()))
            return
        answer, seen = json.loads(child.stdout), Counter[str]()
        self._not_examined = answer["not_examined"]
        yield from ((name, "passed", "") for name, count in answer["checks"].items() if not count)
        for finding in answer["findings"]:
            name = printable("{code}[{path} {subject}".format_map(finding).rstrip())
            seen[name] += 1
            lines = "{path}:{line}: {message}".format_map(finding), f"fix: {finding['fix']}"
            outcome: _Outcome = "failed" if finding["severity"] == BLOCK else "skipped"
            yield name + (f" {seen[name]}]" if seen[name] > 1 else "]"), outcome, "\n".join(map(printable, lines))

    def _report(self, config: pytest.Config, name: str, outcome: _Outcome, text: str) -> None:
        """A finding that only warns is an expected failure."""
        manager = config.pluginmanager
        deaf = [plugin for plugin in map(manager.get_plugin, _KEEP_RESULTS) if plugin]
        log = manager.subset_hook_caller("pytest_runtest_logreport", deaf)
        nodeid, location = f"{_GROUP}::{name}", (_GROUP, None, name)
        extra: dict[str, Any] = {"wasxfail": text.replace("\n", "; ")} if outcome == "skipped" else {}
        config.hook.pytest_runtest_logstart(nodeid=nodeid, location=location)
        log(report=pytest.TestReport(nodeid, location, {}, "passed", None, "setup"))
        log(report=pytest.TestReport(nodeid, location, {}, outcome, text or None, "call", **extra))
        log(report=pytest.TestReport(nodeid, location, {}, "passed", None, "teardown"))
        config.hook.pytest_runtest_logfinish(nodeid=nodeid, location=location)
        self._outcomes.add(outcome)
