"""A generation with all that it refers to, as it travels from a shard to where the shards are joined."""

from __future__ import annotations

from collections.abc import Sequence, Set
from typing import Any, NamedTuple

from tausik.selection import nodes
from tausik.selection.fingerprints import UNKNOWN
from tausik.selection.index import Index
from tausik.selection.stored import FAILED, PENDING, REUSABLE, FileRecord, Generation, Result, merge


class Snapshot(NamedTuple):
    generation: Generation
    records: dict[str, FileRecord]  # by test file
    sources: dict[str, bytes]  # by fingerprint
    ran: Set[str]

    @classmethod
    def take(cls, index: Index, generation: Generation, ran: Set[str]) -> Snapshot:
        records = {path: index.record(summary) for path, summary in generation.files.items()}
        fingerprints = (value for key, value in generation.inputs.items() if key.startswith(nodes.SOURCE))
        sources = {one: text for one in fingerprints if (text := index.source(one)) is not None}
        return cls(generation._replace(files={}), records, sources, ran)

    @classmethod
    def of(cls, plain: Sequence[Any]) -> Snapshot:
        generation, records, sources, ran = plain
        return cls(
            Generation(*generation), {path: FileRecord.of(one) for path, one in records.items()}, sources, {*ran}
        )

    def has_the_sources_of(self, other: Snapshot) -> bool:
        ours, theirs = self.generation.inputs, other.generation.inputs
        return all(ours[key] == theirs[key] for key in ours.keys() & theirs.keys() if key.startswith(nodes.SOURCE))


def join(index: Index, snapshots: Sequence[Snapshot]) -> Generation:
    """They have one context. An input that two of them saw differently matches nothing afterwards."""
    joined = Generation.empty(snapshots[0].generation.context)
    for generation, _, sources, _ in snapshots:
        for key, value in generation.inputs.items():
            joined.inputs[key] = value if joined.inputs.get(key, value) == value else UNKNOWN
        for key, needs in generation.scopes.items():
            joined.scopes[key] = merge(joined.scopes.get(key, b""), needs)
        joined.states.update(generation.states)
        joined.modules.update(generation.modules)
        joined.first_imports.update(generation.first_imports)
        joined.walks.update(generation.walks)
        joined.blur(generation.blurred)
        for fingerprint, text in sources.items():
            index.add_source(fingerprint, text)
    for path in dict.fromkeys(path for snapshot in snapshots for path in snapshot.records):
        joined.files[path] = index.add_record(_joined_record(path, snapshots))
    return joined


def _joined_record(path: str, snapshots: Sequence[Snapshot]) -> FileRecord:
    records = [snapshot.records.get(path, FileRecord(b"", b"", {}, {})) for snapshot in snapshots]
    tests = {}
    for nodeid in dict.fromkeys(nodeid for record in records for nodeid in record.tests):
        results = [record.tests.get(nodeid, Result(PENDING, 0.0, 0, b"", False)) for record in records]
        fresh = [result for result, snapshot in zip(results, snapshots, strict=True) if nodeid in snapshot.ran]
        # Of several, the one that is least to be relied on.
        tests[nodeid] = max(fresh or results, key=lambda one: (one.outcome not in REUSABLE, one.outcome == FAILED))
    agree = all(record.tests.keys() == tests.keys() and record.views == records[0].views for record in records)
    needs, watched = merge(*(record.needs for record in records)), merge(*(record.watched for record in records))
    return FileRecord(needs, watched, tests, records[0].views if agree else {})
