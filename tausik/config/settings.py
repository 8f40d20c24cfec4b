"""Reads the settings: the project's tier, then the user's over it."""

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from tausik.config.schema import Checker
from tausik.errors import TausikError
from tausik.git.worktrees import main_root

PROJECT, MACHINE_WIDE, USER_FOR_PROJECT = "project", "user, machine-wide", "user, this project"
_LARGEST_FILE = 4 << 20
_MOST_PARTS = 32
# tomllib takes time and memory by the square of a dotted key's length.
_LONG_KEY = rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{_MOST_PARTS}}}"""


class Tier(NamedTuple):
    origin: str
    values: dict[str, Any]


class Setting(NamedTuple):
    value: Any
    origin: str


class Settings(NamedTuple):
    # fnmatch pattern of test files -> what they also depend on: globs of files, and $NAME for a variable
    inputs: dict[str, tuple[str, ...]]
    gates: dict[str, dict[str, Setting]]
    prove: dict[str, Setting]
    require_task: bool = False


def user_home() -> Path:
    if not _has_home():  # the private key would land in the current folder, and from there in git
        raise TausikError("no-home", "there is no home folder", "Set HOME to the full path of a folder of yours.")
    return Path(os.path.expanduser("~"), ".tausik")


def _has_home() -> bool:
    return os.path.isabs(os.path.expanduser("~"))


def load_settings(root: Path) -> Settings:
    return merge([project_tier(root), *user_tiers(root)])


def publication(root: Path, key: str) -> list[Any]:
    """What each tier says under this key. No tier can take back what another keeps private."""
    tables = (tier.values.get("publication", {}) for tier in (project_tier(root), *user_tiers(root)))
    return [table[key] for table in tables if key in table]


def merge(tiers: Iterable[Tier]) -> Settings:
    """A later tier wins, key by key."""
    settings = Settings({}, {}, {})
    for origin, values in tiers:
        settings = settings._replace(require_task=values.get("require_task", settings.require_task))
        settings.inputs.update(values.get("inputs", {}))
        settings.prove.update({key: Setting(value, origin) for key, value in values.get("prove", {}).items()})
        for name, gate in values.get("gates", {}).items():
            settings.gates.setdefault(name, {}).update({key: Setting(value, origin) for key, value in gate.items()})
    return settings


def project_tier(root: Path, read: Callable[[str], bytes | None] | None = None) -> Tier:
    """From `tausik.toml`, or `[tool.tausik]` in `pyproject.toml`. `read` gives a file's text from elsewhere."""
    own, pyproject = os.path.join(root, "tausik.toml"), os.path.join(root, "pyproject.toml")
    own_text, pyproject_text = (read(os.path.basename(file)) if read else read_file(file) for file in (own, pyproject))
    section = None
    if pyproject_text and b"tausik" in pyproject_text:
        tools = parse(pyproject, pyproject_text).get("tool")
        section = tools.get("tausik") if isinstance(tools, dict) else None
    if own_text is None:
        return Tier(PROJECT, {} if section is None else Checker(pyproject, "tool.tausik.").project(section))
    if section is not None:
        raise TausikError(
            "settings-conflict",
            f"settings are in both {own} and [tool.tausik] of {pyproject}",
            "Move them all into one of the two.",
        )
    return Tier(PROJECT, Checker(own, "").project(parse(own, own_text)))


def user_tiers(root: Path) -> list[Tier]:
    """The top level of `~/.tausik/config.json`, then its entry for this project and no other."""
    return [read() for _, applies, read in _user_entries(root) if applies]


def other_projects(root: Path) -> dict[str, Tier]:
    return {folder: read() for folder, applies, read in _user_entries(root) if not applies}


def _user_entries(root: Path) -> Iterator[tuple[str, bool, Callable[[], Tier]]]:
    """An entry is checked only when it is read, so that a mistake in another project's does not stop this one."""
    if not _has_home():
        return
    file = str(user_home() / "config.json")
    text = read_file(file)
    if not text or not text.strip():
        return
    checker = Checker(file, "")
    values = checker.table("", parse(file, text))
    projects = checker.table("projects", values.pop("projects", {}))

    def reader(origin: str, prefix: str, entry: object) -> Callable[[], Tier]:
        return lambda: Tier(origin, Checker(file, prefix).user(entry))

    yield "", True, reader(MACHINE_WIDE, "", values)
    ours = {_canonical(root), _canonical(main_root(root))}
    for folder, entry in projects.items():
        path = os.fsdecode(folder.encode("utf-8", "replace"))  # which a C locale can look up too
        if "\0" in path or not os.path.isabs(os.path.expanduser(path)):
            raise checker.invalid(f'projects."{folder}"', "is not an absolute path", "Give the project's full path.")
        yield folder, _canonical(path) in ours, reader(USER_FOR_PROJECT, f'projects."{folder}".', entry)


def _canonical(folder: str | Path) -> str:
    return os.path.normcase(os.path.realpath(os.path.expanduser(folder)))


def read_file(file: str) -> bytes | None:
    try:
        with open(file, "rb") as stream:
            text = stream.read(_LARGEST_FILE + 1)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise TausikError("settings-unreadable", f"{file}: {error.strerror}", "Make it a readable file.") from error
    if len(text) > _LARGEST_FILE:
        raise TausikError("settings-invalid", f"{file} is larger than 4 MiB", "Check that it is the right file.")
    return text


def _from_json(text: str) -> Any:
    """A repeated key would silently drop the earlier one's settings, and with them a name that is to stay private."""

    def table(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        for key, count in Counter(key for key, _ in pairs).items():
            if count > 1:
                raise ValueError(f"it has the key {key!r} twice in one table")
        return dict(pairs)

    return json.loads(text, object_pairs_hook=table)


def parse(file: str, text: bytes) -> Any:
    import tomllib  # costs milliseconds, and most projects have no settings

    language, loads = ("JSON", _from_json) if file.endswith(".json") else ("TOML", tomllib.loads)
    try:
        decoded = text.decode("utf-8-sig")
        if any(line.count(".") >= _MOST_PARTS and re.search(_LONG_KEY, line) for line in decoded.split("\n")):
            raise TausikError("settings-invalid", f"{file} has a key of over {_MOST_PARTS} parts", "Correct it.")
        return loads(decoded)
    except UnicodeDecodeError as error:
        raise TausikError("settings-invalid", f"{file} is not UTF-8: {error}", "Save it as UTF-8.") from error
    except (ValueError, RecursionError) as error:
        raise TausikError("settings-invalid", f"{file} is not valid {language}: {error}", "Correct it.") from error
