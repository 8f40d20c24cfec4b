"""Notice reads of environment variables."""

from __future__ import annotations

import os
from os import fsdecode

from tausik.selection import nodes
from tausik.selection.places import RUNNER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any

    from tausik.selection.record.sensors import Sensors

_IGNORES_CASE = os.name == "nt"
_WHOLESALE = ("__iter__", "copy")  # these read each value after asking for all the names


def spy_on_variables(sensors: Sensors) -> None:
    environ: Any = os._Environ
    get, iterate = environ.__getitem__, environ.__iter__

    def notice_one(name: object) -> None:
        caller = sensors.caller()
        if isinstance(name, str | bytes) and caller.f_code.co_name not in _WHOLESALE:
            text = fsdecode(name).upper() if _IGNORES_CASE else fsdecode(name)
            if sensors.blame(caller)[0] != RUNNER:
                sensors.listener.note(nodes.VARIABLE + text)

    def notice_all() -> None:
        owner, frame = sensors.blame(sensors.caller())
        for prefix in _prefixes(frame.f_code) if owner != RUNNER else ():
            sensors.listener.note(nodes.VARIABLES + prefix)

    def get_noticed(variables: object, name: object) -> object:
        __tracebackhide__ = True
        if name != "PYTEST_CURRENT_TEST":
            sensors.safely(notice_one, name)
        return get(variables, name)

    def iterate_noticed(variables: object) -> object:
        sensors.safely(notice_all)
        return iterate(variables)

    sensors.patches.replace(environ, "__getitem__", get_noticed)
    sensors.patches.replace(environ, "__iter__", iterate_noticed)


def _prefixes(code: CodeType) -> list[str]:
    """Code that picks out its own variables, with `name.startswith("APP_")`, does not care about the shell's."""
    if "startswith" not in code.co_names or "copy" in code.co_names:
        return [""]
    texts = [text for value in code.co_consts for text in (value if type(value) is tuple else [value])]
    return [text for text in texts if type(text) is str and text.isupper() and text.endswith("_")] or [""]
