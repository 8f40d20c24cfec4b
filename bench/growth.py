#!/usr/bin/env python3
"""Measure how the database grows with the runs that are recorded in it.

    growth.py [--runs 3000] [--tests 5000] [--keep-all]

The runs are invented, and recorded as the plugin records them. Each follows an edit and runs the tests of 1 to 40
files. One in five is red, and one in ten adds a test. Run it with an interpreter that has TAUSIK.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from tausik.gates.verdicts import Verdict
from tausik.proof import runs, thinning
from tausik.selection.fingerprints import digest
from tausik.store.database import database_path, select

TESTS_PER_FILE = 25
Sheets = dict[str, dict[str, str]]


def invented(tests: int, count: int) -> Iterator[tuple[runs.Run, Sheets]]:
    chance = random.Random(0)
    words = ["".join(chance.choices("etaoinshrdlucm", k=chance.randint(3, 9))) for _ in range(500)]

    def name(path: str) -> str:
        return f"{path}::test_{'_'.join(chance.sample(words, 4))}"

    paths = [f"tests/test_{chance.choice(words)}_{number}.py" for number in range(tests // TESTS_PER_FILE)]
    green = {path: {name(path): "passed" for _ in range(TESTS_PER_FILE)} for path in paths}
    digests = {path: digest(repr(sheet)) for path, sheet in green.items()}
    for number in range(count):
        edited, *others = chance.sample(paths, chance.randint(1, min(40, len(paths))))
        if number % 10 == 0:
            green[edited][name(edited)] = "passed"
            digests[edited] = digest(repr(green[edited]))
        failed = [] if number % 5 else chance.sample(list(green[edited]), 1)
        sheets = green | {edited: green[edited] | dict.fromkeys(failed, "failed")}
        ran = {test: outcome for path in (edited, *others) for test, outcome in sheets[path].items()}
        source = "".join(f"def {test.partition('::')[2]}():\n    assert {test[-9:]}()\n" for test in green[edited])
        yield (
            runs.Run(
                started=time.time(),
                seconds=1.5,
                exit_code=len(failed),
                mode="select",
                narrowed=False,
                inputs=digest(str(number)),
                environment=digest(""),
                ran=ran,
                reused=tests - len(ran),
                sheets=digests | {edited: digest(repr(sheets[edited]))},
                reds=[runs.Red(test, "call", "AssertionError", True, source.encode()) for test in failed],
                messages=dict.fromkeys(failed, "assert 1 == 2"),
                as_module=False,
                content=chance.randbytes(32).hex(),
                gates=[Verdict("ruff", "block", "passed", [])],
                saved=30.5,
            ),
            sheets,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=3000)
    parser.add_argument("--tests", type=int, default=5000)
    parser.add_argument("--keep-all", action="store_true", help="thin out nothing, for comparison")
    options = parser.parse_args()
    if options.keep_all:
        thinning.RUNS_KEPT = options.runs
    print("| Runs | Database, MB | Red history's texts, MB | Slowest record, CPU ms |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        root, slowest = Path(scratch), 0.0
        for number, (run, sheets) in enumerate(invented(options.tests, options.runs), 1):
            started = time.process_time()
            runs.record_run(root, run, sheets.__getitem__)
            slowest = max(slowest, time.process_time() - started)
            if number % 1000 == 0:
                ((texts,),) = select(
                    root, "SELECT total(length(data)) FROM blobs WHERE id IN (SELECT source FROM reds)"
                )
                size = database_path(root).stat().st_size
                print(f"| {number} | {size / 1e6:.1f} | {texts / 1e6:.1f} | {slowest * 1000:.0f} |", flush=True)


if __name__ == "__main__":
    main()
