"""Finds a project's root."""

import os
from pathlib import Path

# The files that pytest takes its settings from, each with the text that makes it count.
PYTEST_CONFIGS = {
    "pytest.toml": b"",
    ".pytest.toml": b"",
    "pytest.ini": b"",
    ".pytest.ini": b"",
    "pyproject.toml": b"[tool.pytest",
    "tox.ini": b"[pytest]",
    "setup.cfg": b"[tool:pytest]",
}
_WEAKER_ROOT_MARKERS = ("pyproject.toml", "setup.py", "tausik.toml")


def find_root(start: Path) -> Path:
    """The folder that pytest, started in `start`, takes as its rootdir, or a nearer one that TAUSIK is in use in."""
    start = Path(os.path.abspath(start))
    folders = [start, *start.parents]
    marked = [folder for folder in folders if _configures_pytest(folder)] or [
        folder for name in _WEAKER_ROOT_MARKERS for folder in folders if os.path.isfile(folder / name)
    ]
    home = Path(os.path.expanduser("~"))  # ~/.tausik holds the user's settings, and marks no project
    for folder in folders:
        if folder in marked[:1] or (folder != home and _has_home(folder)):
            return folder
    return start


def _has_home(folder: Path) -> bool:
    return any(os.path.isdir(folder / ".tausik" / name) for name in ("cache", "keys"))


def _configures_pytest(folder: Path) -> bool:
    return any(
        os.path.isfile(folder / name) and marker in (folder / name).read_bytes()
        for name, marker in PYTEST_CONFIGS.items()
    )
