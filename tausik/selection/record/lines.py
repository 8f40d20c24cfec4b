"""Which lines of a branching function run, so that an edit of one branch can spare the tests that take another.

A line is followed only until it has run a few times, which bounds the cost. After that it is *blurred*: it counts as
run by all who run its function. A function whose lines are not followed is blurred as a whole.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator
from inspect import CO_ASYNC_GENERATOR, CO_COROUTINE, CO_GENERATOR
from itertools import repeat
from opcode import opmap
from types import CodeType

from tausik.selection import nodes
from tausik.selection.record.keepers import Keeper, Source
from tausik.selection.record.tracers import Site, Tracer, address, take_all

_OFTEN = 128
_LONGEST_CACHE = 1000  # bytes of code, or about 30 lines
_SUSPENDS = CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR  # one test may go on where another has left off
_JUMPS = bytes(number for name, number in opmap.items() if name.startswith(("POP_JUMP", "FOR_ITER")))
_HAS_BRANCH = re.compile(b"[" + re.escape(_JUMPS) + b"]").search


class Lines:
    def __init__(self, tracer: Tracer) -> None:
        self.blurred: set[int] = set()
        self._tracer = tracer
        self._ran: list[int] = []
        self._turns: dict[int, dict[int, Iterator[int]]] = {}  # code -> line number -> its node, while it is rare
        self._functions: dict[int, tuple[str, Source]] = {}
        if sys.version_info >= (3, 12):
            tracer.on_line(self._make_callback(sys.monitoring.DISABLE))

    def follow(self, site: Site, function: str, source: Source | None, keeper: Keeper | None = None) -> None:
        """Or blur the function, if its lines would tell nothing or cannot be relied on."""
        if site.code.co_name == nodes.LAMBDAS:
            return  # it counts as the function that holds it, and an edit of it changes all of that
        if source and nodes.may_have_lines(function) and _has_telling_lines(site.code, source, keeper):
            self._functions[address(site.code)] = (function, source)
            self._turns.setdefault(address(site.code), {})
            if self._tracer.watch_lines(site):
                return
        self.blur(function)

    def blur(self, function: str) -> None:
        if nodes.may_have_lines(function):
            self.blurred.add(nodes.node(nodes.CODE + function))

    def drain(self) -> list[int]:
        """The lines that ran since the last call."""
        return take_all(self._ran)

    def forget(self) -> None:
        self._turns.clear()
        self._functions.clear()

    def _make_callback(self, disable: object) -> Callable[[CodeType, int], object]:
        turns, note = self._turns, self._ran.append

        def ran(code: CodeType, line: int) -> object:
            try:
                note(next(turns[address(code)][line]))
            except KeyError:
                note(number := self._node(code, line))
                turns[address(code)][line] = repeat(number, _OFTEN)
            except StopIteration:
                self.blurred.add(self._node(code, line))
                return disable
            return None

        return ran

    def _node(self, code: CodeType, line: int) -> int:
        function, source = self._functions[address(code)]
        return nodes.node(nodes.line(function, source.line(line)))


def _has_telling_lines(code: CodeType, source: Source, keeper: Keeper | None) -> bool:
    # One branch of a cache hands out what another has stored, perhaps in an object that was not seen to last.
    if code.co_flags & _SUSPENDS or (keeper and keeper.is_cache and len(code.co_code) < _LONGEST_CACHE):
        return False
    # Code that was compiled from a piece of the file has other line numbers.
    is_in_place = source.line(code.co_firstlineno).lstrip().startswith((b"@", b"def " + code.co_name.encode()))
    return is_in_place and bool(code.co_exceptiontable or _HAS_BRANCH(code.co_code[::2]))
