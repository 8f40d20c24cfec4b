"""Tell that a definition's decorators and bases enter it nowhere, or only in tables whose readers can be found.

They have to be the project's own, and so has all that they call. Whatever is not understood counts against them.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Set
from functools import cached_property
from typing import NamedTuple

from tausik.selection import nodes
from tausik.selection.definitions import Definition, Definitions
from tausik.selection.stored import Generation, unpack
from tausik.selection.syntax import statements
from tausik.selection.syntax.conduct import Conduct, is_table
from tausik.selection.syntax.mentions import Chain
from tausik.selection.syntax.module import FUNCTIONS, Function, chain, own_nodes

_KEEPS_NOTHING = re.compile(
    r"builtins\.(?!(setattr|delattr|exec|eval|globals|locals|vars|super|open|print|next|__import__)$)\w+"
    r"|builtins\.object\.__new__|functools\.(partial|wraps|update_wrapper)|inspect\.(is\w+|signature)|typing\.cast"
).fullmatch
_RUNS_ON_A_DECORATOR = frozenset({"__new__", "__init__", "__call__", "__setattr__"})
_MOST_FUNCTIONS = 30


class Entry(NamedTuple):
    path: str
    qualname: str  # of the function that makes it
    table: Definition
    may_clash: bool  # the function looks at the table's keys, so it may refuse what comes later


class Accounted(NamedTuple):
    entries: list[Entry]
    ancestors: set[str]


class _UnknownError(Exception):
    pass


class Registrations:
    def __init__(self, generation: Generation, definitions: Definitions, edited: Set[str]) -> None:
        self._generation, self._definitions, self._edited = generation, definitions, edited

    def of(self, path: str, statement: ast.stmt) -> Accounted | None:
        if not isinstance(statement, (*FUNCTIONS, ast.ClassDef)):
            return None
        found = Accounted([], set())
        seen: set[ast.stmt] = set()
        try:
            for decorator in filter(statements.is_loud, statement.decorator_list):
                found.entries.extend(self._decorator(path, decorator, seen))
            if isinstance(statement, ast.ClassDef):
                found.ancestors.update(self._ancestors(path, statement, seen))
        except _UnknownError:
            return None
        return found

    def _ancestors(self, path: str, definition: ast.ClassDef, seen: set[ast.stmt]) -> Iterator[str]:
        for base in definition.bases:
            name = chain(base.value if isinstance(base, ast.Subscript) else base)
            match self._definitions.meaning(path, name):
                case Definition(home, ast.ClassDef(decorator_list=[]) as parent, ()):
                    hooks = {name for member in parent.body for name in statements.binds(member)}
                    if not hooks.isdisjoint(["__init_subclass__", "__class_getitem__"]):
                        raise _UnknownError
                    if parent not in seen:
                        seen.add(parent)
                        yield parent.name
                        yield from self._ancestors(home, parent, seen)
                case str(foreign) if foreign.startswith(("builtins.", "abc.", "typing.", "collections.abc.")):
                    pass
                case _:
                    raise _UnknownError
        if definition.keywords:
            raise _UnknownError

    def _decorator(self, path: str, decorator: ast.expr, seen: set[ast.stmt]) -> Iterator[Entry]:
        called = decorator.func if isinstance(decorator, ast.Call) else decorator
        for node in own_nodes([*decorator.args, *decorator.keywords] if isinstance(decorator, ast.Call) else ()):
            if isinstance(node, ast.Name) and not _KEEPS_NOTHING(str(self._definitions.meaning(path, (node.id,)))):
                raise _UnknownError  # it may be handed the place to register in
        yield from self._used(path, chain(called), seen)

    def _used(self, path: str, name: Chain, seen: set[ast.stmt], *, is_stored: bool = False) -> Iterator[Entry]:
        match self._definitions.meaning(path, name):
            case str(foreign) if _KEEPS_NOTHING(foreign):
                pass
            case Definition(home, ast.FunctionDef() as function, ()):
                if not is_stored or self._ran_in_an_import(home, function.name):
                    yield from self._function(home, function.name, function, seen)
            case Definition(home, ast.ClassDef(bases=[], keywords=[], decorator_list=[]) as owner, ()):
                for method in owner.body:
                    is_setter = any(chain(one)[-1] == "setter" for one in getattr(method, "decorator_list", ()))
                    if is_setter or not _RUNS_ON_A_DECORATOR.isdisjoint(statements.binds(method)):
                        if not isinstance(method, FUNCTIONS):
                            raise _UnknownError
                        yield from self._function(home, f"{owner.name}.{method.name}", method, seen)
            case _:
                raise _UnknownError

    def _function(self, path: str, qualname: str, function: Function, seen: set[ast.stmt]) -> Iterator[Entry]:
        if function in seen:
            return
        seen.add(function)
        conduct = Conduct(function, lambda inner: self._ran_in_an_import(path, f"{qualname}.<locals>.{inner}"))
        # Of an edited decorator, only the new text is at hand.
        if path in self._edited or len(seen) > _MOST_FUNCTIONS or not conduct.is_understood:
            raise _UnknownError
        for name in sorted(conduct.filled | conduct.consulted):
            table = self._definitions.meaning(path, name)
            if not isinstance(table, Definition) or table.rest or not is_table(table.statement):
                raise _UnknownError
            if name in conduct.filled:
                yield Entry(path, qualname, table, name in conduct.consulted)
        for name in sorted(conduct.used):
            yield from self._used(path, name, seen)
        for receiver, name in sorted(conduct.handed):
            meaning = self._definitions.meaning(path, receiver)
            is_stored = isinstance(meaning, Definition) and isinstance(meaning.statement, ast.ClassDef)
            yield from self._used(path, name, seen, is_stored=is_stored)

    def _ran_in_an_import(self, path: str, qualname: str) -> bool:
        return nodes.node(f"{nodes.CODE}{path}::{qualname}") in self._needs_of_imports

    @cached_property
    def _needs_of_imports(self) -> set[int]:
        scopes = self._generation.scopes
        return {number for key in scopes if key.startswith(nodes.IMPORT) for number in unpack(scopes[key])}
