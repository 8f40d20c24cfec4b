"""Puts one question to the index of the project and to that of the shared store."""

import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from tausik.errors import TausikError
from tausik.knowledge import index, records
from tausik.store.database import UNAVAILABLE, reading, writing

Item = TypeVar("Item")
Question = Callable[[Path | None, sqlite3.Connection], list[tuple[float, Item]]]


def from_both(root: Path, kinds: Sequence[str], ask: Question[Item]) -> tuple[list[Item], list[str]]:
    """Scores of two stores do not compare, so each counts against its own best. Trouble with the shared one is told."""
    with records.viewing(root) as db:
        is_behind = db is not None and index.is_behind(db, kinds)
        answers = [ask(root, db)] if db and not is_behind else []
    if is_behind:
        answers = [_after_indexing(root, kinds, ask)]
    warnings = []
    try:
        with records.viewing(None) as db:
            answers += [ask(None, db)] if db else []
    except TausikError as error:
        warnings.append(f"The shared store was not searched: {error.message}. {error.fix}")
    scored = [(score / (max(one[0] for one in answer) or 1), item) for answer in answers for score, item in answer]
    return [item for _, item in sorted(scored, key=lambda one: -one[0])], warnings


def _after_indexing(root: Path, kinds: Sequence[str], ask: Question[Item]) -> list[tuple[float, Item]]:
    """On a read-only or full disk, the index is brought up to date in memory."""
    try:
        with writing(root) as db:
            index.catch_up(db, kinds)
            return ask(root, db)
    except TausikError as error:
        if error.code != UNAVAILABLE:
            raise
    with reading(root) as stored, closing(sqlite3.connect(":memory:")) as db:
        assert stored is not None
        stored.backup(db)
        index.catch_up(db, kinds)
        return ask(root, db)
