"""Where a pattern matches. This also runs as a script, since only a process can be stopped in the middle of a match."""

import json
import re
import sys
from collections.abc import Iterable

MARKER = re.compile(r"\[redacted: [^\]\n]{1,64}\]")
Spans = list[tuple[int, int]]


def spans_in(texts: Iterable[str], pattern: str, flags: int) -> dict[int, Spans]:
    """By the text's number. An empty match, or one inside an earlier marker, is none."""
    found, matches = {}, re.compile(pattern, flags).finditer
    for number, text in enumerate(texts):
        spans = [match.span() for match in matches(text) if match[0]]
        for marker in MARKER.finditer(text) if spans else ():
            spans = [(start, end) for start, end in spans if start < marker.start() or end > marker.end()]
        if spans:
            found[number] = spans
    return found


if __name__ == "__main__":
    json.dump(spans_in(*json.load(sys.stdin)), sys.stdout)
