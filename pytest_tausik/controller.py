"""The process that the user started: it plans the run, hears from xdist's workers, reports and stores."""

from __future__ import annotations

from collections.abc import Generator
from typing import TYPE_CHECKING, Any

import pytest

from pytest_tausik import summary
from pytest_tausik.collection import Guard
from pytest_tausik.debugger import delay_debugger, drop_debugger
from pytest_tausik.failures import message_of
from pytest_tausik.gates import gates_of
from pytest_tausik.nodeids import spare_node_ids
from pytest_tausik.options import Scope, context_of, coverage_threshold, machine, runs_as_module
from tausik.config.settings import Settings
from tausik.errors import TausikError, describe
from tausik.proof.misses import known_misses
from tausik.proof.sessions import SessionRecord
from tausik.selection import plain
from tausik.selection.causes import fact
from tausik.selection.findings import Findings
from tausik.selection.orders import Orders, PlannedOrders, SinceOrders
from tausik.selection.plan import Plan
from tausik.selection.record.imports import module_file
from tausik.selection.record.recorder import Recorder
from tausik.selection.shares import Share
from tausik.store.home import HOME_NAME

if TYPE_CHECKING:
    from tausik.proof.beside import Beside

_MOST_MESSAGES = 100
_SHORT = 2.0  # seconds of tests: not worth workers, which each have to start pytest and import the project


