"""Edges between memories and decisions. An edge is never deleted: it stops being valid."""

import sqlite3
from pathlib import Path
from typing import Any, NamedTuple

from tausik.errors import TausikError
from tausik.knowledge import records
from tausik.knowledge.records import KINDS, MEMORY, RELATIONS
from tausik.store.ledger import Ledger, now

Node = tuple[str, int]  # kind and id
_TOUCHES = "(source_type = ? AND source_id = ? OR target_type = ? AND target_id = ?)"
_SUPERSEDES = """WITH RECURSIVE older (kind, id) AS (
        SELECT ?, ? UNION SELECT target_type, target_id FROM edges JOIN older ON source_type = kind
        AND source_id = older.id WHERE relation = 'supersedes' AND valid_to IS NULL
    ) SELECT 1 FROM older WHERE kind = ? AND id = ?"""


class Edge(NamedTuple):
    id: int
    source_type: str
    source_id: int
    target_type: str
    target_id: int
    relation: str
    confidence: float
    reason: str | None
    created_by: str | None
    created_at: str
    valid_to: str | None
    invalidated_by: int | None
    source_title: str | None  # None: it was deleted
    target_title: str | None

    @property
    def ends(self) -> dict[Node, str | None]:
        return {
            (self.source_type, self.source_id): self.source_title,
            (self.target_type, self.target_id): self.target_title,
        }


class Related(NamedTuple):
    hops: int
    kind: str
    id: int
    title: str | None
    edge: Edge  # the last one on the shortest way to it


def link(
    root: Path, source: Node, target: Node, relation: str, confidence: float = 1, created_by: str | None = None
) -> Edge:
    if not 0 <= confidence <= 1:
        raise TausikError("invalid-confidence", f"{confidence} is not from 0 to 1", "Give a number such as 0.8.")
    author = records.prose("author", created_by) if created_by else None
    with records.changing(root) as ledger:
        ends = _existing(root, ledger.db, source), _existing(root, ledger.db, target)
        relation = records.chosen("relation", relation, RELATIONS)
        return _numbered(ledger.db, connect(ledger, *ends, relation, confidence=confidence, created_by=author))


def connect(ledger: Ledger, source: Node, target: Node, relation: str, **fields: Any) -> int:
    if source == target:
        raise TausikError("invalid-edge", "a record cannot be linked to itself", "Name two different records.")
    if relation == "supersedes" and ledger.db.execute(_SUPERSEDES, (*target, *source)).fetchone():
        message = f"{target[0]} #{target[1]} supersedes {source[0]} #{source[1]} already, so neither would stand"
        raise TausikError("invalid-edge", message, "Run `tausik memory graph`, and unlink that edge first.")
    row = dict(zip(Edge._fields[1:6], (*source, *target, relation), strict=True))
    for twin in _edges(ledger.db, " AND ".join(f"{name} = ?" for name in row) + " AND valid_to IS NULL", *row.values()):
        fix = f"To change it, run `tausik memory unlink {twin.id}` first."
        raise TausikError("edge-exists", f"edge #{twin.id} says that already", fix)
    records.revise(ledger, *source, "linked")
    return ledger.add_row("edges", **row, **fields)


def unlink(root: Path, number: int, replacement: int | None = None) -> Edge:
    with records.changing(root) as ledger:
        edge = _valid(ledger.db, number)
        if replacement is not None and _valid(ledger.db, replacement) == edge:
            raise TausikError("invalid-edge", "an edge cannot replace itself", "Name another edge.")
        _invalidate(ledger, edge, replacement)
        return _numbered(ledger.db, number)


def isolate(ledger: Ledger, kind: str, number: int) -> None:
    for edge in _edges(ledger.db, f"{_TOUCHES} AND valid_to IS NULL", *(kind, number) * 2):
        _invalidate(ledger, edge, None)


def related(root: Path, start: Node, hops: int = 1, *, invalid: bool = False) -> list[Related]:
    """Nearest first, along edges in either direction."""
    with records.viewing(root) as db:
        start = _existing(root, db, start)
        assert db is not None
        found, seen, waiting = [], {start}, [(0, start)]
        for distance, node in waiting:
            edges = _edges(db, f"{_TOUCHES} AND (? OR valid_to IS NULL)", *node * 2, invalid) if distance < hops else []
            for edge in sorted(edges):
                for other in edge.ends.keys() - seen:
                    seen.add(other)
                    waiting.append((distance + 1, other))
                    found.append(Related(distance + 1, *other, edge.ends[other], edge))
        return found


def every(
    root: Path,
    *,
    kind: str | None = None,
    number: int | None = None,
    relation: str | None = None,
    invalid: bool = False,
    limit: int = 50,
) -> list[Edge]:
    """Newest first. A number with no kind is a memory's."""
    kind = records.chosen("kind", kind, KINDS) if kind else None if number is None else MEMORY
    relation = relation and records.chosen("relation", relation, RELATIONS)
    ends = "coalesce(?, source_type) IN (source_type, target_type)" if number is None else _TOUCHES
    node = (kind,) if number is None else (kind, number) * 2
    condition = f"{ends} AND relation = coalesce(?, relation) AND (? OR valid_to IS NULL) ORDER BY id DESC LIMIT ?"
    with records.viewing(root) as db:
        return _edges(db, condition, *node, relation, invalid, limit) if db else []


def _edges(db: sqlite3.Connection, condition: str, *values: object) -> list[Edge]:
    titles = (
        f"CASE {end}_type WHEN 'memory' THEN (SELECT title FROM memory WHERE id = {end}_id)"
        f" ELSE (SELECT decision FROM decisions WHERE id = {end}_id) END"
        for end in ("source", "target")
    )
    columns = ", ".join([*Edge._fields[:-2], *titles])
    return list(map(Edge._make, db.execute(f"SELECT {columns} FROM edges WHERE {condition}", values)))


def _numbered(db: sqlite3.Connection, number: int) -> Edge:
    for edge in _edges(db, "id = ?", number):
        return edge
    raise TausikError("unknown-edge", f"there is no edge #{number}", "Run `tausik memory graph`.")


def _valid(db: sqlite3.Connection, number: int) -> Edge:
    if (edge := _numbered(db, number)).valid_to:
        raise TausikError("invalid-edge", f"edge #{number} was unlinked at {edge.valid_to}", "Name a valid edge.")
    return edge


def _existing(root: Path, db: sqlite3.Connection | None, node: Node) -> Node:
    record = records.numbered(root, db, records.chosen("kind", node[0], KINDS), node[1])
    return record.kind, record.id


def _invalidate(ledger: Ledger, edge: Edge, replacement: int | None) -> None:
    ledger.revise_row("edges", "id", edge.id, valid_to=now(), invalidated_by=replacement)
    records.revise(ledger, edge.source_type, edge.source_id, "unlinked")
