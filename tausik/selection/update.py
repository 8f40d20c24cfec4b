"""Fold what a run found into the generation that it started from."""

from __future__ import annotations

from collections.abc import Sequence, Set

from tausik.selection import nodes
from tausik.selection.findings import Collected, Findings
from tausik.selection.fingerprints import ABSENT, UNKNOWN, digest
from tausik.selection.plan import Plan
from tausik.selection.stored import FAILED, PENDING, FileRecord, Result, merge, pack, unpack

_NO_RESULT = Result(PENDING, 0.0, 0, b"", False)
_VARIABLES = (nodes.VARIABLE, nodes.VARIABLES)
_MISSED = nodes.ALWAYS + "selection once missed a failure of this test"
_VIEWS_KEPT = 3
_WALKS_KEPT = 6


def update(plan: Plan, reports: Sequence[Findings], view: str, walk: str, failed: Set[str], missed: Set[str]) -> None:
    """`failed` has every test that pytest saw fail, even in a worker that crashed before it could report."""
    generation = plan.generation
    seen: dict[str, str] = {}
    claimed = {name: path for path, modules in generation.first_imports.items() for name in modules}
    renewed: set[str] = set()
    collected: dict[str, Collected] = {}
    results: dict[str, dict[str, Result]] = {}
    for findings in reports:
        for key, found in findings.inputs.items():
            # A worker that this process started has its variables, as a conftest file has altered them.
            value = plan.now[key] if key.startswith(_VARIABLES) and not findings.is_remote else found
            if (
                findings.is_remote
                and key.startswith(nodes.IMPORTABLE)
                and _imports_alike(findings, found, plan.now[key])
            ):
                value = plan.now[key]
            # Reused results were judged on the value that the plan saw, and other workers' on their own.
            seen[key] = value if seen.get(key, generation.inputs.get(key, value)) == value else UNKNOWN
        for key, needs in findings.scopes.items():
            if plan.is_outdated(key) and key not in renewed:
                renewed.add(key)
                generation.scopes[key] = needs
            elif generation.scopes.setdefault(key, needs) != needs:
                generation.scopes[key] = merge(generation.scopes[key], needs)
        for key, states in findings.states.items():
            generation.states[key] = sorted({*generation.states.get(key, ()), *states})
        generation.modules.update(findings.modules)
        generation.blur(findings.blurred)
        for path, imported in findings.first_imports.items():
            # A narrow run finds more modules unloaded than a whole one; those have their first importer already.
            modules = {name: loud for name, loud in imported.items() if claimed.setdefault(name, path) == path}
            generation.first_imports[path] = generation.first_imports.get(path, {}) | modules
        for path, file in findings.files.items():
            other = collected.get(path, file)
            collected[path] = file._replace(needs=merge(file.needs, other.needs))
        for path, tests in findings.results.items():
            results.setdefault(path, {}).update(tests)
        if findings.walk:
            generation.walks.pop(walk, None)
            generation.walks[walk] = findings.walk
    generation.inputs.update(seen)
    _store_sources(plan, reports)
    for nodeid, tests in ((nodeid, tests) for nodeid in missed for tests in results.values() if nodeid in tests):
        tests[nodeid] = tests[nodeid]._replace(needs=tests[nodeid].needs + pack([nodes.node(_MISSED)]))
        generation.inputs[_MISSED] = UNKNOWN
    for path, file in collected.items():
        record = _updated(plan.record(path), file, results.get(path, {}), view)
        generation.files[path] = plan.index.add_record(record)
    for path in {nodeid.partition("::")[0] for nodeid in failed} & generation.files.keys():
        record = plan.index.record(generation.files[path])
        lost = {
            name: _NO_RESULT for name in failed if record.tests.get(name, _NO_RESULT).outcome not in (PENDING, FAILED)
        }
        if lost:
            generation.files[path] = plan.index.add_record(record._replace(tests=record.tests | lost))
    for path in [path for path, summary in generation.files.items() if not summary[3]]:
        if plan.now[nodes.EXISTS + path] == ABSENT:
            del generation.files[path]
            generation.first_imports.pop(path, None)
    for stale in list(generation.walks)[:-_WALKS_KEPT]:
        del generation.walks[stale]


def _imports_alike(findings: Findings, there: str, here: str) -> bool:
    """A remote copy may lack folders that no test imports, and xdist puts pytest's own packages into it."""
    if there == here:
        return True
    names = {entry.partition(".")[0] for entry in set(there.split("/")) ^ set(here.split("/"))} - {"pytest", "_pytest"}
    used = {"conftest", "__init__", UNKNOWN, *(name.rpartition(".")[2] for name in findings.modules)}
    results = (result.needs for tests in findings.results.values() for result in tests.values())
    needs = unpack(merge(*findings.scopes.values(), *(file.needs for file in findings.files.values()), *results))
    return used.isdisjoint(names) and {nodes.node(nodes.LOOKUP + name) for name in names}.isdisjoint(needs)


def _updated(old: FileRecord | None, file: Collected, results: dict[str, Result], view: str) -> FileRecord:
    old = old or FileRecord(b"", b"", {}, {})
    whole = file.left_out is not None and not file.failed
    names = list(file.tests if whole else old.tests | file.tests)
    tests = {}
    for nodeid in names:
        result = results.get(nodeid) or old.tests.get(nodeid, _NO_RESULT)
        signature = file.tests.get(nodeid, result.signature)
        tests[nodeid] = (
            result if result.signature == signature else Result(PENDING, result.seconds, signature, b"", False)
        )
    views = dict(list(old.views.items())[-_VIEWS_KEPT:]) if list(old.tests) == names and not file.failed else {}
    if file.left_out is None or file.failed:
        return FileRecord(merge(old.needs, file.needs), merge(old.watched, file.watched), tests, views)
    return FileRecord(file.needs, file.watched, tests, views | {view: file.left_out})


def _store_sources(plan: Plan, reports: Sequence[Findings]) -> None:
    """Keep the text behind each source's fingerprint, to compare the next edit with."""
    texts = {fingerprint: text for findings in reports for fingerprint, text in findings.texts.items()}
    inputs = plan.generation.inputs
    for key, fingerprint in inputs.items():
        if (
            key.startswith(nodes.SOURCE)
            and fingerprint not in plan.stored_sources
            and fingerprint not in (UNKNOWN, ABSENT)
        ):
            text = texts.get(fingerprint) or plan.places.text(nodes.split(key)[1])
            if digest(text) == fingerprint:
                plan.index.add_source(fingerprint, text)
            else:
                inputs[key] = UNKNOWN
