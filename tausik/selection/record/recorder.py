"""Credit what the sensors see to the test, import, fixture or cache on whose behalf it happened."""

from __future__ import annotations

import gc
import os
import re
import sys
import time
from types import FrameType, FunctionType

from tausik.selection import nodes
from tausik.selection.places import LIBRARY, PROJECT, RUNNER, STANDARD, Places, absolute
from tausik.selection.record import keepers
from tausik.selection.record.child import report_after_fork
from tausik.selection.record.children import Children
from tausik.selection.record.effects import has_effects
from tausik.selection.record.imports import module_file
from tausik.selection.record.inputs import Inputs
from tausik.selection.record.keeping import Keeping
from tausik.selection.record.laziness import Laziness, decides_laziness
from tausik.selection.record.ledger import Ledger, stack
from tausik.selection.record.lines import Lines
from tausik.selection.record.products import Products
from tausik.selection.record.sensors import Listener, Sensors
from tausik.selection.record.tracers import Site, address, is_deferred

_CALENDAR = frozenset({"today", "now", "utcnow", "localtime", "gmtime"})
_SPEAKS_OF_CACHE = re.compile("cache|memo[iz]", re.IGNORECASE).search


class Recorder(Listener):
    def __init__(self, places: Places) -> None:
        self.places = places
        self.started = time.time_ns()
        self.variables = dict(os.environ)
        self.import_path = list(sys.path)
        self.inputs = Inputs(places)
        self.children = Children(places)
        self.loaded: set[str] = set()  # modules whose import ran to the end
        self.entered_modules: list[str] = []
        self.products = Products()
        self.sensors = Sensors(places, self)
        self._tracer = self.sensors.tracer
        self.lines = Lines(self._tracer)
        self._ledger = Ledger(self._tracer, self.lines)
        self.scopes = self._ledger.scopes
        self.keeping = Keeping(self.sensors, self._ledger, self._source)
        self._laziness = Laziness(self)
        self._calendar_readers: set[Site] = set()
        self._sources: dict[str, keepers.Source] = {}

    def start(self, first_session: int) -> None:
        """`first_session` is when pytest first ran in this process."""
        self._adopt_loaded_modules(first_session)
        gc.freeze()  # all that exists so far is pytest's own, and every full collection would go through it again
        self.children.invite()
        self.sensors.start()
        report_after_fork(self.sensors, self.children.folder)

    def stop(self) -> None:
        if self.sensors.active:
            self.sensors.safely(self._settle)
            self.sensors.stop()
            self.children.close()
            self._tracer.sites.clear()  # storing the run needs the memory
            self._sources.clear()
            self.lines.forget()
            self.keeping.lasting.forget()

    def begin(self, into: set[int] | None = None, *, is_test: bool = False) -> None:
        """Until `end`, credit everything to `into`, or to a new set."""
        self.sensors.safely(self._settle if self.children.owed or not is_test else self._flush)
        self._ledger.begin(set() if into is None else into, is_test=is_test)

    def end(self) -> set[int]:
        self.sensors.safely(self._settle)
        if self._ledger.in_test:
            self.products.finish_test(self._ledger.part)
        return self._ledger.end()

    def note(self, key: str) -> None:
        if key == nodes.PYTHON_CHILD:
            self.children.owed += 1
        elif (number := self.inputs.admit(key)) is not None:
            self._ledger.credit((number,))
            if self._ledger.overflowed:
                self._ledger.credit_overflowed(number, self.sensors.caller())
        elif self._ledger.in_test:
            self._ledger.credit(self.products.touch(key))

    def note_for_all(self, key: str) -> None:
        if (number := self.inputs.admit(key)) is not None:
            self.scopes[nodes.SESSION].add(number)

    def note_from_library(self, key: str, frame: FrameType) -> None:
        self.note(key)
        if (number := self.inputs.admit(key)) is not None:
            self._credit_library_caches(number, frame)

    def _credit_library_caches(self, number: int, frame: FrameType) -> None:
        """A template engine reads a file once. Whoever later passes through its cache depends on the file too."""
        for code in stack(frame):
            owner = self.places.owner(code.co_filename)
            if owner in (PROJECT, RUNNER):
                break
            if owner == LIBRARY and any(map(_SPEAKS_OF_CACHE, code.co_names)):
                self._tracer.watch(code)
                key = nodes.KEEPER + self.sensors.code_key(code)[len(nodes.CODE) :]
                self.scopes.setdefault(key, set()).add(number)

    def has_effects(self, module: str) -> bool:
        ran = self.scopes.get(nodes.IMPORT + module, set())
        writers = (site for site, (_, keeper) in self.keeping.keepers.items() if keeper.states and not keeper.is_cache)
        return any(site.node in ran for site in writers) or has_effects(self.inputs.texts.get(module, b""))

    def entered(self, site: Site, frame: FrameType) -> bool:
        if site.code.co_name == "<module>":
            self._enter_module(site, frame)
            return True
        if is_deferred(site.code) and "<locals>" not in site.code.co_qualname:
            self._enter_import(site, frame)  # its result is kept, like all that the module's import works out
            return True
        if not site.node:
            self._introduce(site, frame)
        if site.code.co_qualname == "__getattr__" and self._laziness.is_in_use and site not in self.keeping.keepers:
            self.keeping.memoized(site.code)  # by `lazy from`, which asks the module once
        if self._ledger.overflowed:
            self._ledger.credit_overflowed(site.node, frame)
        if site in self._calendar_readers:
            self.note(nodes.DAY)
        return site in self.keeping.keepers and self.keeping.entered(site, frame)

    def left(self, site: Site, value: object, returned: bool) -> None:
        if not (call := self._ledger.leave(site)):
            return
        key, namespace = call
        if key.startswith(nodes.KEEPER):
            self.keeping.left(site, value, namespace)
        elif site.code.co_name == "<module>":
            self.keeping.lasting.add(namespace.values(), namespace.get("__name__"))
            if returned:
                self.loaded.add(nodes.split(key)[1])

    def _adopt_loaded_modules(self, first_session: int) -> None:
        """Plugins, and projects that pytest itself uses, were imported unseen: every test may depend on all of each."""
        files = set()
        for module in list(sys.modules.values()):
            filename = module_file(module)
            if filename and filename.endswith(".py") and self.places.owner(filename) == PROJECT:
                files.add(filename)
                name = self.places.name(filename)
                self.note(nodes.SOURCE + name)
                self.note(nodes.WHOLE + name)
                # A process that serves one session after another, as a socket worker does, still has the old code.
                if (found := self.inputs.stamps.get(nodes.SOURCE + name)) and found[4] > first_session:
                    self.inputs.texts[name] = b"# as an earlier session imported it"
                self.loaded.add(name)
                self.keeping.lasting.add(vars(module).values(), module.__name__)
        if files:
            for function in gc.get_objects():
                if type(function) is FunctionType and function.__globals__.get("__file__") in files:
                    self._tracer.watch(function.__code__)

    def _introduce(self, site: Site, frame: FrameType) -> None:
        code = site.code
        key = self.sensors.code_key(code)
        subject = key[len(nodes.CODE) :]
        source = self._source(subject.rpartition("::")[0])
        keeper = keepers.examine(frame, code, source, self.places) if source else None
        self.lines.follow(site, subject, source, keeper)
        site.node = nodes.node(key)
        if source and frame.f_back and self.places.owner(frame.f_back.f_code.co_filename) == LIBRARY:
            self._credit_library_caches(site.node, frame.f_back)
        if source and not _CALENDAR.isdisjoint(code.co_names):
            self._calendar_readers.add(site)
        if keeper:
            self.keeping.keepers.setdefault(site, (nodes.KEEPER + subject, keeper))
        if decides_laziness(frame, in_test=self._ledger.in_test):
            self.note_for_all(key)
            self.lines.blur(subject)
        is_special = site in self.keeping.keepers or site in self._calendar_readers
        site.plain = not is_special and code.co_qualname != "__getattr__"

    def _source(self, name: str) -> keepers.Source | None:
        if name not in self._sources and name in self.inputs.texts:
            self._sources[name] = keepers.Source(self.inputs.texts[name])
        return self._sources.get(name)

    def _enter_module(self, site: Site, frame: FrameType) -> None:
        name = self.places.name(absolute(site.code.co_filename))
        self.note(nodes.IMPORT + name)
        self.entered_modules.append(name)
        if self._is_loaded_by_hand(frame):
            for kind in (nodes.HANDLE, nodes.SURVEY, nodes.SURFACE):
                self.note(kind + name)
        self._enter_import(site, frame)
        self._laziness.module_entered(site.code, self.inputs.texts.get(name, b""))

    def _enter_import(self, site: Site, frame: FrameType) -> None:
        name = self.places.name(absolute(site.code.co_filename))
        site.node = nodes.node(nodes.SOURCE + name)
        self._ledger.enter(site, nodes.IMPORT + name, frame, rearm=True)
        if not _CALENDAR.isdisjoint(site.code.co_names):
            self.note(nodes.DAY)

    def _is_loaded_by_hand(self, frame: FrameType) -> bool:
        """By runpy, exec or a spec: whoever did it holds the module under no name that we could follow."""
        for code in stack(frame.f_back):
            if code.co_name == "_find_and_load_unlocked":
                return False
            owner = self.places.owner(code.co_filename)
            if owner != STANDARD and code.co_name != "exec_module":
                return owner != RUNNER
        return False

    def _flush(self) -> None:
        self._ledger.flush(rearm=True)
        self.keeping.start_afresh()

    def _settle(self) -> None:
        """Close the books of the part that is running."""
        self._flush()
        self.inputs.is_late = True
        for key in self.children.gather():
            self.note(key)
            if key.startswith(nodes.CODE):
                self.note(nodes.UNLINED + key[len(nodes.CODE) :])
        self.inputs.is_late = False
        threads = sys._current_frames()
        if len(threads) > 1:  # a loop that another test started serves this one too
            sites = (self._tracer.sites.get(address(code)) for frame in threads.values() for code in stack(frame))
            self._ledger.credit(running := {site.node for site in sites if site})
            self.lines.blurred.update(running)
        if self._tracer.lost_sight:
            self._tracer.lost_sight = False
            self.sensors.note_unseen()
        self._tracer.resume()
