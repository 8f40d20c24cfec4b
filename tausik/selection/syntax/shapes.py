"""The meaning of a piece of syntax as a value, and where two sequences of such values differ."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher

from tausik.selection.syntax.module import FUNCTIONS, Function, own_nodes
from tausik.selection.syntax.statements import is_docstring

_NOT_MEANING = frozenset({"kind", "type_comment"})
_MOST_TO_ALIGN = 250_000  # alignment is quadratic; past this many pairs, the whole stretch counts as changed


def shape(node: object) -> Hashable:
    """A node's meaning, without the bodies of the functions that it defines."""
    if isinstance(node, list):
        return tuple(map(shape, node))
    if isinstance(node, FUNCTIONS):
        docstring = node.body[:1] if is_docstring(node.body[0]) else []
        return fields(node, but=("body",)), shape(docstring), yields(node)
    return fields(node) if isinstance(node, ast.AST) else repr(node)


def yields(function: Function) -> bool:
    """A generator's body has not started when it is called, so becoming one is more than a change of body."""
    return any(isinstance(inner, ast.Yield | ast.YieldFrom) for inner in own_nodes(function.body))


def fields(node: ast.AST, but: tuple[str, ...] = ()) -> Hashable:
    return type(node), *(
        shape(value) for name, value in ast.iter_fields(node) if name not in _NOT_MEANING and name not in but
    )


def align(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[tuple[bool, slice, slice]]:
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
