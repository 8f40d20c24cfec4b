"""The code that a record can be about, and whether it is still what it was."""

import ast
import json
import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

GONE, REWRITTEN = "gone", "rewritten"
_LINES_SAMPLED = 32
_LARGEST_READ = 4 << 20


class Piece(NamedTuple):
    """A function or a constant is one unit, so any change of its meaning rewrites it. A file or class is its lines."""

    is_function: bool
    units: frozenset[int]

    @property
    def fingerprint(self) -> list[int]:
        return sorted(self.units)[:_LINES_SAMPLED]


def place_of(path: str, name: str) -> str:
    return f"{path}::{name}" if name else path


def split_place(place: str) -> tuple[str, str]:
    """Takes a test's node id too. The name comes back as Python qualifies it."""
    path, _, name = place.partition("::")
    return path, name.partition("[")[0].replace("::", ".").removesuffix("()")


def covers(outer: str, inner: str) -> bool:
    return inner == outer or inner.startswith((f"{outer}." if "::" in outer else f"{outer}/", f"{outer}::"))


def read(root: Path, path: str) -> bytes | None:
    """A folder reads as empty."""
    try:
        if not (root / path).is_file():
            return b"" if (root / path).is_dir() else None
        with open(root / path, "rb") as stream:
            return stream.read(_LARGEST_READ)
    except (OSError, ValueError):
        return None


def piece(text: bytes | None, name: str) -> Piece | None:
    if text is None:
        return None
    if not name:
        return Piece(False, _units(text.removeprefix(b"\xef\xbb\xbf").splitlines()))
    found = definitions(text).get(name)
    if found is None:
        return None
    code = "\n".join(map(ast.unparse, found)).encode("utf-8", "backslashreplace")
    units = _units(code.splitlines() if isinstance(found[-1], ast.ClassDef) else [code])
    return Piece(isinstance(found[-1], ast.FunctionDef | ast.AsyncFunctionDef), units)


def staleness(root: Path, path: str, name: str, checksum: int, fingerprint: str) -> str | None:
    text = read(root, path)
    if text is not None and zlib.crc32(text) == checksum:
        return None
    now, then = piece(text, name), json.loads(fingerprint)
    if now is None:
        return GONE if text is None or definitions(text) or not text.strip() else REWRITTEN
    return REWRITTEN if 2 * len(now.units.intersection(then)) <= len(then) and then else None


def changed_places(path: str, before: bytes | None, after: bytes) -> list[str]:
    """The functions and constants that are new or different; the file itself if the change is in none of them."""
    names = [name for name, found in definitions(after).items() if not isinstance(found[-1], ast.ClassDef)]
    return [place_of(path, name) for name in names if piece(before, name) != piece(after, name)] or [path]


@lru_cache(maxsize=64)
def definitions(text: bytes) -> dict[str, list[ast.stmt]]:
    """Functions, classes and constants by qualified name, without docstrings. Empty if the text is not Python."""
    from tausik.selection.syntax.module import parse

    found: dict[str, list[ast.stmt]] = {}
    try:
        for name, statement in _defined(parse(text), ""):
            found.setdefault(name, []).append(statement)
    except (SyntaxError, ValueError, RecursionError):
        return {}
    return found


def _defined(statements: list[ast.stmt], prefix: str) -> Iterator[tuple[str, ast.stmt]]:
    from tausik.selection.syntax.module import FUNCTIONS, all_statements

    scopes = (*FUNCTIONS, ast.ClassDef)
    for statement in all_statements(statements, stop_at=scopes):
        if isinstance(statement, scopes):
            if ast.get_docstring(statement) is not None:
                del statement.body[0]
            yield prefix + statement.name, statement
            if isinstance(statement, ast.ClassDef):
                yield from _defined(statement.body, f"{prefix}{statement.name}.")
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            yield from ((prefix + target.id, statement) for target in targets if isinstance(target, ast.Name))


def _units(lines: Iterable[bytes]) -> frozenset[int]:
    return frozenset(zlib.crc32(line.strip()) for line in lines if line.strip())
