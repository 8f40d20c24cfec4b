"""What a call of a small function can touch besides the objects that it makes and the function that it is given."""

from __future__ import annotations

import ast
from collections.abc import Callable

from tausik.selection.syntax.mentions import Chain
from tausik.selection.syntax.module import FUNCTIONS, Function, chain, header, own_nodes, parameters

_DISPLAYS = (ast.Dict, ast.List, ast.Set, ast.DictComp, ast.ListComp, ast.SetComp)
_CONTAINERS = frozenset({"dict", "list", "set", "OrderedDict"})
_FILLS = frozenset({"append", "extend", "insert", "update", "add"})
_ONLY_READS = frozenset({"items", "keys", "values", "get", "copy", *(name for name in dir(str) if name[0] != "_")})
_PLAIN_DECORATORS = frozenset({"setter", "wraps"})
_NOT_FOLLOWED = (
    *(ast.Global, ast.Nonlocal, ast.Import, ast.ImportFrom, ast.ClassDef, ast.With, ast.Lambda, ast.Match),
    *(ast.Yield, ast.YieldFrom, ast.Await),
)


def is_table(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Assign | ast.AnnAssign) and _is_container(statement.value)


def _is_container(value: ast.expr | None) -> bool:
    return isinstance(value, _DISPLAYS) or (isinstance(value, ast.Call) and chain(value.func)[-1] in _CONTAINERS)


class Conduct:
    """Its inner functions count too, save for wrappers. `has_run` says which of them were seen to run with it."""

    def __init__(self, function: Function, has_run: Callable[[str], bool]) -> None:
        self.is_understood = True
        self.filled: set[Chain] = set()  # globals that it puts something into
        self.consulted: set[Chain] = set()  # globals that it asks for a key, or reads through a method
        self.used: set[Chain] = set()  # globals that it calls or passes on
        self.handed: set[tuple[Chain, Chain]] = set()  # a global that is called, and another that is its argument
        self._has_run = has_run
        self._read: set[Chain] = set()
        self._local: set[str] = set()
        self._given: set[str] = set()
        self._new: set[Chain] = set()
        self._inner: set[str] = set()
        self._enter(function)
        self.is_understood &= self._read.isdisjoint(self.filled)

    def _enter(self, function: Function) -> None:
        own = list(own_nodes(function.body))
        outer = self._local, self._given, self._new, self._inner
        stored = [node for node in own if isinstance(getattr(node, "ctx", None), ast.Store)]
        made = {
            target
            for node in own
            if isinstance(node, ast.Assign) and (_is_container(node.value) or _is_bare_instance(node.value))
            for target in node.targets
        }
        names = {node.id for node in stored if isinstance(node, ast.Name)}
        given = {parameter.arg for parameter in parameters(function)}
        inner = {node.name for node in own if isinstance(node, FUNCTIONS)} - names - given
        # What an outer call made or was given is shared by all the calls of an inner function.
        self._given = given - names - {"cls"} - ({"self"} if function.name == "__call__" else set())
        self._given |= {node.id for node in made if isinstance(node, ast.Name)}
        self._new = {chain(node) for node in made} - {chain(node) for node in stored if node not in made}
        self._new -= {(name,) for name in given}
        self._inner = inner
        self._local = self._local | names | given | inner
        self.is_understood &= all(_name_of(one)[-1] in _PLAIN_DECORATORS for one in function.decorator_list)
        self.is_understood &= all(
            isinstance(one, ast.Constant) for one in header(function)[len(function.decorator_list) :]
        )
        for statement in function.body:
            self._visit(statement)
        self._local, self._given, self._new, self._inner = outer

    def _visit(self, node: ast.AST) -> None:
        rest: list[ast.AST] = []
        match node:
            case ast.Raise():
                pass
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self._inner_function(node)
            case ast.Call():
                rest = self._call(node)
            case ast.AugAssign(target=target) if chain(target) not in self._new:
                self.is_understood = False
            case ast.Subscript(value=owner, slice=key, ctx=ast.Store() | ast.Del()):
                self._fill(chain(owner))
                rest = [key]
            case ast.Attribute(value=owner, ctx=ast.Store() | ast.Del()):
                self.is_understood &= isinstance(owner, ast.Name) and owner.id in self._given | self._inner
            case ast.Compare(left, [ast.In() | ast.NotIn()], [table]) if self._is_global(table):
                self.consulted.add(chain(table))
                rest = [left]
            case ast.Name() | ast.Attribute() if self._is_global(node):
                self.used.add(chain(node))
            case _:
                self.is_understood &= not isinstance(node, _NOT_FOLLOWED)
                rest = list(ast.iter_child_nodes(node))
        for inner in rest:
            self._visit(inner)

    def _inner_function(self, function: Function) -> None:
        is_wrapper = function.args.vararg or any(_name_of(one)[-1] == "wraps" for one in function.decorator_list)
        if self._has_run(function.name) or not is_wrapper:
            self._enter(function)
        else:
            self.is_understood &= all(_name_of(one)[-1] == "wraps" for one in function.decorator_list)

    def _call(self, call: ast.Call) -> list[ast.AST]:
        called = chain(call.func)
        rest: list[ast.AST] = [*call.keywords, *call.args]
        if isinstance(call.func, ast.Attribute) and called[-1] in _FILLS:
            self._fill(called[:-1])
        elif isinstance(call.func, ast.Attribute) and called[-1] in _ONLY_READS:
            if self._is_global(call.func):
                self.consulted.add(called[:-1])
                self._read.add(called[:-1])
            else:
                rest.append(call.func.value)
        elif self._is_global(call.func):
            self.used.add(called)
            self.handed.update((called, chain(one)) for one in call.args if self._is_global(one))
            rest = [*call.keywords, *(one for one in call.args if not self._is_global(one))]
        else:  # of what it is handed or works out, only a decorator that a global has just made
            self.is_understood &= isinstance(call.func, ast.Call) and self._is_global(call.func.func)
            self.is_understood &= _name_of(call.func) != ("getattr",)
            rest.append(call.func)
        return rest

    def _fill(self, name: Chain) -> None:
        if name[0] and name[0] not in self._local:
            self.filled.add(name)
        else:
            self.is_understood &= name in self._new or name[0] in self._inner

    def _is_global(self, node: ast.AST) -> bool:
        return bool(root := chain(node)[0]) and root not in self._local


def _name_of(expression: ast.expr) -> Chain:
    return chain(expression.func if isinstance(expression, ast.Call) else expression)


def _is_bare_instance(value: ast.expr) -> bool:
    return isinstance(value, ast.Call) and chain(value.func) == ("object", "__new__")
