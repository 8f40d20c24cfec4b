"""Objects that outlive a test: those that a module, a class, a shared fixture or a cache holds."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache, partial
from gc import get_referents
from types import CodeType, FunctionType, MethodType, ModuleType
from weakref import ref

from tausik.selection.record.eager import LAZY_IMPORT
from tausik.selection.record.tracers import address

_DEPTH = 5
_WIDTH = 64  # a big table holds data, not services with caches of their own
_MOST = 4096
_CONTAINERS = (dict, list, set, tuple)
_CACHED_FUNCTION = type(cache(print))
_FILLED_FROM_C = (_CACHED_FUNCTION, defaultdict)
_LEAVES = frozenset({str, bytes, int, float, bool, type(None), complex, ModuleType, CodeType, property, LAZY_IMPORT})


class Lasting:
    def __init__(self, on_new_class: Callable[[str], None], on_memoized: Callable[[CodeType], None]) -> None:
        # By address. Nothing here may keep an object alive, so where no weak reference is possible, the type stands in.
        self._known: dict[int, object] = {}
        self.class_names: set[str] = set()  # of the objects' classes and their bases
        self._kinds: set[type] = set()
        self._on_new_class, self._on_memoized = on_new_class, on_memoized

    def __contains__(self, value: object) -> bool:
        known = self._known.get(address(value))
        return known() is value if type(known) is ref else known is type(value)

    def add(self, values: Iterable[object], module: object = None) -> None:
        """Follow only the functions and classes of `module`: the others are their own modules' business."""
        named, held = list(values), list[object]()
        for _ in range(_DEPTH):
            next_named, next_held = list[object](), list[object]()
            for value in named:
                if (kind := type(value)) in _LEAVES:
                    continue
                if type(value) is FunctionType:
                    if value.__closure__:
                        self._known[address(value.__code__)] = CodeType
                        next_named += get_referents(*value.__closure__)
                    next_named += (value.__defaults__ or ()) if value.__module__ == module else ()
                elif issubclass(kind, type):
                    next_named += vars(value).values() if vars(value).get("__module__") == module else ()
                else:
                    next_held += self._take(value)
            for value in held:
                # An object's own containers are written through the object, and their addresses are soon reused.
                if (kind := type(value)) in _CONTAINERS:
                    next_held += get_referents(value)[:_WIDTH]
                elif kind not in _LEAVES and kind is not FunctionType and not issubclass(kind, type):
                    next_held += self._take(value)
            named, held = next_named, next_held[:_MOST]
            if not (named or held):
                return

    def forget(self) -> None:
        """The audit hook outlives all modules, and a class that it held would put off its module's finalizers."""
        self._known.clear()
        self._kinds.clear()

    def _take(self, value: object) -> list[object]:
        kind = type(value)
        if issubclass(kind, _FILLED_FROM_C) and (code := code_of(_filler(value))):
            self._on_memoized(code)
        if value in self:
            return []
        if kind is tuple:  # it cannot be written to, but what it holds can
            return get_referents(value)[:_WIDTH]
        self._known[address(value)] = ref(value) if kind.__weakrefoffset__ else kind
        if kind not in self._kinds:
            self._add_kind(kind)
        return get_referents(value)[:_WIDTH]

    def _add_kind(self, kind: type) -> None:
        self._kinds.add(kind)
        for base in kind.__mro__ if kind.__module__ != "builtins" else ():
            self.class_names.add(base.__name__)
            self._on_new_class(base.__name__)


def _filler(value: object) -> object:
    """What a cache that is written in C calls for a result that it lacks."""
    if type(value) is _CACHED_FUNCTION:
        return vars(value).get("__wrapped__")
    return vars(defaultdict)["default_factory"].__get__(value)


def code_of(target: object) -> CodeType | None:
    if type(target) is FunctionType:
        return target.__code__
    if type(target) is MethodType:
        return code_of(target.__func__)
    if type(target) is partial:
        return code_of(target.func)
    if issubclass(type(target), type) and isinstance(target, type):
        return code_of(next(vars(base)["__init__"] for base in target.__mro__ if "__init__" in vars(base)))
    return None
