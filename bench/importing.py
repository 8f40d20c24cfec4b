#!/usr/bin/env python3
"""Time `tausik import` on a database of the original with 1,500 tasks and 57,000 rows of usage.

    importing.py [--tausik PATH] [--repetitions 5] [--python PY]

Needs uv. Each time is also given as a ratio to a plain dump and reload of that database, measured in turn with it.
"""

import argparse
import shutil
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

from harness import CHECKOUT, call, make_environment, timed

BUILD = "import originals, pathlib; originals.large(pathlib.Path('old.db'))"
RELOAD = """
from sqlite3 import connect
connect("plain.db").executescript("".join(line for line in connect("../old.db").iterdump() if "fts_" not in line))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tausik", type=Path, default=CHECKOUT, help="checkout or wheel to install")
    parser.add_argument("--repetitions", type=int, default=5)
    parser.add_argument("--python", default=sys.executable, help="path of the interpreter under test")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="tausik-importing-") as scratch:
        home = Path(scratch)
        python = make_environment(home / "venv", options.python, [options.tausik.resolve()])
        tausik, log = python.with_name("tausik"), home / "last.log"

        def seconds(folder: Path, *command: object, **variables: str) -> float:
            taken, code = timed(command, folder, log, HOME=scratch, USERPROFILE=scratch, **variables)
            if code != 0:
                sys.exit(log.read_text())
            return taken

        seconds(home, python, "-c", BUILD, PYTHONPATH=str(CHECKOUT / "tests"))
        times = defaultdict(list)
        for repetition in range(options.repetitions):
            project = home / str(repetition)
            call("git", "init", "-q", project)
            (project / ".tausik").mkdir()
            shutil.copyfile(home / "old.db", project / ".tausik" / "tausik.db")
            times["dump and reload"].append(seconds(project, python, "-c", RELOAD))
            times["import, in place"].append(seconds(project, tausik, "import"))
            times["import again"].append(seconds(project, tausik, "import"))
        for name, taken in times.items():
            print(f"{name:18} {median(taken):6.2f} s  {median(taken) / median(times['dump and reload']):5.1f}x")


if __name__ == "__main__":
    main()
