#!/usr/bin/env python3
"""Time the commands of project memory, with 5,000 memories of 350 characters and with 50,000.

    memory.py [--tausik PATH] [--repetitions 30] [--python PY]

Needs uv. Each time is a ratio to `python -c "import sqlite3,json,argparse"`, measured in turn with it. The texts are
words drawn from Python's language reference, each as often as it occurs there. One in fifty nearly repeats another.
"""

import argparse
import random
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from pydoc_data.topics import topics
from statistics import median

from harness import CHECKOUT, call, make_environment, timed

FILL = """
import pathlib, sys
from tausik.knowledge import records
with records.changing(pathlib.Path.cwd()) as ledger:
    for number, line in enumerate(open(sys.argv[1], encoding="utf-8").read().splitlines()):
        type_ = records.TYPES[number % int(sys.argv[2])]
        records.insert(ledger, "memory", {"type": type_, "title": line[:50], "content": line[50:]}, ())
"""
# A project's name, its number of memories, and over how many types they are spread.
PROJECTS = {"5,000": (5_000, 5), "50,000": (50_000, 5), "5,000 of one type": (5_000, 1)}
WORDS = re.findall(r"[A-Za-z_]+[,.]?", " ".join(topics.values()))
TASK = (
    "Close the generator on error",
    "--goal=A traceback names the frame",
    "--ac=An exception in a coroutine is kept",
)


def texts(seed: int) -> Iterator[str]:
    chance, made = random.Random(seed), []
    while True:
        words = chance.choices(WORDS, k=100)
        if len(made) % 50 == 49:
            words = [new if chance.random() < 0.05 else old for old, new in zip(made[-5], words, strict=True)]
        made.append(words)
        yield " ".join(words)[:350]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tausik", type=Path, default=CHECKOUT, help="checkout or wheel to install")
    parser.add_argument("--repetitions", type=int, default=30)
    parser.add_argument("--python", default=sys.executable, help="path of the interpreter under test")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="tausik-memory-") as scratch:
        home = Path(scratch)
        python = make_environment(home / "venv", options.python, [options.tausik.resolve()])
        tausik = python.with_name("tausik")

        def seconds(project: str, *command: object) -> float:
            variables = {"HOME": scratch, "USERPROFILE": scratch, "TAUSIK_HOME": ""}
            taken, code = timed(command, home / project, home / "last.log", **variables)
            if code != 0:
                sys.exit((home / "last.log").read_text())
            return taken

        def report(name: str, projects: list[str], words: Callable[[], tuple[str, ...]], repetitions: int) -> None:
            rounds = [
                [seconds(projects[0], python, "-c", "import sqlite3,json,argparse")]
                + [seconds(project, tausik, *words()) for project in projects]
                for _ in range(repetitions)
            ]
            floor, *taken = map(median, zip(*rounds, strict=True))
            ratios = (f"{one / floor:.2f}x at {project}" for one, project in zip(taken, projects, strict=True))
            print(f"{name:36}{'; '.join(ratios)} (floor {floor * 1000:.0f} ms)", flush=True)

        for project, (size, types) in PROJECTS.items():
            call("git", "init", "-q", home / project)
            (home / "texts").write_text("\n".join(text for text, _ in zip(texts(1), range(size), strict=False)))
            seconds(project, tausik, "init")
            seconds(project, python, "-c", FILL, home / "texts", types)
            seconds(project, tausik, "task", "add", *TASK, "--slug=job", "--start")
        usual, large, one_type = PROJECTS
        report("memory dedupe", [usual, one_type], lambda: ("memory", "dedupe"), max(3, options.repetitions // 6))
        fresh = texts(2)
        for name, words in {
            "status": lambda: ("status",),
            "memory search, two words": lambda: ("memory", "search", "traceback", "generator"),
            "memory search, the commonest word": lambda: ("memory", "search", "the"),
            "memory add": lambda: ("memory", "add", "gotcha", (text := next(fresh))[:50], text[50:]),
            "task show": lambda: ("task", "show", "job"),
        }.items():
            report(name, [usual, large], words, options.repetitions)


if __name__ == "__main__":
    main()
