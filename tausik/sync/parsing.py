"""Reads a state file, as TAUSIK wrote it or as a person has left it."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import yaml

from tausik.errors import TausikError
from tausik.knowledge.records import KINDS, one_line
from tausik.knowledge.redaction.markers import MARKER
from tausik.sync import shapes
from tausik.sync.pages import JOURNAL, Line, Page, buried
from tausik.sync.printing import GIT_MARKER, LIST_SECTIONS, TEXT_SECTIONS, VERSIONS, line_check
from tausik.sync.shapes import DELETED, EDGE, SHAPES, TASK
from tausik.sync.sources import excess
from tausik.sync.versions import Field, checksum, checksum_in

_DEEPEST = 4
_CONFLICTS = "conflicts"
_HEADINGS = {heading.lower(): name for name, heading in (TEXT_SECTIONS | LIST_SECTIONS).items()}
_HEADINGS |= {name: name for name in (*_HEADINGS.values(), JOURNAL, _CONFLICTS)}
_BULLET = re.compile(r"\s*(?:[-*+]|\d{1,3}[.)])(?:\s+|$)")
_ENTRY = re.compile(r"([^[]*)\[([\w -]{1,40})\] *(.*)")
_STAMP = re.compile(r"([0-9a-f]{32})\.([0-9]{1,9})\.([0-9a-f]{4})")
_HISTORY = re.compile(r"([\w-]+):((?: [0-9]{1,9}-[0-9a-f]{8}[rx]?| /)*)", re.ASCII)
Numbered = list[tuple[int, str]]


class _FaultError(Exception):
    """Its arguments are a line's number and what is wrong there."""


def parsed(kind: str, path: str, data: bytes | None) -> Page:
    """`data` is None where the file is too large to read."""
    try:
        return _page(kind, path.rpartition("/")[2], _lines(data))
    except _FaultError as error:
        fix = "Correct it, or delete it and run `tausik state export`. The other files were not held up."
        raise TausikError("state-invalid", f"{path}:{error.args[0]}: {error.args[1]}", fix) from error


