"""Questions about selection, answered from the cache, or from the import graph where there is none."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tausik.errors import TausikError
from tausik.selection.edges import Edge
from tausik.selection.index import DamagedIndexError
from tausik.selection.plan import Plan
from tausik.selection.since import Reach
from tausik.selection.stored import FAILED, PENDING

_RECORD_AGAIN = "Run `pytest --tausik`."


class Affected(NamedTuple):
    everything: str | None
    tests: list[str]
    files: list[str]  # to be collected again, so they may hold more tests to run


class Why(NamedTuple):
    nodeid: str
    runs: bool
    chain: list[Edge]
    last_run: bool


def affected(root: Path, paths: Sequence[str]) -> Affected:
    """What is pending now; with `paths`, what would be if those changed too."""
    with _planned(root, paths) as plan:
        if paths and not any(plan.index.heads()):
            reach = Reach(root, paths)
            return Affected(reach.everything, [], reach.test_files())
        if plan.everything:
            return Affected("; ".join(edge.text for edge in plan.everything.chain()), [], [])
        tests, files = [], []
        for path in sorted(plan.generation.files):
            record = plan.record(path)
            if record is None or not os.path.exists(plan.places.path(path)):
                continue
            left_out = set(list(record.views.values())[-1]) if record.views else set()
            pending = (nodeid for nodeid, result in record.tests.items() if result.outcome in (PENDING, FAILED))
            tests += [nodeid for nodeid in pending if nodeid not in left_out]
            files += [] if record.views else [path]
        for walk in list(plan.generation.walks.values())[-1:]:
            files += plan.new_test_files(walk)
        return Affected(None, tests, sorted(set(files)))


def why(root: Path, nodeid: str) -> Why:
    with _planned(root, ()) as plan:
        path = nodeid.partition("::")[0]
        record = plan.record(path)
        if not (root / path).is_file() or (record and record.views and nodeid not in record.tests):
            cases = [name for name in record.tests if name.startswith(nodeid)] if record else []
            fix = f"Name one test, such as {cases[0]}." if cases else "List the tests with `pytest --collect-only -q`."
            raise TausikError("unknown-test", f"no test has the id {nodeid}", fix)
        if cause := plan.cause(path, nodeid):
            return Why(nodeid, True, cause.chain(), False)
        reasons = plan.index.note("reasons")
        chain = next((chain for chain, tests in reasons if not tests or nodeid in tests), ())
        return Why(nodeid, False, [Edge(*edge) for edge in chain], bool(chain))


@contextmanager
def _planned(root: Path, changed: Sequence[str]) -> Iterator[Plan]:
    plan = Plan(root, os.environ)
    try:
        plan.load(None, list(_files_under(root, changed)))
        plan.resolve_doubts(frozenset())
        yield plan
    except DamagedIndexError as error:
        raise TausikError("cache-damaged", f"the selection cache is damaged: {error}", _RECORD_AGAIN) from error
    finally:
        plan.index.close()


def _files_under(root: Path, paths: Sequence[str]) -> Iterator[str]:
    for path in paths:
        yield path
        yield from (Path(os.path.relpath(file, root)).as_posix() for file in (root / path).rglob("*") if file.is_file())
