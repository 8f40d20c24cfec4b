"""Report each watched function once when it runs, then stay out of its way until it is armed again."""

from __future__ import annotations

import sys
from _thread import get_ident
from itertools import starmap
from opcode import opmap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from types import CodeType, FrameType
    from typing import Any

    Entered = Callable[["Site", FrameType], bool]
    Left = Callable[["Site", object, bool], None]

_Code = type((lambda: None).__code__)
address = object.__hash__  # unique like id(), which raises an audit event
_IS_FUNCTION = 0x01  # CO_OPTIMIZED
_RUN_WITH_THEIR_FUNCTION = frozenset({"<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>"})
_CALL_CODES = [number for name, number in opmap.items() if name in ("CALL", "CALL_KW", "CALL_FUNCTION_EX")]


def is_deferred(code: CodeType) -> bool:
    """From Python 3.14, an annotation or the value of a type alias: worked out when first asked for, and then kept."""
    return code.co_name == "__annotate__" or (code.co_argcount == 1 and code.co_varnames[0] == ".format")


class Site:
    """A code object that has run."""

    __slots__ = ("code", "line_events", "node", "plain", "wants_exit")

    def __init__(self, code: CodeType) -> None:
        self.code = code
        self.node = 0
        self.plain = False  # True once there is nothing more to learn from a call than that it happened
        self.wants_exit = False
        self.line_events = 0


class Tracer:
    """`entered` hears of calls that are not plain, and says whether it wants the next one too."""

    def __init__(self, entered: Entered, left: Left) -> None:
        self.entered, self.left = entered, left
        self.sites: dict[int, Site] = {}
        self.hits: list[Site] = []
        self._spent: list[Site] = []
        self.report_all = False
        self.lost_sight = False

    def watch(self, code: CodeType) -> None:
        """Watch `code` and all that is defined in it."""
        raise NotImplementedError

    def watch_exit(self, site: Site) -> None:
        site.wants_exit = True

    def on_line(self, callback: Callable[[CodeType, int], object]) -> None:
        """It is called each time that a line of `watch_lines` runs, until it answers with DISABLE."""

    def watch_lines(self, site: Site) -> bool:
        """From the present call on. False if this tracer cannot."""
        return False

    def rearm(self, sites: Iterable[Site]) -> None:
        raise NotImplementedError

    def rearm_lines(self, sites: Iterable[Site]) -> None:
        """Undo every DISABLE of their lines."""

    def displaced(self, event: str) -> None:
        """Somebody is about to call sys.settrace or sys.setprofile."""

    def resume(self) -> None:
        """Take the best hook that is free, between two tests."""

    def stop(self) -> None:
        raise NotImplementedError

    def drain(self, *, rearm: bool = True) -> list[Site]:
        """The sites that ran since the last call."""
        hits = self.hits[:]
        del self.hits[: len(hits)]  # another thread may be appending
        self._spent += hits
        if rearm:
            spent, self._spent = self._spent, []
            self.rearm(spent)
        return hits

    def site(self, code: CodeType) -> Site:
        return self.sites.get(address(code)) or self.sites.setdefault(address(code), Site(code))


