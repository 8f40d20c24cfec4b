"""Where patterns match. This also runs as a script, since only a process can be stopped in the middle of a match."""

import json
import re
import sys
from collections.abc import Iterable

Spans = list[tuple[int, int]]


def spans_in(texts: Iterable[str], patterns: Iterable[str], flags: int) -> dict[int, Spans]:
    """By the number of each text that matches. An empty match has no span."""
    found, compiled = {}, [re.compile(pattern, flags) for pattern in patterns]
    for number, text in enumerate(texts):
        if spans := [match.span() for pattern in compiled for match in pattern.finditer(text)]:
            found[number] = [(start, end) for start, end in spans if start < end]
    return found


if __name__ == "__main__":
    json.dump(spans_in(*json.load(sys.stdin)), sys.stdout)
