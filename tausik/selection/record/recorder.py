"""Credit what the sensors see to the test, import, fixture or cache on whose behalf it happened."""

from __future__ import annotations

import gc
import os
import re
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from types import CodeType, FrameType, FunctionType

from tausik.selection import nodes
from tausik.selection.places import LIBRARY, PROJECT, RUNNER, STANDARD, Places, absolute
from tausik.selection.record import keepers
from tausik.selection.record.child import report_after_fork
from tausik.selection.record.children import Children
from tausik.selection.record.imports import module_file
from tausik.selection.record.inputs import Inputs
from tausik.selection.record.lasting import Lasting
from tausik.selection.record.leftovers import Leftovers
from tausik.selection.record.sensors import Listener, Sensors
from tausik.selection.record.tracers import Site

# Of one keeper's calls in one test, the first few are followed with every function armed again, and then more with
# only those that have not run yet. For the rest, the stack tells whether a function ran under the keeper.
_CLOSE_LOOKS, _LOOKS = 2, 64
_SEARCHES = 4  # calls of a method that are checked for a lasting `self`, in one test
_CALENDAR = frozenset({"today", "now", "utcnow", "localtime", "gmtime"})
_SPEAKS_OF_CACHE = re.compile("cache|memo[iz]", re.IGNORECASE).search


