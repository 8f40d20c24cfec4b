"""Joins texts that were redacted apart. A redaction travels as its result, never as its pattern."""

import re
from typing import Any

from tausik.knowledge.redaction.markers import MARKER

UNKNOWN = "[redacted: in another clone]"
_WORDS = re.compile(rf"{MARKER.pattern}|\w+|\s+|.", re.DOTALL)


def shared_by(one: Any, other: Any) -> Any:
    """What both still say, with a marker wherever they differ."""
    if isinstance(one, list) and isinstance(other, list):
        return [shared_by(*pair) for pair in zip(one, other, strict=False)]
    if isinstance(one, dict) and isinstance(other, dict):
        return {key: shared_by(value, other.get(key)) for key, value in one.items()}
    if isinstance(one, str) and isinstance(other, str):
        return _shared_text(one, other) if MARKER.search(one + other) else one
    return None if one is None or other is None else one


def _shared_text(one: str, other: str) -> str:
    for masked, whole in ((one, other), (other, one)):
        if _is_made_from(masked, whole):
            return masked
    from difflib import SequenceMatcher

    left, right = _WORDS.findall(one), _WORDS.findall(other)
    pieces = []
    for change, start, end, far_start, far_end in SequenceMatcher(None, left, right).get_opcodes():
        marker = MARKER.search("".join([*left[start:end], *right[far_start:far_end]]))
        pieces.append("".join(left[start:end]) if change == "equal" else marker[0] if marker else UNKNOWN)
    return "".join(pieces)


def _is_made_from(masked: str, whole: str) -> bool:
    first, *rest = MARKER.split(masked)
    if not rest or not whole.startswith(first):
        return False
    place = len(first)
    for piece in rest[:-1]:
        if (place := whole.find(piece, place)) < 0:
            return False
        place += len(piece)
    return whole.endswith(rest[-1], place)
