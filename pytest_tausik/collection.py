"""Hooks that keep unaffected files from being collected, drop reused tests, and note what collection depends on."""

from __future__ import annotations

import gc
import posixpath
import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import pytest

from pytest_tausik.options import Scope
from pytest_tausik.preludes import Preludes
from tausik.config.settings import Settings
from tausik.selection import nodes
from tausik.selection.findings import Collected, Findings
from tausik.selection.fingerprints import Fingerprints
from tausik.selection.orders import Orders
from tausik.selection.places import ANCHORS, PROJECT
from tausik.selection.record.imports import module_file
from tausik.selection.record.recorder import Recorder
from tausik.selection.shares import Share
from tausik.selection.stored import pack

Guard = Callable[[], AbstractContextManager[None]]
# Under these, a test is skipped or xfailed unless the earlier ones have passed in the same run.
MARKS_OF_A_SEQUENCE = ("dependency", "depends", "incremental")


class TestFile:
    def __init__(self) -> None:
        self.needs: set[int] = set()
        self.watched: set[str] = set()
        self.items: list[pytest.Item] = []
        self.failed = False
        self.spared_functions: dict[str, tuple[int, float]] | None = None
        self.unbuilt: list[tuple[int, float]] = []  # the counts of those that were met


class Collection:
    def __init__(
        self, recorder: Recorder, findings: Findings, now: Fingerprints, settings: Settings, scope: Scope, guard: Guard
    ) -> None:
        self.orders = Orders()
        self.share: Share | None = None
        self.identities: dict[pytest.Item, tuple[str, str, int]] = {}  # file, node id as collected, signature
        self._recorder, self._findings, self._now, self._guard = recorder, findings, now, guard
        self._settings, self._scope = settings, scope
        self._name = recorder.places.name
        self._preludes = Preludes(recorder)
        self._files: dict[str, TestFile] = {}
        self._paths: dict[object, str] = {}
        self._folders: dict[str, str] = {}
        self._passed_over: set[str] = set()
        self._is_whole = not scope.resumes
        self._has_retried = False
        self._fixture_signatures: dict[int, str] = {}

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> bool | None:
        if session.config.getoption("lf", False) and session.config.cache.get("cache/lastfailed", None):
            self.orders = Orders()  # as good as named by node id
        if not self.orders.is_idle:
            return None
        self._passed_over.update(self.orders.walk[0], self.orders.walk[1])
        gc.freeze()  # no test will make any, so spare pytest its passes over the whole project
        session.perform_collect([])
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        with self._guard():
            if self.orders.passes_over(path := self._name(str(collection_path))):
                self._passed_over.add(path)
                return True
        return None

    @pytest.hookimpl(tryfirst=True, specname="pytest_make_collect_report")
    def pytest_make_collect_report_unless_spared(self, collector: pytest.Collector) -> pytest.CollectReport | None:
        spared = isinstance(collector, pytest.File) and self._name(str(collector.path)) in self._findings.spared
        return pytest.CollectReport(collector.nodeid, "passed", None, []) if spared else None

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        file = None
        with self._guard():
            file = self._file_to_collect(collector)
        if file is None:
            report = yield
            self._is_whole &= not report.failed
            return report
        path = self._name(str(collector.path))
        self._preludes.play(collector.session, self._wanted_preludes(), before=path)
        if self._has_retried:  # more files are likely to fail, and each failure takes long to describe
            self._import_spared(collector.session, path)
        modules = self._recorder.entered_modules
        already = len(modules)
        self._recorder.begin(file.needs)
        try:
            report = yield
            # An import cycle, say, may work only after the files that plain pytest would have imported first.
            if report.failed and isinstance(collector, pytest.File) and self._import_spared(collector.session, path):
                self._has_retried = True
                if path not in self._recorder.loaded:
                    _forget_module(path, self._name)
                return collector.ihook.pytest_make_collect_report(collector=collector)  # type: ignore[no-any-return]
            file.failed |= report.failed
            with self._guard():
                self._note_collector(collector, file)
                first_imports = self._findings.first_imports.setdefault(path, {})
                first_imports.update({module: self._recorder.has_effects(module) for module in modules[already:]})
            return report
        finally:
            self._recorder.end()

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, collector: pytest.Collector, name: str) -> list[pytest.Item] | None:
        file = self._files.get(path := self._path_of(collector))
        if file is None or file.spared_functions == {}:
            return None
        with self._guard():
            if file.spared_functions is None:
                file.spared_functions = self.orders.spared_functions(path)
            if counts := file.spared_functions.pop(f"{collector.nodeid}::{name}", None):
                file.unbuilt.append(counts)
                return []
        return None

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        path = self._path_of(item.parent)
        if file := self._files.get(path):
            file.items.append(item)
            self.identities[item] = (path, item.nodeid, 0)
        else:
            self._is_whole = False

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, session: pytest.Session, items: list[pytest.Item]) -> Generator[None]:
        yield
        config = session.config
        left_out: set[pytest.Item] = set()
        with self._guard():
            self.orders.collection_done()
            self._note_files(config, set(items))
            self._note_walk()
            left_out = self._reused(items)
            if self.share:
                left_out |= self._for_other_shards([item for item in items if item not in left_out], self.share)
        if left_out:
            config.hook.pytest_deselected(items=[item for item in items if item in left_out])
            items[:] = [item for item in items if item not in left_out]
        if items:
            self._preludes.play(session, self._wanted_preludes())

    def _path_of(self, collector: Any) -> str:
        """Of the file that holds it."""
        if collector not in self._paths:
            holder = _file_of(collector)
            self._paths[collector] = self._name(str(holder.path)) if holder else ""
        return self._paths[collector]

    def _count_spared(self, path: str, tests: int, seconds: float) -> None:
        before = self._findings.spared.get(path, (0, 0.0))
        self._findings.spared[path] = (before[0] + tests, before[1] + seconds)

    def _wanted_preludes(self) -> dict[str, list[str]]:
        with self._guard():
            return {path: modules for path, modules in self.orders.preludes.items() if path not in self._files}
        return {}

    def _import_spared(self, session: pytest.Session, before: str) -> bool:
        known = (*self.orders.walk[1], *self._findings.spared)
        return self._preludes.play(session, {path: [] for path in known if self.orders.spares(path)}, before)

    def _file_to_collect(self, collector: pytest.Collector) -> TestFile | None:
        holder = _file_of(collector)
        path = self._name(str((holder or collector).path))
        if holder is None:
            if isinstance(collector, pytest.Directory):
                self._folders[path] = self._now[nodes.LISTING + path]
            return None
        if path not in self._files and path not in self._findings.spared:
            if counts := self.orders.spares(path):
                self._findings.spared[path] = counts
            else:
                self._files[path] = TestFile()
        return self._files.get(path)

    def _note_collector(self, collector: pytest.Collector, file: TestFile) -> None:
        if isinstance(collector, pytest.Class):
            for base in getattr(collector.obj, "__mro__", ()):
                file.watched.update(self._members_key(sys.modules.get(base.__module__)))
        if not isinstance(collector, pytest.File):
            return
        note, path = self._recorder.note, self._name(str(collector.path))
        if isinstance(collector, pytest.Module) and not _is_doctest(collector) and path.endswith(".py"):
            note(nodes.IMPORT + path)
            if path not in self._recorder.inputs.texts:  # it did not compile, or it is part of an installed package
                note(nodes.FILE + path)
        else:
            note(nodes.FILE + path)
            note(nodes.IMPORT + path)
        file.watched.add(nodes.MEMBERS + path)
        for folder in _folders_above(path):
            conftest = posixpath.normpath(f"{folder}/conftest.py")
            self._recorder.inputs.admit(nodes.IMPORTABLE + folder)
            file.watched.add(nodes.MEMBERS + conftest)
            if conftest in self._recorder.inputs.texts:
                note(nodes.IMPORT + conftest)
        for pattern, extras in self._settings.inputs.items():
            for extra in extras if fnmatch(path, pattern) else ():
                note(nodes.VARIABLE + extra[1:] if extra.startswith("$") else nodes.GLOB + extra)

    def _members_key(self, module: object) -> list[str]:
        filename = module_file(module)
        is_ours = filename and self._recorder.places.owner(filename) == PROJECT
        return [nodes.MEMBERS + self._name(filename)] if filename and is_ours else []

    def _note_files(self, config: pytest.Config, kept: set[pytest.Item]) -> None:
        members = (key for plugin in config.pluginmanager.get_plugins() for key in self._members_key(plugin))
        plugins = {key for key in members if not key.endswith("conftest.py")}
        for path, file in self._files.items():
            tests, left_out, reusable = {}, [], self.orders.reusable(path)
            for item in file.items:
                nodeid = self.identities[item][1]
                if item in kept or nodeid in reusable:
                    tests[nodeid] = signature = self._signature(item)
                    self.identities[item] = (path, nodeid, signature)
                else:
                    tests[nodeid] = 0  # matches no signature, and saves working one out for a test with no result
                if item not in kept:
                    left_out.append(nodeid)
            partial = file.unbuilt or path in self._scope.named or self._scope.resumes
            watched = pack(map(nodes.node, file.watched | plugins))
            self._findings.files[path] = Collected(
                pack(file.needs), watched, tests, None if partial else left_out, file.failed
            )

    def _note_walk(self) -> None:
        def was_passed_over(path: str) -> bool:
            return path in self._passed_over or not self._passed_over.isdisjoint(_folders_above(path))

        folders, files = self.orders.walk
        for path in filter(was_passed_over, files):
            self._findings.spared[path] = self.orders.spares(path) or (0, 0.0)
        if self._is_whole:
            unvisited = {folder: listing for folder, listing in folders.items() if was_passed_over(folder)}
            self._findings.walk = (unvisited | self._folders, [*self._findings.spared, *self._files])

    def _reused(self, items: list[pytest.Item]) -> set[pytest.Item]:
        reusable = {path: self.orders.reusable(path) for path in self._files}
        reused, running = set(), set()
        for path, file in self._files.items():
            for counts in file.unbuilt:
                self._count_spared(path, *counts)
        for item in reversed(items):
            path, nodeid, signature = self.identities.get(item, ("", "", 0))
            known = reusable.get(path, {}).get(nodeid)
            if known and known[0] != signature:
                self._findings.reasons[nodeid] = "the test's fixtures or marks changed"
            elif known and self._is_named(path, nodeid):
                self._findings.reasons[nodeid] = "the test is named on the command line"
            elif known and known[2] and path in running:
                self._findings.reasons[nodeid] = "the test leaves state that a later one may count on"
            elif known:
                reused.add(item)
                self._count_spared(path, 1, known[1])
                continue
            running.add(path)
        return reused

    def _for_other_shards(self, items: list[pytest.Item], share: Share) -> set[pytest.Item]:
        tests = {item: self.identities.get(item, ("", item.nodeid, 0))[:2] for item in items}
        in_sequence = {
            path for item, (path, _) in tests.items() if any(map(item.get_closest_marker, MARKS_OF_A_SEQUENCE))
        }
        own = share.among(tests.values(), in_sequence)
        others = {item for item, (_, nodeid) in tests.items() if nodeid not in own}
        self._findings.for_other_shards = len(others)
        return others

    def _is_named(self, path: str, nodeid: str) -> bool:
        name = nodeid.partition("::")[2]
        selectors = self._scope.named.get(path, ())
        return any(name == selector or name.startswith((selector + "::", selector + "[")) for selector in selectors)

    def _signature(self, item: pytest.Item) -> int:
        """Changes when a fixture is added, overridden or removed, or a hook marks the test differently."""
        info: Any = getattr(item, "_fixtureinfo", None)
        if id(info) not in self._fixture_signatures:
            self._fixture_signatures.clear()  # the cases of one test come together
            definitions = sorted(info.name2fixturedefs.items()) if info else []
            origins = [(name, [getattr(one.func, "__module__", "") for one in found]) for name, found in definitions]
            self._fixture_signatures[id(info)] = repr(origins)
        marks = sorted({mark.name for mark in item.iter_markers()})
        return nodes.node(f"{self._fixture_signatures[id(info)]}{marks}")


def _forget_module(path: str, name_of: Callable[[str], str]) -> None:
    """Under --import-mode=importlib, pytest keeps a module that failed halfway, and would take it for a whole one."""
    for name, module in list(sys.modules.items()):
        if (filename := module_file(module)) and name_of(filename) == path:
            del sys.modules[name]


def _file_of(node: pytest.Item | pytest.Collector) -> pytest.File | None:
    return node.getparent(pytest.File)  # type: ignore[type-abstract]


def _is_doctest(collector: pytest.Collector) -> bool:
    return type(collector).__name__.startswith("Doctest")


def _folders_above(path: str) -> Iterator[str]:
    while (parent := posixpath.dirname(path)) != path and not path.endswith(("..", *ANCHORS)):
        path = parent
        yield path or "."
