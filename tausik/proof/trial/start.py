"""Starts a trial, and reads its answers."""

import json
import os
import shutil
import site
import tempfile
import time
from pathlib import Path

from tausik import processes
from tausik.git.commands import require_worktree
from tausik.proof.installed import installed_copies
from tausik.proof.launch import pytest_command, pytest_variables
from tausik.proof.runs import Failure
from tausik.proof.trial.orders import (
    ANSWERS,
    EXECUTED,
    FAILURE,
    FINISHED,
    OPTION,
    ORDERS,
    OUTCOME,
    STOPPED,
    VARIABLE,
    Orders,
)

_LONGEST_ON_BASELINE = 1800


class Report:
    def __init__(self, answers: bytes, done: processes.Finished, seconds: float) -> None:
        self.outcomes: dict[str, str] = {}
        self.failures: dict[str, Failure] = {}
        self.executed: list[tuple[str, int]] = []  # file, and first line of the function; 0 for the module itself
        self.stopped: str | None = None  # what the guard would not let it do
        self.seconds = seconds
        finished = False
        for kind, *parts in map(json.loads, answers.split(b"\n")[:-1]):
            if kind == OUTCOME:
                self.outcomes[parts[0]] = parts[1]
            elif kind == FAILURE:
                self.failures.setdefault(parts[0], Failure(*parts[1:]))
            elif kind == EXECUTED:
                self.executed.append((parts[0], parts[1]))
            elif kind == STOPPED:
                self.stopped = self.stopped or parts[0]
            finished |= kind == FINISHED
        ending = "it ran out of time" if done.code is None else f"pytest ended with {done.code}"
        self.problem = () if finished else (ending, *done.tail(8))

    def caught(self, test: str) -> bool:
        """Whether a check of the test, in any of its cases, failed."""
        cases = (failure for name, failure in self.failures.items() if name == test or name.startswith(f"{test}["))
        return not self.stopped and any(failure.by_check and failure.phase == "call" for failure in cases)


def try_elsewhere(root: Path, elsewhere: Path, orders: Orders) -> Report:
    """In a checkout, with imports kept from the real work tree."""
    redirect = [require_worktree(folder).top for folder in (root, elsewhere)]
    orders = orders._replace(redirect=redirect, copies=installed_copies(root))
    return _try(pytest_command(root), elsewhere, orders, _LONGEST_ON_BASELINE)


def try_guarded(root: Path, orders: Orders, timeout: float) -> Report:
    if copies := installed_copies(root):
        orders = orders._replace(redirect=[require_worktree(root).top] * 2, copies=copies)
    return _try(pytest_command(root), root, orders._replace(guarded=True), timeout)


def _try(pytest: list[str], root: Path, orders: Orders, timeout: float) -> Report:
    with tempfile.TemporaryDirectory(prefix="tausik-", ignore_cleanup_errors=True) as made:
        folder = Path(os.path.realpath(made))
        (folder / ORDERS).write_text(json.dumps(orders._replace(root=os.path.realpath(root))), encoding="utf-8")
        (folder / ANSWERS).touch()
        variables = pytest_variables() | {VARIABLE: str(folder), "PYTHONDONTWRITEBYTECODE": "1"}
        if orders.guarded:
            variables = _confined(variables, folder)
            if (tables := root / ".hypothesis" / "unicode_data").is_dir():  # they take seconds to compute
                shutil.copytree(tables, folder / "hypothesis" / tables.name)
        options = [OPTION, "-o", f"cache_dir={folder / 'cache'}", "--color=no", "--tb=line"]
        options += ["--no-header", "--maxfail=0", "--continue-on-collection-errors"]
        started = time.monotonic()
        done = processes.run([*pytest, *options], root, variables, timeout)
        return Report((folder / ANSWERS).read_bytes(), done, time.monotonic() - started)


def _confined(variables: dict[str, str], folder: Path) -> dict[str, str]:
    home, temp = folder / "home", folder / "t"  # short, since a socket's path has a limit
    for one in (home, temp):
        one.mkdir()
    return {
        **{name: value for name, value in variables.items() if not name.startswith("XDG_")},
        **dict.fromkeys(("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"), str(home)),
        **dict.fromkeys(("TMPDIR", "TEMP", "TMP", "PYTEST_DEBUG_TEMPROOT"), str(temp)),
        "HYPOTHESIS_STORAGE_DIRECTORY": str(folder / "hypothesis"),
        "PYTHONUSERBASE": site.getuserbase(),  # it would follow HOME
    }
