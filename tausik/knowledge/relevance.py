"""The memories and decisions that bear on a task."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tausik.knowledge import index, records
from tausik.knowledge.records import KINDS, PROJECT, Record
from tausik.knowledge.stores import from_both
from tausik.knowledge.words import telling_words

_MOST_RELEVANT, _TASK_WORDS, _COMMON_ABOVE = 5, 16, 150


class Relevant(NamedTuple):
    records: list[Record]
    words: list[str]
    warnings: list[str]


def relevant(root: Path, texts: Sequence[str]) -> Relevant:
    """The memories and decisions in force that share most with the first telling words of these texts."""
    words = telling_words("\n".join(texts))[:_TASK_WORDS]

    def nearest(place: Path | None, db: sqlite3.Connection) -> list[tuple[float, Record]]:
        # A word that very many records have adds little to a score, and much to the time.
        rare = [word for word in words if not index.is_in_more_than(db, word, _COMMON_ABOVE)]
        found: dict[tuple[str, int], tuple[float, Record]] = {}
        for tried in filter(None, (rare, words if len(rare) < len(words) else [])):
            window = index.MOST_RANKED if tried is rare else _COMMON_ABOVE
            for score, kind, number in index.best(db, index.any_of(tried), KINDS, 10 * _MOST_RELEVANT, window):
                for record in records.load(place, db, kind, f"id = ? AND {records.is_current(kind)}", number):
                    found.setdefault((kind, number), (score, record))
                if len(found) == _MOST_RELEVANT:
                    return list(found.values())
        return list(found.values())

    found, warnings = from_both(root, KINDS, nearest)
    # A promoted record is in both stores.
    own = {record.uid for record in found if record.source == PROJECT}
    return Relevant(
        [one for one in found if one.source == PROJECT or one.uid not in own][:_MOST_RELEVANT], words, warnings
    )