if sys.version_info >= (3, 12):
    _monitoring = sys.monitoring
    _EVENTS = _monitoring.events
    _CALLS = _EVENTS.PY_START | _EVENTS.PY_RESUME
    _EXITS = _EVENTS.PY_RETURN | _EVENTS.PY_YIELD
    _TOOL_IDS = (4, 5, 3, 2)  # hypothesis wants 3, cProfile 2, coverage 1

    class BestTracer(Tracer):
        """sys.monitoring: a function that has been seen costs nothing."""

        def __init__(self, entered: Entered, left: Left) -> None:
            super().__init__(entered, left)
            self._tool = next(tool for tool in _TOOL_IDS if _monitoring.get_tool(tool) is None)
            _monitoring.use_tool_id(self._tool, "tausik")
            started = self._make_start_callback()
            self._callbacks: dict[int, Callable[..., object]] = {
                _EVENTS.PY_START: started,
                _EVENTS.PY_RESUME: started,
                _EVENTS.PY_RETURN: self._returned,
                _EVENTS.PY_YIELD: self._returned,
                _EVENTS.PY_UNWIND: self._unwound,
            }
            for event, callback in self._callbacks.items():
                _monitoring.register_callback(self._tool, event, callback)
            _monitoring.set_events(self._tool, _EVENTS.PY_UNWIND)  # it cannot be set for one function
            self._exits: dict[str, dict[int, Site]] = {}
            self._muted: set[Site] = set()

        def _make_start_callback(self) -> Callable[[CodeType, int], object]:
            find, note, disable, frame_at = self.sites.get, self.hits.append, _monitoring.DISABLE, sys._getframe

            def started(code: CodeType, _offset: int) -> object:
                site = find(address(code)) or self.site(code)
                if self.report_all or not site.plain:
                    if self.entered(site, frame_at(1)):
                        note(site)
                        return None
                    if site.wants_exit:
                        self._muted.add(site)
                note(site)
                return disable

            return started

        def _returned(self, code: CodeType, _offset: int, value: object) -> object:
            site = self.site(code)
            self.left(site, value, True)
            return _monitoring.DISABLE if site in self._muted else None

        def _unwound(self, code: CodeType, _offset: int, _error: BaseException) -> None:
            if code.co_name in self._exits and (site := self._exits[code.co_name].get(address(code))):
                self.left(site, None, False)

        def watch(self, code: CodeType) -> None:
            arm, tool, waiting = _monitoring.set_local_events, self._tool, [code]
            if address(code) not in self.sites:
                arm(tool, code, _CALLS)
            for outer in waiting:
                for inner in outer.co_consts:
                    if type(inner) is _Code:
                        waiting.append(inner)
                        if (site := self.sites.get(address(inner))) and site.line_events:
                            continue
                        if inner.co_name == "__annotate__":
                            if any(map(inner.co_code[::2].__contains__, _CALL_CODES)):
                                arm(tool, inner, _CALLS)
                        elif inner.co_flags & _IS_FUNCTION and inner.co_name not in _RUN_WITH_THEIR_FUNCTION:
                            arm(tool, inner, _CALLS)

        def watch_exit(self, site: Site) -> None:
            super().watch_exit(site)
            self._exits.setdefault(site.code.co_name, {})[address(site.code)] = site
            _monitoring.set_local_events(self._tool, site.code, _CALLS | _EXITS | site.line_events)

        def on_line(self, callback: Callable[[CodeType, int], object]) -> None:
            self._callbacks[_EVENTS.LINE] = callback
            _monitoring.register_callback(self._tool, _EVENTS.LINE, callback)

        def watch_lines(self, site: Site) -> bool:
            site.line_events = _EVENTS.LINE
            _monitoring.set_local_events(self._tool, site.code, _CALLS | _EVENTS.LINE | (_EXITS * site.wants_exit))
            return True

        def rearm(self, sites: Iterable[Site]) -> None:
            # restart_events would do it in one call, but would also wake every line that coverage.py has silenced.
            arm, tool = _monitoring.set_local_events, self._tool
            for site in sites:
                if not site.wants_exit:
                    arm(tool, site.code, site.line_events)
                    arm(tool, site.code, site.line_events | _CALLS)
                elif site in self._muted:
                    self._muted.discard(site)
                    arm(tool, site.code, site.line_events)
                    arm(tool, site.code, site.line_events | _CALLS | _EXITS)

        def rearm_lines(self, sites: Iterable[Site]) -> None:
            steps = []
            for site in sites:
                events = _CALLS | (_EXITS * site.wants_exit)
                steps += [(self._tool, site.code, events), (self._tool, site.code, events | site.line_events)]
            list(starmap(_monitoring.set_local_events, steps))  # in one go, or another thread could run a line unseen

        def stop(self) -> None:
            _monitoring.set_events(self._tool, 0)
            for event in self._callbacks:
                _monitoring.register_callback(self._tool, event, None)
            for site in [site for site in list(self.sites.values()) if site.line_events]:
                site.line_events = 0
                _monitoring.set_local_events(self._tool, site.code, _CALLS)
            self.drain()  # a later run in this process must find them armed
            _monitoring.free_tool_id(self._tool)