def _lines(data: bytes | None) -> Numbered:
    if problem := excess(data):
        raise _FaultError(1, f"it is {problem}")
    assert data is not None
    try:
        text = data.decode("utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise _FaultError(data.count(b"\n", 0, error.start) + 1, "it is not UTF-8") from error
    lines = [line.rstrip() for line in re.split(r"\r\n|\r|\n", text)]
    for number, line in enumerate(lines, 1):
        if GIT_MARKER.match(line) and line[0] != "=":  # a rule of = alone may underline a heading
            raise _FaultError(number, "it holds git's conflict markers")
    return list(enumerate(lines, 1))


def _page(kind: str, name: str, lines: Numbered) -> Page:
    rules = [number for number, line in lines if line == "---"][:2]
    if len(rules) < 2 or any(line for _, line in lines[: rules[0] - 1]):
        raise _FaultError(1, "it does not begin with keys and values between two lines of ---")
    said = _keys(lines[rules[0] : rules[1] - 1])
    sections, history = _sections(lines[rules[1] :])
    stamps = dict(map(_history, history))
    with _at(said.get("uid", (1,))[0], "uid"):
        given = said.pop("uid", (1, None))[1]
        uid = shapes.uid(given) if given else _digest(kind, name.lower())
    with _at(said.get(DELETED, (1,))[0], DELETED):
        is_gone = shapes.flag(said.pop(DELETED, (1, None))[1] or "no")
    if is_gone and not any(field.heads for field in stamps.values()):
        return Page(kind, uid, {name: field for name, field in stamps.items() if field.seen}, is_gone=True)
    journal = dict(_journal(uid, sections.pop(JOURNAL, []))) if kind == TASK else {}
    rivals = [item for line in sections.pop(_CONFLICTS, []) for item in _keys([line]).items()]
    for field, body in ((field, body) for field, body in sections.items() if any(line for _, line in body)):
        if said.get(field, (0, None))[1] is not None:
            raise _FaultError(body[0][0], f"{field} is given twice")
        whole = "\n".join(line for _, line in body).strip()
        said[field] = body[0][0], list(_items(field, body)) if field in LIST_SECTIONS else whole
    values: dict[str, list[Any]] = defaultdict(lambda: [None])
    for field, (number, value) in said.items():
        values[field] = [_read(kind, field, number, value)]
    for field, (number, value) in rivals:
        values[field] = [True] if field == DELETED else [*values[field], _read(kind, field, number, value)]
    for field in (field for field in SHAPES[kind].required if None in values[field]):
        raise _FaultError(said.get(field, (rules[0],))[0], f"it lacks {field}")
    names = (name for name in values.keys() | stamps.keys() if _reader(kind, name) or name == DELETED)
    fields = {name: _field(stamps.get(name, Field()), values[name]) for name in names}
    page = Page(kind, uid, {name: field for name, field in fields.items() if field.seen}, journal)
    return buried(page) if is_gone else page


def _field(stamped: Field, values: list[Any]) -> Field:
    """Values that are not those of the stamp were put there by hand, and replace what it names."""
    by_checksum = {checksum(value): value for value in values}
    if by_checksum.keys() == set(map(checksum_in, stamped.heads)):
        return stamped._replace(heads={version: by_checksum[checksum_in(version)] for version in stamped.heads})
    if values == [None] and not stamped.seen:
        return stamped
    return stamped.replaced_by(values[:1])


def _reader(kind: str, name: str) -> shapes.Reader | None:
    return (
        shapes.edge if kind in KINDS and re.fullmatch(f"{EDGE}[0-9a-f]{{32}}", name) else SHAPES[kind].fields.get(name)
    )


def _read(kind: str, name: str, number: int, value: Any) -> Any:
    if not (read := _reader(kind, name)):
        raise _FaultError(number, f"a {kind} has no {one_line(name)!r}. If a newer tausik wrote it, upgrade")
    with _at(number, name):
        return None if value is None or value == "" else read(value)


def _sections(lines: Numbered) -> tuple[dict[str, Numbered], Numbered]:
    """Each section's lines without their fence, and the lines of the comment that holds the versions."""
    sections: dict[str, Numbered] = {}
    history: Numbered = []
    body: Numbered | None = None
    until, opened = None, 0
    for number, line in lines:
        if until and line.strip() == until and (until == "-->" or line == until):
            until = None
        elif until == "-->":
            history += [(number, line)] * bool(line)
        elif not until and line.strip().lower() == VERSIONS:
            until, opened = "-->", number
        elif not until and line[:1] == "#" and (name := _HEADINGS.get(line.lstrip("#").strip().lower())):
            body = sections.setdefault(name, [])
        elif body is None:
            if line:
                raise _FaultError(number, "this text is under no heading that is known")
        elif not until and not body and (fence := re.fullmatch("(```+)text", line.lower())):
            until, opened = fence[1], number
        elif line or body:
            body.append((number, line))
    if until:
        raise _FaultError(opened, f"what begins here is not closed by {until}")
    return sections, history


def _history(line: tuple[int, str]) -> tuple[str, Field]:
    if not (found := _HISTORY.fullmatch(" ".join(line[1].lower().split()))):
        raise _FaultError(line[0], "this is not a field with its versions")
    heads, _, older = found[2].partition("/")
    return found[1], Field(dict.fromkeys(heads.split()), frozenset(f"{heads} {older}".replace("/", "").split()))


def _items(name: str, body: Numbered) -> Iterator[Any]:
    for number, text in _bulleted(body):
        box = re.match(r"\[([ xX]?)\] *", text) if name == "plan" else None
        item = _unquoted(number, text[box.end() :] if box else text)
        yield {"step": item, "done": "yes" if box[1].strip() else "no"} if box else item


def _bulleted(body: Numbered) -> Numbered:
    """An indented line with no bullet goes on from the one above."""
    items: list[tuple[int, list[str]]] = []
    for number, line in body:
        if bullet := _BULLET.match(line):
            items.append((number, [line[bullet.end() :]]))
        elif items and line[:1].isspace():
            items[-1][1].append(line.strip())
        else:
            items.append((number, [line.strip()]))
    return [(number, " ".join(parts)) for number, parts in items if any(parts)]


def _journal(task: str, body: Numbered) -> Iterator[tuple[str, Line]]:
    position = 0
    for number, text in _bulleted(body):
        start, _, end = text.rpartition("#")
        stamp = _STAMP.fullmatch(end)
        if not (entry := _ENTRY.fullmatch(start.rstrip() if stamp else text)):
            raise _FaultError(number, "write a line of the journal as: - 2030-12-31T09:00:00Z [testing] Text")
        with _at(number, "its time"):
            at, message = shapes.moment(entry[1]), _unquoted(number, entry[3])
        position = int(stamp[2]) if stamp else position + 1
        # The journal is append-only, so a line that was edited is one more line, unless text was only taken out.
        is_same = stamp and (stamp[3] == line_check(message) or MARKER.search(message))
        yield (
            stamp[1] if stamp and is_same else _digest(task, at, message),
            Line(at, position, entry[2].lower(), message),
        )


def _unquoted(number: int, text: str) -> str:
    is_quoted = re.fullmatch(r'"(?:[^"\\]|\\.)*+"', text)
    return str(_keys([(number, f"text: {text}")])["text"][1]) if is_quoted else text


def _keys(lines: Numbered) -> dict[str, tuple[int, Any]]:
    """A YAML mapping: each key with its line and its value, in which every scalar is a text or None."""
    found: dict[str, tuple[int, Any]] = {}
    first, text = lines[0][0] if lines else 1, "\n".join(line for _, line in lines)
    try:
        events = yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        start = next(one for one in events if isinstance(one, yaml.NodeEvent | yaml.StreamEndEvent))
        if not isinstance(start, yaml.MappingStartEvent | yaml.StreamEndEvent):
            raise _FaultError(first, "write keys and values here, as in title: Text")
        for number, key, value in _pairs(events, first, 1) if isinstance(start, yaml.MappingStartEvent) else ():
            found[key] = number, value
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", "it holds a control character")
        raise _FaultError(first + (mark.line if mark else 0), f"{problem}. A text may need double quotes") from error
    return found


def _pairs(events: Iterator[Any], first: int, depth: int) -> Iterator[tuple[int, str, Any]]:
    keys = set()
    while not isinstance(event := next(events), yaml.MappingEndEvent):
        number, key = first + event.start_mark.line, str(_value(event, events, first, depth)).lower()
        if key in keys:
            raise _FaultError(number, f"{one_line(key)} is given twice")
        keys.add(key)
        yield number, key, _value(next(events), events, first, depth)


def _value(event: Any, events: Iterator[Any], first: int, depth: int) -> Any:
    if isinstance(event, yaml.ScalarEvent):
        return None if not event.style and event.value.lower() in ("", "~", "null") else event.value
    if isinstance(event, yaml.AliasEvent) or depth > _DEEPEST:
        raise _FaultError(first + event.start_mark.line, "an alias, or nesting this deep, is not read")
    if isinstance(event, yaml.MappingStartEvent):
        return {key: value for _, key, value in _pairs(events, first, depth + 1)}
    items = []
    while not isinstance(inner := next(events), yaml.SequenceEndEvent):
        items.append(_value(inner, events, first, depth + 1))
    return items


@contextmanager
def _at(number: int, name: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise _FaultError(number, f"{name} {error}") from error


def _digest(*parts: str) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]
