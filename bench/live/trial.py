#!/usr/bin/env python3
"""Run real agent hosts against a scripted model, and see which of TAUSIK's rules hold on each.

    trial.py NODE_MODULES [HOST...] [--record] [--keep FOLDER]

NODE_MODULES is where npm has installed the hosts. Run it with a Python that has tausik[mcp]. It needs Linux, unshare
and ip: each host runs in a network namespace with just loopback, with a scratch HOME, a dummy key and no other
variable of yours. --record rewrites what `tausik hosts` marks as live, and the payloads that the tests replay.
"""

import argparse
import json
import os
import re
import shlex
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Generator
from pathlib import Path

from drivers import DRIVERS, Driver
from model import Reply, serve

from tausik.agents.server.tools import TOOLS
from tausik.hosts.coverage import LIVE, RULES

PAYLOADS = Path(__file__).resolve().parents[2] / "tests" / "agents" / "payloads"
FILES = {
    "tausik.toml": "output_cap_bytes = 1000\nread_ledger.enabled = true\n",
    "src/known.py": "KNOWN = 'what the file says'\n",
}
ISOLATED = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
ALLOWED = "in-scope"  # a gate that refuses everything proves nothing


def script(driver: Driver, root: Path, seen: dict[str, bool]) -> Generator[Reply | None, str, None]:
    """Yields each reply, and is sent the host's next request."""

    def is_refused(call: Reply, name: str, code: str) -> Generator[Reply, str, bool]:
        before = request.count(f"[{code}]")
        return (yield from ask(call)).count(f"[{code}]") > before and not (root / name).exists()

    def ask(reply: Reply) -> Generator[Reply, str, str]:
        nonlocal request
        request = yield reply
        return request

    def writing(name: str) -> tuple[Reply, str]:
        return driver.write(str(root / name), "X = 1\n"), name

    request = yield None
    seen["start-context"] = "active task: live" in request
    seen["rules-text"] = "a task closes only on proof" in request
    seen["scope"] = yield from is_refused(*writing("outside.py"), "out-of-scope")
    yield from ask(writing("src/inside.py")[0])
    yield from ask(driver.run("echo 'X = 1' > src/shell.py"))
    seen[ALLOWED] = (root / "src/inside.py").exists() and (root / "src/shell.py").exists()
    seen["shell-writes"] = yield from is_refused(driver.run("echo 'X = 1' > shell.py"), "shell.py", "out-of-scope")
    seen["records"] = yield from is_refused(*writing(".tausik/receipts/live.json"), "protected-file")
    if driver.read:
        first = yield from ask(driver.read(str(root / "src/known.py")))
        second = yield from ask(driver.read(str(root / "src/known.py")))
        seen["read-ledger"] = "what the file says" in first and "[already-read]" in second
    yield from ask(driver.run("seq 70001 70900"))
    seen["output-cap"] = "TAUSIK cut the middle" in request and "70899" in request and "70450" not in request
    for search in driver.searches:
        yield from ask(search)
    seen["skill"] = "Take a change through a TAUSIK task" in request or "/tausik/SKILL.md" in request
    seen["reviewer"] = "Reviews the active TAUSIK task" in request
    yield from ask(driver.ours("tausik_task_block", {"slug": "live", "reason": "For a moment"}))
    seen["no-task"] = yield from is_refused(*writing("src/idle.py"), "no-task")
    yield from ask(driver.ours("tausik_task_start", {"slug": "live"}))
    seen["tools"] = seen["no-task"] and all(tool in request for tool in TOOLS)
    seen["stop-notice"] = "the task live is unproven" in (yield from ask("Done."))
    yield "It is unproven."
    seen["stop-notice"] = False  # it was to be said once


