#!/usr/bin/env python3
"""Measure time, peak memory and cache size on generated suites of growing size.

    scale.py [--tausik PATH] [--tests 5000 --tests 50000] [--python PY]

Needs uv. Exits 1 when a run fails, or runs other tests than it should.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from harness import CHECKOUT, make_environment, site_packages, timed

TESTS_PER_FILE = 25
MEGABYTE = 1024 * 1024
# Loaded into pytest, because on Windows a virtual environment's python.exe only launches the real process.
PROBE = """\
import atexit, json, os, sys
ran = 0
def pytest_runtest_logreport(report):
    global ran
    ran += report.when == "call"
def peak_bytes():
    if sys.platform == "win32":
        import ctypes
        counters = (ctypes.c_size_t * 10)()  # PROCESS_MEMORY_COUNTERS: two DWORDs, then PeakWorkingSetSize
        ctypes.windll.psapi.GetProcessMemoryInfo(ctypes.c_void_p(-1), counters, ctypes.sizeof(counters))
        return counters[8 // ctypes.sizeof(ctypes.c_size_t)]
    import resource
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
@atexit.register
def report():
    with open(os.environ["SCALE_OUT"], "w") as out:
        json.dump([ran, peak_bytes()], out)
"""


class Measure(NamedTuple):
    seconds: float
    memory: int
    cache: int
    database: int


def generate(root: Path, files: int) -> None:
    """One module for each test file, one function for each test, and a helper that all of them call."""
    (root / "app").mkdir(parents=True)
    (root / "tests").mkdir()
    (root / "pytest.ini").write_text("[pytest]\ntestpaths = tests\n")
    (root / "app/__init__.py").touch()
    (root / "app/common.py").write_text("def add(left, right):\n    return left + right\n")
    for file in range(files):
        functions = (f"def plus_{n}(value):\n    return add(value, {n})\n" for n in range(TESTS_PER_FILE))
        tests = (f"def test_{n}():\n    assert part.plus_{n}(1) == {n + 1}\n" for n in range(TESTS_PER_FILE))
        (root / f"app/part_{file}.py").write_text("\n\n".join(["from app.common import add\n", *functions]))
        (root / f"tests/test_{file}.py").write_text("\n\n".join([f"from app import part_{file} as part\n", *tests]))


def size(folder: Path, pattern: str) -> int:
    return sum(path.stat().st_size for path in folder.glob(pattern) if path.is_file())


def measure(python: Path, root: Path, args: list[str], expected: int) -> Measure:
    out, log = root.parent / "result.json", root.parent / "last.log"
    seconds, code = timed([python, "-m", "pytest", "-q", "-p", "scale_probe", *args], root, log, SCALE_OUT=str(out))
    if code != 0:
        sys.exit(f"pytest {' '.join(args)} exits {code}:\n{log.read_text()[-2000:]}")
    ran, memory = json.loads(out.read_text())
    if ran != expected:
        sys.exit(f"pytest {' '.join(args)} ran {ran} tests, not {expected}:\n{log.read_text()[-2000:]}")
    return Measure(seconds, memory, size(root, ".tausik/cache/**/*"), size(root, ".tausik/tausik.db*"))


def measure_suite(plain: Path, selector: Path, root: Path, tests: int) -> dict[str, Measure]:
    generate(root, tests // TESTS_PER_FILE)
    for python in (plain, selector):  # compile the bytecode before any timing
        measure(python, root, ["--collect-only"], 0)
    found = {
        "plain": measure(plain, root, [], tests),
        "first run": measure(selector, root, ["--tausik"], tests),
        "unchanged": measure(selector, root, ["--tausik"], 0),
    }
    module = root / "app/part_0.py"
    module.write_text(module.read_text().replace("add(value, 0)", "add(0, value) + 0"))
    return found | {"one edit": measure(selector, root, ["--tausik"], 1)}


def print_suite(tests: int, suite: dict[str, Measure]) -> None:
    plain = suite["plain"]
    print(f"\n{tests} tests, against plain pytest")
    for name, run in suite.items():
        line = f"  {name:10} {run.seconds:7.2f}s {run.seconds / plain.seconds:5.2f}x"
        line += f" | memory {run.memory / MEGABYTE:6.1f} MB {run.memory / plain.memory:5.2f}x"
        if run is not plain:
            line += f" | cache {run.cache / MEGABYTE:6.2f} MB | database {run.database / MEGABYTE:5.2f} MB"
        print(line, flush=True)


def print_growth(factor: float, small: dict[str, Measure], large: dict[str, Measure]) -> None:
    print(f"\nGrowth with {factor:g}x the tests")
    for name, run in large.items():
        cache = f" | cache {run.cache / small[name].cache:5.2f}x" if small[name].cache else ""
        print(f"  {name:10} time {run.seconds / small[name].seconds:5.2f}x{cache}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tausik", type=Path, default=CHECKOUT, help="checkout or wheel to install")
    parser.add_argument("--tests", type=int, action="append", help="size of a suite; default: 5000 and 50000")
    parser.add_argument("--python", default=sys.executable, help="path of the interpreter under test")
    options = parser.parse_args()
    sizes = sorted(set(options.tests or [5_000, 50_000]))
    if any(tests <= 0 or tests % TESTS_PER_FILE for tests in sizes):
        parser.error(f"--tests takes a positive multiple of {TESTS_PER_FILE}")
    suites = []
    with tempfile.TemporaryDirectory(prefix="tausik-scale-") as scratch:
        work = Path(scratch)
        plain = make_environment(work / "plain", options.python, ["pytest"])
        selector = make_environment(work / "selector", options.python, ["pytest", options.tausik.resolve()])
        for environment in ("plain", "selector"):
            (site_packages(work / environment) / "scale_probe.py").write_text(PROBE)
        for tests in sizes:
            suites.append(measure_suite(plain, selector, work / f"suite-{tests}", tests))
            print_suite(tests, suites[-1])
    if len(sizes) > 1:
        print_growth(sizes[-1] / sizes[0], suites[0], suites[-1])


if __name__ == "__main__":
    main()
