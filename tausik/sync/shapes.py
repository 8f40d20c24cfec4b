"""The kinds of record that are shared, their fields, and what each field may hold."""

import math
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

from tausik.knowledge.records import DECISION, INFERRED, KINDS, MEMORY, PROVENANCES, RELATIONS, TYPES, one_line
from tausik.work.records import is_slug
from tausik.work.tasks import PLANNING, STATUSES

EPIC, STORY, TASK = "epic", "story", "task"
Reader = Callable[[Any], Any]  # takes what a file says, and raises ValueError
_DATES = ("%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d-%b-%Y", "%Y-%m-%d")
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S%z", " %H:%M:%S %z", " %I:%M %p", " %I:%M:%S %p")


class Shape(NamedTuple):
    table: str  # and its folder
    fields: dict[str, Reader]  # in the file's order
    required: tuple[str, ...]
    defaults: dict[str, Any]


def text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError("has to be a text. Put it in double quotes")
    return value


def moment(value: Any) -> str:
    """With no zone, it is UTC."""
    said = re.sub(r"\s*(UTC|GMT|Z)$", "", text(value).strip().upper())
    with suppress(ValueError, OverflowError):
        return _in_utc(datetime.fromisoformat(re.sub(r" (?=[+-]\d\d:?\d\d$)", "", said)))
    said = " ".join(re.sub(r",|^(MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*|(?<=\d)T(?=\d)", " ", said).split())
    readings = set()
    for form in (date + clock for date in (*_DATES, "%d/%m/%Y", "%m/%d/%Y") for clock in _CLOCKS):
        with suppress(ValueError, OverflowError):
            readings.add(_in_utc(datetime.strptime(said, form)))
    if len(readings) != 1:
        problem = "can be read as two dates" if readings else "is not a time"
        raise ValueError(f"{one_line(value)!r} {problem}. Write it as 2030-12-31T09:00:00Z")
    return readings.pop()


def uid(value: Any) -> str:
    if not re.fullmatch(r"[0-9a-f]{32}", found := text(value).strip().lower().replace("-", "")):
        raise ValueError("has to be 32 hexadecimal digits")
    return found


def _in_utc(time: datetime) -> str:
    return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC).isoformat(timespec="seconds")[:19] + "Z"


def _slug(value: Any) -> str:
    if not is_slug(slug := text(value).lower()):
        raise ValueError("has to be up to 64 letters, digits and hyphens")
    return slug


def _reference(value: Any) -> str:
    """A uid, or the slug that a person would type."""
    return text(value).lower()


def _word(choices: Collection[str]) -> Reader:
    def read(value: Any) -> str:
        if (word := re.sub("[- ]", "_", text(value).lower())) not in choices:
            raise ValueError(f"cannot be {one_line(value)!r}. Choose from: {', '.join(choices)}")
        return word

    return read


def _count(value: Any) -> int | None:
    if not re.fullmatch(r"[0-9]{1,18}", text(value)):
        raise ValueError("has to be a whole number")
    return int(value) or None


def _share(value: Any) -> float:
    number = math.nan
    with suppress(ValueError):
        number = float(text(value).replace(",", "."))
    if not 0 <= number <= 1:
        raise ValueError("has to be a number from 0 to 1")
    return number


def flag(value: Any) -> bool:
    return bool(_word(("true", "false", "yes", "no"))(value) in ("true", "yes"))


def _path(value: Any) -> str:
    if re.search(r"^[/\\]|^\w:[/\\]|(^|[/\\])\.\.([/\\]|$)", text(value)):
        raise ValueError("has to be a path inside the project")
    return str(value)


def _fingerprint(value: Any) -> str:
    if not re.fullmatch(r"\[((0|[1-9][0-9]{0,9})(, (0|[1-9][0-9]{0,9}))*)?\]", text(value)):
        raise ValueError("has to be a list of numbers, in double quotes")
    return str(value)


def _step(value: Any) -> dict[str, Any]:
    return _record({"step": text, "done": flag}, "step", done=False)(value)  # type: ignore[no-any-return]


