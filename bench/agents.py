#!/usr/bin/env python3
"""Time the hooks of agents' hosts, with 1,500 tasks and 5,000 memories.

    agents.py [--tausik PATH] [--repetitions 60] [--python PY]

Needs uv. Each time is a ratio to `python -c "import sqlite3,json,argparse"`, measured in turn with it: first of
`tausik hook`, then of the whole line in the host's settings, which goes through a shell and git.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from harness import CHECKOUT, call, make_environment
from server import FILL

# Name -> the event, its payload, and the exit code that is right.
CASES = {
    "edit, allowed": ("write", {"tool_name": "Edit", "tool_input": {"file_path": "src/a.py"}}, 0),
    "edit, refused": ("write", {"tool_name": "Edit", "tool_input": {"file_path": "b.py"}}, 2),
    "command": ("write", {"tool_name": "Bash", "tool_input": {"command": "pytest -q 2>&1 | tail -5"}}, 0),
    "command that writes": ("write", {"tool_name": "Bash", "tool_input": {"command": "echo 1 > src/a.py"}}, 0),
    "start": ("start", {"session_id": "one", "model": "a-model"}, 0),
    "stop": ("stop", {"session_id": "one"}, 0),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tausik", type=Path, default=CHECKOUT, help="checkout or wheel to install")
    parser.add_argument("--repetitions", type=int, default=60)
    parser.add_argument("--python", default=sys.executable, help="path of the interpreter under test")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="tausik-agents-") as scratch:
        root = Path(scratch, "project")
        python = make_environment(Path(scratch, "venv"), options.python, [options.tausik.resolve()])
        tausik = python.with_name("tausik")
        variables = {"HOME": scratch, "PATH": os.environ["PATH"], "CLAUDE_PROJECT_DIR": str(root)}

        def seconds(*command: object, given: str = "", code: int = 0) -> tuple[float, float]:
            """On the clock, and of the processor."""
            before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
            done = subprocess.run(command, cwd=root, env=variables, input=given, capture_output=True, text=True)
            taken, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
            if done.returncode != code:
                sys.exit(done.stdout + done.stderr)
            return taken, sum(after[:2]) - sum(before[:2])

        call("git", "init", "-q", root)
        seconds(python, "-c", FILL)
        seconds(tausik, "init", "--no-hooks", "--ide=claude")
        seconds("git", "add", "-A")
        seconds("git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "commit", "-qm", "Start")
        seconds(tausik, "task", "quick", "Timed", "--goal=Rounding", "--ac=It adds up", "--scope-paths=src/", "--start")
        seconds(tausik, "session", "handoff", "Half of the rounding is done")
        groups = json.loads((root / ".claude/settings.json").read_bytes())["hooks"].values()
        lines = [group["hooks"][0]["command"] for listed in groups for group in listed]
        for name, (event, payload, code) in CASES.items():
            how = {"given": json.dumps({"cwd": str(root), **payload}), "code": code}
            line = next(line for line in lines if f"hook {event}" in line)
            rounds = [
                (
                    *seconds(python, "-c", "import sqlite3,json,argparse"),
                    *seconds(tausik, "hook", event, "--host", "claude", **how),
                    *seconds("sh", "-c", line, **how),
                )
                for _ in range(options.repetitions)
            ]
            floor, floor_cpu, own, own_cpu, whole, whole_cpu = map(median, zip(*rounds, strict=True))
            print(
                f"{name:20}{own / floor:5.2f}x, the whole line {whole / floor:.2f}x the floor ({floor * 1000:.0f} ms);"
                f" by CPU time {own_cpu / floor_cpu:.2f}x and {whole_cpu / floor_cpu:.2f}x"
            )


if __name__ == "__main__":
    main()
