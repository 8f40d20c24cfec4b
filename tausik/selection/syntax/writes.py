"""The lasting objects that a function's own statements change."""

from __future__ import annotations

import ast
import re
from collections.abc import Hashable

from tausik.selection.syntax.module import Function, chain, own_nodes, parameters

_IS_MUTATOR = re.compile(r"append|extend|insert|update|setdefault|add|clear|pop|popitem|remove|discard").fullmatch


def writes(function: Function) -> dict[Hashable, tuple[tuple[str, ...], ast.AST]]:
    """Each write to something that is not a local variable, with the dotted name of what it writes to."""
    own = list(own_nodes(function.body))
    shared = {name for node in own if isinstance(node, ast.Global) for name in node.names}
    stored = {node.id for node in own if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    local = (stored - shared) | {parameter.arg for parameter in parameters(function)} | {""}
    found: dict[Hashable, tuple[tuple[str, ...], ast.AST]] = {}
    for node in own:
        for name in _written(node, shared):
            if name[0] not in local:
                found[ast.dump(node)] = (name, node)
    return found


def only_replaces(function: Function, name: str) -> bool:
    """Whether it assigns to a variable or attribute of this name, and never gets at what that held."""
    own = list(own_nodes(function.body))
    targets = {target for node in own if isinstance(node, ast.Assign) for target in node.targets}
    uses = {node for node in own if chain(node)[-1] == name}
    return bool(uses) and uses <= targets


def _written(node: ast.AST, shared: set[str]) -> list[tuple[str, ...]]:
    if isinstance(node, ast.Call):
        called = chain(node.func)
        return [called[:-1]] if len(called) > 1 and _IS_MUTATOR(called[-1]) else []
    if isinstance(node, ast.Assign | ast.Delete):
        targets = node.targets
    else:
        targets = [node.target] if isinstance(node, ast.AugAssign) else []
    return [
        chain(target.value if isinstance(target, ast.Subscript) else target)
        for target in targets
        if not isinstance(target, ast.Name) or target.id in shared
    ]
