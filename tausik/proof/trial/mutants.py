"""The ways in which a function or a constant is altered, and how the altered module gets loaded, in memory only."""

import ast
import builtins
import os
import sys
from collections.abc import Callable, Iterator
from enum import Enum
from functools import partial
from importlib.machinery import SourceFileLoader
from numbers import Number
from types import CodeType
from typing import Any, NamedTuple

from tausik.selection.syntax.module import FUNCTIONS, Function, all_statements, own_nodes, parse, start_line

# A value that is merely wrong gets to a check, where a missing one may crash the test first. So those come first.
LIKELY, ONE_LINE, LAST_RESORT = range(3)
_SPOIL, _HOLLOW = "__tausik_spoil__", "__tausik_hollow__"
_MAPPINGS = (dict, getattr(builtins, "frozendict", dict))
_Valued = ast.Return | ast.Yield | ast.Assign | ast.AnnAssign


class Alteration(NamedTuple):
    says: str
    rank: int
    line: int
    apply: Callable[[], None]


def targets(statements: list[ast.stmt]) -> dict[int, ast.stmt]:
    """By first line: every function, and every assignment outside one."""
    constants = (
        one for one in all_statements(statements, stop_at=FUNCTIONS) if isinstance(one, ast.Assign | ast.AnnAssign)
    )
    found = (one for one in all_statements(statements) if isinstance(one, FUNCTIONS))
    return {start_line(one): one for one in (*constants, *found)}


def alterations(target: ast.stmt) -> Iterator[Alteration]:
    line = target.lineno
    if not isinstance(target, FUNCTIONS):
        assert isinstance(target, ast.Assign | ast.AnnAssign)
        yield Alteration("is given a wrong value", LIKELY, line, partial(_wrap, [target], _SPOIL))
        if target.value and not isinstance(target.value, ast.Constant):
            yield Alteration("is made from wrong literals", LIKELY, line, partial(_spoil_literals, target.value))
        yield Alteration("is given an empty value", LAST_RESORT, line, partial(_wrap, [target], _HOLLOW))
        return
    own = list(own_nodes(target.body))
    results: list[_Valued] = [node for node in own if isinstance(node, ast.Return | ast.Yield) and node.value]
    is_generator = any(isinstance(node, ast.Yield | ast.YieldFrom) for node in own)
    tail = "\nyield" if is_generator else ""
    if results:
        yield Alteration("returns a wrong value", LIKELY, line, partial(_wrap, results, _SPOIL))
    yield Alteration("does nothing", LIKELY, line, partial(_replace_body, target, f"return{tail}"))
    if results:
        yield Alteration("returns an empty value", LAST_RESORT, line, partial(_wrap, results, _HOLLOW))
    yield Alteration(
        "raises", LAST_RESORT, line, partial(_replace_body, target, f"raise RuntimeError('altered'){tail}")
    )
    for node in sorted((node for node in own if isinstance(node, ast.stmt)), key=start_line):
        if isinstance(node, ast.If):
            yield Alteration(
                f"takes the other branch at line {node.lineno}", ONE_LINE, node.lineno, partial(_negate, node)
            )
        elif isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            says = f"assigns a wrong value at line {node.lineno}"
            yield Alteration(says, ONE_LINE, node.lineno, partial(_wrap, [node], _SPOIL))
        elif isinstance(node, ast.Raise | ast.AugAssign) or (isinstance(node, ast.Expr) and _is_call(node.value)):
            yield Alteration(f"skips line {node.lineno}", ONE_LINE, node.lineno, partial(_drop, target, node))


def install(root: str, path: str, line: int, number: int) -> None:
    vars(builtins).update({_SPOIL: spoil, _HOLLOW: hollow})
    file = os.path.realpath(os.path.join(root, path))
    load, stem = SourceFileLoader.get_code, os.path.basename(file)

    def is_target(filename: str) -> bool:
        return filename.endswith(stem) and os.path.realpath(filename) == file

    def altered(filename: str) -> CodeType:
        with open(file, "rb") as stream:
            statements = parse(stream.read())
        list(alterations(targets(statements)[line]))[number].apply()
        return compile(ast.fix_missing_locations(ast.Module(statements, [])), filename, "exec", dont_inherit=True)

    def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
        return altered(loader.path) if is_target(loader.path) else load(loader, name)

    def run_script(event: str, arguments: tuple[Any, ...]) -> None:
        """`python script.py` goes through no loader."""
        if event == "cpython.run_file" and is_target(arguments[0]):
            main = sys.modules["__main__"]
            main.__file__ = arguments[0]
            exec(altered(arguments[0]), vars(main))
            sys.exit()

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]
    sys.addaudithook(run_script)


def spoil(value: Any, depth: int = 3) -> Any:
    """Another value of the same type, where one can be made."""
    kind = type(value)
    if value is None or kind is bool:
        return not value
    if isinstance(value, Enum):
        return next((other for other in kind if other is not value), value)
    if isinstance(value, Number):
        return value + 1 + abs(value)  # type: ignore[operator, arg-type]
    if isinstance(value, str | bytes):
        return "altered" if isinstance(value, str) else b"altered"
    if kind in (list, tuple, set, frozenset) and depth:
        return kind([spoil(one, depth - 1) for one in value] or ["altered"])
    if kind in _MAPPINGS and depth:
        return kind({key: spoil(one, depth - 1) for key, one in value.items()} or {"altered": True})
    return value


def hollow(value: Any) -> Any:
    kind = type(value)
    return kind() if kind in (bool, int, float, str, bytes, list, tuple, set, frozenset, *_MAPPINGS) else None


def _is_call(value: ast.expr) -> bool:
    return isinstance(value.value if isinstance(value, ast.Await) else value, ast.Call)


def _wrap(holders: list[_Valued], function: str) -> None:
    for holder in holders:
        if holder.value:
            holder.value = ast.Call(ast.Name(function, ast.Load()), [holder.value], [])


def _spoil_literals(value: ast.expr) -> None:
    for node in ast.walk(value):
        if isinstance(node, ast.Constant):
            node.value = spoil(node.value)


def _replace_body(function: Function, code: str) -> None:
    docstring = function.body[: ast.get_docstring(function) is not None]
    function.body = docstring + [ast.increment_lineno(one, function.lineno) for one in parse(code.encode())]


def _negate(statement: ast.If) -> None:
    statement.test = ast.UnaryOp(ast.Not(), statement.test)


def _drop(function: Function, statement: ast.stmt) -> None:
    for node in ast.walk(function):
        for _, block in ast.iter_fields(node):
            if isinstance(block, list) and statement in block:
                block[block.index(statement)] = ast.copy_location(ast.Pass(), statement)
