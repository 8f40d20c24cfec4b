"""Hooks that record each test's outcome and dependencies, in the process that runs it."""

from __future__ import annotations

import inspect
import time
from collections import defaultdict
from collections.abc import Generator, Iterable
from typing import Any

import pytest

from pytest_tausik.collection import MARKS_OF_A_SEQUENCE, Collection, Guard
from pytest_tausik.failures import classify, outcome_after
from tausik.selection import nodes
from tausik.selection.findings import Findings
from tausik.selection.record.recorder import Recorder
from tausik.selection.stored import FAILED, Result, merge, pack

_PYTESTS_OWN = frozenset({"tmp_path_factory", "tmpdir_factory", "pytestconfig", "doctest_namespace"})
_RECENT = 256
_MARKED = nodes.ALWAYS + "the test is marked tausik_always"


class Running:
    def __init__(self, recorder: Recorder, findings: Findings, collection: Collection, guard: Guard) -> None:
        self._recorder, self._findings, self._identities, self._guard = recorder, findings, collection.identities, guard
        self._outcome: str | None = None
        self._fixtures: set[int] = set()
        self._prepares = False
        self._modules_before = 0
        self._shared: dict[str, dict[object, str]] = defaultdict(dict)  # fixture name -> its live instances' keys
        self._tearing_down: list[object] = []
        self._definitions: dict[tuple[object, str], list[int]] = {}
        self._order: dict[int, tuple[dict[str, Result], str]] = {}
        self._packed: dict[bytes, bytes] = {}  # the cases of one test mostly share their dependencies

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        self._outcome, self._fixtures = None, set()
        self._modules_before = len(self._recorder.entered_modules)
        self._recorder.begin(is_test=True)
        started = _clock()
        try:
            result = yield
        finally:
            seconds = _clock() - started
            needs = self._recorder.end()
        with self._guard():
            self._note_result(item, needs, seconds)
        return result

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_call(self, item: pytest.Item) -> None:
        for name, value in getattr(item, "funcargs", {}).items():
            if self._shared.get(name) and name not in _PYTESTS_OWN:
                self._recorder.sensors.safely(self._recorder.keeping.leftovers.watch_fixture, value)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> None:
        self._prepares = bool(self._recorder.sensors.safely(self._recorder.keeping.leftovers.fixtures_changed))
        request = getattr(item, "_request", None)  # it also knows the fixtures that were asked for by name
        names = request.fixturenames if request else getattr(item, "fixturenames", ())
        self._fixtures.update(nodes.node(nodes.REQUEST + name) for name in names)
        self._fixtures.update(self._shared_among(names))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._outcome = outcome_after(report, self._outcome)

    def pytest_exception_interact(self, node: pytest.Item | pytest.Collector, call: pytest.CallInfo[Any]) -> None:
        places = self._recorder.places
        with self._guard():
            red = (places.name(str(node.path)), node.nodeid, call.when, *classify(node, call, places))
            self._findings.reds.append(red)

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> Generator[None, object, object]:
        if request.scope == "function":
            return (yield)
        key = f"{nodes.FIXTURE}{fixturedef.argname} of {request.node.nodeid or 'the session'}"
        needs = self._recorder.scopes.setdefault(key, set())
        self._shared[fixturedef.argname][fixturedef] = key
        self._recorder.begin(needs)
        try:
            value = yield
        finally:
            self._recorder.end()

        def begin_teardown() -> None:
            self._tearing_down.append(fixturedef)
            self._recorder.begin(needs)

        fixturedef.addfinalizer(begin_teardown)  # added last, so it runs first
        with self._guard():
            owner = request.cls if request.scope == "class" else None
            self._recorder.keeping.lasting.add([value, *(vars(owner).values() if owner else ())])
            if "request" in fixturedef.argnames and "getfixturevalue" in _names_in(fixturedef.func):
                needs.update(self._shared_among(request.fixturenames))
        return value

    def pytest_fixture_post_finalizer(self, fixturedef: Any) -> None:
        if self._tearing_down and self._tearing_down[-1] is fixturedef:
            self._tearing_down.pop()
            self._recorder.end()
        if instances := self._shared.get(fixturedef.argname):
            instances.pop(fixturedef, None)

    def _shared_among(self, names: Iterable[str]) -> list[int]:
        return [nodes.node(key) for name in names if name in self._shared for key in self._shared[name].values()]

    def _note_result(self, item: pytest.Item, needs: set[int], seconds: float) -> None:
        prepares = self._recorder.keeping.leftovers.found() or self._prepares
        first_imports = self._recorder.entered_modules[self._modules_before :]
        prepares = prepares or any(map(self._recorder.has_effects, first_imports))
        products = self._recorder.products
        if self._outcome is None or item not in self._identities:
            return
        path, nodeid, signature = self._identities[item]
        needs.update(self._fixtures, self._definition(item, path))
        marks = {mark.name for mark in item.iter_markers()}
        prepares = prepares or not marks.isdisjoint(MARKS_OF_A_SEQUENCE)
        if "tausik_always" in marks:
            needs.add(self._recorder.inputs.admit(_MARKED) or 0)
        packed = pack(needs)
        if len(self._packed) > _RECENT:
            self._packed.clear()
        result = Result(self._outcome, seconds, signature, self._packed.setdefault(packed, packed), prepares)
        results = self._findings.results.setdefault(path, {})
        if twin := results.get(nodeid):
            result = (twin if twin.outcome == FAILED else result)._replace(needs=merge(twin.needs, packed))
        results[nodeid] = result
        if products.last_test_wrote:
            self._order[products.tests_finished - 1] = (results, nodeid)
        while products.relied_on:
            if writer := self._order.get(products.relied_on.pop()):
                writer[0][writer[1]] = writer[0][writer[1]]._replace(prepares=True)

    def _definition(self, item: pytest.Item, path: str) -> list[int]:
        """What makes the test what it is. A skipped test depends on this too, though none of it ran."""
        if not isinstance(item, pytest.Function):
            return [nodes.node(nodes.SURFACE)] if isinstance(item, pytest.DoctestItem) else []
        if (item.parent, item.originalname) not in self._definitions:
            self._definitions.clear()  # the cases of one test come together
            classes = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
            keys = [f"{nodes.NAME}{path}::{classes[0] if classes else item.originalname}"]
            if code := getattr(inspect.unwrap(item.function), "__code__", None):
                keys.append(key := self._recorder.sensors.code_key(code))
                self._recorder.lines.blur(nodes.split(key)[1])
            self._definitions[item.parent, item.originalname] = list(map(nodes.node, keys))
        return self._definitions[item.parent, item.originalname]


def _names_in(function: Any) -> tuple[str, ...]:
    return getattr(getattr(inspect.unwrap(function), "__code__", None), "co_names", ())


_clock = time.perf_counter  # bound now: a test may freeze time
