"""Starts pytest the way that the user does, so that it finds their results."""

import os
import sys
from pathlib import Path

from tausik import processes
from tausik.gates.verdicts import INSIDE_GATE
from tausik.proof.runs import last_run

_WOULD_CHANGE_THE_RUN = ("PYTEST_ADDOPTS", "PYTHONOPTIMIZE", INSIDE_GATE)


def pytest_command(root: Path) -> list[str]:
    run = last_run(root)
    # `python -m pytest` can import from the current folder. With -P it cannot, just as `pytest` cannot.
    return [sys.executable, *(["-P"] if run and not run.as_module else []), "-m", "pytest", "-p", "tausik"]


def pytest_variables() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _WOULD_CHANGE_THE_RUN}


def verify_command(root: Path) -> list[str]:
    """`pytest --tausik`, made to go on past a failure: an old one must not leave the other tests without a result."""
    return [*pytest_command(root), "--tausik", "--maxfail=0", "--continue-on-collection-errors"]


def run_pending(root: Path, *tests: str) -> processes.Finished:
    return processes.run([*verify_command(root), "--color=no", *tests], root, pytest_variables())
