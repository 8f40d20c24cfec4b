"""A page as the bytes of its file. The same page always gives the same bytes."""

import json
import re
from collections.abc import Iterator
from typing import Any

from tausik.sync.pages import Line, Page
from tausik.sync.shapes import DELETED, EDGE, SHAPES
from tausik.sync.versions import age, checksum

TEXT_SECTIONS = {
    **{name: name.capitalize() for name in ("description", "goal", "scope", "content", "decision", "rationale")},
    "scope_exclude": "Out of scope",
    "rollback_plan": "Rollback",
}
LIST_SECTIONS = {"criteria": "Acceptance criteria", "plan": "Plan", "rejected": "Rejected"}
VERSIONS = "<!-- versions"
GIT_MARKER = re.compile(r"(?m)^(<{7}|>{7}|\|{7})( |$)|^={7}$")
# What YAML would take for a number, a date or a flag, or would cut short.
_IS_BARE = re.compile(r"(?!(?i:null|true|false|yes|no|on|off|y|n)$)[^\W\d_](?:[^:#]|:(?=\S))*").fullmatch
_IS_TIME_OR_UID = re.compile(r"[0-9]{4}-[0-9-]{5}T[0-9:]{8}Z|(?=.*[acdf])[0-9a-f]{32}").fullmatch


def printed(page: Page) -> bytes:
    head: dict[str, Any] = {"uid": page.uid}
    sections: dict[str, list[str]] = {}
    for name in () if page.is_gone else SHAPES[page.kind].fields:
        if (value := page.value(name)) is None:
            continue
        if name in LIST_SECTIONS:
            sections[LIST_SECTIONS[name]] = [f"- {_item(one)}" for one in value]
        elif name in TEXT_SECTIONS and _survives_an_editor(value):
            sections[TEXT_SECTIONS[name]] = value.split("\n")
        else:
            head[name] = value
    edges = sorted(name for name in page.fields if name.startswith(EDGE) and page.value(name))
    head |= {name: page.value(name) for name in edges} | ({DELETED: True} if page.is_gone else {})
    sections["Journal"] = [_entry(uid, line) for uid, line in page.lines]
    sections["Conflicts"] = [
        f"{name}: {_flow(value)}"
        for name in page.conflicts
        for value in ([True] if name == DELETED else page.field(name).values[1:])
    ]
    lines = ["---", *(f"{name}: {_flow(value, is_inner=False)}" for name, value in head.items()), "---"]
    for heading, body in sections.items():
        # In a fence, a text is shown as it is, whatever headings, HTML or links it holds.
        fence = "`" * max([3, *(len(run) + 1 for line in body for run in re.findall("`+", line))])
        lines += ["", f"## {heading}", "", f"{fence}text", *body, fence] if body else []
    return "\n".join([*lines, "", VERSIONS, *_versions(page), "-->", ""]).encode()


def line_check(message: str) -> str:
    """Tells a line of the journal that was edited by hand."""
    return checksum(message)[:4]


def _entry(uid: str, line: Line) -> str:
    stamp = f"{uid}.{line.position}.{line_check(line.message)}"
    return f"- {line.at} [{line.phase}] {_item(line.message)}  #{stamp}"


def _versions(page: Page) -> Iterator[str]:
    for name, field in sorted(page.fields.items()):
        older = sorted(field.seen - field.heads.keys(), key=age)
        yield " ".join([f"{name}:", *sorted(field.heads, key=age), *(["/", *older] if older else [])])


def _survives_an_editor(text: str) -> bool:
    is_trim = text == text.strip() and all(line == line.rstrip() for line in text.split("\n"))
    return is_trim and text.replace("\n", "").replace("\t", "").isprintable() and not GIT_MARKER.search(text)


def _item(value: Any) -> str:
    if isinstance(value, dict):
        return f"[{'x' if value['done'] else ' '}] {_item(value['step'])}"
    return str(value) if value and _is_one_line(value) and value[0] != '"' else _quoted(value)


def _flow(value: Any, *, is_inner: bool = True) -> str:
    """YAML, on one line."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_flow(one)}" for key, one in sorted(value.items()) if one is not None) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_flow, value))}]"
    if not isinstance(value, str):
        return json.dumps(value)
    is_bare = _IS_TIME_OR_UID(value) or (_IS_BARE(value) and _is_one_line(value))
    return value if is_bare and not (is_inner and re.search(r"[][{},:?]", value)) else _quoted(value)


def _is_one_line(text: str) -> bool:
    return text.isprintable() and text == text.strip()


def _quoted(text: str) -> str:
    quoted = json.dumps(text, ensure_ascii=False)
    return "".join(
        char if char.isprintable() else f"\\u{ord(char):04x}" if char <= "\uffff" else f"\\U{ord(char):08x}"
        for char in quoted
    )