def _many(read: Reader) -> Reader:
    def each(value: Any) -> list[Any] | None:
        return [read(one) for one in (value if isinstance(value, list) else [value]) if one is not None] or None

    return each


def _record(readers: dict[str, Reader], required: str, **defaults: Any) -> Reader:
    def read(value: Any) -> dict[str, Any]:
        value = value if isinstance(value, dict) else {required.split()[0]: value}
        for key in value.keys() - readers.keys():
            raise ValueError(f"has the unknown key {one_line(key)!r}")
        found = {}
        for key, inner in readers.items():
            try:
                found[key] = defaults.get(key) if value.get(key) is None else inner(value[key])
            except ValueError as error:
                raise ValueError(f"{key} {error}") from error
            if found[key] is None and key in required.split():
                raise ValueError(f"lacks {key}")
        return found

    return read


TEXTS = _many(text)
_ANCHOR: dict[str, Reader] = {"path": _path, "name": text, "is_function": flag, "is_named": flag}
_ANCHOR |= {"checksum": lambda value: _count(value) or 0, "fingerprint": _fingerprint}
_ABOUT = _many(_record(_ANCHOR, "path", name="", is_function=False, is_named=True, checksum=0, fingerprint="[]"))
_EDGE = {"relation": _word(RELATIONS), "target_type": _word(KINDS), "target": uid, "confidence": _share}
_EDGE |= {"reason": text, "created_by": text, "created_at": moment, "valid_to": moment, "invalidated_by": uid}
edge = _record(_EDGE, "relation target_type target created_at", confidence=1.0)
_WORK: dict[str, Reader] = {"slug": _slug, "title": text}
_KNOWLEDGE: dict[str, Reader] = {"slug": text, "task": _reference, "tags": TEXTS, "origin": text, "about": _ABOUT}
SHAPES = {
    EPIC: Shape(
        "epics",
        {**_WORK, "status": _word(("active", "done", "archived")), "created_at": moment, "description": text},
        ("slug", "title"),
        {"status": "active"},
    ),
    STORY: Shape(
        "stories",
        {**_WORK, "status": _word(("open", "active", "done")), "epic": _reference}
        | {"created_at": moment, "description": text},
        ("slug", "title"),
        {"status": "open"},
    ),
    TASK: Shape(
        "tasks",
        {**_WORK, "status": _word(STATUSES), "reason": text, "story": _reference, "after": _many(_reference)}
        | {"defect_of": _reference, "tracker_refs": TEXTS, "role": text, "stack": text, "complexity": text}
        | {"scope_paths": TEXTS, "relevant_files": TEXTS, "attempts": _count}
        | dict.fromkeys(("created_at", "started_at", "completed_at", "imported_at"), moment)
        | {"started_model": text, "done_model": text, "goal": text, "criteria": TEXTS, "plan": _many(_step)}
        | dict.fromkeys(("scope", "scope_exclude", "rollback_plan"), text),
        ("slug", "title"),
        {"status": PLANNING, "attempts": 0},
    ),
    MEMORY: Shape(
        "memory",
        {"type": _word(TYPES), "title": text, "provenance": _word(PROVENANCES), **_KNOWLEDGE}
        | {"created_at": moment, "archived_at": moment, "content": text},
        ("type", "title"),
        {"provenance": INFERRED, "content": ""},
    ),
    DECISION: Shape(
        "decisions",
        {**_KNOWLEDGE, "created_at": moment, "decision": text, "rationale": text, "rejected": TEXTS},
        ("decision",),
        {},
    ),
}
REFERENCES = {"epic": EPIC, "story": STORY, "task": TASK, "defect_of": TASK}  # the database has these by slug
LISTS = ("criteria", "plan", "scope_paths", "relevant_files", "tracker_refs", "tags", "rejected")
EDGE = "edge-"  # with a uid after it, the name of a field: each edge has a history of its own
DELETED = "deleted"
_UNDISPUTED = (EDGE, "attempts", "started_model", "done_model")


def is_bookkeeping(name: str) -> bool:
    """Nobody needs to choose between two values of such a field."""
    return name.startswith(_UNDISPUTED) or name.endswith("_at")
