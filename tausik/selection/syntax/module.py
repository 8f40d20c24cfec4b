"""A parsed Python file, cut into top-level statements and functions."""

from __future__ import annotations

import ast
import warnings
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

Function = ast.FunctionDef | ast.AsyncFunctionDef
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")


def normalise(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text


def parse(text: bytes) -> list[ast.stmt]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # they are the import's to give
        return ast.parse(text).body


class Module:
    """Raises SyntaxError or ValueError if the text is not Python."""

    def __init__(self, text: bytes) -> None:
        self.text = text
        self.statements = parse(text)
        self._functions: dict[ast.stmt, list[tuple[str, Function]]] = {}

    def at(self, lines: Sequence[int]) -> Iterator[tuple[ast.stmt, str, Function | None]]:
        """Each statement that spans one of the sorted `lines`, then each such function in it, with its qualname."""
        starts = self._starts
        ends = sorted({bisect_right(starts, line) for line in lines})
        # Several statements may share a line.
        near = {at for end in ends if end for at in range(bisect_left(self._ends, starts[end - 1]), end)}
        for statement in map(self.statements.__getitem__, sorted(near)):
            if _spans(statement, lines):
                yield statement, "", None
                if statement not in self._functions:
                    self._functions[statement] = list(functions([statement]))
                for qualname, function in self._functions[statement]:
                    if _spans(function, lines):
                        yield statement, qualname, function

    @cached_property
    def _starts(self) -> list[int]:
        return list(map(start_line, self.statements))

    @cached_property
    def _ends(self) -> list[int]:
        return [statement.end_lineno or 0 for statement in self.statements]

    @cached_property
    def functions(self) -> list[tuple[str, Function]]:
        return list(functions(self.statements))

    @cached_property
    def imported(self) -> dict[str, bool]:
        """Names that an import binds, anywhere in the file, and whether each is surely a module."""
        names = {}
        for statement in all_statements(self.statements):
            if isinstance(statement, ast.Import | ast.ImportFrom):
                for alias in statement.names:
                    names[alias.asname or alias.name.partition(".")[0]] = isinstance(statement, ast.Import)
        return names

    @cached_property
    def imported_in_functions(self) -> set[str]:
        inner = all_statements(function for _, function in self.functions)
        imports = (one for one in inner if isinstance(one, ast.Import | ast.ImportFrom))
        return {alias.asname or alias.name.partition(".")[0] for one in imports for alias in one.names}

    @cached_property
    def exports(self) -> frozenset[str] | None:
        """`__all__`, if it is one plain list."""
        lists = [statement for statement in self.statements if b"__all__" in self.first_line(statement)]
        return literal_exports(lists[0]) if len(lists) == 1 else None

    @cached_property
    def lines(self) -> list[bytes]:
        return self.text.split(b"\n")

    def first_line(self, statement: ast.stmt) -> bytes:
        return self.lines[statement.lineno - 1]


def literal_exports(statement: ast.stmt) -> frozenset[str] | None:
    if isinstance(statement, ast.Assign | ast.AnnAssign) and isinstance(statement.value, ast.List | ast.Tuple):
        names = [element.value for element in statement.value.elts if isinstance(element, ast.Constant)]
        if len(names) == len(statement.value.elts):
            return frozenset(map(str, names))
    return None


def start_line(statement: ast.stmt) -> int:
    decorators = getattr(statement, "decorator_list", None)
    return decorators[0].lineno if decorators else statement.lineno


def _spans(statement: ast.stmt, lines: Sequence[int]) -> bool:
    position = bisect_left(lines, start_line(statement))
    return position < len(lines) and lines[position] <= (statement.end_lineno or 0)


def inner_statements(statement: ast.AST) -> Iterator[ast.stmt]:
    for block in _BLOCKS:
        for inner in getattr(statement, block, ()):
            if isinstance(inner, ast.stmt):
                yield inner
            else:
                yield from inner.body


def all_statements(statements: Iterable[ast.stmt], *, stop_at: tuple[type, ...] = ()) -> Iterator[ast.stmt]:
    for statement in statements:
        yield statement
        if not isinstance(statement, stop_at):
            yield from all_statements(inner_statements(statement), stop_at=stop_at)


def functions(statements: Iterable[ast.stmt], prefix: str = "") -> Iterator[tuple[str, Function]]:
    """Every function at any depth, under the name that Python gives its code."""
    declared: set[str] = set()
    for statement in all_statements(statements, stop_at=(*FUNCTIONS, ast.ClassDef)):
        if isinstance(statement, ast.Global):
            declared.update(statement.names)
        elif isinstance(statement, (*FUNCTIONS, ast.ClassDef)):
            qualname = statement.name if statement.name in declared else prefix + statement.name
            if isinstance(statement, ast.ClassDef):
                yield from functions(statement.body, qualname + ".")
            else:
                yield qualname, statement
                yield from functions(statement.body, qualname + ".<locals>.")


def own_nodes(roots: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """All that is evaluated where it stands: no bodies of functions, and no annotations of their parameters."""
    waiting = list(roots)
    while waiting:
        node = waiting.pop()
        yield node
        waiting += header(node) if isinstance(node, FUNCTIONS) else ast.iter_child_nodes(node)


def header(function: Function) -> list[ast.expr]:
    return [*function.decorator_list, *function.args.defaults, *filter(None, function.args.kw_defaults)]


def parameters(function: Function) -> list[ast.arg]:
    arguments = function.args
    starred = filter(None, [arguments.vararg, arguments.kwarg])
    return [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs, *starred]


def callees(function: Function) -> set[str]:
    """The last name of all that it calls; empty for what it is handed or works out."""
    own = list(own_nodes(function.body))
    local = {node.id for node in own if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    local.update(parameter.arg for parameter in parameters(function))
    called = (chain(node.func) for node in own if isinstance(node, ast.Call))
    return {"" if len(name) == 1 and name[0] in local else name[-1] for name in called}


def hints(function: Function) -> list[ast.expr]:
    return list(filter(None, [function.returns, *(parameter.annotation for parameter in parameters(function))]))


def chain(node: ast.AST) -> tuple[str, ...]:
    """`a.b.c` as its parts. The first is empty where the start is not a plain name."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return (node.id if isinstance(node, ast.Name) else "", *reversed(parts))
