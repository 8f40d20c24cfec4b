"""Search across tasks, the journal, memory and decisions, and the shared store."""

import sqlite3
from pathlib import Path
from typing import NamedTuple

from tausik.knowledge import index, records
from tausik.knowledge.index import ARCHIVED, JOURNAL, TASK
from tausik.knowledge.records import DECISION, KINDS, MEMORY, PROJECT, SHARED, one_line
from tausik.knowledge.stores import from_both
from tausik.knowledge.words import WORD, distinct_words, normalised, telling_words, terms_of

SCOPES = {
    "all": (MEMORY, DECISION, TASK, JOURNAL),
    "tasks": (TASK, JOURNAL),
    "memory": (MEMORY,),
    "decisions": (DECISION,),
}
_MOST_WORDS, _SNIPPET = 64, 160


class Hit(NamedTuple):
    source: str  # project or shared
    kind: str
    id: int | str  # a task's slug, for its journal too
    name: str
    title: str
    snippet: str
    notes: list[str]  # a task's status; archived, superseded, possibly stale; a shared record's origin


class Found(NamedTuple):
    hits: list[Hit]
    words: list[str]
    has_all_words: bool  # False: nothing had, so the hits have some of them, or words that begin so
    warnings: list[str]


def search(root: Path, query: str, scope: str = "all", limit: int = 20, *, archived: bool = False) -> Found:
    kinds = SCOPES[records.chosen("scope", scope, SCOPES)]
    kinds += (ARCHIVED,) if archived and MEMORY in kinds else ()
    words = distinct_words(query)[:_MOST_WORDS]
    wanted = {term for word in words for term in terms_of(word)}

    def ask(expression: str) -> tuple[list[Hit], list[str]]:
        def hits(place: Path | None, db: sqlite3.Connection) -> list[tuple[float, Hit]]:
            best = (
                index.best(db, expression, [kind for kind in kinds if place or kind in KINDS], limit) if words else []
            )
            return [(score, _hit(place, db, kind, number, wanted)) for score, kind, number in best]

        return from_both(root, kinds, hits)

    found, warnings = ask(index.all_of(words))
    if found or not words:
        return Found(found[:limit], words, True, warnings)
    found, warnings = ask(index.any_of(telling_words(" ".join(words)) or words, as_prefixes=True))
    return Found(found[:limit], words, False, warnings)


def _hit(root: Path | None, db: sqlite3.Connection, kind: str, number: int, wanted: set[str]) -> Hit:
    _, body, _ = index.texts_of(db, kind, number) or ("", "", "")
    snippet = _snippet(body, wanted)
    if kind in KINDS:
        record = records.numbered(root, db, kind, number)
        return Hit(PROJECT if root else SHARED, kind, number, record.name, record.title, snippet, record.notes)
    task = "?" if kind == TASK else "(SELECT task FROM journal WHERE id = ?)"
    slug, title, status = db.execute(f"SELECT slug, title, status FROM tasks WHERE id = {task}", (number,)).fetchone()
    return Hit(PROJECT, kind, slug, f"{kind} {slug}", title, snippet, [status])


def _snippet(body: str, wanted: set[str]) -> str:
    """The text around the first word that matched."""
    text = " ".join(body.split())
    plain = normalised(text)
    initials = {term[0] for term in wanted}
    for word in WORD.finditer(plain):
        may_match = not initials.isdisjoint(word[0].casefold())  # spares stemming the rest
        if may_match and not wanted.isdisjoint(terms_of(word[0])):
            start = plain.rfind(" ", max(0, word.start() - _SNIPPET // 2), max(0, word.start() - _SNIPPET // 4)) + 1
            start = start or (word.start() if word.start() > _SNIPPET // 2 else 0)
            return "..." * bool(start) + one_line((text if len(text) == len(plain) else plain)[start:], _SNIPPET)
    return one_line(text, _SNIPPET)
