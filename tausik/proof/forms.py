"""A test as it is written: its form, whatever its name and layout, and the checks that it makes."""

import ast
import copy
import hashlib
import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from pathlib import Path

from tausik.selection.syntax.module import (
    FUNCTIONS,
    Function,
    all_statements,
    chain,
    inner_statements,
    normalise,
    parse,
)
from tausik.selection.syntax.statements import binds

_IS_CHECK = re.compile(r"_*(assert|check|verify|expect)|(raises|warns|deprecated_call|fail|RaisesGroup)$").match
_RUNS_UNASKED = re.compile(r"(setup|teardown|setUp|tearDown|asyncSetUp)\w*|pytestmark").fullmatch
_SKIPS = frozenset({"skip", "skipTest", "xfail"})
_MOST_CASES = 1000
_SWALLOWS = frozenset({"AssertionError", "Exception", "BaseException"})


class Source:
    """A file of tests or of their helpers. One that does not parse has none."""

    def __init__(self, text: bytes | None) -> None:
        self.text = normalise(text or b"")
        self._scopes: dict[int, dict[str, list[ast.stmt]]] = {}

    @cached_property
    def statements(self) -> list[ast.stmt]:
        try:
            return parse(self.text)
        except (SyntaxError, ValueError, RecursionError):
            return []

    @cached_property
    def _functions(self) -> dict[str, tuple[Function, list[list[ast.stmt]]]]:
        """By names such as TestCart::test_total: each function, and the bodies that it stands in, innermost first."""
        return dict(_functions(self.statements, "", []))

    def __contains__(self, name: str) -> bool:
        return name in self._functions

    @property
    def functions(self) -> list[str]:
        return list(self._functions)

    def form(self, name: str) -> str:
        """Changes with the test, and with whatever it uses in its own file."""
        if name not in self:  # inherited, generated, or a doctest
            return hashlib.sha256(self.text).hexdigest()
        function = self._functions[name][0]
        parts = [self.body(name), *map(ast.dump, [function.args, *function.decorator_list, *self._used(name)])]
        return hashlib.sha256(ascii(parts).encode()).hexdigest()

    def body(self, name: str) -> str:
        function = self._functions[name][0]
        return "\n".join(map(ast.unparse, function.body[ast.get_docstring(function) is not None :]))

    def names(self, name: str) -> set[str]:
        """Every identifier in the test and its helpers."""
        return _names([self._functions[name][0], *self._used(name)] if name in self else self.statements)

    def checks(self, name: str) -> list[str]:
        """Each check that can fail, those in its file's helpers included."""
        function, bodies = self._functions[name]
        asked = (one for parameter in function.args.args for one in self._find(parameter.arg, bodies))
        fixtures = [one for one in asked if isinstance(one, FUNCTIONS) and "fixture" in _names(one.decorator_list)]
        return [check for one in (*fixtures, function) for check in self._checks(one.body, bodies, (one,))]

    def is_marked_off(self, name: str) -> bool:
        """By a decorator of its own that skips it, or expects it to fail."""
        marks = (one.func if isinstance(one, ast.Call) else one for one in self._functions[name][0].decorator_list)
        return any(chain(mark)[-1].startswith(("skip", "xfail", "expectedFailure")) for mark in marks)

    def ways_out(self, name: str) -> int:
        """How many statements let the test get past one of its checks."""
        function, bodies = self._functions[name]
        count = 0
        for one in all_statements(function.body, stop_at=FUNCTIONS):
            leaves = isinstance(one, ast.Return | ast.Continue | ast.Break) and one is not function.body[-1]
            skips = any(chain(call.func)[-1] in _SKIPS for call in _calls(one))
            guards = isinstance(one, ast.If) and not one.orelse and not _raises(one.body[-1])
            count += leaves or skips or (guards and any(self._checks([one], bodies, (function,))))
        return count

    def _checks(
        self, block: Iterable[ast.stmt], bodies: list[list[ast.stmt]], calling: tuple[Function, ...]
    ) -> Iterator[str]:
        for statement in _reachable(block):
            if isinstance(statement, ast.For):
                # A loop over a list of cases makes its checks once for each.
                once = list(self._checks(statement.body, bodies, calling))
                yield from (f"{check} for {ast.unparse(case)}" for case in _cases(statement)[1:] for check in once)
            if isinstance(statement, ast.Assert):
                yield from map(ast.unparse, _conditions(statement.test))
            elif isinstance(statement, ast.Raise) and "AssertionError" in _names([statement]):
                yield ast.unparse(statement)
            for call in _calls(statement):
                called = chain(call.func)[-1]
                helpers = [one for one in self._find(called, bodies) if isinstance(one, FUNCTIONS)]
                if helpers and helpers[-1] not in calling and len(calling) < 4:
                    yield from self._checks(helpers[-1].body, bodies, (*calling, helpers[-1]))
                elif not helpers and _IS_CHECK(called) and not _checks_constants(called, call):
                    yield ast.unparse(call)

    def _used(self, name: str) -> list[ast.stmt]:
        function, bodies = self._functions[name]
        unasked = (one for body in bodies for one in body if any(map(_RUNS_UNASKED, binds(one))) or _is_autouse(one))
        used = list(unasked)
        seen: set[str] = set()
        waiting: list[ast.stmt] = [function, *used]
        for statement in waiting:
            for word in sorted(_names([statement]) - seen):
                seen.add(word)
                found = [one for one in self._find(word, bodies) if one is not function and one not in used]
                used += found
                waiting += found
        return [_undocumented(statement) for statement in used]

    def _find(self, word: str, bodies: list[list[ast.stmt]]) -> list[ast.stmt]:
        for body in bodies:
            if id(body) not in self._scopes:
                scope = self._scopes.setdefault(id(body), {})
                for statement in body:
                    for bound in () if isinstance(statement, ast.Import | ast.ImportFrom) else binds(statement):
                        scope.setdefault(bound, []).append(statement)
            if found := self._scopes[id(body)].get(word):
                return found
        return []


