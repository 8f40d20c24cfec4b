#!/usr/bin/env python3
"""Time the MCP server's tools beside the commands that do the same, with 1,500 tasks and 5,000 memories.

    server.py [--tausik PATH] [--repetitions 20] [--python PY]

Needs uv. A call is timed from its request to its answer, in turn with `python -c "import sqlite3,json,argparse"`.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from harness import CHECKOUT, call, make_environment, timed

FILL = f"""
import pathlib, sys
sys.path.append({str(CHECKOUT / "bench")!r})
import invented
invented.fill(pathlib.Path.cwd(), 1500, 5000, 0)
"""
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
CALLS = {
    "status": {},
    "task_show": {"slug": "timed"},
    "task_log": {"slug": "timed", "message": "A note"},
    "search": {"query": "invoice rounding"},
    "memory_add": {"type": "gotcha", "title": "Amounts", "content": "They are in cents"},
    "verify": {},
}


def ask(server: subprocess.Popen, method: str, **parameters: object) -> tuple[float, dict]:
    start = time.perf_counter()
    print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}), file=server.stdin)
    result = json.loads(server.stdout.readline())["result"]
    if result.get("isError"):
        sys.exit(result["content"][0]["text"])
    return time.perf_counter() - start, result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tausik", type=Path, default=CHECKOUT, help="checkout or wheel to install")
    parser.add_argument("--repetitions", type=int, default=20)
    parser.add_argument("--python", default=sys.executable, help="path of the interpreter under test")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="tausik-server-") as scratch:
        home, root, variables = Path(scratch), Path(scratch, "project"), {"HOME": scratch, "USERPROFILE": scratch}
        python = make_environment(home / "venv", options.python, [f"{options.tausik.resolve()}[mcp]"])
        tausik = python.with_name("tausik")

        def seconds(*command: object) -> float:
            taken, code = timed(command, root, home / "last.log", **variables)
            if code != 0:
                sys.exit((home / "last.log").read_text())
            return taken

        call("git", "init", "-q", root)
        (root / "test_one.py").write_text("def test_one():\n    assert 1 + 1 == 2\n")
        (root / "pytest.ini").write_text("[pytest]\ntestpaths = test_one.py\n")  # the invented tests cannot run
        seconds(tausik, "init", "--no-hooks")
        seconds(python, "-c", FILL)
        seconds(tausik, "task", "quick", "Timed", "--goal=Rounding of an invoice", "--ac=It adds up", "--start")
        environment = os.environ | variables | {"PYTHONHASHSEED": "0"}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        with subprocess.Popen([tausik, "mcp"], cwd=root, env=environment, **pipes) as server:
            started, _ = ask(server, "initialize", **HELLO)
            print(json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}), file=server.stdin)
            size = len(json.dumps(ask(server, "tools/list")[1], separators=(",", ":")))
            print(f"start: {started:.2f} s; tool list: {size:,} bytes")
            for name, arguments in CALLS.items():
                rounds = [
                    (
                        seconds(python, "-c", "import sqlite3,json,argparse"),
                        ask(server, "tools/call", name=f"tausik_{name}", arguments=arguments)[0],
                        seconds(tausik, *name.split("_"), *arguments.values()),
                    )
                    for _ in range(options.repetitions)
                ]
                floor, tool, command = map(median, zip(*rounds, strict=True))
                print(f"{name:12}{tool * 1000:6.1f} ms{tool / floor:7.2f}x the floor{tool / command:6.2f}x the command")


if __name__ == "__main__":
    main()
