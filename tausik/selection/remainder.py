"""The results that an analysis has not reached so far, and whether they are still worth going on for."""

from __future__ import annotations

from tausik.selection.causes import Cause
from tausik.selection.index import Index
from tausik.selection.marks import Marks
from tausik.selection.stored import REUSABLE, Generation, Result

_FIRST_LOOK = 200  # marked nodes; a smaller analysis is over sooner than the tests that it can spare
_MOST_TESTS, _MOST_TIME = 0.8, 0.97


class Remainder:
    def __init__(self, index: Index, generation: Generation, marks: Marks) -> None:
        self._index, self._marks = index, marks
        self._untouched = dict(generation.files)
        self._unreached: list[tuple[bytes, list[Result]]] = []  # of the other files, with what all their tests need
        tallies = [max(summary[3].values(), default=(0, 0.0)) for summary in generation.files.values()]
        self._tests, self._seconds = sum(one[0] for one in tallies), sum(one[1] for one in tallies)
        self._tests_reached, self._seconds_reached = 0, 0.0
        self._next_look = _FIRST_LOOK

    def share_reached(self) -> float:
        self._look()
        return self._tests_reached / max(self._tests, 1)

    def why_give_up(self) -> Cause | None:
        if len(self._marks.causes) < self._next_look:
            return None
        self._next_look = len(self._marks.causes) * 3 // 2
        if self.share_reached() < _MOST_TESTS or self._seconds_reached < self._seconds * _MOST_TIME:
            return None
        _, first = next(iter(self._marks.causes.values()))
        return first.then("the changes reach nearly every test")

    def _look(self) -> None:
        touches = self._marks.touches
        for path in [path for path, summary in self._untouched.items() if touches(summary[1])]:
            record = self._index.record(self._untouched.pop(path))
            self._unreached.append((record.needs, [one for one in record.tests.values() if one.outcome in REUSABLE]))
        for needs, results in self._unreached:
            whole, left = touches(needs), []
            for result in results:
                if whole or touches(result.needs):
                    self._tests_reached += 1
                    self._seconds_reached += result.seconds
                else:
                    left.append(result)
            results[:] = left
