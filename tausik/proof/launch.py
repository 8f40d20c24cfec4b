"""Starts pytest the way that the user does, so that it finds their results."""

import os
import sys
from contextlib import closing, suppress
from pathlib import Path

from tausik import processes
from tausik.gates.verdicts import INSIDE_GATE, PROVES_NOTHING
from tausik.proof.runs import last_run
from tausik.selection.index import AS_MODULE, DamagedIndexError, Index

_WOULD_CHANGE_THE_RUN = ("PYTEST_ADDOPTS", "PYTHONOPTIMIZE", INSIDE_GATE)


def pytest_command(root: Path) -> list[str]:
    run = last_run(root)
    as_module = run.as_module if run else _was_cached_as_module(root)
    # `python -m pytest` can import from the current folder. With -P it cannot, just as `pytest` cannot.
    return [sys.executable, *([] if as_module else ["-P"]), "-m", "pytest", "-p", "tausik"]


def pytest_variables() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _WOULD_CHANGE_THE_RUN}


def verify_command(root: Path) -> list[str]:
    """`pytest --tausik`, made to go on past a failure: an old one must not leave the other tests without a result."""
    return [*pytest_command(root), "--tausik", "--maxfail=0", "--continue-on-collection-errors"]


def run_pending(root: Path, *tests: str) -> processes.Finished:
    # For its header pytest would read each plugin's metadata, which is a tenth of a short run.
    return processes.run([*verify_command(root), "--color=no", "--no-header", *tests], root, pytest_variables())


def last_words(done: processes.Finished, count: int) -> tuple[str, ...]:
    killed = [f"pytest was killed by signal {-done.code}"] if done.code and done.code < 0 else []
    return (*killed, *done.tail(count))


def why_unproven(done: processes.Finished) -> str | None:
    """In pytest's summary's words, if a run that went to its end was not made on the content."""
    said = (line.removeprefix(PROVES_NOTHING) for line in done.output.splitlines() if line.startswith(PROVES_NOTHING))
    return next(said, None)


def _was_cached_as_module(root: Path) -> bool:
    """CI restores the cache, and no record of runs."""
    with closing(Index(root)) as index, suppress(DamagedIndexError):
        return index.note(AS_MODULE) is not False
    return True
