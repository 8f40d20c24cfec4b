"""What to redact: a literal text in any letter case, or a regular expression under a time limit."""

import json
import re
import subprocess
import sys
import warnings
from collections.abc import Iterable

from tausik.errors import TausikError
from tausik.knowledge.privacy import spellings
from tausik.knowledge.redaction import spans
from tausik.store.ledger import checked_text

SECONDS_ALLOWED = 3.0
_CHARACTERS_A_SECOND = 2_000_000
_SHORTEST_PIECE, _LONGEST_PIECE = 6, 120


class Matcher:
    def __init__(self, pattern: str, *, is_regex: bool) -> None:
        checked_text("pattern", pattern)
        self._pattern, self._is_regex = pattern, is_regex
        self.matched: set[str] = set() if is_regex else set(spellings(pattern))  # the spellings to look for in files
        try:
            with warnings.catch_warnings(action="ignore"):
                re.compile(pattern if is_regex else "")
        except (re.error, OverflowError, RecursionError) as error:
            # With no quotes or escapes, so that the position that `re` gives can be counted off.
            fix = "Correct it, or leave out --regex to redact it as literal text."
            raise TausikError("invalid-pattern", f"{pattern} is not a regular expression: {error}", fix) from error

    def find(self, texts: Iterable[str]) -> dict[str, spans.Spans]:
        """Those of the texts that match, and where."""
        distinct = list(dict.fromkeys(texts))
        if self._is_regex:
            found = self._in_a_process(distinct) if distinct else {}
        else:
            # The shortened forms make a slow pattern, and few texts need it.
            whole = re.compile("|".join(map(re.escape, spellings(self._pattern))), re.IGNORECASE).search
            distinct = [text for text in distinct if "..." in text or whole(text)]
            found = spans.spans_in(distinct, "|".join(_forms(self._pattern)), re.IGNORECASE)
        return {distinct[number]: where for number, where in found.items()}

    def remember(self, found: dict[str, spans.Spans]) -> None:
        pieces = (text[start:end] for text, where in found.items() for start, end in where)
        self.matched.update(
            one for one in pieces if self._is_regex or len(one) >= min(map(len, spellings(self._pattern)))
        )

    def _in_a_process(self, texts: list[str]) -> dict[int, spans.Spans]:
        seconds = SECONDS_ALLOWED + sum(map(len, texts)) / _CHARACTERS_A_SECOND
        question = json.dumps([texts, self._pattern, 0]).encode()
        command = [sys.executable, "-I", "-S", spans.__file__]
        try:
            answer = subprocess.run(command, input=question, capture_output=True, timeout=seconds, check=True).stdout
        except subprocess.TimeoutExpired as error:
            message = f"{self._pattern} was stopped after {seconds:.0f} s: it seems to backtrack without end"
            fix = "Avoid a repetition inside a repetition, as in (a+)+."
            raise TausikError("pattern-too-slow", message, fix) from error
        return {int(number): where for number, where in json.loads(answer).items()}


def _forms(text: str) -> list[str]:
    """As it is, and as pytest shortens it in a failure: its start, three dots, and its end."""
    sizes = range(min(len(text) - 1, _LONGEST_PIECE), _SHORTEST_PIECE - 1, -1)
    starts = (rf"{re.escape(text[:size])}(?=\.\.\.[^\s.])" for size in sizes)
    ends = "|".join(re.escape(text[-size:]) for size in sizes)
    return [*map(re.escape, spellings(text)), *starts, *([rf"(?<=\S\.\.\.)(?:{ends})"] if ends else [])]


def marked(text: str, where: spans.Spans, label: str) -> str:
    starts, ends = zip(*where, strict=True)
    return f"[redacted: {label}]".join(text[end:start] for end, start in zip((0, *ends), (*starts, None), strict=True))
