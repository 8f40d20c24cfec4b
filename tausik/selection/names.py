"""Follow a changed statement through the names that it binds, to all the code that reads them."""

from __future__ import annotations

import ast
import re
from collections import deque
from collections.abc import Iterable, Set
from copy import copy

from tausik.selection import nodes
from tausik.selection.branches import Branches
from tausik.selection.causes import Cause
from tausik.selection.definitions import Definitions
from tausik.selection.marks import Marks
from tausik.selection.members import Members
from tausik.selection.objects import Objects
from tausik.selection.places import Places, stem
from tausik.selection.record.laziness import SETTERS
from tausik.selection.registrations import Registrations
from tausik.selection.stored import Generation
from tausik.selection.syntax import statements
from tausik.selection.syntax.blocks import entrances_to
from tausik.selection.syntax.classes import SEES_HINTS
from tausik.selection.syntax.corpus import Corpus, Reader
from tausik.selection.syntax.diff import Pair
from tausik.selection.syntax.mentions import Mentions
from tausik.selection.syntax.module import FUNCTIONS, Function, functions

# Python or pytest looks these up in a module by itself.
_IS_MAGIC = re.compile(
    r"__(getattr|dir|path|test|package|name|lazy_modules)__|pytest_\w+|pytestmark|collect_ignore\w*|load_tests"
    r"|(setup|teardown)_(module|function)|(setUp|tearDown)Module"
).fullmatch
_MOST_NAMES = 400  # following more would take longer than running the importers


