"""Spares the collector its passes over the whole project, which take a tenth of a short run at exit."""

from __future__ import annotations

import gc
import sys
from collections.abc import Iterator
from contextlib import suppress
from io import FileIO, IOBase
from itertools import compress
from types import GeneratorType

_MOST_BLOCKS = 2_000_000  # a run that made more was long, and a list of its objects would raise its peak memory


def freeze_unless_finalizers_wait() -> None:
    """For the exit. What a frozen cycle holds is never finalized, so all is thawed if a file has yet to be closed."""
    gc.unfreeze()
    with suppress(Exception):  # a metaclass may refuse to be hashed
        if sys.getallocatedblocks() < _MOST_BLOCKS and not any(map(_has_work_left, _finalizable())):
            gc.freeze()


def _finalizable() -> Iterator[object]:
    objects = gc.get_objects()
    wanted = {kind for kind in set(map(type, objects)) if hasattr(kind, "__del__")}
    return compress(objects, map(wanted.__contains__, map(type, objects)))


def _has_work_left(value: object) -> bool:
    if type(value) is GeneratorType:
        return value.gi_suspended
    if type(value) is FileIO:
        return not value.closed and value.closefd  # Python itself flushes the standard streams
    # Any other stream is in memory, or lies over a file or a socket that answers for it.
    return not issubclass(type(value), IOBase)
