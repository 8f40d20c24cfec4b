"""A long list is rolled up into counts."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tausik.store.database import reading

ROLL_UP_ABOVE = 25


class Listing(NamedTuple):
    total: int
    rows: list[dict[str, Any]] | None  # None when rolled up
    groups: list[dict[str, Any]] | None
    hidden_groups: int = 0


class View(NamedTuple):
    limit: int | None = None
    full: bool = False
    top_n: int | None = None
    max_lines: int | None = None


def listing(
    root: Path, table: str, columns: Sequence[str], filters: Mapping[str, object], keys: Sequence[str], view: View
) -> Listing:
    """`filters` maps a condition to its value, and one that is None does not apply. A limit keeps the newest."""
    given = {condition: value for condition, value in filters.items() if value is not None}
    source, values = f"{table} WHERE {' AND '.join(given) or 'true'}", list(given.values())
    if view.limit is not None:
        source, values = f"(SELECT * FROM {source} ORDER BY id DESC LIMIT ?)", [*values, view.limit]
    with reading(root) as db:
        if db is None:
            return Listing(0, [], None)
        by = ", ".join(keys)
        groups = db.execute(f"SELECT {by}, count(*) FROM {source} GROUP BY {by} ORDER BY count(*) DESC, {by}", values)
        counted = [dict(zip((*keys, "count"), group, strict=True)) for group in groups]
        total = sum(group["count"] for group in counted)
        if total <= ROLL_UP_ABOVE or view.full:
            rows = db.execute(f"SELECT {', '.join(columns)} FROM {source} ORDER BY id", values)
            return Listing(total, [dict(zip(columns, row, strict=True)) for row in rows], None)
    shown = min(cap for cap in (view.top_n, view.max_lines, len(counted)) if cap is not None)
    return Listing(total, None, counted[:shown], len(counted) - shown)
