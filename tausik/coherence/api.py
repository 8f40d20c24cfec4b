"""What a coherence check is. This is all that a package needs to add one, under the entry-point group `tausik`."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import pluggy

from tausik.coherence.project import Project
from tausik.config.schema import BLOCK, WARN

__all__ = ["BLOCK", "WARN", "Check", "Finding", "Project", "hookimpl"]

CRASHED = "check-crashed"  # the code of the finding that stands for a check that raised

hookspec = pluggy.HookspecMarker("tausik")
hookimpl = pluggy.HookimplMarker("tausik")


class Finding(NamedTuple):
    code: str
    severity: str
    path: str  # from the project's root
    line: int
    message: str
    fix: str
    subject: str = ""  # tells it from the others of its code and file, wherever its line moves; else the message does

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}"

    def lines(self) -> list[str]:
        return [f"{self.place}: {self.severity} [{self.code}] {self.message}", f"  fix: {self.fix}"]


class Check(NamedTuple):
    name: str
    run: Callable[[Project], Iterable[Finding]]
    at_commit: bool = True  # False keeps it out of the hook


@hookspec
def tausik_checks() -> Iterable[Check]:
    """The coherence checks that this plugin adds."""
    return ()
