#!/usr/bin/env python3
"""Time `tausik snippet detect` against a process that only parses the same files.

    clones.py [--tausik PATH] [--project NAME ...] [--python PY]

Needs pip and uv.
"""

import shutil
import time
from statistics import median

from harness import timed
from replay import corpus_parser, workspace_of

PARSE = "import ast, pathlib\nfor file in pathlib.Path().rglob('*.py'):\n    ast.parse(file.read_bytes())"
REPETITIONS = 7


def main() -> None:
    options = corpus_parser(__doc__).parse_args()
    for name in options.project or ["networkx", "sqlite-utils"]:
        space, rounds = workspace_of(name, "clones", options, []), []
        detect = [space.python.with_name("tausik"), "snippet", "detect"]
        time.sleep(2)  # a file that has only just been written is always read again
        for _ in range(REPETITIONS):
            shutil.rmtree(space.root / ".tausik", ignore_errors=True)
            runs = [
                timed(command, space.root, space.home / "last.log")
                for command in ([space.python, "-c", PARSE], detect, detect)
            ]
            if any(run.code for run in runs):
                raise SystemExit((space.home / "last.log").read_text())
            rounds.append([run.seconds for run in runs])
        parse, first, again = map(median, zip(*rounds, strict=True))
        print(f"{name:13}parsing {parse:.2f}s; first run {first / parse:.2f}x that; unchanged {again / parse:.2f}x")


if __name__ == "__main__":
    main()
