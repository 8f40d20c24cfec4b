"""Finds functions and classes that are the same but for their names, literals, docstrings and layout."""

import ast
import gc
import json
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from tausik.errors import TausikError
from tausik.git.commands import ask, records
from tausik.git.content import from_top
from tausik.git.worktrees import find_worktree
from tausik.patterns import matches
from tausik.selection import nodes
from tausik.selection.fingerprints import Fingerprints, digest
from tausik.selection.index import DamagedIndexError, cache_folder, make_cache_folder, seal, unseal
from tausik.selection.places import Places
from tausik.selection.syntax.module import FUNCTIONS, parse, start_line
from tausik.store.database import select, writing
from tausik.store.home import write_whole

_CACHE = "clones-1"
_LARGEST = 2 << 20
_DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")
Progress = Callable[[Sequence[str]], Iterable[str]]


class Member(NamedTuple):
    path: str
    name: str
    line: int
    last_line: int
    lines: int  # without its docstring


class Cluster(NamedTuple):
    hash: str
    members: list[Member]
    is_new: bool


class Clones(NamedTuple):
    files: int
    clusters: list[Cluster]  # the most repeated code first
    not_examined: list[str]


def detect(root: Path, under: str = ".", threshold: int = 10, progress: Progress = iter) -> Clones:
    """`under` is a file or a folder, from the root. `threshold` is the fewest lines that count."""
    if not (root / under).exists():
        raise TausikError("unknown-path", f"{under} does not exist", "Name a file or a folder of the project.")
    paths = _python_files(root, under)
    outlines = _Outlines(root)
    was_collecting = gc.isenabled()
    gc.disable()  # syntax trees have no cycles
    try:
        outlines.read(paths, progress)
        groups = outlines.groups(paths, threshold)
    finally:
        if was_collecting:
            gc.enable()
    outlines.save(paths if under == "." else None)
    known = _store(root, groups, threshold if under == "." else None)
    clusters = [Cluster(key, members, key not in known) for key, members in groups.items()]
    clusters.sort(key=lambda one: (-sum(member.lines for member in one.members[1:]), one.members))
    return Clones(len(paths), clusters, [f"{path}: {why}" for path in paths if (why := outlines.problem(path))])


class _Outlines:
    """Hashing every node takes longer than parsing. So only definitions whose statements line up are hashed."""

    def __init__(self, root: Path) -> None:
        self._root, self._places = root, Places(str(root))
        # path -> its fingerprint, a problem, and for each definition: its outline, its hash if known, its Member
        self._files: dict[str, list[Any]] = {}
        stamps: dict[str, tuple[str, str]] = {}
        with suppress(OSError, ValueError, TypeError, DamagedIndexError):
            stamps, self._files = unseal((cache_folder(root) / _CACHE).read_bytes())
        self._now, self._has_changed = Fingerprints(self._places, {}, stamps), False

    def problem(self, path: str) -> str | None:
        return self._files[path][1]  # type: ignore[no-any-return]

    def read(self, paths: Sequence[str], progress: Progress) -> None:
        stale = [path for path in paths if self._files.get(path, [None])[0] != self._now[nodes.SOURCE + path]]
        for path in progress(stale):
            text, found, problem = self._places.text(path), list[list[Any]](), None
            try:
                if len(text) > _LARGEST:
                    raise ValueError("it is larger than 2 MiB")
                _outline(parse(text), "", found)
            except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
                found, problem = [], f"it does not parse: {error}" if isinstance(error, SyntaxError) else str(error)
            self._files[path], self._has_changed = [digest(text), problem, found], True

    def groups(self, paths: Sequence[str], threshold: int) -> dict[str, list[Member]]:
        alike = defaultdict(list)
        for path in paths:
            for entry in self._files[path][2]:
                if entry[-1] >= threshold:
                    alike[entry[0]].append((path, entry))
        candidates = sorted((one for some in alike.values() if some[1:] for one in some), key=lambda one: one[0])
        groups, lines = defaultdict(list), dict[str, list[bytes]]()
        for path, entry in candidates:
            if entry[1] is None:
                lines = lines if path in lines else {path: self._places.text(path).splitlines(keepends=True)}
                entry[1], self._has_changed = _hash(lines[path], entry[3], entry[4]), True
            groups[entry[1]].append(Member(path, *entry[2:]))
        return _outermost({key: sorted(members) for key, members in groups.items() if key and members[1:]})

    def save(self, every_path: Sequence[str] | None) -> None:
        if self._has_changed or self._now.has_learned:
            files = self._files if every_path is None else {path: self._files[path] for path in every_path}
            with suppress(OSError):  # the next run takes longer, and that is all
                write_whole(make_cache_folder(self._root) / _CACHE, seal([self._now.remembered, files]))


