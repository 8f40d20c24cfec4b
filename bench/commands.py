#!/usr/bin/env python3
"""Time the commands, with their peak memory, at a usual size and at ten times that.

    commands.py [--tausik PATH] [--repetitions 15] [--python PY]

Needs uv and GNU time. The usual size is 1,500 tasks with 4,400 journal lines and 1,350 receipts, 5,000 memories and
1,000 runs. Each figure is a ratio to `python -c "import sqlite3,json,argparse"`, measured in turn with it. Commands
that run tests, or read or write the whole project, have benchmarks of their own.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

from harness import CHECKOUT, call, make_environment, timed

SIZES, SCALES = (1_500, 5_000, 1_000), (1, 10)
FLOOR = "-c", "import sqlite3,json,argparse"
# One round, in an order in which each succeeds. {n} is the round's number.
ROUND = """
status
roadmap
events
epic add e{n} Title
story add e{n} s{n} Title
epic list
story list
task add Title --slug t{n} --goal 'Rounding of an invoice' --ac 'It adds up'
task update t{n} --role backend
task start t{n}
task plan t{n} one two
task step t{n} 1
task log t{n} note
task logs money-1
task show money-1
task list
task next
task block t{n} --reason waiting
task obsolete t{n} --reason unwanted
task delete t{n}
receipt show money-1
key show
gates list
memory add gotcha 'Amounts {n}' 'They are in cents'
memory edit 7 --title 'Title {n}'
memory show 7
memory list
memory search invoice rounding
memory link memory 1{n} memory 99{n} caused_by
memory related memory 1
memory graph
memory block
memory compact
memory archive --before 365d
decide 'Keep cents {n}'
decisions
search invoice rounding
explore start Why
explore end
knowledge classify 'Retry with backoff'
redact --pattern 'They are in cents' --label test --reason test
session start
session handoff 'Go on'
metrics log-usage --tokens-total 1{n}
metrics cost
session end
metrics
doctor
audit evidence
"""


def peak_memory(command: list[object], folder: Path, **variables: str) -> int:
    quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
    # Through a small program, since a child's peak starts at the size of its parent.
    words = ["/usr/bin/time", "--quiet", "--format=%M", f"--output={folder.parent / 'peak'}", *map(str, command)]
    subprocess.run(words, cwd=folder, env=os.environ | variables, check=False, **quiet)
    return int((folder.parent / "peak").read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tausik", type=Path, default=CHECKOUT, help="checkout or wheel to install")
    parser.add_argument("--repetitions", type=int, default=15)
    parser.add_argument("--python", default=sys.executable, help="path of the interpreter under test")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="tausik-commands-") as scratch:
        home, variables = Path(scratch), {"HOME": scratch, "TAUSIK_HOME": ""}
        python = make_environment(home / "venv", options.python, [options.tausik.resolve()])
        tausik, folders = python.with_name("tausik"), [home / str(scale) for scale in SCALES]

        def seconds(command: list[object], folder: Path) -> float:
            taken, code = timed(command, folder, home / "last.log", **variables)
            if code != 0:
                sys.exit((home / "last.log").read_text())
            return taken

        def kilobytes(command: list[object], folder: Path) -> float:
            return peak_memory(command, folder, **variables)

        for scale, folder in zip(SCALES, folders, strict=True):
            call("git", "init", "-q", folder)
            seconds([python, CHECKOUT / "bench/invented.py", *(size * scale for size in SIZES)], folder)
            seconds([tausik, "init"], folder)
        taken = defaultdict(list)
        for number, measure in enumerate([seconds] * options.repetitions + [kilobytes]):
            for line in ROUND.strip().splitlines():
                command = [tausik, *shlex.split(line.format(n=number))]
                floor = measure([python, *FLOOR], folders[0])
                taken[line].append([floor, *(measure(command, folder) for folder in folders)])
        print(f"{'':32}{'time':>7}{'at 10x':>8}{'memory':>8}{'at 10x':>8}")
        for line, (*rounds, (least, *peaks)) in taken.items():
            floor, *times = map(median, zip(*rounds, strict=True))
            ratios = [*(one / floor for one in times), *(peak / least for peak in peaks)]
            print(f"{line[:30]:31}" + "".join(f"{ratio:8.1f}" for ratio in ratios))


if __name__ == "__main__":
    main()
