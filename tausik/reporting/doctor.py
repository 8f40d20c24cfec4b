"""`tausik doctor`: whether each part of the set-up works, and what the settings have weakened. It repairs nothing."""

import os
import platform
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from importlib.metadata import distribution, version
from pathlib import Path
from typing import NamedTuple

from tausik import processes
from tausik.config.settings import MACHINE_WIDE, load_settings, other_projects, project_tier, user_tiers
from tausik.errors import TausikError, describe
from tausik.gates.command import words_of
from tausik.gates.registry import declared, in_force
from tausik.gates.weakening import standing_weakenings
from tausik.git.commands import ask
from tausik.git.worktrees import find_worktree
from tausik.hosts import coverage
from tausik.proof import keys
from tausik.reasons import counted
from tausik.selection.index import DamagedIndexError, Index, cache_folder
from tausik.store.database import database_path, reading
from tausik.store.home import is_initialised
from tausik.store.shared import reading_shared, shared_path
from tausik.work import scope
from tausik.work.hooking import Hooking
from tausik.work.installations import interpreter_of

OK, WARNING, PROBLEM = "ok", "warning", "problem"
_INIT = "Run `tausik init`."
_REINSTALL = "Install tausik again, into the environment that runs the tests."


class Result(NamedTuple):
    status: str
    detail: str
    fix: str | None = None


class Weakening(NamedTuple):
    scope: str  # MACHINE-WIDE or project-scoped
    text: str
    fix: str


class Diagnosis(NamedTuple):
    checks: list[tuple[str, Result]]
    weakenings: list[Weakening] | None  # None: the settings cannot be read
    other_projects: dict[str, list[str]] | None  # folder -> what its entry weakens there, and not here

    @property
    def is_healthy(self) -> bool:
        return all(result.status != PROBLEM for _, result in self.checks)


def diagnose(root: Path) -> Diagnosis:
    with ThreadPoolExecutor(1) as beside:  # it reads the whole database, while this thread waits for pytest
        database = beside.submit(lambda: list(_guarded(_database, root)))
        found = {name: list(_guarded(check, root)) for name, check in _CHECKS.items() if check is not _database}
    checks = [(name, result) for name in _CHECKS for result in found.get(name, database.result())]
    try:
        gates, tiers = declared(scope), [project_tier(root), *user_tiers(root)]
        others = {folder: standing_weakenings(gates, [tier]) for folder, tier in other_projects(root).items()}
    except TausikError:  # the check of the settings has said why
        return Diagnosis(checks, None, None)
    return Diagnosis(checks, list(map(_labelled, standing_weakenings(gates, tiers))), others)


def _labelled(text: str) -> Weakening:
    if text.endswith(f"({MACHINE_WIDE})"):
        fix = "It holds for every project of yours. Move it under `projects` in ~/.tausik/config.json, or remove it."
        return Weakening("MACHINE-WIDE", text, fix)
    return Weakening(
        "project-scoped", text, "Remove it, unless it is meant. `tausik gates list` shows where it is set."
    )


def _guarded(check: Callable[[Path], Iterator[Result]], root: Path) -> Iterator[Result]:
    """One that could not run has not passed, and must not keep the others from running."""
    try:
        yield from check(root)
    except TausikError as error:
        yield Result(PROBLEM, error.message, error.fix)
    except Exception as error:
        yield Result(PROBLEM, f"it could not be checked: {describe(error)}", "If the cause is not plain, report it.")


def _interpreter(root: Path) -> Iterator[Result]:
    yield Result(OK, f"Python {platform.python_version()} at {sys.executable}, with tausik {version('tausik')}")
    used = interpreter_of(root, None, sys.executable) if find_worktree(root) else sys.executable
    if not Path(used).parent.samefile(Path(sys.executable).parent):
        yield Result(WARNING, f"the hooks use another one, {used}", f"Run `{used} -m tausik doctor`.")


def _plugin(root: Path) -> Iterator[Result]:
    """Asked of a real pytest, with the project's settings, since they can block a plugin too."""
    done = processes.run([sys.executable, "-m", "pytest", "--help", "--noconftest"], root, os.environ, 60)
    if "--tausik-why" not in done.output:
        fix = "Unset PYTEST_DISABLE_PLUGIN_AUTOLOAD, or add `-p tausik` to addopts; take out any `-p no:tausik`."
        why = "does not load the plugin" if done.code == 0 else f"does not start: {' '.join(done.tail(3))}"
        yield Result(PROBLEM, f"pytest {why}", fix if done.code == 0 else "Run `pytest --help` to see all of it.")
    elif not Path(str(distribution("tausik").locate_file("tausik.pth"))).exists():
        yield Result(PROBLEM, "tausik.pth is missing, so child processes are not recorded", _REINSTALL)
    else:
        yield Result(OK, f"pytest {version('pytest')} loads it")