def _outline(body: list[Any], prefix: str, found: list[list[Any]]) -> str:
    """The kinds of a block's statements, and of their values. Notes each definition in it."""
    parts = []
    for statement in body:
        kind = type(statement)
        if kind in _DEFINITIONS:
            name, own = prefix + statement.name, _undocumented(statement.body)
            inner = digest(kind.__name__ + _outline(own, f"{name}.", found))[:12]
            first, doc = start_line(statement), statement.body[0]
            skipped = 0 if own is statement.body else doc.end_lineno - doc.lineno + 1
            found.append([inner, None, name, first, statement.end_lineno, statement.end_lineno - first + 1 - skipped])
            parts.append(inner)
        elif hasattr(statement, "body") or kind is ast.Match:
            blocks = (_outline(block, prefix, found) for field in _BLOCKS if (block := getattr(statement, field, None)))
            parts.append(f"{kind.__name__}({'|'.join(blocks)})")
        else:
            parts.append(kind.__name__ + type(getattr(statement, "value", getattr(statement, "test", 0))).__name__)
    return ",".join(parts)


def _hash(lines: list[bytes], first: int, last: int) -> str:
    """Empty where the definition does not parse by itself, as in a file that is not UTF-8."""
    text = b"".join(lines[first - 1 : last]).decode("utf-8-sig", "replace").encode()
    try:
        (statement,) = parse(b"if 1:\n" + text if text[:1].isspace() else text)
        return digest(" ".join(_shape(statement.body[0] if isinstance(statement, ast.If) else statement, [])))
    except (SyntaxError, ValueError, RecursionError):
        return ""


def _shape(node: object, parts: list[str]) -> list[str]:
    """The kinds of its nodes. A name is just a `str`."""
    parts.append(type(node).__name__)
    for field in node._fields if isinstance(node, ast.AST) and type(node) not in (ast.Name, ast.Constant) else ():
        value = getattr(node, field, None)
        if isinstance(value, list):
            value = _undocumented(value) if field == "body" and isinstance(node, _DEFINITIONS) else value
            parts.append(str(len(value)))
            for one in value:
                _shape(one, parts)
        else:
            _shape(value, parts)
    return parts


def _undocumented(body: list[Any]) -> list[Any]:
    first = body[0]
    is_docstring = type(first) is ast.Expr and type(first.value) is ast.Constant and type(first.value.value) is str
    return body[1:] if is_docstring else body


def _outermost(groups: dict[str, list[Member]]) -> dict[str, list[Member]]:
    """The methods of two cloned classes are no news."""
    holders = {(one.path, one.name): key for key, members in groups.items() for one in members}

    def is_implied(members: list[Member]) -> bool:
        keys = {holders.get((one.path, one.name.rpartition(".")[0])) for one in members}
        return len(keys) == 1 and len(groups.get(keys.pop() or "", ())) == len(members)

    return {key: members for key, members in groups.items() if not is_implied(members)}


def _python_files(root: Path, under: str) -> list[str]:
    """Without what git ignores: a build folder would be a clone of everything."""
    paths: Iterator[str]
    if find_worktree(root):
        place = f":(literal){os.path.realpath(root / under)}"
        paths = from_top(root, records(ask(root, "ls-files", "-zco", "--exclude-standard", "--", place)))
    else:
        from tausik.selection.graph import python_files

        paths = (path for path in python_files(root) if matches(path, [under]))
    return sorted({path for path in paths if path.endswith(".py") and os.path.isfile(os.path.join(root, path))})


def _store(root: Path, groups: dict[str, list[Member]], whole_from: int | None) -> set[str]:
    """Returns the hashes that were there already. A run on the whole project drops those that it no longer finds."""
    old = {key: (lines, members) for key, lines, members in select(root, "SELECT hash, lines, members FROM snippets")}
    new = {key: (min(one.lines for one in members), json.dumps(members)) for key, members in groups.items()}
    changed = [(key, *row) for key, row in new.items() if key not in old or (whole_from and old[key] != row)]
    gone = [(key,) for key, (lines, _) in old.items() if whole_from and lines >= whole_from and key not in new]
    if changed or gone:
        with writing(root) as db:
            db.executemany("INSERT OR REPLACE INTO snippets (hash, lines, members) VALUES (?, ?, ?)", changed)
            db.executemany("DELETE FROM snippets WHERE hash = ?", gone)
    return set(old)
