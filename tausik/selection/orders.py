"""What collection is told: which paths to pass over, and which tests need not run."""

from __future__ import annotations

import math
import posixpath
import re
from collections import defaultdict
from collections.abc import Set
from fnmatch import fnmatch
from functools import cached_property
from typing import TYPE_CHECKING

from tausik.selection import nodes, plain
from tausik.selection.places import Places, stem
from tausik.selection.plan import Plan
from tausik.selection.stored import REUSABLE, Walk, unpack

if TYPE_CHECKING:
    from tausik.config.settings import Settings
    from tausik.selection.since import Reach

_ATTRIBUTES = re.compile(rb"\.(\w+)\.").findall
_MANY_CASES = 50
Reusable = dict[str, tuple[int, float, bool]]


class Orders:
    """Collect and run everything."""

    walk: Walk = ({}, [])  # what an earlier collection found
    _changed: Set[str] = frozenset()  # its folders whose entries have changed since
    _visited: Set[str] = frozenset()  # the paths that lead to something to collect

    @property
    def is_idle(self) -> bool:
        """Whether it is known, before collection, that nothing has to run."""
        return False

    def cost(self) -> float:
        """The seconds that the tests to run are expected to take."""
        return math.inf

    def passes_over(self, path: str) -> bool:
        folders, parent = self.walk[0], posixpath.dirname(path) or "."
        return path not in self._visited and (path in folders or (parent in folders and parent not in self._changed))

    def spares(self, path: str) -> tuple[int, float] | None:
        """For a file that need not be collected: how many results are reused, and the seconds that they took."""
        return None

    def spared_functions(self, path: str) -> dict[str, tuple[int, float]]:
        """Likewise by node id, for a file that has been imported: functions whose many cases need not be built."""
        return {}

    def collection_done(self) -> None:
        pass

    def reusable(self, path: str) -> Reusable:
        return {}

    @cached_property
    def preludes(self) -> dict[str, list[str]]:
        """Spared test file -> the modules of its import that other tests may count on; none named means all."""
        return {}

    def dumps(self) -> bytes:
        """For xdist's workers, which all have to collect the same tests."""
        return plain.dumps((self.walk, [], [], self._spared_files(), {}, {}))

    def _spared_files(self) -> dict[str, tuple[int, float]]:
        return {}


class SinceOrders(Orders):
    def __init__(self, reach: Reach, places: Places, settings: Settings, wanted: Set[str]) -> None:
        self._reach, self._places, self._wanted = reach, places, wanted
        # A diff cannot show that a variable or an ignored file has changed.
        self._with_inputs = list(settings.inputs)

    def spares(self, path: str) -> tuple[int, float] | None:
        if path in self._wanted or self._reach.chain(path) or any(fnmatch(path, one) for one in self._with_inputs):
            return None
        return None if b"tausik_always" in self._places.text(path) else (0, 0.0)

    def _spared_files(self) -> dict[str, tuple[int, float]]:
        return {path: (0, 0.0) for path in self._reach.files if self.spares(path)}


