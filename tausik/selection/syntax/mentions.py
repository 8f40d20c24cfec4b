"""The names that a piece of code reads, and how."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable

from tausik.selection.syntax.module import FUNCTIONS, Function, chain, header, hints, parameters
from tausik.selection.syntax.statements import loud_decorators

Chain = tuple[str, ...]

# f(owner, "name") reaches one attribute, just as owner.name does.
_BY_NAME = frozenset({"getattr", "hasattr", "setattr", "delattr", "object", "spy"})
_IS_DOTTED = re.compile(r"\w+(?:[.:]\w+)+").fullmatch
_WORDS = re.compile(r"[^\W\d][\w.]*").findall


class Mentions:
    def __init__(self, path: str) -> None:
        self.chains: set[Chain] = set()  # every dotted name; `from a import b` counts as a.b
        self.values: set[Chain] = set()  # passed on whole, to code that may look at any attribute
        self.searched: set[Chain] = set()  # asked for an attribute, by a computed name, that has to exist
        self.opened: set[str] = set()  # parts of names that are used for more than `key in name`
        self.taken: set[str] = set()  # parts of names that are used for more than that or a call
        self.hinted: set[str] = set()
        self.stars: set[str] = set()
        self.reads_own_module = False
        self.has_lambda = False
        self._folders = path.split("/")[:-1]

    @classmethod
    def of_statement(cls, path: str, statement: ast.stmt) -> Mentions:
        mentions = cls(path)
        mentions._visit([statement])
        mentions.reads_own_module |= ("locals",) in mentions.chains
        return mentions

    @classmethod
    def of_function(cls, path: str, function: Function) -> Mentions:
        mentions = cls(path)
        mentions._visit(function.body)
        local = {parameter.arg for parameter in parameters(function)}
        mentions.chains = {("", *name[1:]) if name[0] in local else name for name in mentions.chains}
        mentions.values = {name for name in mentions.values if name[0] not in local}
        hinted = cls(path)
        hinted._visit_annotations(hints(function))
        mentions.chains |= hinted.chains
        mentions.hinted = {part for name in hinted.chains for part in name}
        return mentions

    def may_pass_on(self, name: str) -> bool:
        """False if it only calls the name, or asks it for a key with `in`."""
        return name in self.taken or self.reads_own_module or not any(name == used[-1] for used in self.chains)

    def _visit(self, roots: Iterable[ast.AST]) -> None:
        waiting = list(roots)
        while waiting:
            node = waiting.pop()
            if isinstance(node, ast.Name | ast.Attribute):
                waiting += self._name(node, self.values)
            elif isinstance(node, ast.Call):
                waiting += self._call(node)
            elif isinstance(node, FUNCTIONS):
                waiting += [*header(node), *filter(_is_computed, hints(node))]
                if loud_decorators(node):  # a framework may build on them
                    self._visit_annotations(hints(node))
            elif isinstance(node, ast.Compare) and _is_membership_test(node):
                self.chains.add(chain(node.comparators[0]))
                self.taken.update(chain(node.comparators[0])[:-1])
                waiting.append(node.left)
            elif isinstance(node, ast.ImportFrom):
                self._import(node)
            elif isinstance(node, ast.AnnAssign):
                self._visit_annotations([node.annotation])
                waiting += filter(None, [node.target, node.value])
            elif isinstance(node, ast.AugAssign):
                self.chains.add(chain(node.target))
                waiting += [node.target, node.value]
            elif isinstance(node, ast.Assign) and _fills_doctest_namespace(node):
                self.chains.add(chain(node.value))  # doctests depend on every name as it is
            elif isinstance(node, ast.Subscript) and chain(node.value)[-2:] == ("sys", "modules"):
                self._loaded_module(node.slice)
            elif isinstance(node, ast.Constant):
                if isinstance(node.value, str) and _IS_DOTTED(node.value):  # the target of a patch, or an entry point
                    self.chains.add(("", *node.value.replace(":", ".").split(".")))
            else:
                self.has_lambda |= isinstance(node, ast.Lambda | ast.GeneratorExp)
                waiting += ast.iter_child_nodes(node)

    def _name(self, node: ast.Name | ast.Attribute, into: set[Chain] | None) -> list[ast.AST]:
        name = chain(node)
        self.opened.update(name)
        if isinstance(node.ctx, ast.Store):
            self.chains.add(name[:-1] or ("",))
        else:
            self.chains.add(name)
            self.taken.update(name[:-1] if into is None else name)
            if name[-1] == "__dict__":
                self.values.add(name[:-1] or name)
            elif into is not None:
                into.add(name)
        start: ast.AST = node
        while isinstance(start, ast.Attribute):
            start = start.value
        return [] if isinstance(start, ast.Name) else [start]

    def _call(self, call: ast.Call) -> list[ast.AST]:
        called, arguments = chain(call.func), call.args
        rest: list[ast.AST] = [call.func]
        if isinstance(call.func, ast.Name | ast.Attribute):
            rest = self._name(call.func, None)
        if called == ("globals",) or (called in (("eval",), ("exec",)) and len(arguments) == 1):
            self.reads_own_module = True
        if called[-1] in ("skipif", "xfail", "eval"):
            self._visit_annotations(arguments[:1])  # a condition given as text is evaluated in the module
        owner = arguments[0] if called[-1] in _BY_NAME and len(arguments) > 1 else None
        if isinstance(owner, ast.Name | ast.Attribute):
            if isinstance(arguments[1], ast.Constant):
                self.chains.add((*chain(owner), str(arguments[1].value)))
                self.taken.update([*chain(owner), str(arguments[1].value)])
                rest, arguments = rest + self._name(owner, None), arguments[2:]
            elif called == ("getattr",) and len(arguments) == 2:
                rest, arguments = rest + self._name(owner, self.searched), arguments[1:]
        return [*rest, *arguments, *call.keywords]

    def _import(self, statement: ast.ImportFrom) -> None:
        package = self._folders[-statement.level :][:1] if statement.level else []
        source = statement.module.rpartition(".")[2] if statement.module else "".join(package)
        for alias in statement.names:
            if alias.name == "*":
                self.stars.add(source)
            else:
                self.chains.add(("", source, alias.name))
                self.opened.update([alias.name] if alias.asname else [])
                self.taken.update([alias.name] if alias.asname else [])

    def _loaded_module(self, key: ast.expr) -> None:
        if isinstance(key, ast.Constant):
            self.values.add(("sys", str(key.value).rpartition(".")[2]))
        else:
            self.reads_own_module |= chain(key)[-1] in ("__name__", "__module__")
            self._visit([key])

    def _visit_annotations(self, expressions: list[ast.expr]) -> None:
        for node in (inner for expression in expressions for inner in ast.walk(expression)):
            if isinstance(node, ast.Name | ast.Attribute):
                self.chains.add(chain(node))
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                self.chains.update(tuple(word.split(".")) for word in _WORDS(node.value))


def _is_computed(hint: ast.expr) -> bool:
    """It runs code when the function is defined, as a default does."""
    return any(isinstance(node, ast.Call) or chain(node)[-2:] == ("sys", "modules") for node in ast.walk(hint))


def _is_membership_test(comparison: ast.Compare) -> bool:
    is_named = chain(comparison.comparators[0])[0]
    return len(comparison.ops) == 1 and isinstance(comparison.ops[0], ast.In | ast.NotIn) and bool(is_named)


def _fills_doctest_namespace(assignment: ast.Assign) -> bool:
    target = assignment.targets[0]
    plain = isinstance(assignment.value, ast.Name)
    return plain and isinstance(target, ast.Subscript) and chain(target.value) == ("doctest_namespace",)
