"""One pytest process under a tausik flag: start the recorder, then act as the controller or as an xdist worker."""

from __future__ import annotations

import atexit
import sys
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from typing import Any

import pytest

from pytest_tausik.collection import Collection
from pytest_tausik.controller import Controller
from pytest_tausik.garbage import freeze_unless_finalizers_wait
from pytest_tausik.options import Scope, machine, scope_of
from pytest_tausik.reminders import Reminders
from pytest_tausik.running import Running
from tausik.config.settings import Settings, merge, project_tier
from tausik.errors import TausikError, describe
from tausik.selection import nodes, plain
from tausik.selection.edges import printable
from tausik.selection.findings import Findings
from tausik.selection.fingerprints import Fingerprints, Remembered
from tausik.selection.orders import Orders, ReceivedOrders
from tausik.selection.places import Places
from tausik.selection.record.recorder import Recorder
from tausik.selection.shares import Share


def start(config: pytest.Config, parser: pytest.Parser, first_session: int) -> None:
    try:
        settings = merge([project_tier(config.rootpath)])
    except TausikError as error:
        raise pytest.UsageError(f"tausik: {error.message}\n{error.fix}") from error
    atexit.register(freeze_unless_finalizers_wait)
    try:
        recorder = Recorder(Places(str(config.rootpath)))
        config.add_cleanup(recorder.stop)
        recorder.start(first_session)
    except Exception as error:
        config.pluginmanager.register(Unavailable(describe(error)), "tausik-unavailable")
        return
    if config.inipath:
        recorder.note(nodes.SETTINGS + recorder.places.name(str(config.inipath)))
    config.pluginmanager.register(Session(parser, settings, recorder), "tausik-session")


class Unavailable:
    def __init__(self, problem: str) -> None:
        self._problem = problem

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        terminalreporter.line(printable(f"tausik: ran everything, since recording could not start: {self._problem}"))


class Session:
    def __init__(self, parser: pytest.Parser, settings: Settings, recorder: Recorder) -> None:
        self._parser, self._settings, self._recorder = parser, settings, recorder
        self._findings = Findings()
        self._stamps: Remembered = {}  # the controller's, for a worker

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Around all our own work: a fault in it must not look like a test's, and nothing may be stored after one."""
        was_watching = self._recorder.sensors.look_away()
        try:
            yield
        except pytest.UsageError:
            raise
        except Exception as error:
            self._findings.fault = self._findings.fault or describe(error)
        finally:
            if was_watching:
                self._recorder.sensors.look_back()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, int, int]:
        if any(config.getoption(name, False) for name in ("help", "version", "markers", "showfixtures", "cacheshow")):
            return (yield)
        controller = None
        with self.guard():
            controller = self._take_part(config)
        if self._findings.fault and not controller:
            config.pluginmanager.register(Unavailable(self._findings.fault), "tausik-unavailable")
        try:
            exit_code = yield
            if controller and (problem := controller.finish(exit_code)):
                print(printable(f"tausik: {problem}"), file=sys.stderr)
            return exit_code
        finally:
            if controller:
                controller.plan.index.close()

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if (output := getattr(session.config, "workeroutput", None)) is not None:
            self._recorder.stop()
            with self.guard():
                self._findings.take_from(self._recorder, self._stamps)
            output["tausik"] = self._findings.dumps()

    def _take_part(self, config: Any) -> Controller | None:
        scope = scope_of(config, self._parser, self._recorder.places)
        if hasattr(config, "workerinput"):
            orders, share, self._stamps = plain.loads(config.workerinput["tausik"])
            if port := config.workerinput.get("sock_port"):  # where pytest-rerunfailures listens in the controller
                self._recorder.note(f"{nodes.PORT}localhost {port}")
            self._findings.machine = machine(self._recorder.places, self._recorder.variables)
            now = Fingerprints(self._recorder.places, {}, {})
            self._observe(config, scope, now, ReceivedOrders(orders), share and Share(*share))
            return None
        controller = Controller(config, self._recorder, self._findings, scope, self.guard)
        with closing(controller.plan.index):
            controller.prepare(self._parser, self._settings)
        config.pluginmanager.register(controller, "tausik-controller")
        config.pluginmanager.register(Reminders(self._findings, self._recorder, self.guard), "tausik-reminders")
        if controller.distributes:
            self._recorder.children.dismiss()
        else:
            self._observe(config, scope, controller.plan.now, controller.orders, controller.share)
        return controller

    def _observe(
        self, config: pytest.Config, scope: Scope, now: Fingerprints, orders: Orders, share: Share | None
    ) -> None:
        collection = Collection(self._recorder, self._findings, now, self._settings, scope, self.guard)
        collection.orders, collection.share = orders, share
        config.pluginmanager.register(collection, "tausik-collection")
        config.pluginmanager.register(Running(self._recorder, self._findings, collection, self.guard), "tausik-running")
