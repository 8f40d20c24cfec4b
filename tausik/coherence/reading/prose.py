"""What Markdown and reStructuredText have in common."""

import re
from collections.abc import Iterable

from tausik.coherence.reading.facts import Document
from tausik.coherence.reading.words import in_prose, joined

_IS_CITATION = re.compile(r"(?=.*(?:/|::))[\w./-]{1,300}\.\w{1,8}(?:::\w+)*(?:\[.*\]|:\d+)?").fullmatch
# Outside a code span of its own, only a test's id and what a command is given to run.
_IN_TEXT = re.compile(
    r"(?<![\w./:-])([\w./-]{1,300}+(?<=\.py)(?:::\w++)++)"
    r"|\b(?:pytest|python3?|bash|sh) (?:-[\w-]++ ){0,5}+([\w./-]{1,300}\.(?:py|sh))(?![\w:])"
)
_PIN = re.compile(r"\b(?:install|add)[ \t]+[\"']?([\w.-]+)(?:\[[\w,-]*\])?==(\d[\w.]*\w)(?![\w.]*\*)")

Numbered = list[tuple[int, str]]


def lines_of(text: bytes) -> list[str]:
    return re.split(r"\r\n?|\n", text.decode("utf-8-sig"))


def loosely(anchor: str) -> str:
    """Renderers differ in what they make of punctuation, accents and letter case, so none of them counts."""
    import unicodedata

    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", anchor).casefold()))


def document(
    lines: list[str], links: Numbered, spans: Numbered, anchors: Iterable[str] | None, pages: Numbered
) -> Document:
    pins = [(row, pin[0], pin[1]) for row, line in enumerate(lines, 1) if "==" in line for pin in _PIN.findall(line)]
    citations = [(row, span) for row, span in spans if len(span) < 1000 and _IS_CITATION(span)]
    in_spans = {(row, span.partition("[")[0]) for row, span in citations}
    likely = ((row, line) for row, line in enumerate(lines, 1) if ".py" in line or ".sh" in line)
    in_text = {(row, "".join(groups)) for row, line in likely for groups in _IN_TEXT.findall(line)}
    citations += sorted(one for one in in_text - in_spans if _IS_CITATION(one[1]))
    named = None if anchors is None else joined(map(loosely, anchors))
    return Document(links, citations, named, joined(in_prose("\n".join(lines))), pins, pages)