class Recorder(Listener):
    def __init__(self, places: Places) -> None:
        self.places = places
        self.started = time.time_ns()
        self.variables = dict(os.environ)
        self.import_path = list(sys.path)
        self.inputs = Inputs(places)
        self.children = Children(places.root)
        self.lasting = Lasting()
        self.scopes: dict[str, set[int]] = {nodes.SESSION: set()}
        self.states: dict[str, tuple[str, ...]] = {}  # keeper -> what it writes
        self.loaded: set[str] = set()  # modules whose import ran to the end
        self.leftovers = Leftovers()
        self.sensors = Sensors(places, self)
        self._tracer = self.sensors.tracer
        self._parts = [(self.scopes[nodes.SESSION], False)]  # with whether each takes in the imports that it causes
        self._open: list[tuple[Site, str, dict[str, object]]] = []  # running imports and keepers, outermost first
        self._targets = [self.scopes[nodes.SESSION]]
        self._keepers: dict[Site, tuple[str, keepers.Keeper]] = {}
        self._calendar_readers: set[Site] = set()
        self._calls: Counter[Site] = Counter()
        self._looks: Counter[Site] = Counter()
        self._overflowed: dict[int, str] = {}
        self._sources: dict[str, keepers.Source] = {}

    def start(self) -> None:
        self._adopt_loaded_modules()
        self.children.invite()
        self.sensors.start()
        report_after_fork(self.sensors, self.children.folder)

    def stop(self) -> None:
        if self.sensors.active:
            self.sensors.safely(self._settle)
            self.sensors.stop()
            self.children.close()

    def begin(self, into: set[int] | None = None, *, is_test: bool = False) -> None:
        """Until `end`, credit everything to `into`, or to a new set."""
        self.sensors.safely(self._settle)
        self._parts.append((set() if into is None else into, is_test))
        self._retarget()

    def end(self) -> set[int]:
        self.sensors.safely(self._settle)
        found, _ = self._parts.pop()
        self._retarget()
        return found

    def note(self, key: str) -> None:
        if key == nodes.PYTHON_CHILD:
            self.children.owed += 1
        elif (number := self.inputs.admit(key)) is not None:
            for target in self._targets:
                target.add(number)
            if self._overflowed:
                self._credit_overflowed(number, sys._getframe())

    def note_for_all(self, key: str) -> None:
        if (number := self.inputs.admit(key)) is not None:
            self.scopes[nodes.SESSION].add(number)

    def note_from_library(self, key: str, frame: FrameType) -> None:
        """A template engine reads a file once. Whoever later passes through its cache depends on the file too."""
        self.note(key)
        if (number := self.inputs.admit(key)) is None:
            return
        for code in _stack(frame):
            owner = self.places.owner(code.co_filename)
            if owner in (PROJECT, RUNNER):
                break
            if owner == LIBRARY and any(map(_SPEAKS_OF_CACHE, code.co_names)):
                self._tracer.watch(code)
                self.scopes.setdefault(_keeper_key(self.sensors.code_key(code)), set()).add(number)

    def entered(self, site: Site, frame: FrameType) -> bool:
        if site.code.co_name == "<module>":
            self._enter_module(site, frame)
            return True
        if not site.node:
            self._introduce(site, frame)
        if self._overflowed:
            self._credit_overflowed(site.node, frame)
        if site in self._calendar_readers:
            self.note(nodes.DAY)
        return site in self._keepers and self._enter_keeper(site, frame)

    def left(self, site: Site, value: object, returned: bool) -> None:
        position = next((at for at in range(len(self._open) - 1, -1, -1) if self._open[at][0] is site), None)
        if position is None:
            return
        self._flush(rearm=site not in self._keepers)  # what ran under a keeper is credited to its caller too
        _, key, namespace = self._open.pop(position)
        self._retarget()
        if site not in self._keepers:
            self.lasting.add(namespace.values(), namespace.get("__name__"))
            if returned:
                self.loaded.add(nodes.split(key)[1])
            return
        if value is not None:
            self.leftovers.forget(site.code)
        if (keeper := self._keepers[site][1]).always:
            self.lasting.add([value, *map(namespace.get, keeper.states)])

    def _adopt_loaded_modules(self) -> None:
        """Plugins, and projects that pytest itself uses, were imported unseen: every test may depend on all of each."""
        files = set()
        for module in list(sys.modules.values()):
            filename = module_file(module)
            if filename and filename.endswith(".py") and self.places.owner(filename) == PROJECT:
                files.add(filename)
                name = self.places.name(filename)
                self.note(nodes.SOURCE + name)
                self.note(nodes.WHOLE + name)
                self.loaded.add(name)
                self.lasting.add(vars(module).values(), module.__name__)
        if files:
            for function in gc.get_objects():
                if type(function) is FunctionType and function.__globals__.get("__file__") in files:
                    self._tracer.watch(function.__code__)

    def _introduce(self, site: Site, frame: FrameType) -> None:
        code = site.code
        key = self.sensors.code_key(code)
        site.node = nodes.node(key)
        source = self._source(key[len(nodes.CODE) :].rpartition("::")[0])
        if source and not _CALENDAR.isdisjoint(code.co_names):
            self._calendar_readers.add(site)
        if source and (keeper := keepers.examine(frame, code, source, self.places)):
            self._keepers[site] = (_keeper_key(key), keeper)
        site.plain = site not in self._keepers and site not in self._calendar_readers

    def _source(self, name: str) -> keepers.Source | None:
        if name not in self._sources and name in self.inputs.texts:
            text = self.inputs.texts[name].decode("utf-8", "replace")
            self._sources[name] = keepers.Source(text.replace("\r\n", "\n"))
        return self._sources.get(name)

    def _enter_module(self, site: Site, frame: FrameType) -> None:
        name = self.places.name(absolute(site.code.co_filename))
        site.node = nodes.node(nodes.SOURCE + name)
        self.note(nodes.IMPORT + name)
        if self._is_loaded_by_hand(frame):
            for kind in (nodes.HANDLE, nodes.SURVEY, nodes.SURFACE):
                self.note(kind + name)
        self._push(site, nodes.IMPORT + name, frame, rearm=True)
        if not _CALENDAR.isdisjoint(site.code.co_names):
            self.note(nodes.DAY)

    def _is_loaded_by_hand(self, frame: FrameType) -> bool:
        """By runpy, exec or a spec: whoever did it holds the module under no name that we could follow."""
        for code in _stack(frame.f_back):
            if code.co_name == "_find_and_load_unlocked":
                return False
            owner = self.places.owner(code.co_filename)
            if owner != STANDARD and code.co_name != "exec_module":
                return owner != RUNNER
        return False

    def _enter_keeper(self, site: Site, frame: FrameType) -> bool:
        key, keeper = self._keepers[site]
        self._calls[site] += 1
        more = self._calls[site] < _LOOKS
        if not keeper.always and not (keeper.closure and site.code in self.lasting):
            values = list(map(frame.f_locals.get, keeper.parameters))
            if not any(map(self.lasting.__contains__, values)):
                return self._calls[site] < _SEARCHES and not self.lasting.kinds.isdisjoint(map(type, values))
        self.states[key] = keeper.states
        self._looks[site] += 1
        if self._parts[-1][1] and self._looks[site] == 1 and not self._open:
            self.leftovers.before(site.code, keeper, frame)
        if more:
            self._push(site, key, frame, rearm=self._looks[site] <= _CLOSE_LOOKS)
        else:
            self._overflowed[id(site.code)] = key
            self._tracer.report_all = True
        self.scopes.setdefault(key, set()).add(site.node)
        return more

    def _push(self, site: Site, key: str, frame: FrameType, *, rearm: bool) -> None:
        self._flush(rearm=rearm)
        if not site.wants_exit:
            self._tracer.watch_exit(site)
        self._open.append((site, key, frame.f_globals))
        self.scopes.setdefault(key, set())
        self._retarget()

    def _credit_overflowed(self, number: int, frame: FrameType) -> None:
        for code in _stack(frame):
            if code.co_name in ("<module>", "pytest_pyfunc_call"):
                return
            if key := self._overflowed.get(id(code)):
                self.scopes[key].add(number)

    def _retarget(self) -> None:
        part, takes_imports = self._parts[-1]
        targets = []
        for _, key, _ in reversed(self._open):
            targets.append(self.scopes[key])
            if key.startswith(nodes.IMPORT):
                self._targets = [*targets, part] if takes_imports else targets
                return
        self._targets = [*targets, part]

    def _flush(self, *, rearm: bool) -> None:
        if hits := self._tracer.drain(rearm=rearm):
            self._credit({site.node for site in hits})

    def _credit(self, numbers: Iterable[int]) -> None:
        for target in self._targets:
            target.update(numbers)

    def _settle(self) -> None:
        """Close the books of the part that is running."""
        self._flush(rearm=True)
        self._calls.clear()
        self._looks.clear()
        self._overflowed.clear()
        self._tracer.report_all = False
        self.inputs.is_late = True
        for key in self.children.gather():
            self.note(key)
        self.inputs.is_late = False
        threads = sys._current_frames()
        if len(threads) > 1:  # a loop that another test started serves this one too
            sites = (self._tracer.sites.get(id(code)) for frame in threads.values() for code in _stack(frame))
            self._credit({site.node for site in sites if site})
        if self._tracer.lost_sight:
            self._tracer.lost_sight = False
            self.sensors.note_unseen()
        self._tracer.resume()


def _keeper_key(code_key: str) -> str:
    return nodes.KEEPER + code_key[len(nodes.CODE) :]


def _stack(frame: FrameType | None) -> Iterator[CodeType]:
    while frame is not None:
        yield frame.f_code
        frame = frame.f_back
