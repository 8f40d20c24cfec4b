"""Trace a dotted name through imports to the top-level statement of the project that defines it."""

from __future__ import annotations

import ast
import builtins
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from tausik.selection.syntax.corpus import Corpus
from tausik.selection.syntax.mentions import Chain
from tausik.selection.syntax.module import FUNCTIONS, Module, chain, inner_statements
from tausik.selection.syntax.statements import binds, guard_of

_PLAIN_EXPORTS = re.compile(rb"""^__all__ = [\[(]([\s\w"',]*)[\])]$""", re.MULTILINE).search
Trail = frozenset[tuple[str, str]]  # the modules and names that led here; imports may form a cycle


class Definition(NamedTuple):
    path: str
    statement: ast.stmt
    rest: Chain  # what the name goes on to ask of it


# A string is the full name of something that is not the project's. None: it cannot be told.
Meaning = Definition | str | None


class Definitions:
    def __init__(self, corpus: Corpus, modules: Mapping[str, str]) -> None:
        self.earlier: dict[ast.stmt, Definitions] = {}  # for a statement that an edit took away
        self._corpus, self._modules = corpus, modules
        self._dotted = {path: name for name, path in reversed(list(modules.items()))}
        self._found: dict[tuple[str, Chain], set[Meaning]] = {}
        self._binders: dict[str, list[tuple[ast.stmt, set[str]]]] = {}

    def note_removed(self, path: str, old: Module, removed: list[ast.stmt]) -> None:
        if removed:
            self.earlier.update(dict.fromkeys(removed, Definitions(self._corpus.as_it_was(path, old), self._modules)))

    def meanings(self, path: str, name: Chain) -> set[Meaning]:
        """Of a name in the module's own scope: one for each statement that may be the last to bind it."""
        if (path, name) not in self._found:
            found = set(self._in_module(path, name, frozenset()) if name[0] else ())
            otherwise: Meaning = ".".join(("builtins", *name)) if hasattr(builtins, name[0]) else None
            self._found[path, name] = found or {otherwise}
        return self._found[path, name]

    def meaning(self, path: str, name: Chain) -> Meaning:
        first, *others = self.meanings(path, name)
        return None if others else first

    def may_be_module(self, path: str, name: Chain) -> bool:
        """False for a function, a class or a class's own attribute that only shares its name with a module."""
        module = self._corpus.module(path)
        meaning = self.meaning(path, name) if module and name[0] not in module.imported_in_functions else None
        if not isinstance(meaning, Definition) or not isinstance(meaning.statement, (*FUNCTIONS, ast.ClassDef)):
            return True
        members = [one for one in meaning.statement.body if meaning.rest and meaning.rest[0] in binds(one)]
        is_member = len(meaning.rest) == 1 and isinstance(meaning.statement, ast.ClassDef) and bool(members)
        return bool(meaning.rest) and not (
            is_member and all(isinstance(one, (*FUNCTIONS, ast.Assign)) for one in members)
        )

    def source(self, path: str, statement: ast.ImportFrom) -> str:
        """The full name of the module that it imports from."""
        own = self._dotted.get(path, "").split(".")
        package = own if posixpath.basename(path) == "__init__.py" else own[:-1]
        start = package[: len(package) + 1 - statement.level] if statement.level else []
        return ".".join(filter(None, [*start, statement.module]))

    def _in_module(self, path: str, name: Chain, trail: Trail) -> Iterator[Meaning]:
        text = self._corpus.text(path) or b""
        if (path, name[0]) in trail or (name[0].encode() not in text and b"import *" not in text):
            return
        if (module := self._corpus.module(path)) is None or _declares_global(text, name[0]):
            yield None
            return
        trail |= {(path, name[0])}
        if path not in self._binders:
            self._binders[path] = [(one, binds(one)) for one in _unbranched(module.statements)]
        for statement, bound in self._binders[path]:
            if "*" in bound:
                home = isinstance(statement, ast.ImportFrom) and self._modules.get(self.source(path, statement))
                if not home:
                    yield None
                elif self._may_export(home, name[0]):
                    yield from self._in_module(home, name, trail)
            elif name[0] in bound:
                yield from self._made_by(path, statement, name, trail)

    def _may_export(self, path: str, name: str) -> bool:
        text = self._corpus.text(path) or b""
        if text.count(b"__all__") == 1 and (listed := _PLAIN_EXPORTS(text)):
            return name.encode() in re.findall(rb"\w+", listed[1])
        return b"__all__" in text or not name.startswith("_")

    def _made_by(self, path: str, statement: ast.stmt, name: Chain, trail: Trail) -> Iterator[Meaning]:
        if isinstance(statement, ast.Assign) and _is_alias(statement):
            origin = (*chain(statement.value), *name[1:])
            yield from set(self._in_module(path, origin, trail)) or {None}
            return
        if not isinstance(statement, ast.Import | ast.ImportFrom):
            yield Definition(path, statement, name[1:])
            return
        for alias in (one for one in statement.names if (one.asname or one.name.partition(".")[0]) == name[0]):
            if isinstance(statement, ast.Import):
                yield from self._inside(alias.name if alias.asname else name[0], name[1:], trail)
            else:
                yield from self._inside(self.source(path, statement), (alias.name, *name[1:]), trail)

    def _inside(self, module: str, name: Chain, trail: Trail) -> set[Meaning]:
        if (home := self._modules.get(module)) is None or (home and not name):
            return {None}
        if not home:
            return {".".join((module, *name))}
        found = set(self._in_module(home, name, trail))
        submodule = f"{module}.{name[0]}"
        # Importing a submodule rebinds its name in the package, unless the package has imported it already.
        below = self._modules.get(submodule)
        if below and not all(isinstance(one, Definition) and one.path == below for one in found):
            return found | self._inside(submodule, name[1:], trail)
        if found or ((home, name[0]) in trail and submodule not in self._modules):
            return found
        return self._inside(submodule, name[1:], trail)


def _unbranched(block: Iterable[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in block:
        is_branch = isinstance(statement, ast.If) and not binds(ast.Assert(statement.test))
        if not is_branch and not isinstance(statement, ast.Try):
            yield statement
        elif not guard_of(statement):
            yield from _unbranched(inner_statements(statement))


def _is_alias(assignment: ast.Assign) -> bool:
    return bool(chain(assignment.value)[0]) and all(isinstance(target, ast.Name) for target in assignment.targets)


def _declares_global(text: bytes, name: str) -> bool:
    return (
        b"global " in text
        and re.search(rb"(?m)^\s*global [\w, ]*\b" + re.escape(name.encode()) + rb"\b", text) is not None
    )
