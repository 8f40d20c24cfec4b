"""The set of affected nodes, each with the chain that led to it."""

from __future__ import annotations

from tausik.selection import nodes
from tausik.selection.causes import Cause
from tausik.selection.stored import unpack


class Marks:
    def __init__(self) -> None:
        self.causes: dict[int, tuple[str, Cause]] = {}
        self.fresh: set[int] = set()  # marked, and not yet passed on to shared work
        self._contained: set[int] = set()

    def __contains__(self, key: str) -> bool:
        return nodes.node(key) in self.causes

    def mark(self, key: str, cause: Cause) -> None:
        number = nodes.node(key)
        if number not in self.causes or number in self._contained:
            self.causes[number] = (key, cause)
            self.fresh.add(number)
            self._contained.discard(number)

    def contain(self, key: str, cause: Cause) -> None:
        """Mark it for the tests that depend on it, and not for shared work."""
        number = nodes.node(key)
        if number not in self.causes:
            self.causes[number] = (key, cause)
            self._contained.add(number)

    def touches(self, packed: bytes) -> bool:
        return not self.causes.keys().isdisjoint(unpack(packed))

    def among(self, packed: bytes) -> list[tuple[str, Cause]]:
        return [self.causes[number] for number in sorted(self.causes.keys() & unpack(packed))]

    def explain(self, who: str, packed: bytes) -> Cause:
        """The shortest chain from a change to whoever has these dependencies."""
        key, cause = min(self.among(packed), key=lambda marked: marked[1].length)
        return cause.tied(who, key)