class Controller:
    def __init__(self, config: pytest.Config, recorder: Recorder, own: Findings, scope: Scope, guard: Guard) -> None:
        self.plan = Plan(config.rootpath, recorder.variables)
        self.orders = Orders()
        self.share: Share | None = None
        self._config, self._recorder, self._own, self._scope, self._guard = config, recorder, own, scope, guard
        mode = "all" if config.option.tausik_all else "select" if config.option.tausik_since is None else "since"
        self._record = SessionRecord(self.plan, mode, recorder.started / 1e9, as_module=runs_as_module())
        self._record.reports.append(own)
        self._record.shard = config.option.tausik_shard
        self._finished = self._stopped_short = False
        self._gates: Beside | None = None
        self._exit_code_of_tests: int | None = None  # where a gate has changed pytest's

    @property
    def distributes(self) -> bool:
        option = self._config.option
        if getattr(option, "numprocesses", None) == 0 or option.collectonly:
            return False
        workers = getattr(option, "numprocesses", None)
        if workers in ("auto", "logical") and getattr(option, "usepdb", False):
            return False
        return bool(workers or (getattr(option, "tx", None) and (option.dist != "no" or option.distload)))

    def prepare(self, parser: pytest.Parser, settings: Settings) -> None:
        recorder, plan = self._recorder, self.plan
        self._gates = gates_of(self._config, recorder.variables)
        context = context_of(self._config, parser, plan.places, settings, recorder.variables, recorder.import_path)
        try:
            plan.load(context)
        except Exception as error:
            plan.index.discard()
            plan.start_over(context, fact(f"the cache could not be used; {describe(error)}"))
        self.orders = self._choose_orders(settings)
        if shard := self._config.option.tausik_shard:
            self.share = Share(shard[0], shard[1], plan.timings(lambda path: not self.orders.spares(path)))
        if self.orders.cost() < _SHORT:
            self._travel_light()

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["tausik"] = plain.dumps([Orders().dumps(), self.share, {}])
        with self._guard():
            node.workerinput["tausik"] = plain.dumps([self.orders.dumps(), self.share, self.plan.now.remembered])

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if data := getattr(node, "workeroutput", {}).pop("tausik", None):
            findings, spec = Findings.loads(data), node.gateway.spec
            findings.is_remote = bool(not spec.popen or spec.chdir or spec.python or spec.env)
            if findings.is_remote and findings.machine != machine(self.plan.places, self._recorder.variables):
                findings.never_reuse("a worker had another interpreter, locale or time zone")
            self._record.reports.append(findings)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self) -> None:
        if self._gates:
            with self._guard():
                self._gates.wait_for_content()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._record.started_tests.add(report.nodeid)
        self.pytest_collectreport(report)

    def pytest_collectreport(self, report: pytest.CollectReport | pytest.TestReport) -> None:
        if report.failed:
            self._record.failed.setdefault(report.nodeid, report.when or "collect")
            if len(self._record.messages) < _MOST_MESSAGES:
                self._record.messages.setdefault(report.nodeid, message_of(report))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self._finished = True
        if session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED and self._record.has_spared_tests:
            session.exitstatus = pytest.ExitCode.OK
        self._stopped_short = bool(session.shouldfail or session.shouldstop)
        if self._gates and session.exitstatus != pytest.ExitCode.INTERRUPTED:
            self._hear_gates(self._gates, session)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> Generator[None]:
        yield
        lines: list[str] = []
        self._own.blind_spot = self._recorder.sensors.problem
        with self._guard():
            self.plan.resolve_doubts(self._recorder.loaded.union(*(found.loaded for found in self._record.reports)))
            lines = summary.details(self._record, explain=self._config.option.tausik_why)
        for line in (*lines, *summary.gates(self._record), summary.line(self._record)):
            terminalreporter.line(line)

    def finish(self, exit_code: int) -> str | None:
        """Store the run. Returns what the user should know if that failed."""
        if self._record.fault:
            self.plan.index.discard()  # it may be the cause
        if not self._finished or self._config.option.collectonly or self._record.fault:
            return None
        scope = self._scope
        try:
            self._recorder.stop()
            self.plan.resolve_doubts(self._recorder.loaded)
            if not (self.orders.is_idle and self.plan.is_stored):
                self._own.take_from(self._recorder, self.plan.now.remembered)
            of_tests = exit_code if self._exit_code_of_tests is None else self._exit_code_of_tests
            self._record.store(scope.view, scope.walk, int(of_tests), narrowed=scope.narrowed or self._stopped_short)
        except TausikError as error:
            return f"the run is not on record: {error.message}. {error.fix}"
        except Exception as error:
            self.plan.index.discard()
            return f"the results could not be stored in {self._config.rootpath / HOME_NAME} ({describe(error)})"
        return None

    def _travel_light(self) -> None:
        config, is_idle = self._config, self.orders.is_idle
        if is_idle or getattr(config.option, "numprocesses", None) in ("auto", "logical"):
            config.option.numprocesses = 0
        (drop_debugger if is_idle else delay_debugger)(config)
        spare_node_ids(config)

    def _hear_gates(self, gates: Beside, session: pytest.Session) -> None:
        from tausik.proof.beside import could_not_run

        self._record.judged = could_not_run(["tausik itself failed"])
        with self._guard():
            self._own.note_what_ran(self._recorder)
            loaded = self._record.loaded_files(self._recorder.inputs.stamps)
            self._record.judged = gates.finish(self._record.moved_files(), loaded)
        is_green = session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)
        if is_green and any(verdict.blocks for verdict in self._record.judged.verdicts):
            self._exit_code_of_tests, session.exitstatus = session.exitstatus, pytest.ExitCode.TESTS_FAILED

    def _choose_orders(self, settings: Settings) -> Orders:
        scope, record = self._scope, self._record
        if threshold := coverage_threshold(self._config):
            record.everything = f"coverage has to reach {threshold:g}%, which takes every test"
        elif record.mode == "since":
            return self._since_orders(settings)
        elif record.mode == "select":
            return PlannedOrders(self.plan, scope.view, scope.walk, self._recorder.loaded, scope.named.keys())
        return Orders()

    def _since_orders(self, settings: Settings) -> Orders:
        from tausik.selection.since import Reach, changed_since  # they import GitPython and parse the project

        root, places = self._config.rootpath, self.plan.places
        try:
            changed = changed_since(root, self._config.option.tausik_since)
        except TausikError as error:
            raise pytest.UsageError(f"--tausik-since: {error.message}\n{error.fix}") from error
        files = filter(None, map(module_file, self._config.pluginmanager.get_plugins()))
        plugins = [name for name in map(places.name, files) if name in self._recorder.inputs.texts]
        self._record.reach = reach = Reach(root, changed, [name for name in plugins if "conftest" not in name])
        self._record.everything = reach.everything
        if reach.everything:
            return Orders()
        missed = {nodeid.partition("::")[0] for nodeid in known_misses(root)}
        return SinceOrders(reach, places, settings, {*self._scope.named, *missed})
