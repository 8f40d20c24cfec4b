"""Files that one test writes and a later one reads. The reader depends on all that the writer did."""

from __future__ import annotations

from collections.abc import Sequence

from tausik.selection import nodes
from tausik.selection.stored import pack, unpack


class Products:
    def __init__(self) -> None:
        self.tests_finished = 0
        self.last_test_wrote = False
        self.relied_on: list[int] = []  # the writers, counted in the order in which they ran
        self._writers: dict[int, tuple[int, bytes]] = {}
        self._written: list[int] = []

    def touch(self, key: str) -> Sequence[int]:
        kind, path = nodes.split(key)
        if kind == nodes.MADE_FILE:
            self._written.append(hash(path))
            self._writers.pop(hash(path), None)
        elif kind in (nodes.FILE, nodes.EXISTS) and (writer := self._writers.get(hash(path))):
            self.relied_on.append(writer[0])
            return unpack(writer[1])
        return ()

    def finish_test(self, needs: set[int]) -> None:
        self.last_test_wrote = bool(self._written)
        if self._written:
            self._writers.update(dict.fromkeys(self._written, (self.tests_finished, pack(needs))))
            self._written.clear()
        self.tests_finished += 1
