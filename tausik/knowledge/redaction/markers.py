"""What stands in the place of a redacted text."""

import re

from tausik.knowledge.spans import Spans

MARKER = re.compile(r"\[redacted: [^\]\n]{1,64}\]")


def marked(text: str, where: Spans, label: str) -> str:
    starts, ends = zip(*where, strict=True)
    return f"[redacted: {label}]".join(text[end:start] for end, start in zip((0, *ends), (*starts, None), strict=True))


def outside_markers(text: str, where: Spans) -> Spans:
    for marker in MARKER.finditer(text):
        where = [(start, end) for start, end in where if start < marker.start() or end > marker.end()]
    return where
