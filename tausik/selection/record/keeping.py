"""Follow the calls of keepers, to learn what the results that they store were made from."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from types import CodeType, FrameType

from tausik.selection import nodes
from tausik.selection.places import PROJECT
from tausik.selection.record.keepers import Keeper, Source, looks_first, of_own_result
from tausik.selection.record.lasting import Lasting
from tausik.selection.record.ledger import Ledger
from tausik.selection.record.leftovers import Leftovers
from tausik.selection.record.sensors import Sensors
from tausik.selection.record.tracers import Site, address

# Of one keeper's calls in one test, the first few are followed with every function armed again, and then more with
# only those that have not run yet. For the rest, the stack tells whether a function ran under the keeper.
_CLOSE_LOOKS, _LOOKS = 2, 64
_SEARCHES = 4  # calls in one test that are checked for a lasting argument
_PATIENCE = 16  # tests in which a function is handed only short-lived kinds of object, before we stop checking
_CONTAINERS = frozenset({"dict", "list", "set", "NoneType"})
_CALLER = Keeper(states=(), always=True, parameters=(), closure=False, is_cache=False)


class Keeping:
    def __init__(self, sensors: Sensors, ledger: Ledger, source_of: Callable[[str], Source | None]) -> None:
        self.states: dict[str, tuple[str, ...]] = {}  # keeper -> what it writes
        self.keepers: dict[Site, tuple[str, Keeper]] = {}
        self.lasting = Lasting(self._wake, self.memoized)
        self.leftovers = Leftovers()
        self._sensors, self._tracer, self._ledger = sensors, sensors.tracer, ledger
        self._source_of = source_of
        self._blind_writers: set[Site] = set()  # callers of keepers that store without looking first
        self._globals_before: dict[Site, dict[str, object]] = {}
        self._looks: dict[Site, int] = {}
        self._searches: dict[Site, int] = {}
        self._in_vain: dict[Site, int] = {}
        self._dormant: dict[str, list[Site]] = {}  # by the name of a class that has no lasting instance

    def start_afresh(self) -> None:
        self._looks.clear()
        self._searches.clear()
        self._ledger.overflowed.clear()
        self._tracer.report_all = False

    def entered(self, site: Site, frame: FrameType) -> bool:
        """Whether the next call is wanted too."""
        key, keeper = self.keepers[site]
        if not keeper.always and not (keeper.closure and site.code in self.lasting):
            values = list(map(frame.f_locals.get, keeper.parameters))
            on_class = keeper.parameters[:1] in (("cls",), ("self",), ("mcs",)) and issubclass(type(values[0]), type)
            if not on_class and not any(map(self.lasting.__contains__, values)):
                return self._keeps_searching(site, keeper, values)
        looks = self._looks[site] = self._looks.get(site, 0) + 1
        if looks == 1:
            self._note_states(key, keeper.states)
        if keeper.binds_globals:
            self._globals_before.setdefault(site, dict(frame.f_globals))
        if not site.code.co_name.startswith("pytest_"):
            is_first_write = looks == 1 and not keeper.is_cache and keeper is not _CALLER and not self._ledger.calls
            if is_first_write and self._ledger.in_test:
                self.leftovers.watch_keeper(site.code, keeper, frame)
            if keeper.stores_argument and frame.f_back:
                self._suspect(frame.f_back.f_code, on_sight=is_first_write)
        followed = looks < _LOOKS
        if followed:
            self._ledger.enter(site, key, frame, rearm=looks <= _CLOSE_LOOKS)
        else:
            self._ledger.overflowed[address(site.code)] = key
            self._tracer.report_all = True
        self._ledger.scopes.setdefault(key, set()).add(site.node)
        return followed

    def left(self, site: Site, value: object, namespace: dict[str, object]) -> None:
        key, keeper = self.keepers[site]
        if keeper.binds_globals and (before := self._globals_before.pop(site, None)):
            bound = [name for name, now in list(namespace.items()) if before.get(name, before) is not now]
            self._note_states(key, [name for name in bound if not name.startswith("__")])
        if keeper.is_cache or keeper.always:
            self.lasting.add([value if keeper.is_cache else None, *map(namespace.get, keeper.states)])

    def _note_states(self, key: str, states: Iterable[str]) -> None:
        self.states[key] = tuple(sorted({*self.states.get(key, ()), *states}))

    def _suspect(self, code: CodeType, *, on_sight: bool) -> None:
        """A keeper stores what it is handed, so its caller may be the cache, and has computed the value by now."""
        caller = self._tracer.sites.get(address(code))
        if not caller or code.co_name.startswith(("test", "<module>")):
            return
        if not on_sight and (caller in self.keepers or caller in self._blind_writers):
            return
        subject = nodes.split(self._sensors.code_key(code))[1]
        source = self._source_of(subject.rpartition("::")[0])
        if not on_sight and not (source and looks_first(code, source)):
            self._blind_writers.add(caller)
            return
        key = self.keepers.setdefault(caller, (nodes.KEEPER + subject, _CALLER))[0]
        if key not in self._ledger.scopes:
            caller.plain = False
            self._ledger.flush(rearm=False)
            self._ledger.scopes[key] = self._ledger.credited()

    def memoized(self, code: CodeType) -> None:
        """Nothing in its own source says that a function was handed to a cache."""
        if self._sensors.places.owner(code.co_filename) == PROJECT and (keeper := of_own_result(code)):
            site = self._tracer.site(code)
            self.keepers[site] = (nodes.KEEPER + nodes.split(self._sensors.code_key(code))[1], keeper)
            site.plain = False

    def _keeps_searching(self, site: Site, keeper: Keeper, values: list[object]) -> bool:
        if keeper.parameters == ("self",):
            classes, patience = {site.code.co_qualname.split(".")[-2:][0]}, 1
        else:
            classes, patience = {type(value).__name__ for value in values}, _PATIENCE
        if not classes.isdisjoint(self.lasting.class_names):
            searches = self._searches[site] = self._searches.get(site, 0) + 1
            return searches < _SEARCHES
        self._in_vain[site] = self._in_vain.get(site, 0) + 1
        if self._in_vain[site] >= patience and not (site.plain or keeper.closure or classes & _CONTAINERS):
            site.plain = True
            for name in classes:
                self._dormant.setdefault(name, []).append(site)
        return False

    def _wake(self, class_name: str) -> None:
        for site in self._dormant.pop(class_name, ()):
            site.plain = False
