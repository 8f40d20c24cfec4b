"""Carries over what it can of the original's `config.json`. A setting that is here already stays as it is."""

import json
import os
from collections.abc import Iterator, MutableMapping
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit

from tausik.config.schema import TRIGGERS, Checker
from tausik.config.settings import parse, read_file, user_home
from tausik.credentials import credential_in
from tausik.errors import TausikError
from tausik.gates.command import FILES, words_of
from tausik.git.worktrees import main_root
from tausik.store.home import write_whole
from tausik.sync.original.transfer import Remark

_PRICES, _PRIVATE = "llm_pricing_usd_per_million", "publication"
_GATE_KEYS = ("enabled", "severity", "trigger", "timeout", "command", "file_extensions")
_UNKNOWN = "no such setting here"
_Entries = dict[tuple[str, str], Any]  # by table and key


class Carried(NamedTuple):
    written: dict[str, list[str]]  # file -> settings
    left: list[Remark]


def carry(root: Path, file: Path) -> Carried:
    """Never refuses, since the records have come over by now."""
    carried = Carried({}, [])
    try:
        text = read_file(str(file))
        if not text or not text.strip():
            return carried
        entries = dict(_entries(Checker(str(file), "").table("", parse(str(file), text)), carried.left))
        # The original kept its settings out of git, and these name what must stay private.
        private = {name: entries.pop(name) for name in list(entries) if name[0] == _PRIVATE}
        for some, write in ((entries, _into_project), (private, _into_users)):
            if some:
                write(root, some, carried)
    except (TausikError, OSError) as error:
        carried.left.append(Remark(file.name, 1, f"{error}; put that right, and import again"))
    return carried


def _entries(config: dict[str, Any], left: list[Remark]) -> Iterator[tuple[tuple[str, str], Any]]:
    for table, values in config.items():
        if table not in ("gates", _PRICES, _PRIVATE) or not isinstance(values, dict):
            left.append(_remark(_UNKNOWN, table))
            continue
        for key, value in values.items():
            try:
                ours = _gate(key, value, left) if table == "gates" else value
                Checker("it", "").project({table: {key: ours}})
                if table != _PRIVATE and (kind := credential_in(json.dumps(ours, ensure_ascii=False))):
                    raise ValueError(f"holds what looks like {kind}, and the project's settings go into git")
                json.dumps([key, ours], ensure_ascii=False).encode()  # half of a surrogate pair fits in no file
            except (TausikError, ValueError) as error:
                left.append(_remark(str(error).removeprefix("it: "), table, key))
            else:
                yield from [((table, key), ours)] if ours != {} else ()


def _gate(name: str, gate: object, left: list[Remark]) -> dict[str, Any]:
    given = Checker("it", "").table(f"gates.{name}", gate)
    if name in ("pytest", "tests", "scope"):
        raise ValueError("the suite and the scope are built-in gates here; pytest's own settings decide what runs")
    if isinstance(stacks := given.get("stacks"), list) and stacks and "python" not in stacks:
        raise ValueError("is for other stacks, and gates have no stacks here")
    if name != "ruff":
        _require_runnable(given.get("command"))
    known = _GATE_KEYS[:4] if name == "ruff" else _GATE_KEYS
    ours = {key: value for key, value in given.items() if key in known and value is not None}
    if isinstance(triggers := ours.get("trigger"), list):
        ours["trigger"] = [one for one in triggers if str(one).strip().lower() in TRIGGERS]
        if not ours["trigger"]:
            raise ValueError("has no trigger that there is here")
        left += (_remark(f"there is no trigger {one}", "gates", name) for one in triggers if one not in ours["trigger"])
    if extensions := ours.pop("file_extensions", None):
        ours["files"] = [f"*{one}" for one in (extensions if isinstance(extensions, list) else [extensions])]
    left += (_remark(_UNKNOWN, "gates", name, key) for key in given if key not in known)
    return ours


def _require_runnable(command: object) -> None:
    if not isinstance(command, str) or not command.strip():
        raise ValueError("was built into the original; give it a command of its own")
    if any("{" in word and "files" in word and word != FILES for word in words_of(command)):
        raise ValueError(f"its command has a placeholder other than {FILES}")


def _into_project(root: Path, entries: _Entries, carried: Carried) -> None:
    own, pyproject = root / "tausik.toml", root / "pyproject.toml"
    file = pyproject if not own.exists() and "tausik" in _document(pyproject).get("tool", {}) else own
    document = _document(file)
    settings = document["tool"]["tausik"] if file == pyproject else document
    # A table of its own cannot be added beside dotted keys, and an inline one fits anywhere.
    entries = {name: _inline(value) if name[0] in settings else value for name, value in entries.items()}
    if added := _fill(settings, entries, carried.left):
        text = tomlkit.dumps(document)
        text = text.replace("\r\n", "\n").replace("\n", "\r\n") if "\r\n" in text else text
        if parse(str(file), text.encode()) != document.unwrap():
            raise TausikError("settings-invalid", f"the layout of {file} does not let settings be added", "")
        _write(file, text, added, carried)


def _into_users(root: Path, entries: _Entries, carried: Carried) -> None:
    file = user_home() / "config.json"
    text = read_file(str(file))
    config = parse(str(file), text) if text and text.strip() else {}
    if added := _fill(config.setdefault("projects", {}).setdefault(str(main_root(root)), {}), entries, carried.left):
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        _write(file, json.dumps(config, indent=2, ensure_ascii=False) + "\n", added, carried)


def _document(file: Path) -> Any:
    try:
        return tomlkit.parse((read_file(str(file)) or b"").decode("utf-8-sig"))
    except ValueError as error:
        raise TausikError("settings-invalid", f"{file} is not valid TOML: {error}", "Correct it.") from error


def _inline(value: object) -> object:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update(value)
    return table


def _fill(settings: MutableMapping[str, Any], entries: _Entries, left: list[Remark]) -> list[str]:
    added = []
    for (table, key), value in entries.items():
        if table not in settings:
            settings[table] = {key: value}
        elif key not in settings[table]:
            settings[table][key] = value
        else:
            left += [_remark("is set otherwise here", table, key)] if settings[table][key] != value else []
            continue
        added.append(f"{table}.{key}")
    return added


def _write(file: Path, text: str, added: list[str], carried: Carried) -> None:
    write_whole(Path(os.path.realpath(file)), text.encode())
    carried.written[str(file)] = added


def _remark(why: str, *keys: str) -> Remark:
    return Remark(f"config.json: {'.'.join(keys)}", 1, why)
