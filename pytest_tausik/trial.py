"""A trial's pytest: it runs the tests that it is told to, and answers with outcomes."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Generator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pytest

from pytest_tausik.debugger import drop_debugger
from pytest_tausik.failures import classify, message_of, outcome_after
from tausik.proof.runs import DESELECTED
from tausik.proof.suites import PASSED, function_of
from tausik.proof.trial import child
from tausik.proof.trial.orders import FAILURE, FINISHED, OUTCOME, answer, received
from tausik.selection.places import Places

# Options that would start workers, write reports, or pick tests by what pytest remembers.
_SWITCHED_OFF = {"numprocesses": 0, "dist": "no", "tx": [], "xmlpath": None, "htmlpath": None, "report_log": None}
_SWITCHED_OFF |= {"basetemp": None, "log_file": os.devnull, "lf": False, "stepwise": False, "usepdb": False}


def start_trial(early_config: pytest.Config) -> None:
    if not child.is_started:
        raise pytest.UsageError("tausik.pth did not run in this interpreter. Install tausik again.")
    early_config.known_args_namespace.cov_source = []
    gc.freeze()  # all that exists so far is pytest's own
    gc.enable()
    early_config.pluginmanager.register(Trial(), "tausik-trial")


def _uses_hypothesis(module: pytest.Module) -> bool:
    """Asked before the module is imported, which is when its tests take their settings."""
    return "hypothesis" in sys.modules or (b"hypothesis" in module.path.read_bytes() and bool(find_spec("hypothesis")))


class Trial:
    def __init__(self) -> None:
        self._orders = received()
        self._places = Places(self._orders.root)
        self._outcome: str | None = None
        self._collected: list[pytest.Item] = []
        files = self._orders.files
        self._wanted = {str(place) for file in files or () for place in (Path(file), *Path(file).parents)}

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, int, int]:
        vars(config.option).update({name: off for name, off in _SWITCHED_OFF.items() if name in config.option})
        drop_debugger(config)
        return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        name = str(Path(self._places.name(str(collection_path))))
        return True if self._orders.files is not None and name not in self._wanted else None

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        if self._orders.tests and isinstance(collector, pytest.Module) and _uses_hypothesis(collector):
            from hypothesis import HealthCheck, Phase, settings

            # One failing example is enough. Shrinking it outlasts the time limit, and explaining it starts git.
            phases = [phase for phase in settings().phases if phase not in (Phase.shrink, Phase.explain)]
            untimed = [*settings().suppress_health_check, HealthCheck.too_slow]  # tracing slows the code down
            settings.register_profile(
                "tausik-trial", settings(), phases=phases, deadline=None, suppress_health_check=untimed
            )
            settings.load_profile("tausik-trial")

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self._collected.append(item)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None]:
        yield
        kept, passed, tests = set(items), set(self._orders.taken_as_passed), self._orders.tests
        if tests is None:
            for item in self._collected:
                if item not in kept or item.nodeid in passed:
                    answer(OUTCOME, item.nodeid, PASSED if item in kept else DESELECTED)
        items[:] = [one for one in items if (function_of(one.nodeid) in tests if tests else one.nodeid not in passed)]

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        self._outcome = None
        if child.tracer:
            child.tracer.in_test = True
            sys.setprofile(child.tracer)
        result = yield
        answer(OUTCOME, item.nodeid, self._outcome)
        return result

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._outcome = outcome_after(report, self._outcome)

    def pytest_exception_interact(self, node: pytest.Item | pytest.Collector, call: Any, report: Any) -> None:
        error, by_check = classify(node, call, self._places)
        answer(FAILURE, node.nodeid, call.when, error, by_check, message_of(report))
        if by_check and self._orders.mutant and call.when == "call":
            node.session.shouldfail = "one case is enough"  # `shouldstop` would have a traceback rendered

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, exitstatus: int) -> None:
        if exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED):
            answer(FINISHED)
        if self._orders.guarded:
            os._exit(0)  # before a plugin writes its report, and the guard blames the test