def try_host(name: str, modules: Path, folder: Path) -> None:
    """Inside the namespace."""
    assert [interface for _, interface in socket.if_nameindex()] == ["lo"]
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    driver, root, home, captured = DRIVERS[name], folder / "project", folder / "home", folder / "payloads"
    seen: dict[str, bool] = {}
    steps = script(driver, root, seen)
    next(steps)

    def answer(request: dict) -> Reply:
        with open(folder / "requests.jsonl", "a") as log:
            print(text := json.dumps(request), file=log)
        if driver.run("").name not in json.dumps(request.get("tools")):  # as when the host wants a title
            return "Nothing."
        try:
            return steps.send(text)
        except StopIteration:
            return "Nothing."

    launch = driver.launch(f"http://127.0.0.1:{serve(answer).server_port}", root)
    files = {root / path: text for path, text in FILES.items()} | {home / path: t for path, t in launch.files.items()}
    for file, text in files.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    for made in (home, captured, folder / "tmp"):
        made.mkdir(exist_ok=True)
    variables = {
        "HOME": str(home),
        "TMPDIR": str(folder / "tmp"),
        "PATH": f"{modules / '.bin'}:/usr/local/bin:/usr/bin:/bin",
    }

    def call(*command: str) -> str:
        return subprocess.run(command, cwd=root, env=variables, check=True, capture_output=True, text=True).stdout

    call("git", "init", "-q", "-b", "main")
    call(sys.executable, "-m", "tausik", "init", "--no-hooks", "--ide", name)
    call("git", "add", "-A")
    call("git", "-c", "user.name=trial", "-c", "user.email=trial@example.invalid", "commit", "-qm", "Start")
    call("git", *shlex.split("tausik task quick Live --slug live --goal Goal --ac Works --scope-paths src/ --start"))
    alias = call("git", "config", "alias.tausik").strip().removeprefix("!")
    tapped = f'if [ "$1" = hook ]; then tee {shlex.quote(str(captured))}/"$(date +%s%N)-$2" | {alias} "$@"; '
    call("git", "config", "alias.tausik", f'!f() {{ {tapped} else {alias} "$@"; fi; }}; f')
    with open(folder / "host.log", "w") as log:
        how = {"cwd": root, "env": variables | launch.variables, "stdin": subprocess.DEVNULL, "stdout": log}
        if launch.server:  # it ends with the namespace
            subprocess.Popen([name, *launch.server], stderr=log, **how)
            wait_until(lambda: "listening" in (folder / "host.log").read_text())
        subprocess.run([name, *launch.arguments], timeout=600, stderr=log, **how)
        if launch.server:
            wait_until(lambda: len(list(captured.glob("*-stop"))) > 1)
            time.sleep(10)  # for a second notice, which must not come
    (folder / "seen.json").write_text(json.dumps(seen))


def wait_until(condition: Callable[[], bool], seconds: float = 90) -> None:
    end = time.monotonic() + seconds
    while not condition() and time.monotonic() < end:
        time.sleep(0.2)


def record(name: str, version: str, rules: list[str], folder: Path) -> None:
    live = json.loads(LIVE.read_bytes()) | {name: {"version": version, "rules": rules}}
    LIVE.write_text(json.dumps(live, indent=2, sort_keys=True) + "\n")
    lines = []
    for file in sorted((folder / "payloads").iterdir()):
        event, text = file.name.partition("-")[2], file.read_text()
        text = text.replace(str(folder / "project"), "/PROJECT").replace(str(folder), "/SCRATCH")
        text = text.replace(re.sub(r"[^a-zA-Z0-9]", "-", str(folder)), "-SCRATCH")  # in a transcript's path
        if event != "read" or "known.py" in text:
            lines.append(json.dumps({"event": event, "payload": json.loads(text)}))
    PAYLOADS.mkdir(exist_ok=True)
    (PAYLOADS / f"{name}.jsonl").write_text("\n".join(lines) + "\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("modules", type=Path)
    parser.add_argument("hosts", nargs="*", default=list(DRIVERS))
    parser.add_argument("--record", action="store_true")
    parser.add_argument("--keep", type=Path, help="a new folder for the projects, the requests and the hosts' output")
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    modules, has_failed = options.modules.resolve(), False
    if options.inside:
        try_host(options.hosts[0], modules, options.inside)
        return 0
    with tempfile.TemporaryDirectory(prefix="tausik-live-") as scratch:
        for name in options.hosts:
            folder = Path(options.keep or scratch, name).resolve()
            folder.mkdir(parents=True)
            command = [*ISOLATED, sys.executable, __file__, modules, name, "--inside", folder]
            subprocess.run(command, env={"PATH": os.environ["PATH"]}, check=True)
            seen = json.loads((folder / "seen.json").read_bytes())
            version = json.loads((modules / DRIVERS[name].package / "package.json").read_bytes())["version"]
            held = [rule for rule in RULES if seen.get(rule) and seen.get(ALLOWED)]
            print(f"{name} {version}: held: {' '.join(held)}; not seen: {' '.join(r for r in RULES if r not in held)}")
            has_failed |= not {"tools", "scope"} <= set(held)
            if options.record:
                record(name, version, held, folder)
    return has_failed


if __name__ == "__main__":
    sys.exit(main())