else:

    class BestTracer(Tracer):
        """sys.settrace, or the slower sys.setprofile while coverage or a debugger has that."""

        def __init__(self, entered: Entered, left: Left) -> None:
            import threading  # only Python 3.11 needs it

            super().__init__(entered, left)
            self._files: set[str] = set()
            self._seen: set[int] = set()
            self._foreign: set[str] = set()
            self._installing: set[int] = set()
            self._trace = self._make_trace_function()
            self._profile = self._on_profile
            self._threading = threading
            if threading.getprofile() is None:
                threading.setprofile(self._on_new_thread)
            self.resume()

        def _make_trace_function(self) -> Callable[[FrameType, str, object], Any]:
            files, seen, foreign = self._files, self._seen, self._foreign

            def trace(frame: FrameType, _event: str, _argument: object) -> Any:
                # Reading f_code raises an audit event, which costs more than all the rest.
                home = frame.f_globals.get("__file__")
                if home in foreign:
                    return None
                code = frame.f_code
                if code.co_filename not in files:
                    if home and (code.co_filename == home or code.co_filename.startswith("<frozen")):
                        foreign.add(home)
                elif address(code) not in seen and self._started(code, frame):
                    frame.f_trace_lines = False
                    return self._on_exit
                return None

            return trace

        def _started(self, code: CodeType, frame: FrameType) -> bool:
            site = self.site(code)
            name = code.co_name
            if name in _RUN_WITH_THEIR_FUNCTION or not (code.co_flags & _IS_FUNCTION or name == "<module>"):
                self._seen.add(address(code))
                return False
            if not ((self.report_all or not site.plain) and self.entered(site, frame)):
                self._seen.add(address(code))
            self.hits.append(site)
            return site.wants_exit

        def _on_exit(self, frame: FrameType, event: str, value: object) -> Any:
            if event == "return" and (site := self.sites.get(address(frame.f_code))) and site.wants_exit:
                self.left(site, value, site.code.co_code[frame.f_lasti] == opmap["RETURN_VALUE"])
            return self._on_exit

        def _on_profile(self, frame: FrameType, event: str, value: object) -> None:
            if event == "call":
                code = frame.f_code
                if code.co_filename in self._files and address(code) not in self._seen:
                    self._started(code, frame)
            elif event == "return" and frame.f_code.co_filename in self._files:
                self._on_exit(frame, event, value)

        def _on_new_thread(self, frame: FrameType, event: str, value: object) -> None:
            self._install(sys.setprofile, None)
            self.resume()
            self._on_profile(frame, event, value)

        def _install(self, setter: Callable[[Any], None], function: object) -> None:
            self._installing.add(get_ident())
            setter(function)
            self._installing.discard(get_ident())

        def displaced(self, event: str) -> None:
            if get_ident() in self._installing:
                return
            profile = sys.getprofile()
            if event == "sys.setprofile":
                self.lost_sight |= profile is self._profile
            elif sys.gettrace() is self._trace:
                if profile is None:
                    self._install(sys.setprofile, self._profile)
                self.lost_sight |= profile is not None and profile is not self._profile

        def resume(self) -> None:
            trace, profile = sys.gettrace(), sys.getprofile()
            if trace is None:
                self._install(sys.settrace, self._trace)
            if trace is None or trace is self._trace:
                if profile is self._profile:
                    self._install(sys.setprofile, None)
            elif profile is None:
                self._install(sys.setprofile, self._profile)
            elif profile is not self._profile:
                self.lost_sight = True

        def drain(self, *, rearm: bool = True) -> list[Site]:
            # Python drops a hook that raises, as ours does at the recursion limit.
            self.lost_sight |= sys.gettrace() is not self._trace and sys.getprofile() is not self._profile
            return super().drain(rearm=rearm)

        def watch(self, code: CodeType) -> None:
            self._files.add(code.co_filename)
            self._foreign.discard(code.co_filename)

        def rearm(self, sites: Iterable[Site]) -> None:
            self._seen.difference_update([address(site.code) for site in sites])

        def stop(self) -> None:
            self._files.clear()
            if self._threading.getprofile() == self._on_new_thread:
                self._threading.setprofile(None)
            if sys.gettrace() is self._trace:
                self._install(sys.settrace, None)
            if sys.getprofile() is self._profile:
                self._install(sys.setprofile, None)
