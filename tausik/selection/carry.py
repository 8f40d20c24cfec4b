"""Carry an earlier generation's results over to the present: keep those that no change can have affected."""

from __future__ import annotations

import gc
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import TYPE_CHECKING

from tausik.selection import nodes
from tausik.selection.causes import Cause
from tausik.selection.fingerprints import ABSENT, Fingerprints
from tausik.selection.index import Index
from tausik.selection.marks import Marks
from tausik.selection.places import Places
from tausik.selection.remainder import Remainder
from tausik.selection.stored import PENDING, REUSABLE, FileRecord, Generation, merge, unpack

if TYPE_CHECKING:
    from tausik.selection.impact import Impact

_FEW = 0.02  # of all tests: a second analysis would cost more than it can save
_KEPT_WHEN_CHANGED = (nodes.SOURCE, nodes.IMPORTABLE)  # any other is noted again by the tests that now rerun


class Carried:
    def __init__(self, index: Index, generation: Generation) -> None:
        self.generation = generation
        self.everything: Cause | None = None
        self.marks = Marks()
        self.doubts: dict[str, Callable[[], Marks]] = {}  # a module whose import may now fail -> all that imports it
        self.dropped: dict[str, tuple[Marks, bytes]] = {}  # test or file -> what to explain it by
        self._index = index

    def catch_up(self, places: Places, now: Fingerprints, changed: list[str]) -> None:
        from tausik.selection.impact import Impact  # a run with nothing changed does without the analysis

        with _no_collections():
            impact = Impact(places, self.generation, now, self._index.source, by_member=True, by_line=True)
            share_reached = self._analyse(impact, changed)
            # Code that looks members up by computed names may have more tests than the class itself.
            if (other := impact.by_whole_classes()) and (share := share_reached()) > _FEW:
                impact = other if self._analyse(other, changed)() <= share else impact
            self.everything, self.marks = impact.everything, impact.marks
            for path, cause in () if self.everything else impact.doubts.items():
                failing, why = impact.lazy.failing_with(path), cause.then(f"importing {path} may fail")
                self.doubts[path] = cache(partial(self._importers, failing, why))
            impact.forget()
        if self.everything:
            return
        self.drop(impact.marks)
        self.generation.blur(impact.branches.reworded)
        inputs = self.generation.inputs
        for key in changed:
            if key.startswith(_KEPT_WHEN_CHANGED) and now[key] != ABSENT:
                inputs[key] = now[key]
            else:
                del inputs[key]

    def _analyse(self, impact: Impact, changed: list[str]) -> Callable[[], float]:
        """Returns how to tell the share of the results that it has reached."""
        remainder = Remainder(self._index, self.generation, impact.marks)
        impact.spread(changed, remainder.why_give_up)
        return lambda: math.inf if impact.everything else remainder.share_reached()

    def drop(self, marks: Marks) -> None:
        files = self.generation.files
        for path, summary in files.items() if marks.causes else ():
            if marks.touches(summary[1]):
                files[path] = self._index.add_record(self._without(marks, path, self._index.record(summary)))

    def borrow(self, other: Carried) -> None:
        """Take the results that we lack from another generation, carried to the same present."""
        ours, theirs = self.generation, other.generation
        for importers in other.doubts.values():
            other.drop(importers())
        for path, summary in ours.files.items():
            if path in self.dropped and path in theirs.files:
                record, spare = self._index.record(summary), self._index.record(theirs.files[path])
                tests = dict(record.tests)
                for nodeid, result in spare.tests.items():
                    own = tests.get(nodeid)
                    if (
                        own
                        and own.outcome == PENDING
                        and own.signature == result.signature
                        and result.outcome in REUSABLE
                    ):
                        tests[nodeid] = result
                needs, watched = merge(record.needs, spare.needs), merge(record.watched, spare.watched)
                ours.files[path] = self._index.add_record(FileRecord(needs, watched, tests, record.views))
        for key, needs in theirs.scopes.items():
            if ours.scopes.setdefault(key, needs) != needs:
                ours.scopes[key] = merge(ours.scopes[key], needs)
        ours.inputs.update(theirs.inputs)
        ours.states.update(theirs.states)
        ours.modules.update(theirs.modules)
        ours.blur(theirs.blurred)
        self.marks = Marks()  # the borrowed results count on the old dependencies of shared work

    def _without(self, marks: Marks, path: str, record: FileRecord) -> FileRecord:
        whole = marks.touches(record.needs)
        self.dropped[path] = (marks, record.needs if whole else record.watched)
        tests = {}
        for nodeid, result in record.tests.items():
            affected = whole or marks.touches(result.needs)
            if affected:
                self.dropped[nodeid] = (marks, record.needs + result.needs)
            tests[nodeid] = result._replace(outcome=PENDING, needs=b"") if affected else result
        return record._replace(tests=tests, views={} if whole or marks.touches(record.watched) else record.views)

    def _importers(self, paths: set[str], cause: Cause) -> Marks:
        marks = Marks()
        for path in paths:
            marks.mark(nodes.IMPORT + path, cause)
        while marks.fresh:
            fresh, marks.fresh = marks.fresh, set()
            for key, needs in self.generation.scopes.items():
                if key != nodes.SESSION and not fresh.isdisjoint(unpack(needs)):
                    kind, subject = nodes.split(key)
                    marks.mark(nodes.CODE + subject if kind == nodes.KEEPER else key, marks.explain(subject, needs))
        return marks


@contextmanager
def _no_collections() -> Iterator[None]:
    """Syntax trees have no cycles, and building them sets off one full collection after another."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
