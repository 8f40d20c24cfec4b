"""From the inputs that changed since a generation, to every node that the change can affect."""

from __future__ import annotations

import ast
import posixpath
import sys
from collections.abc import Callable, Iterator
from copy import copy
from functools import cached_property

from tausik.selection import nodes
from tausik.selection.branches import Branches
from tausik.selection.causes import Cause, change_of, fact
from tausik.selection.definitions import Definitions
from tausik.selection.fingerprints import ABSENT, UNKNOWN, Fingerprints
from tausik.selection.lazy import LazyImports
from tausik.selection.marks import Marks
from tausik.selection.names import Names
from tausik.selection.places import Places, stem
from tausik.selection.precedence import Precedence
from tausik.selection.stored import Generation, pack, unpack
from tausik.selection.syntax import statements
from tausik.selection.syntax.corpus import Corpus, Reader
from tausik.selection.syntax.diff import Diff
from tausik.selection.syntax.module import FUNCTIONS, Module, functions, normalise

_MOST_IMPORTS_REREAD = 40  # past this, parsing them costs more than it can save


class Impact:
    def __init__(
        self,
        places: Places,
        generation: Generation,
        now: Fingerprints,
        old_text: Callable[[str], bytes | None],
        *,
        by_member: bool = False,
        by_line: bool = False,
        corpus: Corpus | None = None,
    ) -> None:
        self.marks = Marks()
        self.everything: Cause | None = None
        self._places, self._generation, self._now, self._old_text = places, generation, now, old_text
        sources = (key[len(nodes.SOURCE) :] for key in generation.inputs if key.startswith(nodes.SOURCE))
        self._corpus = corpus or Corpus(places, sources)
        self._definitions = Definitions(self._corpus, generation.modules)
        self._edited: set[str] = set()
        self._disturbed: set[str] = set()
        self.branches, self._by_line = Branches(generation, self.marks), by_line
        branches = self.branches if by_line else None
        self._names = Names(
            places, generation, self._corpus, self.marks, self._definitions, self._edited, branches, by_member=by_member
        )
        self._precedence = Precedence(
            generation, self._corpus, self._names.loaded_first, self._disturbed, self._imported
        )
        self.lazy = LazyImports(generation, self._corpus, self.marks, self._names)
        self._reread: dict[str, int] = {}  # from which statement on
        self._gives_up: Callable[[], Cause | None] = lambda: None

    @property
    def doubts(self) -> dict[str, Cause]:
        return {path: cause for path, cause in self._names.doubts.items() if nodes.IMPORT + path not in self.marks}

    def by_whole_classes(self) -> Impact | None:
        """Another analysis, as safe as this one, if it could come out differently."""
        if not self._names.went_by_member:
            return None
        return Impact(
            self._places, self._generation, self._now, self._old_text, by_line=self._by_line, corpus=self._corpus
        )

    def spread(self, changed: list[str], gives_up: Callable[[], Cause | None] = lambda: None) -> None:
        """`gives_up` is asked between steps, and may say why everything should run."""
        self._gives_up = gives_up
        inputs = self._generation.inputs
        self._edited.update(subject for kind, subject in map(nodes.split, changed) if kind == nodes.SOURCE)
        for key in changed:
            kind, subject = nodes.split(key)
            if kind == nodes.IMPORTABLE:
                self._entries_changed(subject, inputs[key], self._now[key])
            elif kind == nodes.SOURCE:
                self.marks.mark(nodes.LOOKUP + stem(subject), change_of(key))
            else:
                self.marks.mark(key, change_of(key))
        readers = (nodes.split(key) for key, needs in self._generation.scopes.items() if self.marks.touches(needs))
        shared = (subject for kind, subject in readers if kind in (nodes.IMPORT, nodes.KEEPER))
        self._disturbed.update(self._edited, (subject.partition("::")[0] for subject in shared))
        for key in filter(lambda key: key.startswith(nodes.SOURCE), changed):
            if self._is_total():
                return
            self._source_changed(nodes.split(key)[1], inputs[key], self._now[key])
        self.lazy.follow_doubts()
        while (self.marks.fresh or self._names.step()) and not self._is_total():
            while self._names.step():
                if self._is_total():
                    return
            self._pass_on()
            self.lazy.follow_doubts()
        self._is_total()

    def forget(self) -> None:
        """Free the syntax trees now, or the collector would go through them all."""
        self._corpus.forget()

    def _is_total(self) -> bool:
        session = self._generation.scopes.get(nodes.SESSION, b"")
        if self.everything is None and self.marks.touches(session):
            self.everything = self.marks.explain("the whole session", session)
        if self.everything is None and self.marks.touches(self._first_imports):
            self.everything = self.marks.explain("the whole session", self._first_imports)
        if self.everything is None and nodes.LAZINESS in self.marks:
            self.everything = self.marks.causes[nodes.node(nodes.LAZINESS)][1]
        self.everything = self.everything or self._gives_up()
        return self.everything is not None

    @cached_property
    def _first_imports(self) -> bytes:
        return pack(nodes.node(nodes.IMPORT + path) for path in self._names.loaded_first)

    def _pass_on(self) -> None:
        """Shared work that depends on something affected is affected too."""
        fresh, self.marks.fresh = self.marks.fresh, set()
        self.lazy.pass_on(fresh)
        for key, needs in self._generation.scopes.items():
            if fresh.isdisjoint(unpack(needs)):
                continue
            if self._is_total():
                return
            kind, subject = nodes.split(key)
            if kind == nodes.IMPORT:
                for need, cause in self.marks.among(needs):
                    if need.startswith((nodes.IMPORT, nodes.DATA)):
                        self._names.whole_module(subject, cause.tied(subject, need))
                    else:
                        start = self._precedence.statements_before(subject) if self._only_acts_later(need) else 0
                        self._import_changed(subject, cause.tied(f"the import of {subject}", need), start)
            elif kind == nodes.KEEPER and self._is_kept_before(key, needs):
                continue
            elif kind != nodes.SESSION:
                cause = self.marks.explain(f"the fixture {subject}" if kind == nodes.FIXTURE else subject, needs)
                self.marks.mark(key, cause)
                if kind == nodes.KEEPER:
                    self._names.objects.recomputed(key, cause)

    def _only_acts_later(self, need: str) -> bool:
        """A function that ran before the edited modules did as it always has. What it handed out may change since."""
        is_code = need.startswith((nodes.CODE, nodes.LINE, nodes.UNLINED))
        return is_code and need not in self._names.passes_on and not self.lazy.is_in_use

    def _is_kept_before(self, keeper: str, needs: bytes) -> bool:
        return all(self._only_acts_later(need) for need, _ in self.marks.among(needs)) and self._precedence.is_before(
            keeper
        )

    def _import_changed(self, path: str, cause: Cause, start: int) -> None:
        """Something that the import ran or read is different, so any statement that runs code may give a new value."""
        if start >= self._reread.get(path, sys.maxsize):
            return
        self._reread[path] = start
        module = self._corpus.module(path) if len(self._reread) <= _MOST_IMPORTS_REREAD else None
        if module is None:
            self._names.whole_module(path, cause)
            return
        self._names.doubts.setdefault(path, cause)
        for statement in filter(statements.may_run_code, module.statements[start:]):
            self._names.statement(path, statement, cause, registers=True)
        for statement in module.statements[start:]:
            if isinstance(statement, ast.ImportFrom):
                self._lent_names_changed(path, statement, cause)

    def _lent_names_changed(self, path: str, statement: ast.ImportFrom, cause: Cause) -> None:
        """`from a import b` runs code too, where a has a `__getattr__`."""
        for _, source, name in sorted(self._corpus.mentions(path, statement).chains):
            if name not in self._corpus.stems and self._corpus.lends(source, name):
                self._names.reach(
                    [Reader(path, statement, "", None, self._corpus.mentions(path, statement))], name, cause
                )

    def _entries_changed(self, folder: str, before: str, after: str) -> None:
        old, new = set(before.split("/")), set(after.split("/"))
        package = posixpath.basename(folder)
        loaded = {tuple(name.split(".")[-2:]) for name in self._generation.modules}
        on_path = nodes.SITE + folder in self._generation.inputs
        for entry in sorted(old ^ new) if after != ABSENT else ():
            path, name = posixpath.normpath(f"{folder}/{entry}"), entry.partition(".")[0]
            cause = fact(f"{path} {'appeared' if entry in new else 'went away'}")
            self.marks.mark(nodes.LOOKUP + name, cause)
            if entry == "conftest.py" and entry in new:
                self._compare(path, b"", cause)
            elif entry == "__init__.py" and (entry in new or nodes.SOURCE + path not in self._generation.inputs):
                self.everything = cause.then("modules may be imported under other names")
            elif entry in new and ((package, name) in loaded or (on_path and (name,) in loaded)):
                self.everything = cause.then(f"it may hide the module {name}")
        if UNKNOWN in (before, after):
            self.everything = change_of(nodes.IMPORTABLE + folder)

    def _source_changed(self, path: str, before: str, after: str) -> None:
        old_text = None if UNKNOWN in (before, after) else self._old_text(before)
        self._compare(path, old_text, change_of(nodes.SOURCE + path))

    def _compare(self, path: str, old_text: bytes | None, cause: Cause) -> None:
        new = self._corpus.module(path)
        try:
            old = None if old_text is None else Module(normalise(old_text))
            diff = Diff(old, new) if old and new else None
        except (SyntaxError, SyntaxWarning, ValueError):
            old = diff = None
        if diff is None:
            self._anything_changed(path, old or new, cause)
            return
        self.branches.note_rewording(path, diff)
        if diff:
            self._apply(path, diff, old or Module(b""), new or Module(b""))

    def _anything_changed(self, path: str, module: Module | None, cause: Cause) -> None:
        self._names.whole_module(path, cause)
        self.marks.mark(nodes.SURFACE, cause)
        for qualname, _ in functions(module.statements if module else ()):
            self.marks.mark(f"{nodes.CODE}{path}::{qualname}", cause)
        self._names.objects.registered_by(path, cause)
        if posixpath.basename(path) == "conftest.py":
            self.everything = cause

    def _apply(self, path: str, diff: Diff, old: Module, new: Module) -> None:
        names = self._names
        self._definitions.note_removed(path, old, diff.removed)
        for statement, qualname, function in diff.bodies:
            cause = fact(f"the body of {path}::{qualname} changed")
            names.function(path, statement, qualname, function, cause, diff.entrances(qualname))
        for name, write in diff.writes(is_test_code=path in self._generation.files or "conftest" in path):
            names.objects.written(path, name, write, change_of(nodes.SOURCE + path))
        for qualname in diff.test_methods:
            for key in (f"{nodes.CODE}{path}::{qualname}", nodes.MEMBERS + path):
                self.marks.mark(key, fact(f"{path}::{qualname} changed"))
        for statement in diff.revised:
            if self._is_total():
                return
            names.revised(path, statement, diff.members.get(statement, []), _edit_of(path, statement, "changed"))
        for statement in diff.redocumented:
            names.statement(path, statement, _edit_of(path, statement, "has a new docstring"), only_docstring=True)
        self._apply_rebinding(path, diff, old, new)
        self.lazy.edited(path, old, new)
        if posixpath.basename(path) == "conftest.py" and nodes.IMPORT + path in self.marks:
            self.everything = self.marks.causes[nodes.node(nodes.IMPORT + path)][1]

    def _apply_rebinding(self, path: str, diff: Diff, old: Module, new: Module) -> None:
        names = self._names
        removed, added = _imports_apart(diff.removed), _imports_apart(diff.added)
        was_bound = {name for statement in removed for name in statements.binds(statement)}
        old_words = old.text.decode("utf-8", "replace")
        # Rewriting `from a import b, c` as `from a import b, c, d` changes only d.
        kept = {ast.dump(one) for one in removed if _is_import(one)} & set(map(ast.dump, filter(_is_import, added)))
        for statement in (*removed, *added):
            bound = statements.binds(statement)
            cause = _edit_of(path, statement, "changed" if bound & was_bound else "is new")
            if _is_import(statement) and ast.dump(statement) in kept and not self._is_rebound(new, bound):
                if not statements.cannot_fail(statement):
                    names.doubts.setdefault(path, cause)  # it may have moved
                continue
            if "__all__" in bound:
                self._exports_changed(path, old, new, cause)
            elif statement in added and statements.cannot_fail(statement) and not any(n in old_words for n in bound):
                for name in bound:
                    names.name(
                        path, name, cause, new=True, unused=isinstance(statement, FUNCTIONS) or _is_import(statement)
                    )
                if _is_import(statement):  # a fresh interpreter can tell what is loaded
                    self.marks.mark(nodes.SURFACE, cause)
                continue
            if statement in removed:
                names.doubts.setdefault(path, cause)
            names.statement(path, statement, cause, registers=True)
            names.objects.handed_over(path, statement, cause)
        self._imports_changed(path, old, new, [*removed, *added])

    @staticmethod
    def _is_rebound(module: Module, bound: set[str]) -> bool:
        stars = b"import *" in module.text
        return stars or sum(not bound.isdisjoint(statements.binds(one)) for one in module.statements) > 1

    def _exports_changed(self, path: str, old: Module, new: Module, cause: Cause) -> None:
        if old.exports is None or new.exports is None:
            self._names.whole_module(path, cause)
            return
        for name in old.exports ^ new.exports:
            self._names.doubts.update(dict.fromkeys(self._corpus.star_importers(path), cause))
            self._names.export(path, name, cause)

    def _imports_changed(self, path: str, old: Module, new: Module, edited: list[ast.stmt]) -> None:
        """Importing a module runs it. Starting or ceasing to do so may switch its registrations on or off."""
        if not any(_is_import(inner) for statement in edited for inner in statements.executed(statement)):
            return
        before, after = set(self._imported(path, old.statements)), set(self._imported(path, new.statements))
        for name in sorted(before ^ after):
            cause = fact(f"{path} {'now imports' if name in after else 'no longer imports'} {name}")
            target = self._generation.modules.get(name)
            if name in before and target and self._only_loads_later(path, target, cause):
                continue
            if (
                name in before
                or target is None
                or (target and target not in self._names.loaded_first and not self._is_quiet(target, {path}))
            ):
                self._names.whole_module(path, cause)
                self._names.objects.registered_by(target or "", cause)

    def _only_loads_later(self, path: str, target: str, cause: Cause) -> bool:
        """For a dropped import of a module that the package still loads, and whose effects can be followed."""
        if self.lazy.is_in_use or target not in self._precedence.comes_with(path):
            return False
        started = {path, *self._precedence.started_before(path)}
        return target in started or self._is_quiet(target, started, moved=cause)

    def _is_quiet(self, path: str, seen: set[str], moved: Cause | None = None) -> bool:
        """Whether importing it, and all that it imports in turn, does nothing but bind names.

        With `moved`, it may also make entries in tables that can be named, and those count as changed.
        """
        seen.add(path)
        module = self._corpus.module(path) if len(seen) <= _MOST_IMPORTS_REREAD else None
        if module is None:
            return False
        ran = (one for one in module.statements if not statements.guard_of(one) and not _is_import(one))
        for one in ran:
            if statements.has_effect(one) or (
                statements.may_register(one)
                and not (moved and self._names.objects.follow_registrations(path, one, moved))
            ):
                return False
        inner = (self._generation.modules.get(name) for name in self._imported(path, module.statements))
        return all(self._is_quiet(other, seen, moved) for other in inner if other and other not in seen)

    def _imported(self, path: str, block: list[ast.stmt]) -> Iterator[str]:
        """The modules outside the standard library that these statements of it import."""
        known = self._generation.modules
        top_level = (one for one in block if not statements.guard_of(one))
        for statement in (inner for one in top_level for inner in statements.executed(one)):
            found = []
            if isinstance(statement, ast.Import):
                found = [alias.name for alias in statement.names]
            elif isinstance(statement, ast.ImportFrom):
                base = self._definitions.source(path, statement)
                folder = posixpath.dirname(known.get(base, ""))
                entries = self._now[nodes.IMPORTABLE + folder].split("/") if folder else []
                members = {entry.partition(".")[0] for entry in entries}
                submodules = (a.name for a in statement.names if a.name in members or f"{base}.{a.name}" in known)
                found = [base, *(f"{base}.{name}" for name in submodules)]
            yield from (name for name in found if known.get(name) or name.split(".")[0] not in sys.stdlib_module_names)


def _is_import(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Import | ast.ImportFrom)


def _imports_apart(edited: list[ast.stmt]) -> list[ast.stmt]:
    apart: list[ast.stmt] = []
    for statement in edited:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            for alias in statement.names:
                apart.append(single := copy(statement))
                single.names = [alias]
        else:
            apart.append(statement)
    return apart


def _edit_of(path: str, statement: ast.stmt, verb: str) -> Cause:
    bound = sorted(statements.binds(statement))
    return fact(f"{path}::{bound[0]} {verb}" if len(bound) == 1 else f"{path}:{statement.lineno} {verb}")
