"""Which lines of a branching function run, so that an edit of one branch can spare the tests that take another.

A line is reported once in each test, and only until many tests have run it, which bounds the cost. After that it is
*blurred*: it counts as run by all who run its function. A function whose lines are not followed is blurred as a whole.
"""

from __future__ import annotations

import re
import sys
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from inspect import CO_ASYNC_GENERATOR, CO_COROUTINE, CO_GENERATOR
from opcode import opmap
from types import CodeType

from tausik.selection import nodes
from tausik.selection.record.keepers import Keeper, Source
from tausik.selection.record.tracers import Site, Tracer, address

_OFTEN = 128
_LONGEST_CACHE = 1000  # bytes of code, or about 30 lines
_SUSPENDS = CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR  # one test may go on where another has left off
_JUMPS = bytes(number for name, number in opmap.items() if name.startswith(("POP_JUMP", "FOR_ITER")))
_HAS_BRANCH = re.compile(b"[" + re.escape(_JUMPS) + b"]").search
Line = tuple[int, Site]  # its node and its function


class Lines:
    def __init__(self, tracer: Tracer) -> None:
        self.blurred: set[int] = set()
        self._tracer = tracer
        self._ran: dict[Line, None] = {}
        self._silenced: set[Site] = set()
        self._turns = Counter[int]()
        self._known: dict[int, dict[int, Line]] = {}  # by code, then by line number
        self._functions: dict[int, tuple[str, Source]] = {}
        if sys.version_info >= (3, 12):
            tracer.on_line(self._make_callback(sys.monitoring.DISABLE))

    def follow(self, site: Site, function: str, source: Source | None, keeper: Keeper | None = None) -> None:
        """Or blur the function, if its lines would tell nothing or cannot be relied on."""
        if site.code.co_name == nodes.LAMBDAS:
            return  # it counts as the function that holds it, and an edit of it changes all of that
        if source and nodes.may_have_lines(function) and _has_telling_lines(site.code, source, keeper):
            self._functions[address(site.code)] = (function, source)
            self._known.setdefault(address(site.code), {})
            if self._tracer.watch_lines(site):
                return
        self.blur(function)

    def blur(self, function: str) -> None:
        if nodes.may_have_lines(function):
            self.blurred.add(nodes.node(nodes.CODE + function))

    def drain(self, *, rearm: bool) -> set[int]:
        """The lines that ran since the last call."""
        ran = set()
        if self._ran:
            with suppress(KeyError):  # other threads may be adding and draining too
                while self._ran:
                    (number, site), _ = self._ran.popitem()
                    ran.add(number)
                    self._silenced.add(site)
            self._turns.update(ran)
            self.blurred.update([number for number in ran if self._turns[number] > _OFTEN])
        if rearm and self._silenced:
            silenced, self._silenced = self._silenced, set()
            self._tracer.rearm_lines(silenced)
        return ran

    def forget(self) -> None:
        self._known.clear()
        self._functions.clear()

    def _make_callback(self, disable: object) -> Callable[[CodeType, int], object]:
        known, blurred, hits = self._known, self.blurred, self._ran

        def ran(code: CodeType, number: int) -> object:
            line = known[address(code)].get(number) or self._learn(code, number)
            if line[0] not in blurred:
                hits[line] = None  # no call, after which another thread could re-arm the line before it is disabled
            return disable

        return ran

    def _learn(self, code: CodeType, number: int) -> Line:
        function, source = self._functions[address(code)]
        line = nodes.node(nodes.line(function, source.line(number))), self._tracer.site(code)
        self._known[address(code)][number] = line
        return line


def _has_telling_lines(code: CodeType, source: Source, keeper: Keeper | None) -> bool:
    # One branch of a cache hands out what another has stored, perhaps in an object that was not seen to last.
    if code.co_flags & _SUSPENDS or (keeper and keeper.is_cache and len(code.co_code) < _LONGEST_CACHE):
        return False
    # Code that was compiled from a piece of the file has other line numbers.
    is_in_place = source.line(code.co_firstlineno).lstrip().startswith((b"@", b"def " + code.co_name.encode()))
    return is_in_place and bool(code.co_exceptiontable or _HAS_BRANCH(code.co_code[::2]))
