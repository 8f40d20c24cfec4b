"""Which tests have a result that still holds, and why the others have none."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence, Set
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from tausik.scratch import is_scratch
from tausik.selection import nodes
from tausik.selection.carry import Carried
from tausik.selection.causes import Cause, fact
from tausik.selection.fingerprints import ABSENT, Fingerprints, files_under
from tausik.selection.index import Index
from tausik.selection.places import Places, is_test_file
from tausik.selection.stored import FAILED, REUSABLE, FileRecord, Generation, Tally, Timings, Walk

_MOST_BORROWED = 2


class Candidate(NamedTuple):
    number: int
    context: dict[str, str]
    inputs: dict[str, str]
    changed: list[str]


class Plan:
    def __init__(self, root: Path, variables: Mapping[str, str]) -> None:
        self.places = Places(str(root))
        self.index = Index(root)
        self._variables = variables
        self.everything: Cause | None = None  # why no result holds
        self.promote: int | None = None  # an older generation that fits the present as it is
        self.is_stored = False  # the generation is in the index just as it is here
        self.stored_sources: set[str] = set()  # fingerprints whose text the index has
        self.now = Fingerprints(self.places, variables, {})
        self._carried = Carried(self.index, Generation.empty({}))

    @property
    def generation(self) -> Generation:
        return self._carried.generation

    def start_over(self, context: dict[str, str], cause: Cause) -> None:
        self.everything, self.promote, self.is_stored = cause, None, False
        self.stored_sources = set()
        self._carried = Carried(self.index, Generation.empty(context))

    def load(self, context: dict[str, str] | None, assume_changed: Sequence[str] = ()) -> None:
        """Start from the generation nearest to the present. With no context, take that of the last run."""
        self.now = Fingerprints(self.places, self._variables, self.index.note("stamps"))
        for path in assume_changed:
            for kind in (nodes.SOURCE, nodes.FILE):
                self.now.pretend_changed(kind + path)
        heads = list(self.index.heads())
        context = context or (heads[0][1] if heads else {})
        candidates = self._candidates([number for number, theirs in heads if theirs == context], context)
        if not candidates:
            none = "the cache is of another version of tausik" if self.index.of_other_versions() else None
            why = _difference(heads[0][1], context) if heads else none or "nothing is recorded yet"
            self.start_over(context, fact(why))
            return
        best, *others = sorted(candidates, key=lambda candidate: len(candidate.changed))
        sources = [key for key in best.changed if key.startswith(nodes.SOURCE) and self.now[key] == ABSENT]
        if sources and len(sources) == sum(key.startswith(nodes.SOURCE) for key in best.inputs):
            self.start_over(context, fact("the cache is of another project: none of its files is here"))
            return
        edited = [key for key in best.changed if key.startswith((nodes.SOURCE, nodes.FILE))]
        undone = [other for other in others if any(other.inputs.get(key) == self.now[key] for key in edited)]
        spares = ((other, self._carry(other)) for other in undone[:_MOST_BORROWED])
        usable = (pair for pair in spares if not pair[1].everything)
        self._carried = self._carry(best)
        if self._carried.everything:
            best, self._carried = next(usable, (best, self._carried))
        self.stored_sources = set(best.inputs.values())
        self.is_stored = not best.changed
        self.promote = best.number if best.number != heads[0][0] else None
        if self._carried.everything:
            self.start_over(context, self._carried.everything)
        elif self._carried.dropped:
            for _, spare in usable:
                self._carried.borrow(spare)

    def record(self, path: str) -> FileRecord | None:
        summary = self.generation.files.get(path)
        return self.index.record(summary) if summary else None

    def tally(self, path: str, view: str) -> Tally | None:
        """None if the file has to be collected to tell."""
        summary = self.generation.files.get(path)
        counts = summary[3].get(view) if summary else None
        return Tally(*counts) if counts else None

    def is_settled(self, path: str, view: str, loaded: Set[str]) -> bool:
        """Whether the file can go uncollected, given the modules that have been imported without an error."""
        tally = self.tally(path, view)
        return tally is not None and not tally.pending and self.is_current(path, view, loaded)

    def is_current(self, path: str, view: str, loaded: Set[str]) -> bool:
        """Whether collecting the file would find the recorded tests, and leave their results standing."""
        summary = self.generation.files.get(path)
        if not summary or view not in summary[3]:
            return False
        return not any(
            module not in loaded and importers().touches(summary[1])
            for module, importers in self._carried.doubts.items()
        )

    def resolve_doubts(self, loaded: Set[str]) -> None:
        """A module that was edited and has not been imported since may be broken: its importers must run."""
        doubts, self._carried.doubts = self._carried.doubts, {}
        for module, importers in doubts.items():
            if module not in loaded:
                self._carried.drop(importers())

    def reusable(self, path: str) -> dict[str, tuple[int, float, bool]]:
        """Node id -> signature, seconds, and whether later tests may count on it."""
        tests = record.tests if (record := self.record(path)) else {}
        return {
            nodeid: (result.signature, result.seconds, result.prepares)
            for nodeid, result in tests.items()
            if result.outcome in REUSABLE
        }

    def timings(self, is_wanted: Callable[[str], bool]) -> Timings:
        """From the last run of any kind, where no result holds."""
        generation = self.generation
        for number, context in islice(self.index.heads(), 0 if generation.files else 1):
            generation = self.index.generation(number, context, {})
        return {
            path: {nodeid: (one.seconds, one.prepares) for nodeid, one in self.index.record(summary).tests.items()}
            for path, summary in generation.files.items()
            if is_wanted(path)
        }

    def changed_folders(self, walk: Walk) -> set[str]:
        return {name for name, listing in walk[0].items() if self.now[nodes.LISTING + name] != listing}

    def new_test_files(self, walk: Walk) -> list[str]:
        """By pytest's default names: only pytest itself can tell for sure."""
        found: list[str] = []
        for folder in self.changed_folders(walk):
            top = Path(self.places.path(folder))
            for entry in top.iterdir() if top.is_dir() else ():
                hidden = entry.name.startswith(".") or is_scratch(entry.name)
                if not hidden and self.places.name(str(entry)) not in walk[0]:
                    found += files_under(str(entry)) if entry.is_dir() else [str(entry)]
        names = map(self.places.name, found)
        return [name for name in names if is_test_file(name) and name not in self.generation.files]

    def is_outdated(self, scope: str) -> bool:
        return scope in self._carried.marks

    def cause(self, path: str, nodeid: str) -> Cause | None:
        """Why a test has to run; None if its result holds."""
        if self.everything:
            return self.everything
        record = self.record(path)
        result = record.tests.get(nodeid) if record else None
        if result is None:
            return fact("the test is new")
        if result.outcome in REUSABLE:
            return None
        if nodeid in self._carried.dropped:
            marks, needs = self._carried.dropped[nodeid]
            return marks.explain("the test", needs)
        return fact("the test failed when it last ran" if result.outcome == FAILED else "the test is still pending")

    def _candidates(self, numbers: list[int], context: dict[str, str]) -> list[Candidate]:
        candidates = []
        for number in numbers:
            inputs = self.index.inputs(number)
            candidates.append(Candidate(number, context, inputs, self.now.changed(inputs)))
            if all(key.startswith(nodes.ALWAYS) for key in candidates[-1].changed):
                return candidates[-1:]
        return candidates

    def _carry(self, candidate: Candidate) -> Carried:
        number, context, inputs, changed = candidate
        carried = Carried(self.index, self.index.generation(number, context, dict(inputs)))
        if changed:
            carried.catch_up(self.places, self.now, changed)
        return carried


def _difference(old: dict[str, str], new: dict[str, str]) -> str:
    name = min(name for name in old.keys() | new.keys() if old.get(name) != new.get(name))
    return f"{name} is not as in any recorded run"
