"""Where control enters the affected parts of a function. A call that runs none of those lines does as it did before."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Iterable, Iterator

from tausik.selection.syntax.module import FUNCTIONS, Function, Module, all_statements, parameters, start_line
from tausik.selection.syntax.shapes import align, fields, shape
from tausik.selection.syntax.statements import is_docstring

_DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
_BLOCKS = ("body", "orelse", "finalbody")
_CLAUSES = ("handlers", "cases")
# These act on calls that never reach them. A lambda may be called by another test than the one that made it.
_FAR_REACHING = (ast.Global, ast.Nonlocal, ast.Yield, ast.YieldFrom, ast.Lambda)


class BlockDiff:
    """Lines are known by their text, since results outlive the edits that move them."""

    def __init__(self, old_module: Module, old: Function, new_module: Module, new: Function) -> None:
        self.reworded: set[bytes] = set()  # new lines that mean the same as old ones, and have not been seen to run
        self._modules, self._functions = (old_module, new_module), (old, new)
        self._entrances: set[bytes] = set()
        self._edited: set[ast.stmt] = set()
        self._is_confined = True
        self._compare(old.body, new.body, None)

    @property
    def entrances(self) -> set[bytes] | None:
        """Lines of the old text. None if the edit may matter to any call."""
        return self._entrances if self._is_confined and self._entrances and not self._reaches_further() else None

    def _compare(self, old: list[ast.stmt], new: list[ast.stmt], holder: ast.stmt | None) -> None:
        for same, before, after in align(list(map(_outline, old)), list(map(_outline, new))):
            if same:
                for pair in zip(old[before], new[after], strict=True):
                    self._descend(*pair)
            elif old[before] or new[after]:
                self._edited.update(old[before], new[after])
                # What is put in is reached when the statement after it would have been, or else one before it.
                entrance = _entrance(old[: before.start + 1], holder)
                self._is_confined &= entrance is not None
                self._entrances.update(_head(self._modules[0], entrance) if entrance else ())

    def _descend(self, old: ast.stmt, new: ast.stmt) -> None:
        before, after = (
            {line for line in _head(module, statement) if line and not line.startswith(b"#")}
            for module, statement in zip(self._modules, (old, new), strict=True)
        )
        if before != after:
            self.reworded.update(after)
        for blocks in zip(_blocks(old), _blocks(new), strict=True):
            self._compare(*blocks, old)

    def _reaches_further(self) -> bool:
        edited = {node for statement in self._edited for node in ast.walk(statement)}
        if any(isinstance(node, _FAR_REACHING) for node in edited):
            return True
        old, new = self._functions
        # A name is local in all of a function, or nowhere in it.
        in_doubt = set(_bound(edited)) - (_surely_local(old) & _surely_local(new))
        rest = (node for node in ast.walk(old) if node not in edited)
        return bool(in_doubt) and any(not in_doubt.isdisjoint(_named(node)) for node in rest)


def entrances_to(word: str, module: Module, function: Function) -> set[bytes] | None:
    """The lines by which a call gets to a use of the word. None if it may matter to any call."""
    found = list(_entrances_to(word, module, function.body, None))
    if not found or None in found:
        return None
    return {line for entrance in found if entrance for line in _head(module, entrance)}


def _entrances_to(
    word: str, module: Module, block: list[ast.stmt], holder: ast.stmt | None
) -> Iterator[ast.stmt | None]:
    for at, statement in enumerate(block):
        text = b"".join(module.lines[start_line(statement) - 1 : statement.end_lineno])
        if word.encode() not in text or is_docstring(statement):
            continue
        own = list(_outside_blocks(statement))
        if any(_spells(node, word) for node in own):
            has_lambda = any(isinstance(node, ast.Lambda) for node in own)
            yield None if has_lambda else _entrance(block[: at + 1], holder)
        for inner in _blocks(statement):
            yield from _entrances_to(word, module, inner, statement)


def _outside_blocks(statement: ast.stmt) -> Iterator[ast.AST]:
    waiting: list[ast.AST] = [statement]
    for node in waiting:
        yield node
        children = ast.iter_child_nodes(node)
        waiting += (one for one in children if isinstance(statement, _DEFINITIONS) or not isinstance(one, ast.stmt))


def _spells(node: ast.AST, word: str) -> bool:
    if isinstance(node, ast.Name):
        return node.id == word
    if isinstance(node, ast.Attribute):
        return node.attr == word
    return any(isinstance(value, str) and word in value for _, value in ast.iter_fields(node))


def _entrance(up_to: list[ast.stmt], holder: ast.stmt | None) -> ast.stmt | None:
    """The nearest statement that is seen to run before the last of these does."""
    return next((one for one in (*reversed(up_to), holder) if one and _always_traced(one)), None)


def _blocks(statement: ast.stmt) -> list[list[ast.stmt]]:
    if isinstance(statement, _DEFINITIONS):
        return []
    clauses = (clause.body for name in _CLAUSES for clause in getattr(statement, name, ()))
    return [*(getattr(statement, name) for name in _BLOCKS if hasattr(statement, name)), *clauses]


def _outline(statement: ast.stmt) -> Hashable:
    """Its meaning, apart from its blocks."""
    if isinstance(statement, _DEFINITIONS):
        return shape(statement)
    clauses = (fields(clause, but=_BLOCKS) for name in _CLAUSES for clause in getattr(statement, name, ()))
    return fields(statement, but=_BLOCKS + _CLAUSES), *clauses


def _head(module: Module, statement: ast.stmt) -> set[bytes]:
    """The lines of which one runs whenever the statement is reached."""
    last = statement.end_lineno
    if isinstance(statement, ast.Match):
        last = statement.cases[0].pattern.lineno - 1
    elif body := getattr(statement, "body", None):
        shares_a_line = module.first_line(body[0])[: body[0].col_offset].strip()
        last = start_line(body[0]) - (not shares_a_line)
    return {line.strip() for line in module.lines[start_line(statement) - 1 : last]}


def _always_traced(statement: ast.stmt) -> bool:
    """The compiler may make no code of the others."""
    is_declaration = isinstance(statement, ast.AnnAssign) and statement.value is None
    is_idle = isinstance(statement, ast.Expr) and not isinstance(statement.value, ast.Call)
    return not (is_declaration or is_idle or isinstance(statement, ast.Assert | ast.Global | ast.Nonlocal))


def _bound(nodes: Iterable[ast.AST]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]
        elif isinstance(node, ast.Name):
            yield from () if isinstance(node.ctx, ast.Load) else [node.id]
        elif isinstance(name := getattr(node, "name", None) or getattr(node, "rest", None), str):
            yield name


def _named(node: ast.AST) -> list[str]:
    return [node.id] if isinstance(node, ast.Name) else node.names if isinstance(node, ast.Nonlocal) else []


def _surely_local(function: Function) -> set[str]:
    names = {parameter.arg for parameter in parameters(function)}
    for statement in all_statements(function.body, stop_at=_DEFINITIONS):
        targets = list(filter(None, [*getattr(statement, "targets", ()), getattr(statement, "target", None)]))
        for target in targets:
            targets += getattr(target, "elts", ())
        names.update(target.id for target in targets if isinstance(target, ast.Name))
    return names
