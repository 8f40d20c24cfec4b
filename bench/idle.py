#!/usr/bin/env python3
"""Measure what TAUSIK costs a one-test run when it is installed but not asked for.

    idle.py [--tausik PATH] [--repetitions 200] [--python PY]

Needs uv. Exits 1 when the idle plugin leaves a file in the project, the home folder or the temp folder.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from statistics import median, quantiles

from harness import CHECKOUT, make_environment, timed


class Side:
    """An environment, with a project, a home folder and a temp folder of its own."""

    def __init__(self, folder: Path, python: str, install: list[object]) -> None:
        self.python = make_environment(folder / "venv", python, install)
        self.log, self.watched = folder / "last.log", folder / "watched"
        for name in ("project", "home", "temp"):
            (self.watched / name).mkdir(parents=True)
        (self.watched / "project/pytest.ini").write_text("[pytest]\n")
        (self.watched / "project/test_one.py").write_text("def test_one():\n    assert 2 + 2 == 4\n")

    def run(self) -> float:
        folders = dict.fromkeys(["HOME", "USERPROFILE"], str(self.watched / "home"))
        folders |= dict.fromkeys(["TMPDIR", "TEMP", "TMP"], str(self.watched / "temp"))
        seconds, code = timed([self.python, "-m", "pytest", "-q"], self.watched / "project", self.log, **folders)
        if code != 0:
            sys.exit(f"pytest exits {code}:\n{self.log.read_text()}")
        return seconds

    def files(self) -> set[str]:
        return {path.relative_to(self.watched).as_posix() for path in self.watched.rglob("*")}


def time_pair(absent: Side, idle: Side, number: int) -> tuple[float, float]:
    """Each side goes first in half of the pairs, so that neither gains from the order."""
    seconds = {side: side.run() for side in ((absent, idle) if number % 2 else (idle, absent))}
    return seconds[absent], seconds[idle]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tausik", type=Path, default=CHECKOUT, help="checkout or wheel to install")
    parser.add_argument("--repetitions", type=int, default=200)
    parser.add_argument("--python", default=sys.executable, help="path of the interpreter under test")
    options = parser.parse_args()
    if options.repetitions < 2:
        parser.error("--repetitions takes at least 2")
    with tempfile.TemporaryDirectory(prefix="tausik-idle-") as scratch:
        absent = Side(Path(scratch, "a"), options.python, ["pytest"])
        idle = Side(Path(scratch, "b"), options.python, ["pytest", options.tausik.resolve()])
        time_pair(absent, idle, 0)  # compiles the bytecode
        pairs = [time_pair(absent, idle, number) for number in range(options.repetitions)]
        written = sorted(idle.files() - absent.files())
    low, middle, high = quantiles([after / before - 1 for before, after in pairs], n=4)
    print(f"not installed   {1000 * median(before for before, _ in pairs):6.1f} ms")
    print(f"installed, idle {1000 * median(after for _, after in pairs):6.1f} ms")
    print(f"overhead        {middle:+.2%} (median of {len(pairs)} pairs; quartiles {low:+.2%} and {high:+.2%})")
    print(f"files written   {', '.join(written) or 'none'}")
    return 1 if written else 0


if __name__ == "__main__":
    sys.exit(main())
