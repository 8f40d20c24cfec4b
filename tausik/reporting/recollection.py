"""The project's memories and decisions with their edges. The shared store is the user's, and stays out."""

from collections import defaultdict
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from tausik.knowledge import code, graph, records
from tausik.knowledge.records import KINDS
from tausik.store.database import reading, select
from tausik.store.home import is_initialised

_SHOWN = ("id", "type", "title", "content", "rejected", "tags", "task", "provenance", "created_at", "about", "notes")
_NO_LIMIT = -1


def entries(root: Path) -> list[dict[str, Any]]:
    anchors = _anchors(root)
    with reading(root) as db:
        # With a root, each record would look at its own anchors, and one file would be parsed again and again.
        loaded = [record for kind in KINDS for record in records.load(None, db, kind, "true")]
    anchored = (record._replace(about=anchors.get((record.kind, record.id), {})) for record in loaded)
    return [
        {name: getattr(record, name) for name in _SHOWN}
        | {"key": _key(record.kind, record.id), "current": not (record.archived_at or record.superseded_by)}
        for record in sorted(anchored, key=lambda record: (record.created_at, record.id), reverse=True)
    ]


def edges(root: Path) -> list[tuple[str, str, str]]:
    """The valid ones: source, relation and target."""
    return [
        (_key(edge.source_type, edge.source_id), edge.relation, _key(edge.target_type, edge.target_id))
        for edge in (graph.every(root, limit=_NO_LIMIT) if is_initialised(root) else ())
    ]


def _anchors(root: Path) -> dict[tuple[str, int], dict[str, str | None]]:
    staleness = lru_cache(partial(code.staleness, root))
    query = "SELECT kind, record, path, name, checksum, fingerprint FROM anchors ORDER BY path, name, checksum"
    found: dict[tuple[str, int], dict[str, str | None]] = defaultdict(dict)
    for kind, number, path, name, *seen in select(root, query):
        found[kind, number][code.place_of(path, name)] = staleness(path, name, *seen)
    return found


def _key(kind: str, number: int) -> str:
    return f"{kind}-{number}"
