"""An install that is not editable, as tox makes one, is a copy of the project. Tests import that, not the source."""

import csv
import json
import os
import re
import sys
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from tausik.git.commands import require_worktree
from tausik.selection.places import Places

_SITE_FOLDERS = ("site-packages", "dist-packages")
_IMPORT_ROOTS = ("", "*/", "*/*/", "*/*/*/")  # such as src/ and packages/NAME/src/
_NOT_SOURCE = frozenset({"build", "dist", *_SITE_FOLDERS})


def installed_copies(root: Path) -> dict[str, str]:
    """Each file that is installed from the project -> where its source is, or was. Both are real paths."""
    top = Path(os.path.realpath(require_worktree(root).top))
    copies: dict[str, str] = {}
    sites = {Path(os.path.realpath(entry)) for entry in sys.path if os.path.basename(entry) in _SITE_FOLDERS}
    own_name = _project_name(root)
    for metadata in (folder for site in sites for folder in site.glob("*.dist-info")):
        if _is_copy(metadata, top, own_name):
            files = list(_listed(metadata))
            if source := _import_root(Path(os.path.realpath(root)), files):
                copies |= {str(metadata.parent / file): str(source / file) for file in files}
    return copies


def installed_sources(root: Path) -> set[str]:
    """The paths, from the project's root, of the files that have an installed copy."""
    return set(map(Places(os.path.realpath(root)).name, installed_copies(root).values()))


def _project_name(root: Path) -> str | None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        return _plain(tomllib.loads((root / "pyproject.toml").read_text("utf-8-sig"))["project"]["name"])
    return None


def _plain(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()


def _is_copy(metadata: Path, top: Path, own_name: str | None) -> bool:
    with suppress(OSError, ValueError, KeyError):
        origin = json.loads((metadata / "direct_url.json").read_bytes())
        if origin.get("dir_info", {}).get("editable"):
            return False
        if f"{unquote(origin['url'])}/".startswith(f"{unquote(top.as_uri())}/"):
            return True
    return _plain(metadata.name.partition("-")[0]) == own_name


def _listed(metadata: Path) -> Iterator[str]:
    with suppress(OSError), (metadata / "RECORD").open(encoding="utf-8", errors="surrogateescape", newline="") as file:
        names = (row[0] for row in csv.reader(file) if row)
        yield from (name for name in names if not name.startswith(("../", metadata.name)) and not name.endswith(".pyc"))


def _import_root(root: Path, files: list[str]) -> Path | None:
    """The folder under which most of the modules are found again."""
    modules = [file for file in files if file.endswith(".py")]
    for pattern in _IMPORT_ROOTS:
        found = {
            folder: sum((folder / module).is_file() for module in modules)
            for folder in (sorted(root.glob(pattern)) if pattern else [root])
            if not any(part.startswith(".") or part in _NOT_SOURCE for part in folder.relative_to(root).parts)
        }
        if 2 * max(found.values(), default=0) >= len(modules) > 0:
            return max(found, key=found.__getitem__)
    return None
