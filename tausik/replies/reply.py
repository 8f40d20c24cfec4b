"""What a front end is given to show."""

from collections.abc import Iterable
from typing import NamedTuple


class Reply(NamedTuple):
    data: object  # for --json
    lines: Iterable[str]
    hints: Iterable[str] = ()
    is_failure: bool = False  # findings, which are no refusal


def hanging(label: str, text: str) -> list[str]:
    first, *rest = text.splitlines()
    return [label + first, *(f"      {line}" for line in rest)]
