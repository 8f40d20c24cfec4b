"""One pytest session, from the reports of its processes to the cache and the record."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from tausik.proof.misses import add_misses, known_misses
from tausik.proof.runs import DESELECTED, Red, Run, record_run
from tausik.proof.twins import passed_over
from tausik.selection import nodes
from tausik.selection.causes import fact
from tausik.selection.edges import Edge
from tausik.selection.findings import Findings
from tausik.selection.fingerprints import Fingerprints, digest
from tausik.selection.index import AS_MODULE, identity
from tausik.selection.plan import Plan
from tausik.selection.record.imports import module_file
from tausik.selection.stored import FAILED, PENDING, Result
from tausik.selection.update import update

if TYPE_CHECKING:
    from tausik.proof.beside import Judged
    from tausik.selection.since import Reach

_TESTS_FAILED = 1


class SessionRecord:
    def __init__(self, plan: Plan, mode: str, started: float, *, as_module: bool) -> None:
        self.plan, self.mode, self._started, self._as_module = plan, mode, started, as_module
        self.reports: list[Findings] = []
        self.started_tests: set[str] = set()
        self.failed: dict[str, str] = {}  # node id -> phase
        self.everything: str | None = None  # why selection is off, if it is
        self.reach: Reach | None = None
        self.messages: dict[str, str] = {}  # of the failures
        self.judged: Judged | None = None  # by the gates
        self.shard: tuple[int, int] | None = None  # which, of how many

    @property
    def fault(self) -> str | None:
        return next((findings.fault for findings in self.reports if findings.fault), None)

    @property
    def blind_spot(self) -> str | None:
        return next((findings.blind_spot for findings in self.reports if findings.blind_spot), None)

    @property
    def spared_files(self) -> dict[str, tuple[int, float]]:
        return self.reports[-1].spared  # every worker collects the same

    @property
    def spared(self) -> tuple[int, float]:
        counts = self.spared_files.values()
        return sum(count for count, _ in counts), sum(seconds for _, seconds in counts)

    @property
    def has_spared_tests(self) -> bool:
        return bool(self.for_other_shards or (self.spared_files if self.mode == "since" else self.spared[0]))

    @property
    def for_other_shards(self) -> int:
        return self.reports[-1].for_other_shards

    @property
    def first_cause(self) -> str:
        return self.plan.everything.chain()[0].text if self.plan.everything else ""

    @cached_property
    def misses(self) -> list[str]:
        """Failures of tests whose earlier result looked as if it still held."""
        return self._contradicted if self.mode == "all" else []

    @cached_property
    def reasons(self) -> dict[tuple[Edge, ...], list[str]]:
        """The tests that ran, under the chain that led to them."""
        said = {nodeid: reason for findings in self.reports for nodeid, reason in findings.reasons.items()}
        grouped: dict[tuple[Edge, ...], list[str]] = {}
        for path, nodeid, _ in self._results():
            if self.reach and not self.everything:
                chain = self.reach.chain(path) or [Edge("the test is named, or always runs", observed=True)]
            else:
                cause = self.plan.cause(path, nodeid)
                chain = (cause or fact(said.get(nodeid) or self.everything or "every test was asked for")).chain()
            grouped.setdefault(tuple(chain), []).append(nodeid)
        return grouped

    def moved_files(self) -> set[str]:
        """Those that changed after the plan or an import had read them, or that differ on a remote worker."""
        texts = (findings.ran_as for findings in self.reports)
        now = Fingerprints(self.plan.places, {}, dict(self.plan.now.remembered))
        edited = (name for ran_as in texts for name, text in ran_as.items() if now[nodes.SOURCE + name] != text)
        elsewhere = (name for one in self.reports if one.is_remote for name in now.files_unlike(one.inputs))
        return {*self.plan.now.moved_since(), *edited, *elsewhere, *self.twins}

    def loaded_files(self, touched: Iterable[str]) -> set[str]:
        """The paths of this process's modules and `touched` inputs, and of what workers and reused results rest on."""
        keys = set(touched).union(self.plan.generation.inputs, *(findings.inputs for findings in self.reports))
        names = (nodes.split(key)[1] for key in keys if key.startswith((nodes.LIBRARY, nodes.FILE)))
        return {*map(self.plan.places.path, names), *filter(None, map(module_file, list(sys.modules.values())))}

    @cached_property
    def twins(self) -> dict[str, str]:
        """The files that the tests took from another checkout of the project -> that checkout."""
        sources = (key for key in self.plan.generation.inputs if key.startswith(nodes.SOURCE))
        imported = {nodes.split(key)[1] for key in sources}.union(*(findings.ran_as for findings in self.reports))
        return dict(passed_over(self.plan.places, imported))

    def store(self, view: str, walk: str, exit_code: int, *, narrowed: bool) -> None:
        plan, root = self.plan, Path(self.plan.places.root)
        ran = {nodeid: result.outcome for _, nodeid, result in self._results()} | {
            nodeid: FAILED for nodeid, phase in self.failed.items() if phase != "collect"
        }
        earlier = self._earlier_outcomes()
        # A hook can fail the session although no test failed. Reusing the tests would turn the next run green.
        if exit_code == _TESTS_FAILED and not self.failed:
            for findings in self.reports:
                for tests in findings.results.values():
                    tests.update({nodeid: result._replace(outcome=PENDING) for nodeid, result in tests.items()})
        if ran:
            reasons = {tuple(plan.everything.chain()): []} if plan.everything else self.reasons  # none named: all
            plan.index.add_note(AS_MODULE, self._as_module)
            plan.index.add_note("reasons", list(reasons.items()))
        if plan.now.has_learned:
            plan.index.add_note("stamps", plan.now.remembered)
        doubted, is_new = bool(self._contradicted), any(findings.inputs for findings in self.reports)
        if is_new:
            missed = {*self.misses, *(known_misses(root) if ran else ())}
            update(plan, self.reports, view, walk, self.failed.keys(), missed)
        run = self._run(ran, earlier, view, exit_code, narrowed)
        if self.shard:
            self._leave_part(root, run, view, *self.shard)
            run = run._replace(narrowed=True, saved=None, earlier={})  # the merge counts them, once for all shards
        elif is_new:
            plan.index.save(plan.generation, forget_others=doubted)  # older generations hold the same false result
        else:
            plan.index.save(None, promote=plan.promote)
        record_run(root, run, partial(self._sheet, view))
        if self.misses:
            add_misses(root, self.misses)

    @cached_property
    def _contradicted(self) -> list[str]:
        failures = [(path, nodeid, result) for path, nodeid, result in self._results() if result.outcome == FAILED]
        reusable = {path: self.plan.reusable(path) for path in {path for path, _, _ in failures}}
        return [nodeid for path, nodeid, new in failures if reusable[path].get(nodeid, (None,))[0] == new.signature]

    def _results(self) -> Iterator[tuple[str, str, Result]]:
        for findings in self.reports:
            for path, tests in findings.results.items():
                yield from ((path, nodeid, result) for nodeid, result in tests.items())

    def _earlier_outcomes(self) -> dict[str, str]:
        """Of the tests that ran although nothing that they depend on had changed."""
        earlier = {}
        for findings in self.reports:
            for path, tests in findings.results.items():
                before = record.tests if (record := self.plan.record(path)) else {}
                for nodeid in before.keys() & tests.keys():
                    if before[nodeid].outcome != PENDING and before[nodeid].signature == tests[nodeid].signature:
                        earlier[nodeid] = before[nodeid].outcome
        rerun = (nodeid for findings in self.reports for _, nodeid, *_ in findings.reds if nodeid not in self.failed)
        return earlier | dict.fromkeys(rerun, FAILED)

    def _run(self, ran: dict[str, str], earlier: dict[str, str], view: str, exit_code: int, narrowed: bool) -> Run:
        plan, files = self.plan, self.plan.generation.files
        in_run = {*self.spared_files, *(path for findings in self.reports for path in findings.files)}
        in_run -= self.failed.keys()  # a file that could not be collected still has its old results in the cache
        return Run(
            started=self._started,
            seconds=time.time() - self._started,
            exit_code=exit_code,
            mode=self.mode,
            narrowed=narrowed,
            inputs=identity(plan.generation),
            environment=digest(repr(sorted(plan.generation.context.items()))),
            ran=ran,
            reused=self.spared[0],
            sheets={path: files[path][2] + view[:8] for path in in_run if path in files},
            reds=list(self._reds()),
            messages=self.messages,
            as_module=self._as_module,
            content=self.judged and self.judged.content,
            gates=self.judged and self.judged.verdicts,
            saved=self.spared[1] if self.mode == "select" else None,
            earlier=earlier,
        )

    def _sheet(self, view: str, path: str) -> dict[str, str | None]:
        _, _, tests, views = self.plan.index.record(self.plan.generation.files[path])
        sheet = {nodeid: None if result.outcome == PENDING else result.outcome for nodeid, result in tests.items()}
        return sheet | dict.fromkeys(views.get(view, ()), DESELECTED)

    def _leave_part(self, root: Path, run: Run, view: str, number: int, count: int) -> None:
        from tausik.proof.shards import Part, leave  # other runs do without these
        from tausik.selection.snapshots import Snapshot

        snapshot = Snapshot.take(self.plan.index, self.plan.generation, set(run.ran))
        sheets = {path: self._sheet(view, path) for path in run.sheets}
        leave(root, Part(number, count, run, sheets, snapshot, self.misses))

    def _reds(self) -> Iterator[Red]:
        texts = {path: text for findings in self.reports for path, text in findings.red_sources.items()}
        unexplained = dict(self.failed)
        for path, nodeid, phase, error, by_check in (red for findings in self.reports for red in findings.reds):
            if nodeid in self.failed:  # not so when a rerun passed
                unexplained.pop(nodeid, None)
                yield Red(nodeid, phase, error, by_check, texts.get(path))
        yield from (Red(nodeid, phase, None, False, None) for nodeid, phase in unexplained.items())
