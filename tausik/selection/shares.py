"""Deals the selected tests to shards. Every shard works the same deal out for itself."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Set
from typing import NamedTuple

from tausik.selection.stored import Timings

_PIECES_PER_SHARD = 8  # a file that is longer than such a piece is dealt test by test


class Share(NamedTuple):
    number: int  # from 1
    shards: int
    timings: Timings

    def among(self, tests: Iterable[tuple[str, str]], in_sequence: Set[str]) -> set[str]:
        """This shard's node ids, of pairs of a file and a node id. The files `in_sequence` are never cut."""
        loads, own = [0] * self.shards, set()
        for cost, nodeids in sorted(self._pieces(tests, in_sequence), reverse=True):
            lightest = loads.index(min(loads))
            loads[lightest] += cost
            if lightest == self.number - 1:
                own.update(nodeids)
        return own

    def _pieces(self, tests: Iterable[tuple[str, str]], in_sequence: Set[str]) -> Iterable[tuple[int, list[str]]]:
        """Whole files where they fit, since their tests share fixtures. Costs are in whole microseconds."""
        files: dict[str, dict[str, int]] = defaultdict(dict)
        for path, nodeid in sorted(tests):
            files[path][nodeid] = round(self.timings.get(path, {}).get(nodeid, (0, False))[0] * 1e6)
        known = [cost for costs in files.values() for cost in costs.values() if cost]
        usual = sum(known) // len(known) if known else 1
        longest = usual * sum(map(len, files.values())) / self.shards / _PIECES_PER_SHARD
        for path, costs in files.items():
            whole = sum(cost or usual for cost in costs.values())
            leaves_state = any(prepares for _, prepares in self.timings.get(path, {}).values())
            # Until a file has run, nobody knows whether its tests count on each other.
            if whole <= longest or leaves_state or path in in_sequence or not any(costs.values()):
                yield whole, list(costs)
            else:
                yield from ((cost or usual, [nodeid]) for nodeid, cost in costs.items())
