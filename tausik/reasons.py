"""A refusal on several grounds at once."""

from collections.abc import Sequence
from typing import NamedTuple

from tausik.errors import TausikError

_MOST_DETAILS = 30


class Reason(NamedTuple):
    code: str
    message: str
    fix: str
    details: Sequence[str] = ()

    def lines(self) -> list[str]:
        return [f"[{self.code}] {self.message}", *(f"    {detail}" for detail in self.details), f"  fix: {self.fix}"]


class RefusedError(TausikError):
    def __init__(self, code: str, message: str, fix: str, reasons: Sequence[Reason]) -> None:
        super().__init__(code, message, fix)
        self.reasons = reasons


def capped(lines: Sequence[str], most: int = _MOST_DETAILS) -> tuple[str, ...]:
    return (*lines[:most], f"... and {len(lines) - most} more") if len(lines) > most else tuple(lines)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def refusal_lines(error: TausikError) -> list[str]:
    reasons = getattr(error, "reasons", ())
    lines = [f"error [{error.code}]: {error.message}"]
    for reason in reasons:
        lines += ["", *reason.lines()]
    return [*lines, *[""] * bool(reasons), f"fix: {error.fix}"]
