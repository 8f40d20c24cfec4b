"""The full-text index: one FTS5 table, in which each kind of record has a range of row ids."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from tausik.knowledge.words import terms_in, terms_of

ARCHIVED, MEMORY, DECISION, TASK, JOURNAL = _KINDS = ("archived", "memory", "decision", "task", "journal")
MOST_RANKED = 2000
_RANGE = 1 << 40
_RANK = "bm25(words, 4, 1, 2)"  # the weights of the title, the body and the tags
# The table; what serves as the title; the texts and the JSON lists that make the body; the tags.
_SOURCES = {
    MEMORY: ("memory", "title", ["content"], [], "tags"),
    DECISION: ("decisions", "decision", ["rationale"], ["rejected"], "tags"),
    TASK: ("tasks", "title", ["goal", "scope", "scope_exclude", "rollback_plan"], ["criteria", "plan"], "'[]'"),
    JOURNAL: ("journal", "''", ["message"], [], "'[]'"),
}


def is_behind(db: sqlite3.Connection, kinds: Collection[str]) -> bool:
    tables = (_SOURCES[kind][0] for kind in kinds if kind in _SOURCES)
    return any(db.execute("SELECT 1 FROM unindexed WHERE source = ?", (table,)).fetchone() for table in tables)


def catch_up(db: sqlite3.Connection, kinds: Collection[str] = (MEMORY, DECISION)) -> None:
    """Read the rows that were added, changed or deleted. Needs a write transaction."""
    for kind in (kind for kind in kinds if kind in _SOURCES and is_behind(db, [kind])):
        table = _SOURCES[kind][0]
        for (number,) in db.execute("SELECT id FROM unindexed WHERE source = ?", (table,)).fetchall():
            for old in (ARCHIVED, MEMORY) if kind == MEMORY else (kind,):
                db.execute("DELETE FROM words WHERE rowid = ?", (_first(old) + number,))
            if texts := texts_of(db, kind, number):
                is_archived = "SELECT 1 FROM memory WHERE id = ? AND archived_at IS NOT NULL"
                new = ARCHIVED if kind == MEMORY and db.execute(is_archived, (number,)).fetchone() else kind
                row = (_first(new) + number, *(" ".join(terms_in(text)) for text in texts))
                db.execute("INSERT INTO words (rowid, title, body, tags) VALUES (?, ?, ?, ?)", row)
        db.execute("DELETE FROM unindexed WHERE source = ?", (table,))


def texts_of(db: sqlite3.Connection, kind: str, number: int) -> tuple[str, str, str] | None:
    """The title, the body and the tags."""
    table, title, texts, lists, tags = _SOURCES[kind]
    row = db.execute(f"SELECT {', '.join([title, tags, *texts, *lists])} FROM {table} WHERE id = ?", (number,))
    for title, tags, *body in row:
        listed = (item for value in body[len(texts) :] for item in _items(value))
        return title, "\n".join(filter(None, [*body[: len(texts)], *listed])), " ".join(_items(tags))
    return None


def all_of(words: Iterable[str]) -> str:
    return " AND ".join(map(_expression, words))


def any_of(words: Iterable[str], *, as_prefixes: bool = False) -> str:
    return " OR ".join(_expression(word, "*" if as_prefixes and len(word) > 3 else "") for word in words)


def newest(db: sqlite3.Connection, query: str, kind: str, most: int) -> list[int]:
    rows = db.execute(
        "SELECT rowid FROM words WHERE words MATCH ? AND rowid BETWEEN ? AND ? ORDER BY rowid DESC LIMIT ?",
        (query, _first(kind), _first(kind) + _RANGE - 1, most),
    )
    return [rowid - _first(kind) for (rowid,) in rows]


def is_in_more_than(db: sqlite3.Connection, word: str, count: int) -> bool:
    """Of the memories and decisions."""
    query = "SELECT 1 FROM words WHERE words MATCH ? AND rowid BETWEEN ? AND ? LIMIT 1 OFFSET ?"
    return bool(db.execute(query, (_expression(word), _first(MEMORY), _first(TASK) - 1, count)).fetchone())


def best(
    db: sqlite3.Connection, query: str, kinds: Sequence[str], most: int, window: int = MOST_RANKED
) -> list[tuple[float, str, int]]:
    """The score, kind and id of the best matches, best first.

    Scoring takes time for each row. Where more than `window` of a kind match, the newest of them are scored, with as
    many again that match in their title.
    """
    scores: dict[tuple[str, int], float] = {}
    for kind in kinds:
        last = _first(kind) + _RANGE - 1
        for expression in (query, f"title: ({query})"):
            matching = "FROM words WHERE words MATCH ? AND rowid BETWEEN ? AND ?"
            values = (expression, _first(kind), last)
            cut = db.execute(f"SELECT rowid {matching} ORDER BY rowid DESC LIMIT 1 OFFSET {window}", values).fetchone()
            values = (expression, cut[0] + 1 if cut else _first(kind), last)
            rows = db.execute(f"SELECT rowid, {_RANK} AS s {matching} ORDER BY s, rowid DESC LIMIT ?", (*values, most))
            for rowid, score in rows:
                scores.setdefault((MEMORY if kind == ARCHIVED else kind, rowid - _first(kind)), -score)
            if not cut:
                break
    return sorted(((score, *key) for key, score in scores.items()), key=lambda one: (-one[0], -one[2]))[:most]


def _expression(word: str, suffix: str = "") -> str:
    """A term holds no quote, so nothing that was typed can be taken for FTS5's syntax."""
    *parts, whole = terms_of(word)
    return f'("{whole}"{suffix} OR "{" ".join(parts)}")' if parts else f'"{whole}"{suffix}'


def _first(kind: str) -> int:
    return _KINDS.index(kind) * _RANGE


def _items(stored: str) -> list[str]:
    items: list[Any] = json.loads(stored)
    return [item["step"] if isinstance(item, dict) else item for item in items]
