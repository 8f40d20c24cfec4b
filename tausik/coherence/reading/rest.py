"""The links and literals of a reStructuredText file. Sphinx holds its own references to their targets."""

import re
from collections.abc import Iterator

from tausik.coherence.reading.facts import Document
from tausik.coherence.reading.prose import document, lines_of

_LINK = re.compile(
    r"^\s*+\.\. (?:\|[^|]++\| )?(?:include|literalinclude|image|figure):: ++([^\s<]++)\s*$|<([^\s<>`]++)>`_"
    r"|:download:`(?:[^`<]*+<)?([^\s<>`]++)>?`"
)
_LITERAL = re.compile(r"``([^`]++)``|:file:`([^`]++)`")
_OPENS_CODE = re.compile(
    r"\s*+(?:\.\. (?:code|sourcecode|parsed-literal|raw|doctest|(?!.*::)(?![_\[]))|\.\.$|(?!\.\. ).*::\s*$)"
).match


def read(text: bytes) -> Document:
    lines = lines_of(text)
    prose = list(_outside_code(lines))
    links = [(row, "".join(groups)) for row, line in prose for groups in _LINK.findall(_LITERAL.sub(" ", line))]
    spans = [(row, "".join(groups)) for row, line in prose for groups in _LITERAL.findall(line)]
    return document(lines, links, spans, None)


def _outside_code(lines: list[str]) -> Iterator[tuple[int, str]]:
    margin = None  # of the line that opened a block of code, or a comment
    for row, line in enumerate(lines, 1):
        indent = len(line) - len(line.lstrip())
        if line.strip() and (margin is None or indent <= margin):
            margin = indent if _OPENS_CODE(line) else None
            if margin is None or not line.lstrip().startswith(".."):
                yield row, line
