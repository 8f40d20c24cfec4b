"""Finds a project's root and reads its settings."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from tausik.errors import TausikError

# The files that pytest takes its settings from, each with the text that makes it count.
_PYTEST_CONFIGS = {
    "pytest.toml": b"",
    ".pytest.toml": b"",
    "pytest.ini": b"",
    ".pytest.ini": b"",
    "pyproject.toml": b"[tool.pytest",
    "tox.ini": b"[pytest]",
    "setup.cfg": b"[tool:pytest]",
}
_WEAKER_ROOT_MARKERS = ("pyproject.toml", "setup.py", "tausik.toml")


class Settings(NamedTuple):
    # fnmatch pattern of test files -> what they also depend on: globs of files, and $NAME for a variable
    inputs: dict[str, tuple[str, ...]]


def find_root(start: Path) -> Path:
    """The folder that pytest, started in `start`, takes as its rootdir, or a nearer one that holds a cache."""
    start = Path(os.path.abspath(start))
    folders = [start, *start.parents]
    marked = [folder for folder in folders if _configures_pytest(folder)] or [
        folder for name in _WEAKER_ROOT_MARKERS for folder in folders if os.path.isfile(folder / name)
    ]
    home = Path(os.path.expanduser("~"))  # ~/.tausik holds the user's settings, and marks no project
    for folder in folders:
        if folder in marked[:1] or (folder != home and os.path.isdir(folder / ".tausik" / "cache")):
            return folder
    return start


def load_settings(root: Path) -> Settings:
    """Read `tausik.toml`, or `[tool.tausik]` in `pyproject.toml`."""
    own, pyproject = os.path.join(root, "tausik.toml"), os.path.join(root, "pyproject.toml")
    own_text, pyproject_text = _read(own), _read(pyproject)
    section = None
    if pyproject_text and b"tausik" in pyproject_text:
        tools = _parse(pyproject, pyproject_text).get("tool")
        section = tools.get("tausik") if isinstance(tools, dict) else None
    if own_text is None:
        return Settings(inputs={}) if section is None else _settings(section, pyproject, "tool.tausik.")
    if section is not None:
        raise TausikError(
            "settings-conflict",
            f"settings are in both {own} and [tool.tausik] of {pyproject}",
            "Move them all into one of the two.",
        )
    return _settings(_parse(own, own_text), own, "")


def _configures_pytest(folder: Path) -> bool:
    return any(
        os.path.isfile(folder / name) and marker in (_read(folder / name) or b"")
        for name, marker in _PYTEST_CONFIGS.items()
    )


def _read(file: str | Path) -> bytes | None:
    try:
        with open(file, "rb") as stream:
            return stream.read()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise TausikError("settings-unreadable", f"{file}: {error.strerror}", "Make it a readable file.") from error


def _parse(file: str, text: bytes) -> dict[str, Any]:
    import tomllib  # costs milliseconds, and most projects have no settings

    try:
        return tomllib.loads(text.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise TausikError("settings-invalid", f"{file} is not UTF-8: {error}", "Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise TausikError("settings-invalid", f"{file} is not valid TOML: {error}", "Correct that line.") from error


def _settings(table: object, file: str, prefix: str) -> Settings:
    def invalid(key: str, problem: str, fix: str) -> TausikError:
        return TausikError("settings-invalid", f"{file}: {(prefix + key).rstrip('.')} {problem}", fix)

    if not isinstance(table, dict):
        raise invalid("", "must be a table", "Write it as [tool.tausik].")
    for key in table:
        if key not in Settings._fields:
            raise invalid(key, "is not a known key", f"Remove it. The known keys are: {', '.join(Settings._fields)}.")

    example = f'Under [{prefix}inputs], write for example: "tests/test_db.py" = ["schema/**/*.sql", "$DB_URL"]'
    inputs = table.get("inputs", {})
    if not isinstance(inputs, dict):
        raise invalid("inputs", "must be a table", example)
    for pattern, extras in inputs.items():
        key = f'inputs."{pattern}"'
        if not isinstance(extras, list) or not all(isinstance(extra, str) for extra in extras):
            raise invalid(key, "must be a list of strings", example)
        for extra in extras:
            if not extra.strip() or (extra.startswith("$") and not extra[1:].isidentifier()):
                raise invalid(key, f"holds {extra!r}, which is neither a glob nor a $NAME", example)
    return Settings({_posix(pattern): tuple(map(_posix, extras)) for pattern, extras in inputs.items()})


def _posix(pattern: str) -> str:
    """A pattern spelled another way would match nothing, and its inputs would silently go unwatched."""
    return pattern.strip().replace("\\", "/").removeprefix("./")
