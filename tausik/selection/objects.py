"""Follow a change to a shared object that keeps its name: a registry, a cache, an application."""

from __future__ import annotations

import ast
from functools import partial
from typing import TYPE_CHECKING

from tausik.selection import nodes
from tausik.selection.causes import Cause
from tausik.selection.marks import Marks
from tausik.selection.places import stem
from tausik.selection.registrations import Registrations
from tausik.selection.stored import OWN_RESULT, Generation, unpack
from tausik.selection.syntax import classes, statements
from tausik.selection.syntax.corpus import Corpus, Reader
from tausik.selection.syntax.mentions import Chain
from tausik.selection.syntax.module import FUNCTIONS, Function, callees, own_nodes, parameters
from tausik.selection.syntax.writes import only_replaces

if TYPE_CHECKING:
    from tausik.selection.names import Names

_CLASS_HOOKS = ("__init_subclass__", "__new__", "__init__")
_MOST_CALLS = 100


class Objects:
    def __init__(
        self, generation: Generation, corpus: Corpus, marks: Marks, names: Names, registrations: Registrations
    ) -> None:
        self._registrations = registrations
        self._generation, self._corpus, self._marks, self._names = generation, corpus, marks, names

    def recomputed(self, keeper: str, cause: Cause) -> None:
        """What a keeper holds is made by code that has changed."""
        subject = nodes.split(keeper)[1]
        self._marks.mark(nodes.CODE + subject, cause)
        if OWN_RESULT in self._generation.states.get(keeper, ()):
            self._cached_result(subject, cause.then(f"{subject} caches its result"))
        self._refilled(keeper, cause)

    def registered_by(self, path: str, cause: Cause) -> None:
        """All that the module's import entered anywhere may be different."""
        for keeper in self._keepers_run_by(path):
            self._refilled(keeper, cause)

    def follow_registrations(self, path: str, statement: ast.stmt, cause: Cause) -> bool:
        """For a definition that is new, gone or differently decorated. False if where it is entered cannot be told."""
        if (accounted := self._registrations.of(path, statement)) is None:
            return False
        for home, qualname, table, may_clash in accounted.entries:
            writer = f"{home}::{qualname}"
            for name in statements.binds(table.statement):
                self._names.filled(table.path, name, writer, cause.then(f"{writer} stores into {name}"))
            if may_clash and self._names.is_first("clash", writer):
                self._doubt_callers(writer, cause)
        # A library that is handed a base class may ask it for its subclasses.
        for base in filter(partial(self._names.is_first, "handed"), sorted(accounted.ancestors)):
            users = self._corpus.readers(self._corpus.holding(base), base, partial(_ends_in, base))
            self._names.reach((user for user in users if classes.gives_away(user, base)), base, cause)
        return True

    def _doubt_callers(self, function: str, cause: Cause) -> None:
        """It may now refuse one of them. A module that every session imports shows that by itself."""
        called = nodes.node(nodes.CODE + function)
        for key, needs in self._generation.scopes.items():
            kind, path = nodes.split(key)
            if kind == nodes.IMPORT and path not in self._names.loaded_first and called in unpack(needs):
                self._names.doubts.setdefault(path, cause)
            elif kind == nodes.FIXTURE and called in unpack(needs):
                self._marks.mark(key, cause)
        self._marks.contain(nodes.CODE + function, cause)

    def written(self, path: str, name: Chain, write: ast.AST, cause: Cause) -> None:
        if "environ" in name:
            for text in (node.value for node in own_nodes([write]) if isinstance(node, ast.Constant)):
                self._marks.mark(f"{nodes.VARIABLE}{text!s}", cause)
        elif state := self._object_in(path, name):
            cause = cause.then(f"{path}:{getattr(write, 'lineno', 1)} may change {state}")
            self._changed(state, path, cause)
            for home, origin in self._corpus.origins(state):
                if self._names.is_first("alias", home, state, name[-1]):
                    self.written(home, (*origin, *name[name.index(state) + 1 :]), write, cause)

    def handed_over(self, path: str, statement: ast.stmt, cause: Cause) -> None:
        """`child = Element(root)` may change `root` as well as bind `child`."""
        for name in statements.touches(statement).handed:
            homes = self._corpus.holding(f"{name[0]} = ") if name[0] in self._imported(path) else [path]
            if any(self._assigns(home, name[0]) for home in homes):
                self.written(path, name, statement, cause)

    def touched_by(self, path: str, statement: ast.stmt, cause: Cause, *, only_docstring: bool = False) -> None:
        objects, _, called = statements.touches(statement)
        for name in objects:
            self.written(path, name, statement, cause)
        if getattr(statement, "bases", None):
            self._changed(".__subclasses__", "", cause)
        bases = statements.loud_bases(statement)
        registers = statements.may_register(statement) or statements.has_effect(statement)
        ran_here = self._keepers_run_by(path) if registers else self._keepers_called(path, called)
        ancestors = self._ancestors(bases)
        for keeper in self._generation.states if called or bases else ():
            *owners, function = keeper.rpartition("::")[2].split(".")
            hears_of_subclasses = function in _CLASS_HOOKS and not ancestors.isdisjoint(owners)
            if keeper in ran_here or hears_of_subclasses or not called.isdisjoint([*owners, function]):
                self._refilled(keeper, cause, only_docstring=only_docstring)
        # A base class may list its subclasses, as SQLAlchemy's `Base.metadata` does.
        for base in filter(partial(self._names.is_first, "base"), sorted(ancestors)):
            askers = self._corpus.readers(self._corpus.holding(base + "."), base, partial(_asks, base))
            self._names.reach(askers, f"the base class {base}", cause)

    def _keepers_run_by(self, path: str) -> list[str]:
        ran = set(unpack(self._generation.scopes.get(nodes.IMPORT + path, b"")))
        return [key for key in self._generation.states if nodes.node(nodes.CODE + nodes.split(key)[1]) in ran]

    def _keepers_called(self, path: str, called: set[str]) -> list[str]:
        """Those that the calls may hand something to."""
        keepers = [key for key in self._keepers_run_by(path) if set(self._generation.states[key]) - {OWN_RESULT}]
        reached = self._calls_from(path, called) if keepers else None
        return [
            key
            for key in keepers
            if (reached is None or not reached.isdisjoint(key.rpartition("::")[2].split("."))) and self._has_inputs(key)
        ]

    def _calls_from(self, path: str, called: set[str]) -> set[str] | None:
        """Followed through aliases and the functions that the module's import ran. None if they may lead anywhere."""
        ran = set(unpack(self._generation.scopes.get(nodes.IMPORT + path, b"")))
        corpus, waiting = self._corpus, sorted(called)
        for name in waiting:
            found = {origin[-1] for _, origin in corpus.origins(name)} if name else set()
            if not name or len(waiting) > _MOST_CALLS or (corpus.holding(f"\n{name} = ") and not found):
                return None
            for home in {*corpus.holding(f"def {name}("), *corpus.holding(f"class {name}")}:
                for qualname, function in self._functions_in(home):
                    if name in qualname.split(".") and nodes.node(f"{nodes.CODE}{home}::{qualname}") in ran:
                        found.update(callees(function))
            waiting += sorted(found.difference(waiting))
        return set(waiting)

    def _has_inputs(self, keeper: str) -> bool:
        path, _, qualname = nodes.split(keeper)[1].rpartition("::")
        return any(parameters(function) for name, function in self._functions_in(path) if name == qualname)

    def _functions_in(self, path: str) -> list[tuple[str, Function]]:
        return module.functions if (module := self._corpus.module(path)) else []

    def _refilled(self, keeper: str, cause: Cause, *, only_docstring: bool = False) -> None:
        subject = nodes.split(keeper)[1]
        for state in self._generation.states.get(keeper, ()):
            if state != OWN_RESULT:
                stored = cause.then(f"{subject} stores into {state.lstrip('.')}")
                self._changed(state, subject.rpartition("::")[0], stored, subject, only_docstring)

    def _cached_result(self, subject: str, cause: Cause) -> None:
        path, _, qualname = subject.rpartition("::")
        owner, _, name = qualname.rpartition(".")
        if owner.endswith("<locals>"):
            self._names.reach(self._corpus.readers([path], name, lambda used: name in used), name, cause)
            return
        if owner and name != "__init__":
            self._changed("." + name, path, cause)
        for statement in module.statements if (module := self._corpus.module(path)) else ():
            holds_it = qualname == nodes.LAMBDAS and self._corpus.mentions(path, statement).has_lambda
            if holds_it or qualname.partition(".")[0] in statements.binds(statement):
                self._names.statement(path, statement, cause)

    def _changed(self, state: str, writer: str, cause: Cause, keeper: str = "", only_docstring: bool = False) -> None:
        """We know only what the object is called, so every use of that name counts."""
        name, is_attribute = state.lstrip("."), state.startswith(".")
        if not self._names.is_first("object", state, writer, keeper, only_docstring):
            return
        paths = self._corpus.holding(name)
        by_test = bool(keeper) and writer in self._generation.files
        if by_test:
            paths = [writer]  # what a test leaves for tests of other files is pollution
        elif not is_attribute and self._assigns(writer, name):
            can_see = {writer, *self._corpus.holding(stem(writer)), *self._corpus.holding("import *")}
            exported = any(path.endswith("__init__.py") for path in can_see.intersection(paths) - {writer})
            paths = paths if exported else [path for path in paths if path in can_see]
        readers = (
            reader
            for reader in self._corpus.readers(paths, name, lambda used: name in used[is_attribute:])
            if f"{reader.path}::{reader.qualname}" != keeper
            # Code that only checks for a name in a registry is not touched by a docstring.
            and (not only_docstring or name in reader.mentions.opened)
            and not self._only_adds_to(reader, name, cause)
        )
        writers = (
            [one for qualname, one in self._functions_in(writer) if f"{writer}::{qualname}" == keeper] if keeper else []
        )
        replaced = bool(writers) and all(only_replaces(one, name) for one in writers)
        for reader in readers:
            if by_test and reader.function and reader.function.name.startswith("test"):
                test = f"{reader.path}::{reader.qualname}"
                self._marks.contain(nodes.CODE + test, cause.then(f"{test} uses {name}"))
            else:
                self._names.reach([reader], name, cause, replaced=replaced)

    def _only_adds_to(self, reader: Reader, name: str, cause: Cause) -> bool:
        """`@app.route(...)` and `app.add(other)` put more into an object, whatever else it holds."""
        statement = reader.statement
        is_receiver = all(name != used[-1] for used in reader.mentions.chains)
        if reader.function or not is_receiver:
            return False
        if isinstance(statement, FUNCTIONS):
            return any(name in decorator for decorator in statements.loud_decorators(statement))
        if isinstance(statement, ast.Expr) and self._names.is_first("adds", statement):
            self.touched_by(reader.path, statement, cause)
        return isinstance(statement, ast.Expr)

    def _imported(self, path: str) -> dict[str, bool]:
        return module.imported if (module := self._corpus.module(path)) else {}

    def _assigns(self, path: str, name: str) -> bool:
        text = b"\n" + (self._corpus.text(path) or b"")
        return f"\n{name} = ".encode() in text or f"\n{name}: ".encode() in text

    def _object_in(self, path: str, name: Chain) -> str | None:
        """The first part of a dotted name that is no module. Other people's modules are left to the last rung."""
        imported, stems = self._imported(path), self._corpus.stems
        if name[0] not in imported:
            return name[0] or None
        rest = [part for part in name[1:] if part not in stems]
        if not imported[name[0]]:
            return rest[0] if rest and name[0] in stems else name[0]
        is_ours = name[0] in stems or name[0] not in self._generation.modules
        return rest[0] if is_ours and rest else None

    def _ancestors(self, bases: list[str]) -> set[str]:
        """The names of the project's own classes and metaclasses above these."""
        corpus, waiting, found = self._corpus, list(bases), set[str]()
        for base in waiting:
            if base and base not in found and (corpus.holding(f"class {base}") or corpus.holding(f"\n{base} = ")):
                found.add(base)
                for module in filter(None, map(corpus.module, corpus.holding(f"class {base}("))):
                    for statement in module.statements:
                        waiting += statements.loud_bases(statement) if getattr(statement, "name", "") == base else ()
        return found


def _ends_in(name: str, used: Chain) -> bool:
    return used[-1] == name


def _asks(base: str, used: Chain) -> bool:
    return base in used[:-1] and not used[-1].startswith("__")
