"""The links and literals of a reStructuredText file. Labels are not read: a docstring or another site may have one."""

import re
from collections.abc import Iterator

from tausik.coherence.reading.facts import Document
from tausik.coherence.reading.prose import document, lines_of

_LINK = re.compile(
    r"^\s*+\.\. (?:\|[^|]++\| )?(?:include|literalinclude|image|figure):: ++([^\s<]++)\s*$|<([^\s<>`]++)>`_"
    r"|:download:`(?:[^`<]*+<)?([^\s<>`]++)>?`"
)
_PAGE = re.compile(r"(?<![\w:+]):doc:`(?:[^`<]*+<)?([\w./-]++)>?`")
_ENTRY = re.compile(r"(?:[^<]*+<)?([\w./-]++)>?").fullmatch
_LITERAL = re.compile(r"``([^`]++)``|:file:`([^`]++)`")
_OPENS_CODE = re.compile(
    r"\s*+(?:\.\. (?:code|sourcecode|parsed-literal|raw|doctest|(?!.*::)(?![_\[]))|\.\.$|(?!\.\. ).*::\s*$)"
).match


def read(text: bytes) -> Document:
    lines = lines_of(text)
    prose = list(_outside_code(lines))
    links = [(row, "".join(groups)) for row, line in prose for groups in _LINK.findall(_LITERAL.sub(" ", line))]
    spans = [(row, "".join(groups)) for row, line in prose for groups in _LITERAL.findall(line)]
    pages = [(row, page) for row, line in prose for page in _PAGE.findall(_LITERAL.sub(" ", line))]
    return document(lines, links, spans, None, [*pages, *_contents(prose)])


def _contents(prose: list[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """The entries of each toctree."""
    margin = None
    for row, line in prose:
        indent = len(line) - len(line.lstrip())
        if margin is None or indent <= margin:
            margin = indent if line.strip() == ".. toctree::" else None
        elif entry := _ENTRY(line.strip()):
            yield row, entry[1]


def _outside_code(lines: list[str]) -> Iterator[tuple[int, str]]:
    margin = None  # of the line that opened a block of code, or a comment
    for row, line in enumerate(lines, 1):
        indent = len(line) - len(line.lstrip())
        if line.strip() and (margin is None or indent <= margin):
            margin = indent if _OPENS_CODE(line) else None
            if margin is None or not line.lstrip().startswith(".."):
                yield row, line
