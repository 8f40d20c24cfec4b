"""A text may cite "decision #12". The number is this clone's, so a file has the start of the record's uid instead."""

import re
import sqlite3
from collections.abc import Callable, Mapping
from typing import Any

from tausik.knowledge.records import DECISION, MEMORY, TABLES, TYPES
from tausik.sync.pages import UID_IN_NAME

_WORDS = rf"decisions?|решени\w{{1,3}}|memory|memories|памят[ьи]|dead[ -]end|{'|'.join(TYPES)}"
_NUMBER, _UID = r"#[1-9][0-9]{0,17}\b", rf"@[0-9a-f]{{{UID_IN_NAME}}}\b"
_CITED = r"(?i)(?<!shared )\b({0}) ?{1}(?:(?:, | and | и ){1})*"


def portable(db: sqlite3.Connection, value: Any) -> Any:
    def uid_of(word: str, mark: str) -> str:
        kind, type_ = _kind(word), re.sub("[ -]", "_", word)
        # "Pattern #2" may be plain prose, unless memory #2 is a pattern.
        condition, values = ("AND type = ?", [type_]) if type_ in TYPES else ("", [])
        rows = db.execute(f"SELECT uid FROM {TABLES[kind]} WHERE id = ? {condition}", (int(mark[1:]), *values))
        return next((f"@{uid[:UID_IN_NAME]}" for (uid,) in rows), mark)

    return _rewritten(value, _NUMBER, uid_of)


def local(db: sqlite3.Connection, value: Any, coming: Mapping[tuple[str, str], int]) -> Any:
    """`coming` has the numbers of records that are not stored yet, by kind and the start of their uid."""

    def number_of(word: str, mark: str) -> str:
        kind, start = _kind(word), mark[1:]
        rows = db.execute(f"SELECT id FROM {TABLES[kind]} WHERE uid BETWEEN ? AND ?", (start, f"{start}g"))
        number = next((number for (number,) in rows), coming.get((kind, start)))
        return f"#{number}" if number else mark

    return _rewritten(value, _UID, number_of)


def is_dangling(value: Any) -> bool:
    return bool(_rewritten(value, _UID, lambda *_: "") != value)


def _kind(word: str) -> str:
    return DECISION if word.startswith(("decision", "решени")) else MEMORY


def _rewritten(value: Any, mark: str, change: Callable[[str, str], str]) -> Any:
    if isinstance(value, list):
        return [_rewritten(one, mark, change) for one in value]
    if isinstance(value, dict):
        return {key: _rewritten(one, mark, change) for key, one in value.items()}
    if not isinstance(value, str) or mark[0] not in value:
        return value

    def each(cited: re.Match[str]) -> str:
        return re.sub(mark, lambda found: change(cited[1].lower(), found[0]), cited[0])

    return re.sub(_CITED.format(_WORDS, mark), each, value)
