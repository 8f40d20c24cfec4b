"""The original's values in our forms. SQLite lets any column hold anything, so none of these refuses."""

import json
import math
from contextlib import suppress
from typing import Any

from tausik.knowledge.exchange import utc
from tausik.sync.original.source import decoded

_DEEPEST = 100


def text(value: object) -> str | None:
    if value is None:
        return None
    # An escape in JSON can spell half of a surrogate pair, which SQLite does not take.
    return decoded(value) if isinstance(value, bytes) else str(value).encode("utf-8", "backslashreplace").decode()


def word(value: object) -> str:
    return (text(value) or "").strip().lower()


def moment(value: object) -> str | None:
    with suppress(ValueError, OverflowError):
        return utc(text(value) or "")
    return None


def amount(value: object) -> float | None:
    return value if isinstance(value, int | float) and value >= 0 and math.isfinite(value) else None


def whole(value: object) -> int | None:
    return value if isinstance(value, int) and 0 <= value < 1 << 62 else None


def parsed(value: object) -> Any:
    """What the JSON says; the text itself where it is none."""
    written = text(value)
    with suppress(ValueError, RecursionError):
        return _storable(json.loads((written or "null").removeprefix("\ufeff"), parse_constant=str), _DEEPEST)
    return written


def items(value: object) -> list[Any]:
    found = parsed(value)
    return [one for one in (found if isinstance(found, list) else [found]) if one is not None and str(one).strip()]


def strings(value: object) -> list[str]:
    return list(map(spelled, items(value)))


def spelled(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _storable(data: Any, depth: int) -> Any:
    if not depth:
        raise RecursionError
    if isinstance(data, dict):
        return {text(key): _storable(value, depth - 1) for key, value in data.items()}
    if isinstance(data, list):
        return [_storable(value, depth - 1) for value in data]
    return text(data) if isinstance(data, str) else data
