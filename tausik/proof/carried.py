"""From a run on the work tree to a content that differs from it, such as a commit that leaves files out."""

import posixpath
import time
from collections.abc import Iterable
from pathlib import PurePosixPath

from tausik.config.root import PYTEST_CONFIGS
from tausik.git.checkout import checkout
from tausik.git.content import Content
from tausik.proof.installed import installed_sources
from tausik.proof.runs import Red, Run, record_run
from tausik.proof.suites import PASSED, Suite, file_of
from tausik.proof.trial.orders import Orders
from tausik.proof.trial.start import Report, try_elsewhere
from tausik.selection.fingerprints import digest
from tausik.selection.hindsight import Reached, reached
from tausik.selection.places import is_test_file
from tausik.store.blobs import to_json


def carry(suite: Suite, tree: Content, content: Content) -> Report | None:
    """Record a run on `content`. What the difference may affect runs in a checkout; the report is of that."""
    started, differing, places = time.time(), tree.differences(content), _places(content)
    gone = _places(tree) - places
    reach = _reach(suite, content, differing) if suite.is_complete else None
    if any(_steers_pytest(path, places) or (path not in tree.files and path.endswith(".py")) for path in differing):
        reach = None
    if not installed_sources(content.root).isdisjoint(differing):
        reach = None  # the tests were seen to depend on the copy, and not on these
    again, report = None, None
    if reach:
        reach.files.update(path for path in differing if is_test_file(path))
        again = reach.files.union(map(file_of, reach.tests)) - gone
    if again != set():
        passed = [test for test, outcome in suite.outcomes.items() if outcome == PASSED]
        unaffected = [test for test in passed if reach and test not in reach.tests and file_of(test) not in reach.files]
        with checkout(content) as elsewhere:
            orders = Orders(files=None if again is None else sorted(again), taken_as_passed=unaffected)
            report = try_elsewhere(content.root, elsewhere, orders)
    if not (report and report.problem):

        def stands(test: str) -> bool:
            return again is not None and file_of(test) not in again and file_of(test) not in gone

        outcomes = {test: outcome for test, outcome in suite.outcomes.items() if stands(test)}
        failures = {test: failure for test, failure in suite.failures.items() if stands(test)}
        if report:
            outcomes, failures = outcomes | report.outcomes, failures | report.failures
        _record(content, Suite(suite.run._replace(started=started), outcomes, failures))
    return report


def affecting(suite: Suite, content: Content, paths: Iterable[str], tests: set[str]) -> list[str]:
    """Those of the paths on which one of the tests, or files that did not collect, may depend."""

    def affects(path: str) -> bool:
        reach = reached(content.root, suite.run.inputs, {path: None}, whole=True)
        return reach is None or any(test in reach.tests or file_of(test) in reach.files for test in tests)

    return [path for path in paths if _steers_pytest(path, _places(content)) or affects(path)]


def _reach(suite: Suite, content: Content, differing: list[str]) -> Reached | None:
    earlier = {path: content.committed_text(path) for path in differing}
    return reached(content.root, suite.run.inputs, earlier, whole=True, lasting=_places(content))


def _places(content: Content) -> set[str]:
    """Its files and their folders."""
    folders = set(map(posixpath.dirname, content.files))
    return {*content.files, *(str(one) for folder in folders for one in PurePosixPath(folder, "_").parents)}


def _steers_pytest(path: str, places: set[str]) -> bool:
    folder, name = posixpath.split(path)
    return name in (*PYTEST_CONFIGS, "conftest.py") and (folder or ".") in places


def _record(content: Content, suite: Suite) -> None:
    sheets: dict[str, dict[str, str | None]] = {}
    for test, outcome in suite.outcomes.items():
        sheets.setdefault(file_of(test), {})[test] = outcome
    base = suite.run
    run = Run(
        started=base.started,
        seconds=time.time() - base.started,
        exit_code=int(bool(suite.failures)),
        mode="select",
        narrowed=False,
        inputs=base.inputs,
        environment=base.environment,
        ran={},
        reused=len(suite.outcomes),
        sheets={path: digest(to_json(sheet)) for path, sheet in sheets.items()},
        reds=[Red(test, *failure[:3], None) for test, failure in suite.failures.items()],
        messages={test: failure.message for test, failure in suite.failures.items()},
        as_module=base.as_module,
        content=content.id,
        gates=None,
    )
    record_run(content.root, run, sheets.__getitem__)
