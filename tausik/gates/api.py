"""What a gate is. This is all that a package needs to add one, under the entry-point group `tausik`."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import pluggy

from tausik.config.schema import BLOCK, VERIFY
from tausik.gates.change import Change
from tausik.gates.verdicts import COULD_NOT_RUN, FAILED, NOT_APPLICABLE, PASSED

__all__ = ["COULD_NOT_RUN", "FAILED", "NOT_APPLICABLE", "PASSED", "Change", "Gate", "Result", "hookimpl"]

hookspec = pluggy.HookspecMarker("tausik")
hookimpl = pluggy.HookimplMarker("tausik")


class Result(NamedTuple):
    outcome: str
    details: Sequence[str] = ()


class Gate(NamedTuple):
    name: str
    check: Callable[[Change], Result] | None = None
    trigger: Sequence[str] = (VERIFY,)
    severity: str = BLOCK
    files: Sequence[str] = ()  # it applies only when one of these changed, and is given only those
    timeout: float = 600
    enabled: bool = True
    command: str | Sequence[str] = ""  # for a gate with no `check`
    reads_only_changed: bool = False  # so no untracked file can sway it
    is_quiet: bool = False  # it goes unmentioned where none of its `files` changed


@hookspec
def tausik_gates() -> Iterable[Gate]:
    """The gates that this plugin adds."""
    return ()
