"""A tool's arguments: the schema that a model is shown, and reading what it sends."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from tausik.errors import TausikError

TEXT, TEXTS, COUNT, FLAG, OBJECT = "string", "array", "integer", "boolean", "object"
_EXPECTED = {TEXT: "a string", TEXTS: "a list of strings", COUNT: "a whole number", FLAG: "true or false"}
_LARGEST_COUNT = 1 << 62


class Parameter(NamedTuple):
    type: str = TEXT
    about: str = ""
    choices: tuple[str, ...] = ()
    is_required: bool = False
    is_listed: bool = True  # False: taken from a model that knows the original, and not offered
    clears: bool = False  # whether an empty value means something: models fill what they don't need with one

    def schema(self) -> dict[str, Any]:
        more = {"items": self.type == TEXTS and {"type": TEXT}, "enum": list(self.choices), "description": self.about}
        return {"type": self.type} | {key: value for key, value in more.items() if value}


def schema_of(parameters: Mapping[str, Parameter]) -> dict[str, Any]:
    required = [name for name, parameter in parameters.items() if parameter.is_required]
    properties = {name: parameter.schema() for name, parameter in parameters.items() if parameter.is_listed}
    return {"type": OBJECT, "properties": properties} | ({"required": required} if required else {})


def read(parameters: Mapping[str, Parameter], given: Mapping[str, Any]) -> dict[str, Any]:
    """An object comes back as its JSON."""
    known = ", ".join(schema_of(parameters)["properties"])
    if unknown := [name for name in given if name not in parameters]:
        raise misuse(f"there is no argument {unknown[0]!r}", f"Choose from: {known}.")
    arguments = {}
    for name, parameter in parameters.items():
        value = given.get(name)
        if value is None and parameter.is_required:
            raise misuse(f"{name} is missing", "Give it.")
        if value is not None and (value not in ("", []) or parameter.is_required or parameter.clears):
            arguments[name] = _value(name, parameter, value)
    return arguments


def misuse(message: str, fix: str) -> TausikError:
    return TausikError("usage", message, fix)


def _value(name: str, parameter: Parameter, value: Any) -> Any:
    if parameter.type == OBJECT:
        return value if isinstance(value, str) else json.dumps(value if isinstance(value, dict) else {"notes": value})
    if isinstance(value, str) and parameter.type != TEXT:
        value = _unquoted(value, parameter.type)
    fits = {
        TEXT: isinstance(value, str),
        TEXTS: isinstance(value, list) and all(isinstance(one, str) for one in value),
        COUNT: type(value) is int and 0 <= value <= _LARGEST_COUNT,
        FLAG: isinstance(value, bool),
    }
    if not fits[parameter.type]:
        raise misuse(f"{name} must be {_EXPECTED[parameter.type]}", "Correct it.")
    if any("\0" in one for one in (value if isinstance(value, list) else [value]) if isinstance(one, str)):
        raise TausikError("invalid-text", f"{name} holds a NUL character", "Take it out.")
    if parameter.choices and value and (value := value.strip().lower()) not in parameter.choices:
        raise misuse(f"{name} cannot be {value!r}", f"Choose from: {', '.join(parameter.choices)}.")
    return value


def _unquoted(text: str, wanted: str) -> Any:
    """Models send one text for a list of one, and at times a value's JSON for the value."""
    with suppress(ValueError, RecursionError):
        value = json.loads(text)
        if wanted != TEXTS or isinstance(value, list):
            return value
    return ([text] if text else []) if wanted == TEXTS else text
