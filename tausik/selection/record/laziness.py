"""What has to be noted beforehand about lazy imports, since only the first test that uses one is seen to import."""

from __future__ import annotations

import re
import sys
from types import CodeType, FrameType

from tausik.selection import nodes
from tausik.selection.record.eager import LAZY_IMPORT, all_imports_are_lazy
from tausik.selection.record.imports import NATIVE_READERS
from tausik.selection.record.lasting import code_of
from tausik.selection.record.ledger import stack
from tausik.selection.record.sensors import Listener

SETTERS = frozenset({"set_lazy_imports", "set_lazy_imports_filter"})
_ASKS = re.compile(rb"lazy(?:[\s\\]+(?:import|from)\b|_modules__|_imports\()").search


def asks_for_lazy_imports(text: bytes) -> bool:
    return LAZY_IMPORT is not None and _ASKS(text) is not None


class Laziness:
    def __init__(self, listener: Listener) -> None:
        self.is_in_use = False
        self._listener = listener

    def module_entered(self, code: CodeType, text: bytes) -> None:
        if all_imports_are_lazy():
            self._listener.note_for_all(nodes.LAZINESS + "all")
        elif not asks_for_lazy_imports(text):
            return
        self.is_in_use = True
        if any(name.partition(".")[0] in NATIVE_READERS for name in code.co_names):
            self._listener.note(nodes.DATA)


def decides_laziness(frame: FrameType, *, in_test: bool) -> bool:
    """Whether the function is the filter, serves it, or sets it or the mode for the whole session."""
    if sys.version_info < (3, 15):
        return False
    if not in_test and not SETTERS.isdisjoint(frame.f_code.co_names):
        return True
    chooser = sys.get_lazy_imports_filter()
    code = None if chooser is None else code_of(chooser) or code_of(getattr(type(chooser), "__call__", None))  # noqa: B004
    return code is not None and any(running is code for running in stack(frame))
