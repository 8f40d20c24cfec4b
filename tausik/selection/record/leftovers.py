"""Whether a test leaves state behind. Later tests may count on it, and would fail if they ran alone."""

from __future__ import annotations

from collections.abc import Callable
from gc import get_referents
from sqlite3 import Connection, Error
from types import CodeType, FrameType, ModuleType
from typing import Any
from weakref import ref

from tausik.selection.record.imports import module_attribute
from tausik.selection.record.keepers import Keeper

_WIDTH = 32
_PLAIN = (str, int, float, bool, type(None))


class Leftovers:
    def __init__(self) -> None:
        self._watched: dict[object, tuple[Callable[[], list[object]], object]] = {}
        self._fixtures: list[tuple[object, object]] = []

    def watch_keeper(self, code: CodeType, keeper: Keeper, frame: FrameType) -> None:
        namespace = frame.f_globals
        objects = [_held_lightly(frame.f_locals.get(name)) for name in keeper.parameters]
        names = [name for name in code.co_names if name in keeper.states]

        def values() -> list[object]:
            # Looked up each time: the call may resolve a lazy import.
            homes = [home for home in map(namespace.get, code.co_names) if type(home) in (type, ModuleType)]
            return [
                *(held() for held in objects),
                *map(namespace.get, names),
                *(module_attribute(home, name) for home in homes for name in names),
                *(vars(home).get(name[1:]) for home in homes if type(home) is type for name in keeper.states),
            ]

        self._watch(id(code), values)

    def watch_fixture(self, value: object) -> None:
        self._fixtures.append((value, _glance(value, 2)))

    def fixtures_changed(self) -> bool:
        """To be asked before their teardown, which changes them too, and may expect them to be freed."""
        watched, self._fixtures = self._fixtures, []
        return any(_glance(value, 2) != then for value, then in watched)

    def found(self) -> bool:
        watched, self._watched = self._watched, {}
        return any(_glance(values(), 3) != then for values, then in watched.values())

    def _watch(self, key: object, values: Callable[[], list[object]]) -> None:
        if key not in self._watched:
            self._watched[key] = (values, _glance(values(), 3))


def _held_lightly(value: object) -> Callable[[], object]:
    """A test may check that an object is freed."""
    return ref(value) if type(value).__weakrefoffset__ else lambda: value


def _glance(value: Any, depth: int) -> object:
    """Enough of an object to see most changes to it, without running any of its code."""
    kind = type(value)
    if kind in _PLAIN:
        return value
    if issubclass(kind, Connection):
        try:
            return Connection.total_changes.__get__(value)
        except Error:
            return None
    size = len(value) if kind in (list, dict, set) else None
    if not depth or (size or 0) > _WIDTH or callable(value):
        return size
    inside = value.values() if kind is dict else value if kind is list else _attributes(value)
    return size, [_glance(inner, depth - 1) for inner in list(inside)]


def _attributes(value: object) -> list[object]:
    """The same whether or not Python has made a real dictionary for them yet."""
    held = [inner for inner in get_referents(value)[:_WIDTH] if inner is not type(value)]
    return list(held[0].values())[:_WIDTH] if len(held) == 1 and type(held[0]) is dict else held