def _settings(root: Path) -> Iterator[Result]:
    gates = list(in_force(declared(scope), load_settings(root)).values())
    other_projects(root)
    problems = []
    for gate, _, _, problem in (one for one in gates if one.gate.enabled):
        program = "ruff" if gate.name == "ruff" else None if problem or not gate.command else words_of(gate.command)[0]
        if problem:
            problems.append(Result(PROBLEM, f"the gate {gate.name} blocks, since {problem}", "Correct its settings."))
        elif program and not processes.find_program(program, root):
            problems.append(Result(PROBLEM, f"the gate {gate.name} needs {program}", f"Install {program}."))
    yield from problems or [Result(OK, f"{counted(sum(one.gate.enabled for one in gates), 'gate')} can run")]


def _hooks(root: Path) -> Iterator[Result]:
    if not find_worktree(root):
        yield Result(WARNING, "this is no git repository, so there is only `pytest --tausik`", "Run `git init`.")
    elif not is_initialised(root):
        yield Result(WARNING, "the project has no tasks, gates or hooks", _INIT)
    elif problem := Hooking(root, remove=False).defect():
        yield Result(PROBLEM, *problem)
    elif skipping := [name for name in ("TAUSIK_SKIP_HOOKS", "SKIP") if os.environ.get(name, "0") not in ("", "0")]:
        yield Result(WARNING, f"{skipping[0]} is set in this shell", f"Run `unset {skipping[0]}`.")
    else:
        yield Result(OK, f"installed, under {ask(root, '--version').decode().strip()}")


def _hosts(root: Path) -> Iterator[Result]:
    for name, cells in coverage.matrix(root).items():
        grouped: dict[tuple[str, str | None], list[str]] = {}
        for rule, cell in (cells or {}).items():
            grouped.setdefault(cell[:2], []).append(rule)
        for (state, why), rules in grouped.items():
            listed = ", ".join(rules)
            if state == coverage.MISSING:
                yield Result(
                    PROBLEM, f"{name} lacks {listed}: {why}", f"Put that right, or run `tausik init --ide {name}`."
                )
            elif state in (coverage.YES, coverage.CONDITIONAL):
                yield Result(OK, f"{name} has {listed}{f', {why}' if why else ''}")
            elif state == coverage.DECLARED or (state == coverage.OFF and "no-task" in rules):
                yield Result(
                    WARNING, f"{name} goes without {listed}: {why or 'switched off'}", "Undo it, unless it is meant."
                )


def _key(root: Path) -> Iterator[Result]:
    file = keys.key_file()
    if not file.exists():
        yield Result(WARNING, "you have no signing key yet", _INIT)
        return
    public = keys.signing_key().public_key()
    if os.name != "nt" and file.stat().st_mode & 0o077:
        yield Result(PROBLEM, f"other users can read {file}", f"Run `chmod 600 {file}`.")
    elif is_initialised(root) and public.public_bytes_raw() not in keys.trusted_here(root):
        yield Result(WARNING, f"the project does not list your key, {keys.key_id(public)}", _INIT)
    else:
        yield Result(OK, keys.key_id(public))


def _database(root: Path) -> Iterator[Result]:
    shared_fix = "Move it away, and run `tausik knowledge restore --from DIR` if you have an export."
    stores = (
        (reading(root), database_path(root), "Run `tausik db restore`."),
        (reading_shared(), shared_path(), shared_fix),
    )
    for opened, path, fix in stores:
        with opened as db:
            if db and (verdict := db.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
                yield Result(PROBLEM, f"{path} is damaged: {' '.join(verdict.split())}", fix)
            elif db or path != shared_path():
                yield Result(OK, f"{path} {'is whole' if db else 'is not made yet'}")


def _cache(root: Path) -> Iterator[Result]:
    with closing(Index(root)) as index:
        try:
            states = index.check()
        except (DamagedIndexError, ValueError) as error:
            yield Result(WARNING, f"it is damaged: {error}", f"Delete {cache_folder(root)}. That costs one full run.")
            return
    if cache_folder(root).exists() and not os.access(cache_folder(root), os.W_OK):
        yield Result(PROBLEM, f"{cache_folder(root)} cannot be written", "Correct its permissions.")
    else:
        yield Result(OK, f"results for {counted(states, 'state')}" if states else "empty: the next run is a full one")


_CHECKS = {
    "interpreter": _interpreter,
    "plugin": _plugin,
    "settings": _settings,
    "hooks": _hooks,
    "hosts": _hosts,
    "key": _key,
    "database": _database,
    "cache": _cache,
}
