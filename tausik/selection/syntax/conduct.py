"""What a call of a decorator can touch besides the objects that it makes and the function that it is given."""

from __future__ import annotations

import ast
from typing import NamedTuple

from tausik.selection.syntax.mentions import Chain
from tausik.selection.syntax.module import FUNCTIONS, Function, chain, own_nodes, parameters
from tausik.selection.syntax.statements import binds, called_name

_DISPLAYS = (ast.Dict, ast.List, ast.Set, ast.DictComp, ast.ListComp, ast.SetComp)
_CONTAINERS = frozenset({"dict", "list", "set", "OrderedDict"})
_FILLS = frozenset({"append", "extend", "insert", "update", "add"})
_ONLY_READS = frozenset({"items", "keys", "values", "get", "copy", *(name for name in dir(str) if name[0] != "_")})
_PLAIN_DECORATORS = frozenset({"setter", "wraps"})
_MAY_GIVE_ANYTHING = frozenset({"getattr", "cast", "min", "max", "type"})
_NOT_FOLLOWED = (
    *(ast.Global, ast.Nonlocal, ast.Import, ast.ImportFrom, ast.ClassDef, ast.With, ast.Lambda, ast.Match),
    *(ast.Yield, ast.YieldFrom, ast.Await),
)


def is_table(statement: ast.stmt) -> bool:
    """Python itself reads one such as `__all__`."""
    is_assigned = isinstance(statement, ast.Assign | ast.AnnAssign) and _is_container(statement.value)
    return is_assigned and not any(name.startswith("__") for name in binds(statement))


def _is_container(value: ast.expr | None) -> bool:
    return isinstance(value, _DISPLAYS) or (isinstance(value, ast.Call) and chain(value.func)[-1] in _CONTAINERS)


def run_to_decorate(owner: ast.ClassDef) -> list[ast.stmt]:
    """The members that Python calls when the class, or an instance of it, is a decorator."""
    makers = [one for one in owner.body if isinstance(one, FUNCTIONS) and one.name in ("__new__", "__init__")]
    steps = (step for maker in makers for step in maker.body)
    always_wraps = any(
        chain(step.targets[0])[-1] == "__wrapped__"
        if isinstance(step, ast.Assign)
        else isinstance(step, ast.Expr) and called_name(step.value)[-1] == "update_wrapper"
        for step in steps
    )
    special = {"__new__", "__init__", "__setattr__", *([] if always_wraps else ["__call__"])}
    return [
        member
        for member in owner.body
        if binds(member) & special or any(chain(one)[-1] == "setter" for one in getattr(member, "decorator_list", ()))
    ]


class _Scope(NamedTuple):
    """What an outer call made is shared by all the calls of an inner function, so only `local` takes that in."""

    local: set[str]
    owned: set[str]  # made by this call or given to it: their attributes may be set
    new: set[Chain]  # containers that this call made
    inner: dict[str, Function]
    values: dict[Chain, list[ast.expr | None]]  # all that is assigned to a name; None where that is not spelled out


