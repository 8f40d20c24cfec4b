"""Objects that outlive a test: those that a module, a class, a shared fixture or a cache holds."""

from __future__ import annotations

from collections.abc import Iterable
from gc import get_referents
from types import CellType, CodeType, FunctionType, ModuleType

_DEPTH = 5
_WIDTH = 64  # a big table holds data, not services with caches of their own
_LEAVES = frozenset({str, bytes, int, float, bool, type(None), complex, ModuleType, CodeType, property})


class Lasting:
    def __init__(self) -> None:
        self._types: dict[int, type] = {}  # the type guards against a new object at a freed address
        self.kinds: set[type] = set()

    def __contains__(self, value: object) -> bool:
        return self._types.get(id(value)) is type(value) or issubclass(type(value), type)

    def add(self, values: Iterable[object], module: object = None) -> None:
        """Follow only the functions and classes of `module`: the others are their own modules' business."""
        level, types = list(values), self._types
        for _ in range(_DEPTH):
            inner: list[object] = []
            for value in level:
                kind = type(value)
                if kind in _LEAVES:
                    continue
                if type(value) is FunctionType:
                    if value.__closure__:
                        types[id(value.__code__)] = CodeType
                        inner += get_referents(*value.__closure__)
                    if value.__module__ == module:
                        inner += value.__defaults__ or ()
                elif issubclass(kind, type):
                    if (namespace := vars(value)).get("__module__") == module:
                        inner += namespace.values()
                elif kind is tuple or kind is CellType:
                    continue
                elif types.get(identity := id(value)) is not kind:
                    types[identity] = kind
                    self.kinds.add(kind)
                    inner += get_referents(value)[:_WIDTH]
            level = inner