class Names:
    def __init__(
        self,
        places: Places,
        generation: Generation,
        corpus: Corpus,
        marks: Marks,
        definitions: Definitions,
        edited: Set[str],
        branches: Branches | None,
        *,
        by_member: bool,
    ) -> None:
        self.doubts: dict[str, Cause] = {}  # modules whose import may now fail
        self.passes_on: set[str] = set()  # code that may hand a changed object to its caller
        self._corpus, self._marks, self._definitions = corpus, marks, definitions
        self._branches = branches
        self.loaded_first = generation.imported_by([nodes.SESSION])  # by a conftest file or a plugin
        self.objects = Objects(generation, corpus, marks, self, Registrations(definitions, edited))
        self.went_by_member = False
        self._members = Members(places, generation, corpus, marks, self) if by_member else None
        self._waiting: deque[tuple[str, str, Cause, bool, bool]] = deque()
        self._done: set[object] = set()
        self._writers: set[tuple[str, str]] = set()
        self._followed = 0

    def step(self) -> bool:
        """Follow one name. False when none is left."""
        if not self._waiting:
            return False
        self._follow(*self._waiting.popleft())
        return True

    def whole_module(self, path: str, cause: Cause) -> None:
        """The last rung: every test whose imports reach the module."""
        for kind in (nodes.IMPORT, nodes.MEMBERS, nodes.HANDLE, nodes.WHOLE):
            self._marks.mark(kind + path, cause)

    def name(
        self, path: str, name: str, cause: Cause, *, new: bool = False, unused: bool = False, in_part: bool = False
    ) -> None:
        """With `in_part` it is a class, whose changed members are followed on their own."""
        if self.is_first("name", path, name, new, in_part):
            self._marks.mark(f"{nodes.NAME}{path}::{name}", cause)
            self._marks.mark(nodes.REQUEST + name, cause)
            for kind in (nodes.MEMBERS, nodes.SURVEY) if new else (nodes.MEMBERS, nodes.SURVEY, nodes.WHOLE):
                self._marks.mark(kind + path, cause)
            if not unused:
                self._marks.mark(nodes.SURFACE + path, cause)
                self._marks.mark(nodes.SURFACE, cause)
            self._waiting.append((path, name, cause, new, in_part))

    def filled(self, path: str, table: str, writer: str, cause: Cause) -> None:
        """The table has other entries. The writer does the same whatever it holds."""
        self._writers.add((writer, table))
        self.name(path, table, cause)

    def revised(self, path: str, statement: ast.stmt, members: list[Pair], cause: Cause) -> None:
        if members and self._members and self._members.changed(path, statement, members, cause):
            self.went_by_member = True
        else:
            self.statement(path, statement, cause)

    def function(
        self, path: str, statement: ast.stmt, qualname: str, function: Function, cause: Cause, lines: set[bytes] | None
    ) -> list[str]:
        """Calls that get to one of the lines may differ; with no lines, all may. Returns the keys that say so."""
        subject, is_compiled = f"{path}::{qualname}", statements.is_compiled(function)
        keys = self._branches.changed(subject, lines, cause) if self._branches and not is_compiled else []
        if not keys:
            self._marks.mark(nodes.CODE + subject, cause)
        self._marks.mark(nodes.WHOLE + path, cause)
        if is_compiled:
            self.statement(path, statement, cause)
        return keys or [nodes.CODE + subject]

    def statement(
        self,
        path: str,
        statement: ast.stmt,
        cause: Cause,
        *,
        registers: bool = False,
        only_docstring: bool = False,
        reading: str = "",
    ) -> None:
        """It may bind other values now. With `registers`, what its decorators and bases do may have changed too.

        With `reading`, it is as it was, and only that name in it has another value.
        """
        guard = statements.guard_of(statement)
        if guard == "main":
            self._marks.mark(nodes.SURFACE + path, cause)
        if guard:
            return
        if self.is_first(statement, registers):
            self._rebound(path, statement, cause, registers=registers)
        part = self._affected_part(path, statement, reading)
        if self.is_first("touch", statement, only_docstring, part is statement or reading) and statements.may_run_code(
            part
        ):
            self.objects.touched_by(path, part, cause, only_docstring=only_docstring)

    def _affected_part(self, path: str, statement: ast.stmt, name: str) -> ast.stmt:
        """A function without the quiet decorators that do not use the name: their arguments are made as before."""
        if not isinstance(statement, FUNCTIONS) or not name.isidentifier():
            return statement

        def matters(decorator: ast.expr) -> bool:
            mentions = Mentions.of_statement(path, ast.Expr(decorator))
            is_named = any(name in used for used in mentions.chains)
            return is_named or mentions.reads_own_module or statements.is_loud(decorator)

        kept = list(filter(matters, statement.decorator_list))
        if len(kept) == len(statement.decorator_list):
            return statement
        part = copy(statement)
        part.decorator_list = kept
        return part

    def _rebound(self, path: str, statement: ast.stmt, cause: Cause, *, registers: bool) -> None:
        if not statements.cannot_fail(statement):
            self.doubts.setdefault(path, cause)
        for name in sorted(statements.binds(statement) - {"*"}):
            self.name(path, name, cause)
        for qualname, _ in functions([statement]):
            self._marks.mark(f"{nodes.CODE}{path}::{qualname}", cause)
        mentions = self._corpus.mentions(path, statement)
        if mentions.has_lambda:
            self._marks.mark(f"{nodes.CODE}{path}::{nodes.LAMBDAS}", cause)
        if any(name[-1] in SETTERS for name in mentions.chains) and not isinstance(statement, ast.ImportFrom):
            self._marks.mark(nodes.LAZINESS, cause.then(f"{path}:{statement.lineno} decides which imports are lazy"))
        has_effect = statements.has_effect(statement)
        module = self._corpus.module(path) if has_effect else None
        registers = registers and statements.may_register(statement)
        completed = statements.completed_definitions(statement, module.statements) if module and not registers else []
        for definition in completed:
            self.statement(path, definition, cause)
        if (
            (has_effect and not completed)
            or statements.registers_unnamed(statement)
            or (registers and not self.objects.follow_registrations(path, statement, cause))
        ):
            self.whole_module(path, cause.then(f"{path}:{statement.lineno} has effects that cannot be named"))

    def export(self, path: str, name: str, cause: Cause, *, new: bool = False, in_part: bool = False) -> None:
        for importer in self._corpus.star_importers(path):
            self.name(
                importer, name, cause.then(f"{importer} imports * from {path}"), new=new, unused=new, in_part=in_part
            )

    def is_first(self, *task: object) -> bool:
        first = task not in self._done
        self._done.add(task)
        return first

    def _follow(self, path: str, name: str, cause: Cause, new: bool, in_part: bool) -> None:
        corpus = self._corpus
        self._followed += 1
        if _IS_MAGIC(name) or self._followed > _MOST_NAMES:
            self.whole_module(path, cause)
            return
        private = name.startswith("_")
        if not (new and private) or len(corpus.holding(name)) > 1:
            self._marks.mark(nodes.HANDLE + path, cause)
        self.reach(corpus.readers_within(path, name), name, cause, in_part=in_part)
        self.reach(corpus.readers_through_module(path, name), name, cause, in_part=in_part)
        if self.is_first("takers", path, new and private):
            takers = (
                reader
                for reader, lists in corpus.takers(path, self._definitions.may_be_module)
                if lists or not (new and private)
            )
            self.reach(takers, f"the module {stem(path)} as a value", cause)
        exports = module.exports if (module := corpus.module(path)) else None
        if (not private or b"__all__" in (corpus.text(path) or b"")) if exports is None else name in exports:
            self.export(path, name, cause, new=new, in_part=in_part)

    def reach(
        self, readers: Iterable[Reader], what: str, cause: Cause, *, in_part: bool = False, replaced: bool = False
    ) -> None:
        """With `replaced` the name has another object, and the one that it had is left as it was."""
        for reader in readers:
            path, statement, qualname, function, mentions = reader
            is_import = function is None and isinstance(statement, ast.ImportFrom)
            if in_part and not is_import and self._members and self._members.passed_on(reader, what, cause):
                continue
            if function is None:
                reached = cause.then(f"{path}:{statement.lineno} uses {what}")
                if isinstance(statement, ast.ImportFrom) and what in (alias.name for alias in statement.names):
                    self.doubts.setdefault(path, reached)
                    for alias in statement.names:
                        if alias.name == what:
                            self.name(path, alias.asname or alias.name, reached, in_part=in_part)
                else:
                    self.statement(path, statement, reached, reading=what)
            elif (f"{path}::{qualname}", what) not in self._writers:
                reached = cause.then(f"{path}::{qualname} uses {what}")
                keys = self.function(path, statement, qualname, function, reached, self._lines_using(reader, what))
                if not self.passes_on.issuperset(keys) and not replaced and mentions.may_pass_on(what):
                    self.passes_on.update(keys)
                    self._marks.fresh.update(map(nodes.node, keys))
                if what in mentions.hinted and any(map(self._corpus.holding, SEES_HINTS)):
                    self._annotated(path, statement, cause.then(f"{path}::{qualname} is annotated with {what}"))

    def _lines_using(self, reader: Reader, what: str) -> set[bytes] | None:
        path, _, qualname, function, mentions = reader
        is_spelled = what.isidentifier() and what not in mentions.hinted and not mentions.reads_own_module
        if not (is_spelled and function and self._branches and self._branches.has_lines(f"{path}::{qualname}")):
            return None
        return entrances_to(what, module, function) if (module := self._corpus.module(path)) else None

    def _annotated(self, path: str, statement: ast.stmt, cause: Cause) -> None:
        """Only the code that reads annotations can tell, so a class need not change for one of its methods'."""
        if self._members and isinstance(statement, ast.ClassDef) and self._members.is_plain(path, statement):
            self.went_by_member = True
            self._members.hints_changed(cause)
        else:
            self.statement(path, statement, cause)
