"""Follow a changed statement through the names that it binds, to all the code that reads them."""

from __future__ import annotations

import ast
import re
from collections import deque
from collections.abc import Iterable

from tausik.selection import nodes
from tausik.selection.causes import Cause
from tausik.selection.marks import Marks
from tausik.selection.places import stem
from tausik.selection.stored import Generation, unpack
from tausik.selection.syntax import statements
from tausik.selection.syntax.corpus import Corpus, Reader
from tausik.selection.syntax.mentions import Chain
from tausik.selection.syntax.module import Function, functions, own_nodes

# Python or pytest looks these up in a module by itself.
_IS_MAGIC = re.compile(
    r"__(getattr|dir|path|test|package|name)__|pytest_\w+|pytestmark|collect_ignore\w*|load_tests"
    r"|(setup|teardown)_(module|function)|(setUp|tearDown)Module"
).fullmatch
_CLASS_HOOKS = ("__init_subclass__", "__new__", "__init__", "__set_name__")
_MOST_NAMES = 400  # following more would take longer than running the importers


class Names:
    def __init__(self, generation: Generation, corpus: Corpus, marks: Marks) -> None:
        self.doubts: dict[str, Cause] = {}  # modules whose import may now fail
        self._generation, self._corpus, self._marks = generation, corpus, marks
        self._waiting: deque[tuple[str, str, Cause, bool]] = deque()
        self._done: set[object] = set()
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

    def name(self, path: str, name: str, cause: Cause, *, new: bool = False, unused: bool = False) -> None:
        if self._is_first("name", path, name, new):
            self._marks.mark(f"{nodes.NAME}{path}::{name}", cause)
            self._marks.mark(nodes.REQUEST + name, cause)
            for kind in (nodes.MEMBERS, nodes.SURVEY, nodes.WHOLE):
                self._marks.mark(kind + path, cause)
            if not unused:
                self._marks.mark(nodes.SURFACE + path, cause)
                self._marks.mark(nodes.SURFACE, cause)
            self._waiting.append((path, name, cause, new))

    def function(self, path: str, statement: ast.stmt, qualname: str, function: Function, cause: Cause) -> None:
        self._marks.mark(f"{nodes.CODE}{path}::{qualname}", cause)
        if statements.is_compiled(function):
            self.statement(path, statement, cause)

    def statement(
        self, path: str, statement: ast.stmt, cause: Cause, *, registers: bool = False, only_docstring: bool = False
    ) -> None:
        """It may bind other values now. With `registers`, what its decorators and bases do may have changed too."""
        guard = statements.guard_of(statement)
        if guard == "main":
            self._marks.mark(nodes.SURFACE + path, cause)
        if guard or not self._is_first(statement, registers, only_docstring):
            return
        if not statements.cannot_fail(statement):
            self.doubts.setdefault(path, cause)
        for name in sorted(statements.binds(statement) - {"*"}):
            self.name(path, name, cause)
        for qualname, _ in functions([statement]):
            self._marks.mark(f"{nodes.CODE}{path}::{qualname}", cause)
        if self._corpus.mentions(path, statement).has_lambda:
            self._marks.mark(f"{nodes.CODE}{path}::{nodes.LAMBDAS}", cause)
        if statements.has_effect(statement) or (registers and statements.may_register(statement)):
            self.whole_module(path, cause.then(f"{path}:{statement.lineno} has effects that cannot be named"))
        if statements.may_run_code(statement):
            self._side_effects(path, statement, cause, registers, only_docstring)

    def export(self, path: str, name: str, cause: Cause, *, new: bool = False) -> None:
        for importer in self._corpus.star_importers(path):
            self.name(importer, name, cause.then(f"{importer} imports * from {path}"), new=new, unused=new)

    def keeper(self, key: str, cause: Cause, *, recomputed: bool, only_docstring: bool = False) -> None:
        """What a keeper holds is different: it computes something else now, or was handed something else."""
        path, _, qualname = nodes.split(key)[1].rpartition("::")
        own_key = f"{nodes.CODE}{path}::{qualname}"
        if recomputed:
            self._marks.mark(own_key, cause)
        paths = [path] if path in self._generation.files else None
        for state in self._generation.states.get(key, ()):
            if state != "()":
                stored = cause.then(f"{path}::{qualname} stores into {state.lstrip('.')}")
                self._state(state, stored, paths, own_key, only_docstring)
            elif recomputed:
                self._cached_result(path, qualname, cause.then(f"{path}::{qualname} caches its result"))

    def written(self, path: str, name: Chain, write: ast.AST, cause: Cause) -> None:
        """An edit added or removed a write to a shared object."""
        if "environ" in name:
            for text in (node.value for node in own_nodes([write]) if isinstance(node, ast.Constant)):
                self._marks.mark(f"{nodes.VARIABLE}{text!s}", cause)
        elif state := self._changed_object(path, name):
            self._state(state, cause.then(f"{path}:{getattr(write, 'lineno', 1)} may change {state}"), None)

    def keepers_run_by(self, path: str) -> list[str]:
        ran = set(unpack(self._generation.scopes.get(nodes.IMPORT + path, b"")))
        return [key for key in self._generation.states if nodes.node(nodes.CODE + nodes.split(key)[1]) in ran]

    def _is_first(self, *task: object) -> bool:
        first = task not in self._done
        self._done.add(task)
        return first

    def _follow(self, path: str, name: str, cause: Cause, new: bool) -> None:
        corpus = self._corpus
        self._followed += 1
        if _IS_MAGIC(name) or self._followed > _MOST_NAMES:
            self.whole_module(path, cause)
            return
        private = name.startswith("_")
        if not (new and private) or len(corpus.holding(name)) > 1:
            self._marks.mark(nodes.HANDLE + path, cause)
        self._reach(corpus.readers_within(path, name), name, cause)
        self._reach(corpus.readers_through_module(path, name), name, cause)
        if self._is_first("takers", path, new and private):
            takers = (reader for reader, lists in corpus.takers(path) if lists or not (new and private))
            self._reach(takers, f"the module {stem(path)} as a value", cause)
        exports = module.exports if (module := corpus.module(path)) else None
        if (not private or b"__all__" in (corpus.text(path) or b"")) if exports is None else name in exports:
            self.export(path, name, cause, new=new)

    def _reach(self, readers: Iterable[Reader], what: str, cause: Cause, skip: str = "") -> None:
        for path, statement, qualname, function, mentions in readers:
            if function is None:
                reached = cause.then(f"{path}:{statement.lineno} uses {what}")
                if isinstance(statement, ast.ImportFrom) and what in (alias.name for alias in statement.names):
                    self.doubts.setdefault(path, reached)
                    for alias in statement.names:
                        if alias.name == what:
                            self.name(path, alias.asname or alias.name, reached)
                else:
                    self.statement(path, statement, reached)
            elif f"{nodes.CODE}{path}::{qualname}" != skip:
                self.function(path, statement, qualname, function, cause.then(f"{path}::{qualname} uses {what}"))
                if what in mentions.hinted and any(map(self._corpus.holding, ("get_type_hints", "__annotations__"))):
                    self.statement(path, statement, cause.then(f"{path}::{qualname} is annotated with {what}"))

    def _cached_result(self, path: str, qualname: str, cause: Cause) -> None:
        owner, _, name = qualname.rpartition(".")
        if owner.endswith("<locals>"):
            self._state(name, cause, [path])
            return
        if owner:
            self._state("." + name, cause, None)
        if module := self._corpus.module(path):
            for statement in module.statements:
                if qualname.partition(".")[0] in statements.binds(statement):
                    self.statement(path, statement, cause)

    def _state(
        self, state: str, cause: Cause, paths: list[str] | None, skip: str = "", only_docstring: bool = False
    ) -> None:
        """An object was changed in place. We know only what it is called, so every use of that name counts."""
        name = state.lstrip(".")
        if self._is_first("state", state, tuple(paths or ()), skip, only_docstring):
            first = int(state.startswith("."))
            readers = self._corpus.readers(paths or self._corpus.holding(name), name, lambda used: name in used[first:])
            if only_docstring:  # code that only checks for a name in a registry is not touched by that
                readers = (reader for reader in readers if name in reader.mentions.opened)
            self._reach(readers, name, cause, skip)

    def _side_effects(self, path: str, statement: ast.stmt, cause: Cause, edited: bool, only_docstring: bool) -> None:
        objects, handed, called = statements.touches(statement)
        for name in objects:
            self.written(path, name, statement, cause)
        for name in handed if edited else ():
            if self._is_variable(path, name[0]):
                self.written(path, name, statement, cause)
        if getattr(statement, "bases", None):
            self._state(".__subclasses__", cause, None)
        bases = statements.loud_bases(statement)
        if not (called or bases):
            return
        ran_here = self.keepers_run_by(path)
        for key, states in self._generation.states.items():
            parts = key.rpartition("::")[2].split(".")
            hook = bool(bases) and parts[-1] in _CLASS_HOOKS
            if states != ("()",) and (hook or key in ran_here or not called.isdisjoint(parts)):
                self.keeper(key, cause, recomputed=False, only_docstring=only_docstring)
        self._ancestors(bases, cause)

    def _is_variable(self, path: str, name: str) -> bool:
        module = self._corpus.module(path)
        homes = self._corpus.holding(f"{name} = ") if module and name in module.imported else [path]
        return any(f"\n{name} = ".encode() in b"\n" + (self._corpus.text(home) or b"") for home in homes)

    def _changed_object(self, path: str, name: Chain) -> str | None:
        """The first part of a dotted name that is no module. Other people's modules are left to the last rung."""
        module = self._corpus.module(path)
        imported = module.imported if module else {}
        if name[0] not in imported:
            return name[0] or None
        rest = [part for part in name[1:] if part not in self._corpus.stems]
        if not imported[name[0]]:
            return (rest[0] if rest else name[0]) if name[0] in self._corpus.stems else name[0]
        ours = name[0] in self._corpus.stems or name[0] not in self._generation.modules
        return rest[0] if ours and rest else None

    def _ancestors(self, bases: list[str], cause: Cause) -> None:
        """A base class may list its subclasses, as SQLAlchemy's `Base.metadata` does."""
        for base in bases:
            defined = base and any(self._corpus.holding(text) for text in (f"class {base}", f"\n{base} = "))
            if not defined or not self._is_first("base", base):
                continue
            holders = self._corpus.holding(base + ".")
            readers = self._corpus.readers(holders, base, lambda used, base=base: _asks(used, base))  # type: ignore[misc]
            self._reach(readers, f"the base class {base}", cause)
            for path in self._corpus.holding(f"class {base}("):
                for statement in module.statements if (module := self._corpus.module(path)) else ():
                    if getattr(statement, "name", None) == base:
                        self._ancestors(statements.loud_bases(statement), cause)


def _asks(used: Chain, base: str) -> bool:
    return base in used[:-1] and not used[-1].startswith("__")
