"""Which settings there are, and what each may hold."""

import re
from collections.abc import Callable, Collection
from typing import Any

from tausik.errors import TausikError

VERIFY, COMMIT, TASK_DONE = TRIGGERS = ("verify", "commit", "task-done")
BLOCK, WARN = SEVERITIES = ("block", "warn")
OFF = "off"
PRICES = "llm_pricing_usd_per_million"
_LONGEST_TIMEOUT = 86_400
_DEAREST = 1e9
_MOST_ENTRIES, _LONGEST_EXPRESSION = 10_000, 1000


def posix(pattern: str) -> str:
    """A pattern spelled another way would silently match nothing."""
    return pattern.strip().replace("\\", "/").removeprefix("./")


class Checker:
    """Checks one table of one file, and gives it back in the one form that the rest of the code reads."""

    def __init__(self, file: str, prefix: str) -> None:
        self._file, self._prefix = file, prefix

    def invalid(self, key: str, problem: str, fix: str) -> TausikError:
        name = (self._prefix + key).rstrip(".") or "the top level"
        return TausikError("settings-invalid", f"{self._file}: {name} {problem}", fix)

    def project(self, table: object) -> dict[str, Any]:
        own: dict[str, Callable[[str, Any], object]]
        own = {"require_task": self._flag, "inputs": self._inputs, "coherence": self._coherence}
        own[PRICES] = self._prices
        return self._fields("", table, **own, **self._for_agents(), **self._in_every_tier())

    def user(self, table: object) -> dict[str, Any]:
        return self._fields("", table, **self._in_every_tier())

    def table(self, key: str, value: object) -> dict[str, Any]:
        if not isinstance(value, dict):
            raise self.invalid(key, "must be a table", "Write it as a table of keys and values.")
        self._require_few(key, value)
        return value

    def _require_few(self, key: str, entries: Collection[object]) -> None:
        if len(entries) > _MOST_ENTRIES:
            raise self.invalid(key, f"has over {_MOST_ENTRIES:,} entries", "Give fewer.")

    def _in_every_tier(self) -> dict[str, Callable[[str, Any], object]]:
        return {"gates": self._gates, "prove": self._prove, "publication": self._publication}

    def _for_agents(self) -> dict[str, Callable[[str, Any], object]]:
        return {
            "write_gate": self._flag,
            "output_mode": lambda key, word: self._choice(key, word, ("normal", "caveman")),
            "read_ledger": lambda key, table: self._fields(key, table, enabled=self._flag, window_calls=self._count),
            "output_cap_bytes": lambda key, size: size if size == 0 else self._count(key, size, least=1000),
            "host_differences": self._differences,
        }

    def _differences(self, key: str, value: object) -> dict[str, str]:
        for name, reason in self.table(key, value).items():
            if "." not in name or not isinstance(reason, str) or not reason.strip():
                raise self.invalid(f"{key}.{name}", "must give a reason", 'Write for example: "cursor.stop" = "why"')
        return {name.lower(): reason for name, reason in self.table(key, value).items()}

    def _count(self, key: str, value: object, least: int = 1) -> int:
        if isinstance(value, bool) or not isinstance(value, int) or value < least:
            raise self.invalid(key, f"must be a whole number, at least {least}", "Write it without quotes.")
        return value

    def _fields(self, key: str, value: object, **readers: Callable[[str, Any], object]) -> dict[str, Any]:
        fields = {}
        for name, field in self.table(key, value).items():
            inner = f"{key}.{name}".lstrip(".")
            if name not in readers:
                raise self.invalid(inner, "is not a known key", f"Remove it. The known keys are: {', '.join(readers)}.")
            fields[name] = readers[name](inner, field)
        return fields

    def _inputs(self, key: str, value: object) -> dict[str, tuple[str, ...]]:
        example = 'Write for example: "tests/test_db.py" = ["schema/**/*.sql", "$DB_URL"]'
        inputs = {}
        for pattern, extras in self.table(key, value).items():
            inner = f'{key}."{pattern}"'
            for extra in self._strings(inner, extras):
                if extra.startswith("$") and not extra[1:].isidentifier():
                    raise self.invalid(inner, f"holds {extra!r}, which is neither a glob nor a $NAME", example)
            inputs[posix(pattern)] = tuple(map(posix, extras))
        return inputs

    def _gates(self, key: str, value: object) -> dict[str, dict[str, Any]]:
        readers: dict[str, Callable[[str, Any], object]] = {
            "enabled": self._flag,
            "command": self._command,
            "trigger": self._triggers,
            "severity": lambda key, word: self._choice(key, word, SEVERITIES),
            "files": self._patterns,
            "timeout": self._seconds,
        }
        return {name: self._fields(f"{key}.{name}", gate, **readers) for name, gate in self.table(key, value).items()}

    def _coherence(self, key: str, value: object) -> dict[str, Any]:
        return self._fields(key, value, exclude=self._patterns, severity=self._severities)

    def _severities(self, key: str, value: object) -> dict[str, str]:
        words = self.table(key, value).items()
        return {code.lower(): self._choice(f"{key}.{code}", word, (*SEVERITIES, OFF)) for code, word in words}

    def _prices(self, key: str, value: object) -> dict[str, dict[str, float]]:
        prices = {}
        for model, price in self.table(key, value).items():
            pair = price if isinstance(price, dict) else {"input": price, "output": price}
            are_rates = all(type(rate) in (int, float) and 0 <= rate <= _DEAREST for rate in pair.values())
            if pair.keys() != {"input", "output"} or not are_rates:
                fix = 'Write for example: "model-4.1" = {input = 3, output = 15}, with the name in quotes.'
                raise self.invalid(f'{key}."{model}"', "must be an input and an output price, each 0 or more", fix)
            prices[model.strip().lower()] = pair
        return prices

    def _patterns(self, key: str, value: object) -> tuple[str, ...]:
        return tuple(map(posix, self._strings(key, value)))

    def _prove(self, key: str, value: object) -> dict[str, Any]:
        return self._fields(key, value, programs=self._names, addresses=self._names, timeout=self._seconds)

    def _publication(self, key: str, value: object) -> dict[str, Any]:
        return self._fields(
            key, value, project_names=self._strings, private_url_patterns=self._expressions, semantic_hints=self._flag
        )

    def _expressions(self, key: str, value: object) -> tuple[str, ...]:
        for expression in (expressions := self._strings(key, value)):
            if len(expression) > _LONGEST_EXPRESSION:
                raise self.invalid(key, f"holds a pattern of over {_LONGEST_EXPRESSION:,} characters", "Split it.")
            try:
                re.compile(expression)
            except (re.error, OverflowError, RecursionError) as error:
                problem = f"holds {expression}, which is not a regular expression: {error}"
                raise self.invalid(key, problem, "Correct it.") from error
        return expressions

    def _strings(self, key: str, value: object) -> tuple[str, ...]:
        if not isinstance(value, list) or not all(isinstance(one, str) and one.strip() for one in value):
            raise self.invalid(key, "must be a list of strings, none of them blank", 'Write it as ["a", "b"].')
        self._require_few(key, value)
        return tuple(value)

    def _names(self, key: str, value: object) -> tuple[str, ...]:
        return tuple(name.strip() for name in self._strings(key, value))

    def _flag(self, key: str, value: object) -> bool:
        if not isinstance(value, bool):
            raise self.invalid(key, "must be true or false", "Write it without quotes.")
        return value

    def _command(self, key: str, value: object) -> str | tuple[str, ...]:
        if not isinstance(value, str):
            return self._strings(key, value)
        if "\xa0" in value.strip():  # copied from a web page, it would join two words into one
            raise self.invalid(key, "holds a no-break space", "Type a plain space, or give the command as a list.")
        return value.strip()

    def _triggers(self, key: str, value: object) -> tuple[str, ...]:
        words = (value,) if isinstance(value, str) else self._strings(key, value)
        return tuple(self._choice(key, word, TRIGGERS) for word in words)

    def _choice(self, key: str, value: object, choices: Collection[str]) -> str:
        word = value.strip().lower() if isinstance(value, str) else ""
        if word not in choices:
            shown = "a list or a table" if isinstance(value, list | dict) else repr(value)
            raise self.invalid(key, f"cannot be {shown}", f"Choose from: {', '.join(choices)}.")
        return word

    def _seconds(self, key: str, value: object) -> float:
        if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value <= _LONGEST_TIMEOUT:
            raise self.invalid(key, f"must be a number of seconds, up to {_LONGEST_TIMEOUT}", "Write for example: 300")
        return value
