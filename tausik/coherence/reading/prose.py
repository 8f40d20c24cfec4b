"""What Markdown and reStructuredText have in common."""

import re
from collections.abc import Iterable

from tausik.coherence.reading.facts import Document
from tausik.coherence.reading.words import in_prose, joined

_IS_CITATION = re.compile(r"(?=.*(?:/|::))[\w./-]{1,300}\.\w{1,8}(?:::\w+)*(?:\[.*\]|:\d+)?").fullmatch
_PIN = re.compile(r"\b(?:install|add)[ \t]+[\"']?([\w.-]+)(?:\[[\w,-]*\])?==(\d[\w.]*\w)(?![\w.]*\*)")

Numbered = list[tuple[int, str]]


def lines_of(text: bytes) -> list[str]:
    return re.split(r"\r\n?|\n", text.decode("utf-8-sig"))


def loosely(anchor: str) -> str:
    """Renderers differ in what they make of punctuation, accents and letter case, so none of them counts."""
    import unicodedata

    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", anchor).casefold()))


def document(lines: list[str], links: Numbered, spans: Numbered, anchors: Iterable[str] | None) -> Document:
    pins = [(row, pin[0], pin[1]) for row, line in enumerate(lines, 1) if "==" in line for pin in _PIN.findall(line)]
    citations = [(row, span) for row, span in spans if len(span) < 1000 and _IS_CITATION(span)]
    named = None if anchors is None else joined(map(loosely, anchors))
    return Document(links, citations, named, joined(in_prose("\n".join(lines))), pins)
