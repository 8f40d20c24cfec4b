"""Stand-ins for the few functions that read an input without raising an audit event."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_CAPABILITIES = (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks, os.supports_effective_ids)


class PathSpy:
    """Like the built-in function that it replaces, it does not become a method when a class holds it."""

    def __init__(self, original: Callable[..., Any], notice: Callable[[object], None]) -> None:
        self.__wrapped__, self._notice = original, notice
        self.__name__ = self.__qualname__ = original.__name__
        self.__doc__, self.__module__ = original.__doc__, os.__name__
        for functions in _CAPABILITIES:
            if original in functions:
                functions.add(self)

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        __tracebackhide__ = True
        if options.get("dir_fd") is None:
            self._notice(arguments[0] if arguments else options.get("path"))
        return self.__wrapped__(*arguments, **options)

    def __reduce__(self) -> str:
        return self.__name__


class DirSpy:
    """mock, inspect, pydoc and plugin managers all learn of an object's members through dir()."""

    def __init__(self, notice: Callable[[object], None]) -> None:
        self.__wrapped__, self._notice = dir, notice
        self.__name__ = self.__qualname__ = dir.__name__
        self.__doc__, self.__module__ = dir.__doc__, dir.__module__

    def __call__(self, *arguments: Any, **options: Any) -> list[str]:
        __tracebackhide__ = True
        if not arguments and not options:
            return sorted(sys._getframe(1).f_locals.keys())
        self._notice(arguments[0] if arguments else None)
        return self.__wrapped__(*arguments, **options)

    def __reduce__(self) -> str:
        return self.__name__


class Patches:
    def __init__(self) -> None:
        self._made: list[tuple[object, str, object, object]] = []

    def replace(self, owner: object, name: str, stand_in: object) -> None:
        self._made.append((owner, name, getattr(owner, name), stand_in))
        setattr(owner, name, stand_in)

    def undo(self) -> None:
        while self._made:
            owner, name, original, stand_in = self._made.pop()
            if getattr(owner, name) is stand_in:
                setattr(owner, name, original)
