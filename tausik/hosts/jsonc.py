"""Edits JSON that may have comments and trailing commas, and leaves every other character where it was."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

Keys = Sequence[str | int]
_COMMENT = r"//[^\n]*|/\*.*?\*/"
_TOKEN = re.compile(rf'(?:\s|{_COMMENT})*+("(?:[^"\\\n]|\\.)*+"|[\w.+-]+|.|\Z)', re.DOTALL)
_DEEPEST = 100


class _Node(NamedTuple):
    value: Any
    start: int  # of its key, where it has one
    opening: int
    end: int
    children: "dict[Any, _Node]"
    comma: int | None = None  # the one after it


def loads(text: str) -> Any:
    """Raises ValueError. So does a key that is given twice, since either might be the one that was meant."""
    return _parse(text).value


def put(text: str, keys: Keys, value: object) -> str:
    """Makes the objects on the way. An index past the end of a list appends."""
    node, *_ = found = _descend(text, keys)
    missing = keys[len(found) - 1 :]
    if not missing:
        return text[: node.opening] + _laid_out(text, value, _margin(text, node.start)) + text[node.end :]
    for key in reversed(missing[1:]):
        value = {key: value} if isinstance(key, str) else [value]
    last = next(reversed(node.children.values()), None)
    outer = _margin(text, node.opening)
    is_lined_up = last and "\n" in text[node.opening : last.start]
    margin = _margin(text, last.start) if last and is_lined_up else outer + _indent(text)
    label = f"{json.dumps(missing[0])}: " if isinstance(missing[0], str) else ""
    member = f"\n{margin}{label}{_laid_out(text, value, margin)}{',' if last and last.comma else ''}"
    head = text[: node.end - 1].rstrip()
    tail = text[len(head) :] if last or "\n" in text[len(head) : node.end] else f"\n{outer}{text[node.end - 1 :]}"
    if last and not last.comma:
        head = f"{head[: last.end]},{head[last.end :]}"
    return head + member + tail


def drop(text: str, keys: Keys) -> str:
    """Takes with it what it leaves empty. The comments inside it stay."""
    node, parent, *_ = _descend(text, keys)
    comments = list(_comments(text[node.start : node.end]))
    siblings = [one for one in parent.children.values() if one is not node]
    if not siblings and len(keys) > 1:
        return drop(text, keys[:-1])
    head, tail = text[: node.start], text[node.end :]
    if node.comma:
        tail = text[node.end : node.comma] + text[node.comma + 1 :]
    elif siblings and (comma := siblings[-1].comma):
        head = head[:comma] + head[comma + 1 :]
    margin = _margin(text, node.start)
    if comments or not re.match(r"[ \t]*\n|\s*[\]}]", tail) or not re.search(r"\n[ \t]*\Z", head):
        return head + "".join(f"{comment}\n{margin}" for comment in comments) + tail
    kept = head.rstrip(" \t")[:-1]
    ends_in_comment = not tail.lstrip(" \t").startswith("\n") and "//" in "".join(_comments(kept.rpartition("\n")[2]))
    return kept + "\n" * ends_in_comment + tail


def _comments(text: str) -> Iterator[str]:
    return (found[1] for found in re.finditer(rf'"(?:[^"\\\n]|\\.)*+"|({_COMMENT})', text, re.DOTALL) if found[1])


def _descend(text: str, keys: Keys) -> list[_Node]:
    """The nodes on the way, as far as it leads, the deepest first."""
    found = [_parse(text)]
    for key in keys:
        if not isinstance(found[0].value, dict if isinstance(key, str) else list):
            where = ".".join(map(str, keys[: len(found) - 1])) or "the top level"
            raise ValueError(f"{where} must be {'an object' if isinstance(key, str) else 'a list'}")
        if key not in found[0].children:
            break
        found.insert(0, found[0].children[key])
    return found


def _parse(text: str) -> _Node:
    tokens = _TOKEN.finditer(text)

    def unexpected(token: re.Match[str], what: str = "unexpected") -> ValueError:
        return json.JSONDecodeError(f"{what} {token[1][:40] or 'end of the file'}", text, token.start(1))

    def scalar(token: re.Match[str]) -> Any:
        try:
            return json.loads(token[1])
        except ValueError:
            raise unexpected(token) from None

    def node(token: re.Match[str], start: int, depth: int) -> _Node:
        closing, opening = {"{": "}", "[": "]"}.get(token[1]), token.start(1)
        if not closing:
            return _Node(scalar(token), start, opening, token.end(), {})
        if depth > _DEEPEST:
            raise unexpected(token, f"nested deeper than {_DEEPEST} levels at")
        children: dict[Any, _Node] = {}
        token = next(tokens)
        while token[1] != closing:
            key, first = len(children), token.start(1)
            if closing == "}":
                if not isinstance(key := scalar(token), str) or next(tokens)[1] != ":":
                    raise unexpected(token)
                if key in children:
                    raise unexpected(token, "a second")
                token = next(tokens)
            children[key] = node(token, first, depth + 1)
            if (token := next(tokens))[1] == ",":
                children[key], token = children[key]._replace(comma=token.start(1)), next(tokens)
            elif token[1] != closing:
                raise unexpected(token)
        values = {key: child.value for key, child in children.items()}
        return _Node(values if closing == "}" else list(values.values()), start, opening, token.end(), children)

    top = node(next(tokens), 0, 0)
    if (rest := next(tokens))[1]:
        raise unexpected(rest)
    return top


def _margin(text: str, place: int) -> str:
    line = text[text.rfind("\n", 0, place) + 1 : place]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _indent(text: str) -> str:
    found = re.search(r'^([ \t]+)"', text, re.MULTILINE)
    return found[1] if found else "  "


def _laid_out(text: str, value: object, margin: str) -> str:
    return json.dumps(value, indent=_indent(text)).replace("\n", f"\n{margin}")
