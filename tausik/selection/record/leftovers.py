"""Whether a test leaves state behind. Later tests may count on it, and would fail if they ran alone."""

from __future__ import annotations

from gc import get_referents
from types import CodeType, FrameType
from typing import Any

from tausik.selection.record.imports import module_attribute
from tausik.selection.record.keepers import Keeper

_WIDTH = 32


class Leftovers:
    def __init__(self) -> None:
        self._watched: dict[int, tuple[dict[str, Any], tuple[str, ...], list[object], object]] = {}

    def before(self, code: CodeType, keeper: Keeper, frame: FrameType) -> None:
        if keeper.states != ("()",):
            objects = [frame.f_locals.get(name) for name in keeper.parameters]
            for owner in map(frame.f_globals.get, code.co_names):
                objects += [module_attribute(owner, name) for name in keeper.states]
            names = tuple(name for name in code.co_names if name in keeper.states or f".{name}" in keeper.states)
            self._watched[id(code)] = (frame.f_globals, names, objects, _measure(frame.f_globals, names, objects))

    def forget(self, code: CodeType) -> None:
        """It returned something, as a cache does, and a cache fills itself again."""
        self._watched.pop(id(code), None)

    def found(self) -> bool:
        watched, self._watched = self._watched, {}
        return any(_measure(namespace, names, objects) != then for namespace, names, objects, then in watched.values())


def _measure(namespace: dict[str, Any], names: tuple[str, ...], objects: list[object]) -> object:
    return [_glance(value, 2) for value in (*objects, *map(namespace.get, names))]


def _glance(value: Any, depth: int) -> object:
    kind = type(value)
    if kind in (str, int, float, bool, type(None)):
        return value
    size = len(value) if kind in (list, dict, set) else None
    if not depth or (size or 0) > _WIDTH or callable(value):
        return size
    inside = value.values() if kind is dict else get_referents(value)[:_WIDTH]
    return size, [_glance(inner, depth - 1) for inner in inside]