source_of = lru_cache(maxsize=1024)(Source)


def on_disk(root: Path, path: str) -> Source:
    file = root / path
    return source_of(file.read_bytes() if file.is_file() else None)


def name_in_file(test: str) -> str:
    return test.partition("::")[2].partition("[")[0]


def _functions(
    body: list[ast.stmt], prefix: str, outer: list[list[ast.stmt]]
) -> Iterator[tuple[str, tuple[Function, list[list[ast.stmt]]]]]:
    bodies, waiting = [body, *outer], list(body)
    for statement in waiting:
        if isinstance(statement, FUNCTIONS):
            yield prefix + statement.name, (statement, bodies)
        elif isinstance(statement, ast.ClassDef):
            yield from _functions(statement.body, f"{prefix}{statement.name}::", bodies)
        else:
            waiting += inner_statements(statement)


def _names(statements: Iterable[ast.AST]) -> set[str]:
    nodes = (node for statement in statements for node in ast.walk(statement))
    return {word for node in nodes for field in ("id", "attr", "arg") if (word := getattr(node, field, None))}


def _is_autouse(statement: ast.stmt) -> bool:
    return "autouse" in _names(getattr(statement, "decorator_list", ()))


def _undocumented(statement: ast.stmt) -> ast.stmt:
    if isinstance(statement, (*FUNCTIONS, ast.ClassDef)) and ast.get_docstring(statement) is not None:
        statement = copy.copy(statement)
        statement.body = statement.body[1:]
    return statement


def _reachable(block: Iterable[ast.stmt]) -> Iterator[ast.stmt]:
    """Statements that can run, and whose failure would get out."""
    for statement in block:
        yield statement
        if isinstance(statement, ast.Return):
            return
        if isinstance(statement, ast.If) and isinstance(statement.test, ast.Constant):
            yield from _reachable(statement.body if statement.test.value else statement.orelse)
        elif isinstance(statement, ast.Try) and any(map(_swallows, statement.handlers)):
            yield from _reachable([*statement.orelse, *statement.finalbody])
        elif not _suppresses(statement):
            for field in ("body", "orelse", "finalbody", "handlers", "cases"):
                inner = getattr(statement, field, [])
                for one in [inner] if field not in ("handlers", "cases") else [part.body for part in inner]:
                    yield from _reachable(one)


def _cases(loop: ast.For) -> list[ast.expr]:
    return loop.iter.elts[:_MOST_CASES] if isinstance(loop.iter, ast.List | ast.Tuple) and not _has_loop(loop) else []


def _has_loop(loop: ast.For) -> bool:
    """Only the innermost is unrolled, or the count would grow with the power of their depth."""
    return any(isinstance(one, ast.For) for one in all_statements(loop.body))


def _raises(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Raise) or any(chain(call.func)[-1] == "fail" for call in _calls(statement))


def _swallows(handler: ast.ExceptHandler) -> bool:
    catches = handler.type is None or not _SWALLOWS.isdisjoint(_names([handler.type]))
    passes_on = any(isinstance(node, ast.Raise | ast.Assert) for node in ast.walk(handler)) or "fail" in _names(
        [handler]
    )
    return catches and not passes_on


def _suppresses(statement: ast.stmt) -> bool:
    words = _names(statement.items) if isinstance(statement, ast.With) else set()
    return "suppress" in words and not _SWALLOWS.isdisjoint(words)


def _conditions(test: ast.expr) -> list[ast.expr]:
    """`a and b` is two checks. What is true whatever the code does is none."""
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And):
        return [condition for value in test.values for condition in _conditions(value)]
    if isinstance(test, ast.BoolOp):
        return [test] if all(map(_conditions, test.values)) else []
    if isinstance(test, ast.Constant):
        return [] if test.value else [test]
    compares_to_itself = (
        isinstance(test, ast.Compare)
        and isinstance(test.left, ast.Name)
        and all(ast.dump(other) == ast.dump(test.left) for other in test.comparators)
    )
    return [] if compares_to_itself or isinstance(test, ast.Tuple) or not _names([test]) else [test]


def _calls(statement: ast.stmt) -> Iterator[ast.Call]:
    """In the statement itself, not in its blocks. An assert counts once, whatever it calls."""
    parts = () if isinstance(statement, ast.Assert) else ast.iter_child_nodes(statement)
    for part in parts:
        if isinstance(part, ast.expr | ast.withitem):
            yield from (node for node in ast.walk(part) if isinstance(node, ast.Call))


def _checks_constants(called: str, call: ast.Call) -> bool:
    is_unittests = re.fullmatch(r"assert(True|False|Equal|Is|IsNone)", called)
    return bool(is_unittests) and not _names([*call.args, *call.keywords])
