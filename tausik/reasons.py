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


class RefusedError(TausikError):
    def __init__(self, code: str, message: str, fix: str, reasons: Sequence[Reason]) -> None:
        super().__init__(code, message, fix)
        self.reasons = reasons


def capped(lines: Sequence[str], most: int = _MOST_DETAILS) -> tuple[str, ...]:
    return (*lines[:most], f"... and {len(lines) - most} more") if len(lines) > most else tuple(lines)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
