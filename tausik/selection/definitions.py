"""Trace a dotted name through imports to the one top-level statement of the project that defines it."""

from __future__ import annotations

import ast
import builtins
import posixpath
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from tausik.selection.syntax.corpus import Corpus
from tausik.selection.syntax.mentions import Chain
from tausik.selection.syntax.module import FUNCTIONS
from tausik.selection.syntax.statements import binds, guard_of

_DEEPEST = 20  # of re-exports; they may form a cycle


class Definition(NamedTuple):
    path: str
    statement: ast.stmt
    rest: Chain  # what the name goes on to ask of it


# A string is the full name of something that is not the project's. None: it cannot be told.
Meaning = Definition | str | None


class Definitions:
    def __init__(self, corpus: Corpus, modules: Mapping[str, str]) -> None:
        self._corpus, self._modules = corpus, modules
        self._dotted = {path: name for name, path in reversed(list(modules.items()))}
        self._found: dict[tuple[str, Chain], set[Meaning]] = {}
        self._binders: dict[str, list[tuple[ast.stmt, set[str]]]] = {}

    def meaning(self, path: str, name: Chain) -> Meaning:
        """Of a name in the module's own scope."""
        found = self._in_module(path, name, 0) if name[0] else {None}
        if not found and hasattr(builtins, name[0]):
            return ".".join(("builtins", *name))
        return next(iter(found)) if len(found) == 1 else None

    def may_be_module(self, path: str, name: Chain) -> bool:
        """False for a function, a class or a class's own attribute that only shares its name with a module."""
        module = self._corpus.module(path)
        meaning = self.meaning(path, name) if module and name[0] not in module.imported_in_functions else None
        if not isinstance(meaning, Definition) or not isinstance(meaning.statement, (*FUNCTIONS, ast.ClassDef)):
            return True
        # Importing a submodule rebinds its name in the package.
        if f"{self._dotted.get(meaning.path)}.{meaning.statement.name}" in self._modules:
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

    def _in_module(self, path: str, name: Chain, depth: int) -> set[Meaning]:
        if (path, name) not in self._found:
            self._found[path, name] = set()
            self._found[path, name] = set(self._bound(path, name, depth + 1)) if depth < _DEEPEST else {None}
        return self._found[path, name]

    def _bound(self, path: str, name: Chain, depth: int) -> Iterator[Meaning]:
        text = self._corpus.text(path) or b""
        if name[0].encode() not in text and b"import *" not in text:
            return
        if (module := self._corpus.module(path)) is None or f"global {name[0]}".encode() in text:
            yield None
            return
        if path not in self._binders:
            self._binders[path] = [(one, binds(one)) for one in module.statements if not guard_of(one)]
        for statement, bound in self._binders[path]:
            if isinstance(statement, ast.ImportFrom) and "*" in bound:
                home = self._modules.get(self.source(path, statement))
                yield from self._in_module(home, name, depth) if home else [None]
            elif "*" in bound:
                yield None
            elif name[0] in bound:
                yield from self._made_by(path, statement, name, depth)

    def _made_by(self, path: str, statement: ast.stmt, name: Chain, depth: int) -> Iterator[Meaning]:
        if not isinstance(statement, ast.Import | ast.ImportFrom):
            yield Definition(path, statement, name[1:])
            return
        for alias in (one for one in statement.names if (one.asname or one.name.partition(".")[0]) == name[0]):
            if isinstance(statement, ast.Import):
                yield from self._inside(alias.name if alias.asname else name[0], name[1:], depth)
            else:
                yield from self._inside(self.source(path, statement), (alias.name, *name[1:]), depth)

    def _inside(self, module: str, name: Chain, depth: int) -> set[Meaning]:
        if not module or (home := self._modules.get(module)) is None or (home and not name):
            return {None}
        if not home:
            return {".".join((module, *name))}
        found = self._in_module(home, name, depth)
        return found or self._inside(f"{module}.{name[0]}", name[1:], depth)
