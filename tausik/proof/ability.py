"""Has a test, in its present form, been shown able to fail?"""

import os
import shutil
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from tausik import processes
from tausik.config.settings import Settings
from tausik.git.checkout import checkout
from tausik.proof.edits import Edits
from tausik.proof.forms import name_in_file, on_disk, source_of
from tausik.proof.runs import reds_by_check, stored_text
from tausik.proof.sabotage import ON_BASELINE, SEEN_RED, Ability, sabotage
from tausik.proof.suites import file_of, function_of
from tausik.proof.trial.orders import Orders
from tausik.proof.trial.start import try_elsewhere
from tausik.store.blobs import decode, encode
from tausik.store.database import select, writing


def on_record(root: Path, tests: Collection[str]) -> dict[str, Ability]:
    """A test goes by its function's id: one case that can fail shows it for them all."""
    known = {}
    for stored, form, how, detail in select(root, "SELECT nodeid, form, how, detail FROM abilities"):
        if (test := decode(stored)) in tests and form == _form(root, test):
            known[test] = Ability(how, detail)
    for test, source_id in {(function_of(nodeid), source_id) for nodeid, source_id in reds_by_check(root)}:
        if test in tests and source_of(stored_text(root, source_id)).form(name_in_file(test)) == _form(root, test):
            known[test] = Ability(SEEN_RED)
    return known


def show_able_to_fail(tests: Collection[str], edits: Edits, settings: Settings) -> dict[str, Ability]:
    """From the record; else on the baseline's code; else by sabotage."""
    root = edits.change.root
    known = on_record(root, tests)
    forms = {test: _form(root, test) for test in tests if test not in known}
    found = _on_baseline(list(forms), edits)
    left = [test for test in forms if test not in found]
    # Tests that may reach a shared service take turns.
    with ThreadPoolExecutor(1 if settings.prove.keys() - {"timeout"} else os.cpu_count()) as pool:
        try:
            with processes.interruptible():
                found.update(zip(left, pool.map(partial(sabotage, edits=edits, settings=settings), left), strict=True))
        except KeyboardInterrupt:
            pool.shutdown(wait=False, cancel_futures=True)
            processes.stop_all()
            raise
    shown = [(encode(test), forms[test], *ability) for test, ability in found.items() if ability.is_shown]
    if shown:
        with writing(root) as db:
            db.executemany("INSERT OR REPLACE INTO abilities VALUES (?, ?, ?, ?)", shown)
    return known | found


def _on_baseline(tests: list[str], edits: Edits) -> dict[str, Ability]:
    """The present tests, on the code as it was."""
    change = edits.change
    tests = [test for test in tests if edits.is_test_code(file_of(test))]
    if not tests or not change.baseline.files or all(map(edits.is_test_code, change.paths)):
        return {}
    with checkout(change.baseline) as elsewhere:
        for path in filter(edits.is_test_code, change.existing):
            if (change.root / path).is_file():
                (elsewhere / path).parent.mkdir(parents=True, exist_ok=True)
                (elsewhere / path).unlink(missing_ok=True)  # it may be a link
                shutil.copy(change.root / path, elsewhere / path)
        report = try_elsewhere(change.root, elsewhere, Orders(files=sorted(set(map(file_of, tests))), tests=tests))
    return {test: Ability(ON_BASELINE) for test in tests if report.caught(test)}


def _form(root: Path, test: str) -> str:
    return on_disk(root, file_of(test)).form(name_in_file(test))
