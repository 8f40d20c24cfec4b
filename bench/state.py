#!/usr/bin/env python3
"""Time the sharing of 6,500 records through git, and count the files that a pull has read.

    state.py [--tausik PATH] [--repetitions 60] [--python PY]

Needs uv. `status` is timed in turn in a clone that shares, and in one with the same database that does not.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median

from harness import CHECKOUT, call, make_environment, timed

FILL = """
import pathlib
from tausik.knowledge import records as knowledge
from tausik.work import editing, records
with records.book(pathlib.Path.cwd()) as book:
    for number in range(1500):
        task = editing.insert(book, f"Task {number}", None, {"goal": "A goal. " * 20, "criteria": ["A criterion"] * 3})
        for line in range(3):
            editing.append(book, task, "A line of the journal. " * 6)
    for number in range(4000):
        fields = {"type": "gotcha", "title": f"Memory {number}", "content": "Some words. " * 30, "task": task.slug}
        knowledge.insert(book, "memory", fields, ())
    for number in range(1000):
        knowledge.insert(book, "decision", {"decision": f"Decision {number}", "rationale": "A reason. " * 20}, ())
"""
COUNT = "import pathlib; from tausik.sync.pickup import pick_up; print(pick_up(pathlib.Path.cwd()).read)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tausik", type=Path, default=CHECKOUT, help="checkout or wheel to install")
    parser.add_argument("--repetitions", type=int, default=60)
    parser.add_argument("--python", default=sys.executable, help="path of the interpreter under test")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="tausik-state-") as scratch:
        home = Path(scratch)
        python = make_environment(home / "venv", options.python, [options.tausik.resolve()])
        tausik, log = python.with_name("tausik"), home / "last.log"

        def seconds(clone: str, *command: object) -> float:
            taken, code = timed(command, home / clone, log, HOME=scratch, USERPROFILE=scratch)
            if code != 0:
                sys.exit(log.read_text())
            return taken

        def git(clone: str, *words: str) -> None:
            seconds(clone, "git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid", *words)

        def pull_one_change() -> float:
            taken = seconds("first", tausik, "task", "log", "task-700", "note")
            git("first", "commit", "-m", "note")
            git("second", "pull")
            return taken

        call("git", "init", "-q", "-b", "main", home / "first")
        seconds("first", tausik, "init", "--no-hooks")
        seconds("first", python, "-c", FILL)
        print(f"init --share                  {seconds('first', tausik, 'init', '--share', '--no-hooks'):.1f} s")
        git("first", "-c", "gc.auto=0", "commit", "-m", "share")
        print(f"the command after its commit  {seconds('first', tausik, 'status'):.1f} s")
        git(".", "clone", "first", "second")
        print(f"a clone's first command       {seconds('second', tausik, 'status'):.1f} s")
        shutil.copytree(home / "second", home / "private", ignore=shutil.ignore_patterns("state"))
        rounds = [[seconds(one, tausik, "status") for one in ("private", "second")] for _ in range(options.repetitions)]
        private, sharing = map(median, zip(*rounds, strict=True))
        print(f"status, nothing changed       {sharing / private - 1:+.1%} on {private * 1000:.0f} ms")
        rounds = [[pull_one_change(), seconds("second", tausik, "status")] for _ in range(5)]
        written, picked_up = map(median, zip(*rounds, strict=True))
        print(f"task log, written and staged  {written * 1000:.0f} ms")
        print(f"status after a pull of that   {picked_up * 1000:.0f} ms")
        pull_one_change()
        seconds("second", python, "-c", COUNT)
        print(f"files read for that pull      {log.read_text().strip()}")


if __name__ == "__main__":
    main()
