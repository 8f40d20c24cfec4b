"""The links, anchors and code spans of a Markdown file. What may be an example is passed over."""

import html
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate

from tausik.coherence.reading.facts import Document
from tausik.coherence.reading.prose import document, lines_of, loosely

_FENCE = re.compile(r"(?:[ \t>]|[-*+] |\d+[.)] )*+(`{3,}+(?!.*`)|~{3,}+)").match
_ITEM = re.compile(r"[ \t]*+(?:[-*+]|\d+[.)])[ \t]++").match
_HIDDEN = re.compile(
    r"\\[^\n]|(?<!`)(`{1,4}+)(?!`)(?P<span>(?:[^\n]|\n(?!\n)){1,500}?)(?<!`)\1(?!`)"
    r"|<!--.*?(?:-->|\Z)|<(pre|code|script)\b.*?(?:</\3>|\Z)|\$\$.*?(?:\$\$|\Z)",
    re.DOTALL,
)
_TITLE = r"""(?:\s++(?:"[^"\n]{0,300}"|'[^'\n]{0,300}'))?"""
_LINKS = (
    re.compile(rf"\[(?:[^\[\]]|\[[^\[\]]{{0,300}}\]){{0,500}}+\]\( *+(?:<([^<>\n]++)>|([^\s()<>]++)){_TITLE} *+\)"),
    re.compile(rf"!\[[^\[\]]{{0,500}}+\]\(([^\s()<>]++){_TITLE}\)(?=\])"),  # a picture inside a link
    re.compile(rf"^ {{0,3}}\[(?!\^)[^\]\n]{{1,300}}\]:[ \t]*+<?([^\s<>]++)>?{_TITLE}[ \t]*$", re.MULTILINE),
    re.compile(r"""<(?:a|img)\s[^<>]{0,500}?(?<![\w-])(?:href|src)=["']([^"'<>\n]++)["']""", re.IGNORECASE),
)
_HEADING = re.compile(r"(?:[ \t>]|[-*+] |\d+[.)] )*+#{1,6}+(.*)").match
_UNDERLINE = re.compile(r"[ \t>]*+(=++|-++)[ \t]*").fullmatch
_EXPLICIT = re.compile(
    r"""\b(?:id|name)=["']?([^"'\s>]++)|\{:? ?#([\w.:-]++)|^\(([^()\n]++)\)=|^:(?:name|label): (.+)"""
    r"|<h\d[^<>]*+>(.{1,300}?)</h\d>",
    re.MULTILINE | re.IGNORECASE,
)
_IS_GENERATED = re.compile(r"^:::|\{include\}|\{eval-rst\}|--8<--|\{%|\{!|^#.*\{\{", re.MULTILINE).search
_MARKUP = re.compile(r"\]\([^()]*+\)|\]\[[^\[\]]*+\]|<[^<>]*+>|\{[^{}]*+\}")


def read(text: bytes) -> Document:
    lines = lines_of(text)
    prose = list(_outside_code(lines))
    starts = list(accumulate((len(line) + 1 for line in prose), initial=0))
    spans = []

    def hide(found: re.Match[str]) -> str:
        spans.append((bisect_right(starts, found.start()), (found["span"] or "").strip()))
        return re.sub(r"[^\n]", " ", found[0])

    visible = _HIDDEN.sub(hide, "\n".join(prose))
    found = (link for pattern in _LINKS for link in pattern.finditer(visible))
    targets = ((link.start(link.lastindex or 0), link[link.lastindex or 0]) for link in found)
    links = sorted({(bisect_right(starts, start), html.unescape(target)) for start, target in targets})
    return document(lines, links, spans, None if _IS_GENERATED("\n".join(lines)) else _anchors(lines, prose), [])


def _outside_code(lines: list[str]) -> Iterator[str]:
    """Each line, or an empty one in place of code."""
    fence, margin = "", 0
    for line in lines:
        found, wide = _FENCE(line), line.expandtabs(4)
        indent = len(wide) - len(wide.lstrip())
        if fence or found:
            closes = fence and found and found[1].startswith(fence) and not line[found.end() :].strip()
            fence = "" if closes else fence or (found[1] if found else "")
            yield ""
        elif not line.strip() or indent >= margin + 4:
            yield ""
        else:
            margin = item.end() if (item := _ITEM(wide)) else min(margin, indent)
            yield line


def _anchors(lines: list[str], prose: list[str]) -> Iterator[str]:
    yield from (_MARKUP.sub("", "".join(groups)) for groups in _EXPLICIT.findall("\n".join(lines)))
    seen = Counter[str]()
    for line, following in zip(prose, [*prose[1:], ""], strict=True):
        if (marked := _HEADING(line)) or (line and _UNDERLINE(following)):
            title = html.unescape(marked[1] if marked else line)
            # Markup is text inside a code span; an emoji's name may or may not count; some renderers keep only ASCII.
            parts = title.split("`")
            rendered = "".join(part if place % 2 else _MARKUP.sub("", part) for place, part in enumerate(parts))
            spellings = (title, rendered, re.sub(r":\w+:", "", rendered), re.sub(r"[^ -~]", "", rendered))
            for slug in set(map(loosely, spellings)):
                yield f"{slug}{seen[slug] or ''}"
                seen[slug] += 1
