#!/usr/bin/env python3
"""Time `tausik metrics`, `tausik report` and the page, with 1,500 tasks, 5,000 memories and 3,000 runs.

    report.py [--tausik PATH] [--repetitions 20] [--scale 1] [--python PY]

Needs uv, and chromium for the page. A command's time is a ratio to `python -c "import sqlite3,json,argparse"`, and a
step's in the page to the same step with a fiftieth of the data. Each is measured in turn with the other.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median

from chromium import PROGRAM, Chromium
from harness import CHECKOUT, call, make_environment, timed

SIZES = (1_500, 5_000, 3_000)  # tasks, memories, runs
PAGE = ".tausik/report.html"


def steps(browser: Chromium, page: Path) -> Iterator[tuple[str, float]]:
    """Each is timed up to the frame that shows its result."""
    actions = {
        "load": lambda: browser.open(page),
        "open the board": lambda: browser.press("/"),
        "filter it": lambda: browser.type("refund"),
        "open a receipt": lambda: browser.click(".done .card"),
        "open memory": lambda: browser.click("nav a[href='#memory']"),
        "go to its search": lambda: browser.press("/"),
        "search it": lambda: browser.type("drift"),
        "narrow the search": lambda: browser.type(" cents"),
    }
    for name, action in actions.items():
        start = time.perf_counter()
        action()
        yield name, time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tausik", type=Path, default=CHECKOUT, help="checkout or wheel to install")
    parser.add_argument("--repetitions", type=int, default=20)
    parser.add_argument("--scale", type=int, default=1, help="multiplies the sizes")
    parser.add_argument("--python", default=sys.executable, help="path of the interpreter under test")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="tausik-report-") as scratch:
        home = Path(scratch)
        python = make_environment(home / "venv", options.python, [options.tausik.resolve()])
        tausik, large, small = python.with_name("tausik"), home / "large", home / "small"

        def seconds(*command: object, project: Path = large) -> float:
            taken, code = timed(command, project, home / "last.log", HOME=scratch, USERPROFILE=scratch)
            if code != 0:
                sys.exit((home / "last.log").read_text())
            return taken

        def uncached() -> float:
            (large / ".tausik/cache/proven.json").unlink(missing_ok=True)
            return seconds(tausik, "metrics")

        for project, share in ((large, 1), (small, 50)):
            call("git", "init", "-q", project)
            sizes = (size * options.scale // share for size in SIZES)
            seconds(python, Path(__file__).resolve().with_name("invented.py"), *sizes, project=project)
            seconds(tausik, "report", "--html", PAGE, project=project)
        commands = {
            "metrics": lambda: seconds(tausik, "metrics"),
            "metrics, with no cache": uncached,
            "report": lambda: seconds(tausik, "report", "--html", PAGE),
        }
        for name, command in commands.items():
            floors = (seconds(python, "-c", "import sqlite3,json,argparse") for _ in range(options.repetitions))
            floor, taken = map(median, zip(*((floor, command()) for floor in floors), strict=True))
            print(f"{name:24}{taken / floor:6.2f}x the floor ({floor * 1000:.0f} ms)")
        print(f"{'the page':24}{(large / PAGE).stat().st_size / 1e6:6.2f} MB")
        if PROGRAM is None:
            sys.exit("The page was not timed: there is no chromium on PATH.")
        with closing(Chromium(home / "profile")) as browser:
            rounds = [[dict(steps(browser, one / PAGE)) for one in (small, large)] for _ in range(options.repetitions)]
        for name in rounds[0][0]:
            floor, taken = (median(times[name] for times in side) for side in zip(*rounds, strict=True))
            print(f"{name:24}{taken / floor:6.2f}x the small page ({taken * 1000:.0f} ms against {floor * 1000:.0f})")


if __name__ == "__main__":
    main()
