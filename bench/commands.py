#!/usr/bin/env python3
"""Time the commands that read and write tasks, at a usual size and at ten times that.

    commands.py [--tausik PATH] [--repetitions 40] [--python PY]

Needs uv. Each time is a ratio to `python -c "import sqlite3,json,argparse"`, measured in turn with it.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from statistics import median

from harness import CHECKOUT, call, make_environment, timed

SIZES = (1_500, 15_000)  # done tasks; there are 10 journal lines for every 3
COMMANDS = ("status", "task list", "task show task-700", "task next", "events", "task log task-700 note")
FILL = """
import pathlib, sys
from tausik.work import editing, lifecycle, records
with records.book(pathlib.Path.cwd()) as book:
    for number in range(int(sys.argv[1])):
        fields = {"goal": "A goal. " * 20, "criteria": ["A criterion. " * 5] * 3, "role": f"role-{number % 4}"}
        task = editing.insert(book, f"Task {number}", None, fields)
        for line in range(3 + (number % 3 == 0)):
            editing.append(book, task, "A line of the journal. " * 6)
        lifecycle.set_status(book, task, "done")
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tausik", type=Path, default=CHECKOUT, help="checkout or wheel to install")
    parser.add_argument("--repetitions", type=int, default=40)
    parser.add_argument("--python", default=sys.executable, help="path of the interpreter under test")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="tausik-commands-") as scratch:
        home = Path(scratch)
        python = make_environment(home / "venv", options.python, [options.tausik.resolve()])
        tausik = python.with_name("tausik")

        def seconds(size: int, *command: object) -> float:
            taken, code = timed(command, home / str(size), home / "last.log", HOME=scratch, USERPROFILE=scratch)
            if code != 0:
                sys.exit((home / "last.log").read_text())
            return taken

        for size in SIZES:
            call("git", "init", "-q", home / str(size))
            seconds(size, tausik, "init")
            seconds(size, python, "-c", FILL, size)
        for command in COMMANDS:
            rounds = [
                [seconds(SIZES[0], python, "-c", "import sqlite3,json,argparse")]
                + [seconds(size, tausik, *command.split()) for size in SIZES]
                for _ in range(options.repetitions)
            ]
            floor, usual, large = map(median, zip(*rounds, strict=True))
            print(
                f"{command:24}{usual / floor:5.2f}x the floor ({floor * 1000:.0f} ms); {large / usual:.2f}x more at 10x"
            )


if __name__ == "__main__":
    main()
