"""Spares the collector its passes over the whole project, which take a tenth of a short run at exit."""

from __future__ import annotations

import atexit
import gc
from collections.abc import Iterator
from contextlib import suppress
from io import FileIO, IOBase
from itertools import compress
from types import GeneratorType
from weakref import ref

_frozen_finalizable: list[ref[object] | None] = []  # None: it cannot be referred to weakly


def freeze() -> None:
    with suppress(Exception):  # a metaclass may refuse to be hashed
        _frozen_finalizable.extend([ref(one) if type(one).__weakrefoffset__ else None for one in _finalizable()])
        gc.freeze()


@atexit.register
def _freeze_at_exit() -> None:
    """What a frozen cycle holds is never finalized, so all is thawed if a file or the like has yet to be closed."""
    freeze()
    if any(held is None or _has_work_left(held()) for held in _frozen_finalizable):
        gc.unfreeze()


def _finalizable() -> Iterator[object]:
    objects = gc.get_objects()
    kinds = list(map(type, objects))
    wanted = {kind for kind in set(kinds) if any("__del__" in vars(base) for base in kind.__mro__)}
    return compress(objects, map(wanted.__contains__, kinds))


def _has_work_left(value: object) -> bool:
    if type(value) is GeneratorType:
        return value.gi_suspended
    if type(value) is FileIO:
        return not value.closed
    # Any other stream is in memory, or lies over a file or a socket that answers for it.
    return value is not None and not issubclass(type(value), IOBase)
