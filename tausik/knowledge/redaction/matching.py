"""What to redact: a literal text in any letter case, or a regular expression under a time limit."""

import re
import sqlite3
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from tausik.errors import TausikError
from tausik.knowledge.expressions import spans_in_time
from tausik.knowledge.privacy import spellings
from tausik.knowledge.redaction.markers import outside_markers
from tausik.knowledge.spans import Spans, spans_in
from tausik.store.ledger import checked_text

_LONGEST_PATTERN = 10_000
_AT_ONCE = 200
_SHORTEST_PIECE, _LONGEST_PIECE = 6, 120


class Matcher:
    def __init__(self, pattern: str, *, is_regex: bool) -> None:
        checked_text("pattern", pattern)
        if len(pattern) > _LONGEST_PATTERN:
            message = f"the pattern is over {_LONGEST_PATTERN:,} characters"
            raise TausikError("invalid-pattern", message, "Redact it in parts, or with --regex.")
        self._pattern, self._is_regex = pattern, is_regex
        self.matched: set[str] = set() if is_regex else set(spellings(pattern))  # the spellings to look for in files
        self._has_whole = _finder(spellings(pattern))
        self._has_an_end = _finder([pattern[:_SHORTEST_PIECE], pattern[-_SHORTEST_PIECE:]])
        try:
            with warnings.catch_warnings(action="ignore"):
                re.compile(pattern if is_regex else "")
        except (re.error, OverflowError, RecursionError) as error:
            # With no quotes or escapes, so that the position that `re` gives can be counted off.
            fix = "Correct it, or leave out --regex to redact it as literal text."
            raise TausikError("invalid-pattern", f"{pattern} is not a regular expression: {error}", fix) from error

    def may_be_in(self, stored: str) -> bool:
        """False only where nothing matches: neither the text nor, if that is JSON, any string in it."""
        return "\\" in stored or self._is_worth_searching(stored)

    def find(self, texts: Iterable[str]) -> dict[str, Spans]:
        """Those of the texts that match, and where. An empty match, or one inside an earlier marker, is none."""
        distinct = list(dict.fromkeys(filter(self._is_worth_searching, texts)))
        if self._is_regex:
            found = spans_in_time(distinct, [self._pattern], 0, self._pattern)
        else:
            found = spans_in(distinct, ["|".join(_forms(self._pattern))], re.IGNORECASE) if distinct else {}
        pairs = ((distinct[number], outside_markers(distinct[number], where)) for number, where in found.items())
        return {text: where for text, where in pairs if where}

    def remember(self, found: dict[str, Spans]) -> None:
        pieces = (text[start:end] for text, where in found.items() for start, end in where)
        self.matched.update(
            one for one in pieces if self._is_regex or len(one) >= min(map(len, spellings(self._pattern)))
        )

    def _is_worth_searching(self, text: str) -> bool:
        """The shortened forms make a slow pattern, and few texts need it."""
        return self._is_regex or self._has_whole(text) or ("..." in text and self._has_an_end(text))


def sifted(rows: sqlite3.Cursor, may_hold: Callable[[str], bool]) -> Iterator[Any]:
    """Without those whose last value is a text that cannot match. Many short texts are ruled out at once."""
    while some := rows.fetchmany(_AT_ONCE):
        values = [row[-1] for row in some]
        if {*map(type, values)} != {str} or may_hold("\n".join(values)):
            yield from (row for row in some if not isinstance(row[-1], str) or may_hold(row[-1]))


def _finder(pieces: list[str]) -> Callable[[str], bool]:
    """Whether a text has one of them in any letter case. Within ASCII that needs no pattern, which is much slower."""
    search = re.compile("|".join(map(re.escape, pieces)), re.IGNORECASE).search
    lowered = [piece.lower() for piece in pieces] if all(map(str.isascii, pieces)) else None

    def is_in(text: str) -> bool:
        return any(map(text.lower().__contains__, lowered)) if lowered and text.isascii() else bool(search(text))

    return is_in


def _forms(text: str) -> list[str]:
    """As it is, and as pytest shortens it in a failure: its start, three dots, and its end."""
    sizes = range(min(len(text) - 1, _LONGEST_PIECE), _SHORTEST_PIECE - 1, -1)
    starts = (rf"{re.escape(text[:size])}(?=\.\.\.[^\s.])" for size in sizes)
    ends = "|".join(re.escape(text[-size:]) for size in sizes)
    return [*map(re.escape, spellings(text)), *starts, *([rf"(?<=\S\.\.\.)(?:{ends})"] if ends else [])]
