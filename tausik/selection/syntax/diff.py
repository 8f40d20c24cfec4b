"""Compare two versions of a Python file by meaning. Comments, layout and line numbers do not count."""

from __future__ import annotations

import ast
import warnings
from collections import defaultdict
from collections.abc import Hashable, Iterator

from tausik.selection.syntax.blocks import BlockDiff
from tausik.selection.syntax.module import FUNCTIONS, Function, Module, functions, start_line
from tausik.selection.syntax.shapes import align, fields, shape, yields
from tausik.selection.syntax.statements import loud_decorators
from tausik.selection.syntax.writes import writes

Pair = tuple[ast.stmt | None, ast.stmt | None]  # before and after


class Diff:
    """Raises SyntaxError or SyntaxWarning if the new version does not compile cleanly."""

    def __init__(self, old: Module, new: Module) -> None:
        self.bodies: list[tuple[ast.stmt, str, Function]] = []  # top-level statement, qualname, function
        self.blocks: dict[str, list[BlockDiff]] = defaultdict(list)  # of each function whose text differs, by qualname
        self.test_methods: set[str] = set()  # added, removed or given a new header; by qualname
        self.revised: list[ast.stmt] = []  # the same definition under the same decorators, but not the same value
        self.members: dict[ast.stmt, list[Pair]] = defaultdict(list)  # what is different in each revised class
        self.redocumented: list[ast.stmt] = []  # top-level functions with only a new docstring
        self.removed: list[ast.stmt] = []
        self.added: list[ast.stmt] = []
        self._old, self._new = old, new
        self._unpaired: set[str] = set()
        self._rewritten: list[tuple[Function | None, Function]] = []
        self._new_test_methods: list[ast.stmt] = []
        for before, after in self._pairs(old.statements, new.statements):
            if before and after:
                self._descend(before, after, after, "")
            elif before:
                self.removed.append(before)
            elif after:
                self.added.append(after)
        self._pair_revisions()
        self._check_compiles()

    def __bool__(self) -> bool:
        return any((self.bodies, self.test_methods, self.revised, self.redocumented, self.removed, self.added))

    def entrances(self, qualname: str) -> set[bytes] | None:
        """The old lines by which a call gets to the edits of a function. None if any call may be affected."""
        versions = self.blocks.get(qualname, [])
        return versions[0].entrances if len(versions) == 1 and qualname not in self._unpaired else None

    def writes(self, *, is_test_code: bool) -> Iterator[tuple[tuple[str, ...], ast.AST]]:
        """Writes to shared objects that the edit added or removed: they reach tests that never run the function."""
        pairs = list(self._rewritten)
        if is_test_code:  # elsewhere a new function runs only if a changed one calls it
            pairs += [(None, new) for _, new in functions([*self.added, *self._new_test_methods])]
        for old, new in pairs:
            before, after = writes(old) if old else {}, writes(new)
            yield from ((before | after)[key] for key in before.keys() ^ after.keys())

    def _pairs(self, old: list[ast.stmt], new: list[ast.stmt]) -> Iterator[Pair]:
        """Statements of the same shape whose text differs, and those with no counterpart."""
        texts = [_text(self._old, statement) for statement in old], [_text(self._new, statement) for statement in new]
        for same_text, old_span, new_span in align(*texts):
            if same_text:
                continue
            olds, news = old[old_span], new[new_span]
            for same, before, after in align(list(map(_outline, olds)), list(map(_outline, news))):
                if same:
                    yield from zip(olds[before], news[after], strict=True)
                else:
                    yield from ((statement, None) for statement in olds[before])
                    yield from ((None, statement) for statement in news[after])

    def _descend(self, before: ast.stmt, after: ast.stmt, top: ast.stmt, prefix: str) -> None:
        if not (isinstance(before, ast.ClassDef) and isinstance(after, ast.ClassDef)):
            self._compare_bodies(before, after, top, prefix)
            return
        prefix += after.name + "."
        for old_member, new_member in self._pairs(before.body, after.body):
            member = old_member or new_member
            if old_member and new_member:
                self._descend(old_member, new_member, top, prefix)
            elif isinstance(member, FUNCTIONS) and _is_test_method(after, member):
                self.test_methods.update(qualname for qualname, _ in functions([member], prefix))
                self._new_test_methods += [new_member] if new_member else []
            else:
                self.revised += [] if top in self.members else [top]
                self.members[top].append((old_member, new_member) if after is top else (before, after))
        for old_method, new_method in _same_named(self.members.get(after, [])):
            self._rewritten.append((old_method, new_method))

    def _compare_bodies(self, before: ast.stmt, after: ast.stmt, top: ast.stmt, prefix: str) -> None:
        known = defaultdict(list)
        for qualname, function in functions([before], prefix):
            known[qualname].append(function)
        for qualname, function in functions([after], prefix):
            old = known[qualname].pop(0) if known[qualname] else None
            if old is None:
                self._unpaired.add(qualname)
            elif _text(self._old, old) != _text(self._new, function):
                self.blocks[qualname].append(BlockDiff(self._old, old, self._new, function))
            else:
                continue
            if old is None or shape(old.body) != shape(function.body):
                self._rewritten.append((old, function))
                self.bodies.append((top, qualname, function))
        self.bodies += [(top, name, function) for name, function in functions([before], prefix) if known[name]]
        self._unpaired.update(name for name in known if known[name])

    def _pair_revisions(self) -> None:
        removed = {(old.name, shape(old.decorator_list)): old for old in self.removed if isinstance(old, FUNCTIONS)}
        for new in self.added[:]:
            if isinstance(new, FUNCTIONS) and (old := removed.pop((new.name, shape(new.decorator_list)), None)):
                if loud_decorators(new) and _outline(old) == _outline(new):
                    continue  # it moved, and the order of registrations may matter
                self.removed.remove(old)
                self.added.remove(new)
                only_docstring = fields(old, but=("body",)) == fields(new, but=("body",)) and yields(old) == yields(new)
                (self.redocumented if only_docstring else self.revised).append(new)
                self._compare_bodies(old, new, new, "")

    def _check_compiles(self) -> None:
        """The parser accepts a stray `break` or `nonlocal`; the compiler does not, nor does `-W error` a bad escape."""
        if b"\\" in b"".join(set(self._new.lines).difference(self._old.lines)):
            with warnings.catch_warnings(record=True) as before:
                warnings.simplefilter("always")
                ast.parse(self._old.text)
                count = len(before)
                ast.parse(self._new.text)
                if len(before) > 2 * count:
                    raise SyntaxWarning(before[-1].message)
        edited: list[ast.stmt] = [*self.added, *self.revised, *self.redocumented, *self._outermost_functions()]
        edited += self._new_test_methods
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            for statement in edited:
                compile(ast.Module([statement], []), "<edit>", "exec", dont_inherit=True)

    def _outermost_functions(self) -> Iterator[ast.stmt]:
        """A nested function compiles only inside the one that holds its variables."""
        for top in {id(top): top for top, _, _ in self.bodies}.values():
            outermost = {name.partition(".<locals>.")[0] for owner, name, _ in self.bodies if owner is top}
            yield from (function for qualname, function in functions([top]) if qualname in outermost)


def _outline(statement: ast.stmt) -> Hashable:
    return fields(statement, but=("body",)) if isinstance(statement, ast.ClassDef) else shape(statement)


def _text(module: Module, statement: ast.stmt) -> Hashable:
    return statement.col_offset, *module.lines[start_line(statement) - 1 : statement.end_lineno]


def _same_named(pairs: list[Pair]) -> Iterator[tuple[Function, Function]]:
    removed = {old.name: old for old, _ in pairs if isinstance(old, FUNCTIONS)}
    return ((removed[new.name], new) for _, new in pairs if isinstance(new, FUNCTIONS) and new.name in removed)


def _is_test_method(owner: ast.ClassDef, method: Function) -> bool:
    names = [owner.name, *map(ast.unparse, owner.bases)]
    return method.name.startswith("test") and any("Test" in name for name in names)
