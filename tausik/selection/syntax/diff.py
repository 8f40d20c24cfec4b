"""Compare two versions of a Python file by meaning. Comments, layout and line numbers do not count."""

from __future__ import annotations

import ast
import warnings
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher

from tausik.selection.syntax.module import FUNCTIONS, Function, Module, functions, own_nodes, start_line
from tausik.selection.syntax.statements import is_docstring, loud_decorators
from tausik.selection.syntax.writes import writes

Pair = tuple[ast.stmt | None, ast.stmt | None]  # before and after

_NOT_MEANING = frozenset({"kind", "type_comment"})
_MOST_TO_ALIGN = 250_000  # alignment is quadratic; past this many pairs, the whole stretch counts as changed


class Diff:
    """Raises SyntaxError or SyntaxWarning if the new version does not compile cleanly."""

    def __init__(self, old: Module, new: Module) -> None:
        self.bodies: list[tuple[ast.stmt, str, Function]] = []  # top-level statement, qualname, function
        self.test_methods: set[str] = set()  # added, removed or given a new header; by qualname
        self.revised: list[ast.stmt] = []  # the same definition under the same decorators, but not the same value
        self.members: dict[ast.stmt, list[Pair]] = defaultdict(list)  # what is different in each revised class
        self.redocumented: list[ast.stmt] = []  # top-level functions with only a new docstring
        self.removed: list[ast.stmt] = []
        self.added: list[ast.stmt] = []
        self._old, self._new = old, new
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
        for same_text, old_span, new_span in _align(*texts):
            if same_text:
                continue
            olds, news = old[old_span], new[new_span]
            for same, before, after in _align(list(map(_outline, olds)), list(map(_outline, news))):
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
            if old is None or shape(old.body) != shape(function.body):
                self._rewritten.append((old, function))
                self.bodies.append((top, qualname, function))
        self.bodies += [(top, name, function) for name, function in functions([before], prefix) if known[name]]

    def _pair_revisions(self) -> None:
        removed = {(old.name, shape(old.decorator_list)): old for old in self.removed if isinstance(old, FUNCTIONS)}
        for new in self.added[:]:
            if isinstance(new, FUNCTIONS) and (old := removed.pop((new.name, shape(new.decorator_list)), None)):
                if loud_decorators(new) and _outline(old) == _outline(new):
                    continue  # it moved, and the order of registrations may matter
                self.removed.remove(old)
                self.added.remove(new)
                only_docstring = _fields(old, but="body") == _fields(new, but="body") and _yields(old) == _yields(new)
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


def shape(node: object) -> Hashable:
    """A node's meaning, without the bodies of the functions that it defines."""
    if isinstance(node, list):
        return tuple(map(shape, node))
    if isinstance(node, FUNCTIONS):
        docstring = node.body[:1] if is_docstring(node.body[0]) else []
        return _fields(node, but="body"), shape(docstring), _yields(node)
    return _fields(node) if isinstance(node, ast.AST) else repr(node)


def _yields(function: Function) -> bool:
    """A generator's body has not started when it is called, so becoming one is more than a change of body."""
    return any(isinstance(inner, ast.Yield | ast.YieldFrom) for inner in own_nodes(function.body))


def _fields(node: ast.AST, but: str = "") -> Hashable:
    return type(node), *(
        shape(value) for name, value in ast.iter_fields(node) if name not in _NOT_MEANING and name != but
    )


def _outline(statement: ast.stmt) -> Hashable:
    return _fields(statement, but="body") if isinstance(statement, ast.ClassDef) else shape(statement)


def _text(module: Module, statement: ast.stmt) -> Hashable:
    return statement.col_offset, *module.lines[start_line(statement) - 1 : statement.end_lineno]


def _same_named(pairs: list[Pair]) -> Iterator[tuple[Function, Function]]:
    removed = {old.name: old for old, _ in pairs if isinstance(old, FUNCTIONS)}
    return ((removed[new.name], new) for _, new in pairs if isinstance(new, FUNCTIONS) and new.name in removed)


def _is_test_method(owner: ast.ClassDef, method: Function) -> bool:
    names = [owner.name, *map(ast.unparse, owner.bases)]
    return method.name.startswith("test") and any("Test" in name for name in names)


def _align(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[tuple[bool, slice, slice]]:
    """Stretches of the two, each either the same or different."""
    shortest = min(len(old), len(new))
    head = next((at for at in range(shortest) if old[at] != new[at]), shortest)
    tail = next((at for at in range(shortest - head) if old[-1 - at] != new[-1 - at]), shortest - head)
    old_end, new_end = len(old) - tail, len(new) - tail
    yield True, slice(head), slice(head)
    if (old_end - head) * (new_end - head) > _MOST_TO_ALIGN and len(set(new)) * 2 < len(new):
        yield False, slice(head, old_end), slice(head, new_end)
    else:
        matcher = SequenceMatcher(None, old[head:old_end], new[head:new_end], autojunk=False)
        for tag, old_from, old_to, new_from, new_to in matcher.get_opcodes():
            yield tag == "equal", slice(head + old_from, head + old_to), slice(head + new_from, head + new_to)
    yield True, slice(old_end, None), slice(new_end, None)
