"""Which of its module's names a function can get out of `globals()`."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from tausik.selection.syntax.module import Function, chain, parameters

_ANY = ".*"
_OTHER_WAYS_IN = frozenset({"eval", "exec", "locals", "modules"})
Known = dict[str, str]  # parameter -> a pattern for all the values that it can have here


def may_look_up(function: Function, name: str) -> bool:
    """False only if each use of `globals()` takes one key, and no key can be `name`."""
    inside = [node for statement in function.body for node in ast.walk(statement)]
    if any(chain(node)[-1] in _OTHER_WAYS_IN for node in inside):
        return True
    # Any other mention of a parameter's name, by a store, an import or a nested function, may rebind it.
    rebound = {
        value
        for node in inside
        if not isinstance(node, ast.Constant) and not (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load))
        for _, field in ast.iter_fields(node)
        for value in (field if isinstance(field, list) else [field])
        if isinstance(value, str)
    }
    steady = {parameter.arg: _ANY for parameter in parameters(function) if parameter.arg not in rebound}
    return any(re.fullmatch(pattern, name) for pattern in _in_block(function.body, steady))


def _in_block(block: list[ast.stmt], known: Known) -> Iterator[str]:
    for statement in block:
        if not isinstance(statement, ast.If):
            yield from _keys(statement, known)
            continue
        if_true, if_false = _narrowed(statement.test, known)
        yield from _keys(statement.test, known)
        yield from _in_block(statement.body, if_true)
        yield from _in_block(statement.orelse, if_false)
        if isinstance(statement.body[-1], ast.Raise | ast.Return):
            known = if_false


def _narrowed(test: ast.expr, known: Known) -> tuple[Known, Known]:
    match test:
        case ast.Compare(ast.Name(name), [ast.Eq() | ast.NotEq() as operator], [value]) if name in known:
            values = [value]
        case ast.Compare(
            ast.Name(name),
            [ast.In() | ast.NotIn() as operator],
            [ast.Set(values) | ast.Tuple(values) | ast.List(values)],
        ) if name in known:
            pass
        case _:
            return known, known
    narrow = known | {name: f"(?:{'|'.join(_pattern(value, known) for value in values)})"}
    return (narrow, known) if isinstance(operator, ast.Eq | ast.In) else (known, narrow)


def _keys(node: ast.AST, known: Known) -> Iterator[str]:
    match node:
        case ast.Subscript(ast.Call(ast.Name("globals")), key, context):
            if not isinstance(context, ast.Store):
                yield _pattern(key, known)
            rest: list[ast.AST] = [key]
        case ast.Call(ast.Attribute(ast.Call(ast.Name("globals")), "get"), [key, *others]):
            yield _pattern(key, known)
            rest = [key, *others]
        case ast.AugAssign(ast.Subscript(ast.Call(ast.Name("globals")))) | ast.Name("globals"):
            yield _ANY
            rest = []
        case _:
            rest = list(ast.iter_child_nodes(node))
    for inner in rest:
        yield from _keys(inner, known)


def _pattern(key: ast.expr, known: Known) -> str:
    match key:
        case ast.Constant(str(text)):
            return re.escape(text)
        case ast.Name(name) | ast.FormattedValue(ast.Name(name), -1, None):
            return known.get(name, _ANY)
        case ast.JoinedStr(parts):
            return "".join(_pattern(part, known) for part in parts)
        case ast.BinOp(left, ast.Add(), right):
            return _pattern(left, known) + _pattern(right, known)
    return _ANY