class PlannedOrders(Orders):
    def __init__(self, plan: Plan, view: str, walk: str, loaded: Set[str], named: Set[str]) -> None:
        self._plan, self._view, self._loaded, self._named = plan, view, loaded, named
        self.walk = folders, files = plan.generation.walks.get(walk, ({}, []))
        self._changed = plan.changed_folders(self.walk)
        # The modules of a new test folder may clash with any others, and its conftest file may act on all tests.
        if {*map(posixpath.dirname, plan.new_test_files(self.walk))}.difference(map(posixpath.dirname, files)):
            self._named = {*named, *files}
        self.unsettled = [path for path in files if path in self._named or not plan.is_settled(path, view, loaded)]
        self.is_known = bool(folders) and not self._changed
        # A conftest file may act on the whole session, so each is loaded as usual.
        conftests = [name for name in folders if f"{nodes.SOURCE}{name}/conftest.py" in plan.generation.inputs]
        self._visited = visited = set[str]()
        for path in (*self.unsettled, *self._changed, *conftests):
            while path and path not in visited:
                visited.add(path)
                path = posixpath.dirname(path)

    @property
    def is_idle(self) -> bool:
        return self.is_known and not self.unsettled

    def cost(self) -> float:
        if not self.walk[0]:
            return math.inf
        seconds = 0.0
        for path in self.unsettled:
            record = self._plan.record(path)
            if record is None:
                return math.inf
            reusable = self._plan.reusable(path)
            seconds += sum(result.seconds for nodeid, result in record.tests.items() if nodeid not in reusable)
        return seconds

    def spares(self, path: str) -> tuple[int, float] | None:
        if path in self._named or not self._plan.is_settled(path, self._view, self._loaded):
            return None
        tally = self._plan.tally(path, self._view)
        return (tally.reusable, tally.saved) if tally else None

    def spared_functions(self, path: str) -> dict[str, tuple[int, float]]:
        record = self._plan.record(path)
        if not record or path in self._named or not self._plan.is_current(path, self._view, self._loaded):
            return {}
        left_out, spared = set(record.views[self._view]), {}
        functions = defaultdict(list)
        for nodeid in record.tests:
            functions[nodeid.partition("[")[0]].append(nodeid)
        for function, cases in functions.items():
            if len(cases) >= _MANY_CASES:
                results = [record.tests[nodeid] for nodeid in cases if nodeid not in left_out]
                if all(result.outcome in REUSABLE and not result.prepares for result in results):
                    spared[function] = (len(results), sum(result.seconds for result in results))
        return spared

    @cached_property
    def preludes(self) -> dict[str, list[str]]:
        # `import app` and then `app.tax.RATE` works only while some other file imports app.tax.
        texts = (self._plan.places.text(path) for path in self.unsettled if path.endswith(".py"))
        attributes = {name.decode() for text in texts for name in _ATTRIBUTES(text)}
        generation, preludes = self._plan.generation, {}
        dotted = {path: name for name, path in generation.modules.items()}
        for path in self.walk[1]:
            wanted = [
                module
                for module, has_effects in generation.first_imports.get(path, {}).items()
                if module not in self._loaded
                and (has_effects or (stem(module) in attributes and not self._is_imported_by_unsettled(module)))
            ]
            if wanted and self.spares(path):
                by_name = all(module in dotted and module not in generation.files for module in wanted)
                preludes[path] = [dotted[module] for module in wanted] if by_name else []
        return preludes

    def _is_imported_by_unsettled(self, module: str) -> bool:
        scopes, edge = self._plan.generation.scopes, nodes.node(nodes.IMPORT + module)
        return any(edge in unpack(scopes.get(nodes.IMPORT + path, b"")) for path in self.unsettled)

    def collection_done(self) -> None:
        self._plan.resolve_doubts(self._loaded)

    def reusable(self, path: str) -> Reusable:
        return self._plan.reusable(path)

    def dumps(self) -> bytes:
        self.collection_done()
        files = self._plan.generation.files
        spared = {path: counts for path in files if (counts := self.spares(path))}
        reusable = {path: self.reusable(path) for path in files if path not in spared}
        return plain.dumps((self.walk, self._changed, self._visited, spared, reusable, self.preludes))


class ReceivedOrders(Orders):
    _spared: dict[str, tuple[int, float]]
    _reusable: dict[str, Reusable]

    def __init__(self, data: bytes) -> None:
        self.walk, changed, visited, self._spared, self._reusable, self.preludes = plain.loads(data)
        self._changed, self._visited = set(changed), set(visited)

    def spares(self, path: str) -> tuple[int, float] | None:
        return self._spared.get(path)

    def reusable(self, path: str) -> Reusable:
        return self._reusable.get(path, {})
