"""Finds the projects of a repository, and the environment in which each has TAUSIK installed."""

import os
import sys
from pathlib import Path

from tausik.errors import TausikError
from tausik.git.commands import ask, records, require_worktree
from tausik.git.worktrees import main_root, prefix_of
from tausik.store.home import HOME_NAME, KEYS, is_initialised, write_whole

_SCRIPTS, _SUFFIX = ("Scripts", ".exe") if os.name == "nt" else ("bin", "")


def projects_in(folder: Path) -> list[Path]:
    """Those that have run `tausik init`. Hooks start at the top of the repository, wherever the project is."""
    top = Path(require_worktree(folder).top)
    for which in ("--cached", "--others"):  # `commit PATH` may leave the keys out
        keys = records(ask(top, "ls-files", "-z", which, "--exclude-standard", f":(glob)**/{HOME_NAME}/{KEYS}/*"))
        if keys:
            return sorted({top / Path(key).parents[2] for key in keys})
    raise TausikError("not-initialised", f"TAUSIK is not set up in {top}", "Run `tausik init` in the project.")


def project_at(folder: Path) -> Path:
    """CI starts at the top of the repository too."""
    first, *others = [folder] if is_initialised(folder) else projects_in(folder)
    if others:
        places = ", ".join(os.path.relpath(root) for root in (first, *others))
        raise TausikError("several-projects", "the repository has several projects", f"Run this in each of: {places}.")
    return first


def interpreter_of(root: Path, named: str | None, fallback: str | None) -> str:
    """The one that is named; else the first with TAUSIK of the project's own, the one that ran `init`, and PATH's."""
    top = Path(require_worktree(root).top)
    if named:
        if not _has_tausik(top / named):
            fix = "Install tausik there, or correct `--python` in .pre-commit-config.yaml."
            raise TausikError("no-interpreter", f"{named} is not an interpreter that has tausik installed", fix)
        return str(top / named)
    python, record = f"python{_SUFFIX}", _record_of(root)
    own = (folder / name / _SCRIPTS / python for folder in (root, top, main_root(root)) for name in (".venv", "venv"))
    remembered = [Path(os.fsdecode(record.read_bytes()))] if record.exists() else []
    on_path = (Path(folder, python) for folder in os.get_exec_path() if os.path.isabs(folder))
    found = next(map(str, filter(_has_tausik, (*own, *remembered, *on_path))), fallback)
    if found is None:
        fix = "Install tausik in the environment that runs the tests, and run `tausik init` from it."
        raise TausikError("no-interpreter", f"found no environment of {root} that has tausik installed", fix)
    return found


def remember_interpreter(root: Path) -> None:
    write_whole(_record_of(root), os.fsencode(sys.executable))


def _record_of(root: Path) -> Path:
    worktree = require_worktree(root)
    return Path(worktree.common, "tausik", prefix_of(root, worktree), "python")


def _has_tausik(python: Path) -> bool:
    return python.exists() and python.with_name(f"tausik{_SUFFIX}").exists()