class Conduct:
    def __init__(self, function: Function) -> None:
        self.is_understood = True
        self.filled: dict[Chain, set[Function]] = {}  # globals that it puts something into, and where it does so
        self.consulted: set[Chain] = set()  # globals that it asks for a key, or reads through a method
        self.used: set[Chain] = set()  # globals that it calls or passes on
        self.handed: set[tuple[Chain, Chain]] = set()  # a global that is called, and another that is its argument
        self.keeping: set[Chain] = set()  # globals that are handed an inner function, which is not looked into
        self._read: set[Chain] = set()  # what it finds in these may end up anywhere
        self._entered: set[Function] = set()
        self._scope = _Scope(set(), set(), set(), {}, {})
        self._enter(function)
        self.is_understood &= self._read.isdisjoint(self.filled)

    def _enter(self, function: Function) -> None:
        self._entered.add(function)
        outer, self._scope = self._scope, _scope_of(function, self._scope.local)
        for statement in function.body:
            self._visit(statement, function)
        self._scope = outer
        self._check_header(function)

    def _check_header(self, function: Function) -> None:
        defaults = filter(None, [*function.args.defaults, *function.args.kw_defaults])
        self.is_understood &= all(isinstance(default, ast.Constant) for default in defaults)
        self.is_understood &= all(called_name(one)[-1] in _PLAIN_DECORATORS for one in function.decorator_list)

    def _visit(self, node: ast.AST, function: Function) -> None:
        scope = self._scope
        rest: list[ast.AST] = []
        match node:
            case ast.Raise():
                pass
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self._check_header(node)
                self.is_understood &= scope.inner.get(node.name) is node
            case ast.Name(id=name) if inner := scope.inner.get(name):
                if inner not in self._entered and not _is_wrapper(inner, function):
                    self._enter(inner)
            case ast.Return(value=ast.expr() as value):
                self.is_understood &= self._is_known(value, set())
                rest = [value]
            case ast.Call():
                rest = self._call(node, function)
            case ast.AugAssign(target=target) if chain(target) not in scope.new:
                self.is_understood = False
            case ast.Subscript(value=owner, slice=key, ctx=ast.Store() | ast.Del()):
                self._fill(chain(owner), function)
                rest = [key]
            case ast.Attribute(value=owner, ctx=ast.Store() | ast.Del()):
                self.is_understood &= isinstance(owner, ast.Name) and owner.id in scope.owned
            case ast.If(ast.Compare(left, [ast.In() | ast.NotIn()], [table]), [only], []) if self._is_global(
                table
            ) and _refuses_or_fills(only, chain(table)):
                self.consulted.add(chain(table))
                rest = [left, only]
            case ast.Compare(left, [ast.In() | ast.NotIn()], [table]) if self._is_global(table):
                self.consulted.add(chain(table))
                self._read.add(chain(table))
                rest = [left]
            case ast.Name() | ast.Attribute() if self._is_global(node):
                self.used.add(chain(node))
            case ast.keyword(arg="key"):  # `sorted` calls it
                self.is_understood = False
            case _:
                self.is_understood &= not isinstance(node, _NOT_FOLLOWED)
                rest = list(ast.iter_child_nodes(node))
        for child in rest:
            self._visit(child, function)

    def _call(self, call: ast.Call, function: Function) -> list[ast.AST]:
        called = chain(call.func)
        rest: list[ast.AST] = [*call.keywords, *call.args]
        if isinstance(call.func, ast.Attribute) and called[-1] in _FILLS:
            self._fill(called[:-1], function)
        elif isinstance(call.func, ast.Attribute) and called[-1] in _ONLY_READS:
            if self._is_global(call.func):
                self.consulted.add(called[:-1])
                self._read.add(called[:-1])
            else:
                rest.append(call.func.value)
        elif self._is_global(call.func):
            self.used.add(called)
            if called[-1] == "partial":
                first = chain(call.args[0]) if call.args else ("",)
                self.is_understood &= first == ("cls",) or bool(first[0] and first[0] not in self._scope.local)
            named = [one for one in call.args if self._is_global(one)]
            inner = [one for one in call.args if isinstance(one, ast.Name) and one.id in self._scope.inner]
            kept = inner if called[-1] != "update_wrapper" else []
            self.handed.update((called, chain(one)) for one in named)
            self.keeping.update([called] if kept else [])
            rest = [one for one in rest if one not in named and one not in kept]
        else:
            self.is_understood &= isinstance(call.func, ast.Call) and self._is_known(call.func, set())
            rest.append(call.func)
        return rest

    def _is_known(self, value: ast.expr | None, seen: set[str]) -> bool:
        """Whether, if it is called in its turn as a decorator, that runs only code which is looked into."""
        match value:
            case ast.Name(id=name):
                others = () if name in seen else self._scope.values.get((name,), ())
                return all(self._is_known(other, {name, *seen}) for other in others)
            case ast.IfExp(body=body, orelse=orelse):
                return self._is_known(body, seen) and self._is_known(orelse, seen)
            case ast.Call(func=ast.Call() as maker):
                return self._is_known(maker, seen)
            case ast.Call(func=called):
                return self._is_global(called) and chain(called)[-1] not in _MAY_GIVE_ANYTHING | _ONLY_READS
        return isinstance(value, (ast.Constant, ast.JoinedStr, ast.Compare, *_DISPLAYS))

    def _fill(self, name: Chain, function: Function) -> None:
        scope = self._scope
        if name[0] and name[0] not in scope.local:
            self.filled.setdefault(name, set()).add(function)
        else:
            is_namespace = name[0] in scope.owned and name[1:] == ("__dict__",)
            self.is_understood &= name in scope.new or name[0] in scope.inner or is_namespace

    def _is_global(self, node: ast.AST) -> bool:
        return bool(root := chain(node)[0]) and root not in self._scope.local


def _scope_of(function: Function, outer: set[str]) -> _Scope:
    own = list(own_nodes(function.body))
    assigned = {target: node.value for node in own if isinstance(node, ast.Assign) for target in node.targets}
    values: dict[Chain, list[ast.expr | None]] = {}
    for node in own:
        if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Store):
            values.setdefault(chain(node), []).append(assigned.get(node))
    names = {name[0] for name in values if len(name) == 1}
    given = {parameter.arg for parameter in parameters(function)}
    inner = {node.name: node for node in own if isinstance(node, FUNCTIONS) and node.name not in names | given}
    bare = {name for name in names if any(one and called_name(one) == ("object", "__new__") for one in values[name,])}
    owned = (given - names - {"cls"}) | bare | set(inner)
    new = {name for name in values if all(map(_is_container, values[name])) and name[0] not in given - {"self"}}
    return _Scope(outer | names | given | set(inner), owned, new, inner, values)


def _refuses_or_fills(statement: ast.stmt, table: Chain) -> bool:
    match statement:
        case ast.Assign([ast.Subscript(value=owner)]) | ast.Expr(ast.Call(ast.Attribute(value=owner))):
            return chain(owner) == table
    return isinstance(statement, ast.Raise)


def _is_wrapper(inner: Function, outer: Function) -> bool:
    """It stands in for the decorated function, and runs only when that is called."""
    if any(called_name(decorator)[-1] == "wraps" for decorator in inner.decorator_list):
        return True
    own = list(own_nodes(outer.body))
    updated = (
        one for node in own if called_name(node)[-1] == "update_wrapper" for one in getattr(node, "args", ())[:1]
    )
    if (inner.name,) in map(chain, updated) or (inner.name, "__wrapped__") in map(chain, own):
        return True
    given = {(parameter.arg,) for parameter in parameters(outer)}
    calls_it = any(isinstance(node, ast.Call) and chain(node.func) in given for node in own_nodes(inner.body))
    return calls_it and inner.args.vararg is not None
