"""Tell that a definition's decorators and bases enter it nowhere, or only in tables whose readers can be found.

They have to be the project's own, and so has all that they call. Whatever is not understood counts against them.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Set
from typing import NamedTuple

from tausik.selection.definitions import Definition, Definitions, Meaning
from tausik.selection.syntax import statements
from tausik.selection.syntax.conduct import Conduct, is_table, run_to_decorate
from tausik.selection.syntax.mentions import Chain
from tausik.selection.syntax.module import FUNCTIONS, Function, all_statements, chain, functions, own_nodes

_KEEPS_NOTHING = re.compile(
    r"builtins\.(?!(setattr|delattr|exec|eval|globals|locals|vars|super|open|print|next|map|filter|__import__)$)\w+"
    r"|builtins\.object\.__new__|functools\.(partial|wraps|update_wrapper)|inspect\.(is\w+|signature)|typing\.cast"
).fullmatch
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
    def __init__(self, definitions: Definitions, edited: Set[str]) -> None:
        self._definitions, self._edited = definitions, edited

    def of(self, path: str, statement: ast.stmt) -> Accounted | None:
        if not isinstance(statement, (*FUNCTIONS, ast.ClassDef)):
            return None
        if earlier := self._definitions.earlier.get(statement):
            return Registrations(earlier, self._edited).of(path, statement)
        found = Accounted([], set())
        seen: set[ast.stmt] = set()
        try:
            for inner in all_statements([statement], stop_at=FUNCTIONS):
                for decorator in filter(statements.is_loud, getattr(inner, "decorator_list", ())):
                    if inner is not statement and statements.called_name(decorator)[0] in _members(statement):
                        raise _UnknownError
                    found.entries.extend(self._decorator(path, decorator, seen))
            if isinstance(statement, ast.ClassDef):
                if "__subclasshook__" in _members(statement) or any(map(statements.has_effect, statement.body)):
                    raise _UnknownError
                found.ancestors.update(self._ancestors(path, statement, seen))
        except _UnknownError:
            return None
        return found

    def _ancestors(self, path: str, definition: ast.ClassDef, seen: set[ast.stmt]) -> Iterator[str]:
        for base in definition.bases:
            name = chain(base.value if isinstance(base, ast.Subscript) else base)
            match self._definitions.meaning(path, name):
                case Definition(home, ast.ClassDef(decorator_list=[]) as parent, ()):
                    if not _members(parent).isdisjoint(["__init_subclass__", "__class_getitem__"]):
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
        for node in own_nodes([*decorator.args, *decorator.keywords] if isinstance(decorator, ast.Call) else ()):
            if isinstance(node, ast.Name) and not _KEEPS_NOTHING(str(self._definitions.meaning(path, (node.id,)))):
                raise _UnknownError  # it may be handed the place to register in
        yield from self._used(path, statements.called_name(decorator), seen)

    def _used(self, path: str, name: Chain, seen: set[ast.stmt]) -> Iterator[Entry]:
        for meaning in self._definitions.meanings(path, name):
            yield from self._called(meaning, seen)

    def _called(self, meaning: Meaning, seen: set[ast.stmt]) -> Iterator[Entry]:
        match meaning:
            case str(foreign) if _KEEPS_NOTHING(foreign):
                pass
            case Definition(home, ast.FunctionDef() as function, ()):
                yield from self._function(home, function.name, function, seen)
            case Definition(home, ast.ClassDef(bases=[], keywords=[], decorator_list=[]) as owner, ()):
                for method in run_to_decorate(owner):
                    if not isinstance(method, FUNCTIONS):
                        raise _UnknownError
                    yield from self._function(home, f"{owner.name}.{method.name}", method, seen)
            case _:
                raise _UnknownError

    def _function(self, path: str, qualname: str, function: Function, seen: set[ast.stmt]) -> Iterator[Entry]:
        if function in seen:
            return
        seen.add(function)
        conduct = Conduct(function)
        # Of an edited decorator, only the new text is at hand.
        if path in self._edited or len(seen) > _MOST_FUNCTIONS or not conduct.is_understood:
            raise _UnknownError
        for name in sorted(conduct.consulted.union(conduct.filled)):
            table = self._definitions.meaning(path, name)
            if not isinstance(table, Definition) or table.rest or not is_table(table.statement):
                raise _UnknownError
            for writer, inner in functions([function], qualname.removesuffix(function.name)):
                if inner in conduct.filled.get(name, ()):
                    yield Entry(path, writer, table, name in conduct.consulted)
        for name in sorted(conduct.used):
            yield from self._used(path, name, seen)
        if not all(self._only_keeps(path, receiver) for receiver in conduct.keeping):
            raise _UnknownError
        for receiver, name in sorted(conduct.handed):
            match self._definitions.meaning(path, name):
                case Definition(_, ast.FunctionDef(), ()) if self._only_keeps(path, receiver):
                    pass
                case _:
                    yield from self._used(path, name, seen)

    def _only_keeps(self, path: str, receiver: Chain) -> bool:
        """A class whose methods are understood calls nothing that it is handed, and gives back only an instance."""
        match self._definitions.meaning(path, receiver):
            case Definition(_, ast.ClassDef(body=body), ()):
                return not any("__new__" in statements.binds(member) for member in body)
        return False


def _members(definition: Function | ast.ClassDef) -> set[str]:
    return {name for member in definition.body for name in statements.binds(member)}
