#!/usr/bin/env python3
"""Hold a pytest test selector to small edit scenarios, with plain pytest as the oracle."""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from oracle import Oracle

Table = dict[str, Any]
Version = tuple[int, ...]
Finding = tuple[str, str]  # verdict, detail

WORST_FIRST = ["BROKEN CASE", "CRASH", "MISSED", "FALSE", "WASTE", "EXIT", "skipped", "ok"]
SHARED_KEYS = {"args", "env", "script", "git"}
CASE_KEYS = SHARED_KEYS | {"name", "why", "needs", "python", "files", "step"}
STEP_KEYS = SHARED_KEYS | {"write", "edit", "delete", "move", "breaks", "must_run", "must_not_run"}
DEFAULT_FILES = {"app/__init__.py": "", "pytest.ini": "[pytest]\n", ".gitignore": "/.*\n!/.gitignore\n__pycache__/\n"}
GIT = ["git", "-c", "user.name=cases", "-c", "user.email=cases@example.invalid", "-c", "maintenance.auto=0"]
RECORDER = """\
import json, pathlib
seen = {"ran": [], "failed": []}
def pytest_collectreport(report):
    if report.failed:
        seen["failed"].append(report.nodeid)
def pytest_runtest_logreport(report):
    pytest_collectreport(report)
    if report.failed or (report.when == "call" and report.passed):
        seen["ran"].append(report.nodeid)
def pytest_unconfigure(config):
    if not hasattr(config, "workerinput"):
        pathlib.Path(__file__).with_name("seen.json").write_text(json.dumps(seen), "utf-8")
"""


@dataclass(frozen=True)
class Run:
    code: int
    ran: set[str]
    failed: set[str]
    output: str


class Project:
    """A throwaway git repository, and the means to change it and run pytest in it."""

    def __init__(self, tmp: Path, python: str, case: Table, forks: Oracle | None) -> None:
        self.tmp, self.root, self.python, self.case, self.forks = tmp, tmp / "project", python, case, forks
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(("PYTEST_", "GIT_", "APP_"))}
        self.env |= {"GIT_CONFIG_GLOBAL": os.devnull, **case.get("env", {})}
        self.apply({"write": {"../recorder/case_recorder.py": RECORDER} | DEFAULT_FILES | case["files"]})

    def call(self, *command: str) -> None:
        subprocess.run(command, cwd=self.root, env=self.env, check=True, capture_output=True, timeout=120)

    def apply(self, step: Table) -> None:
        self.root.mkdir(exist_ok=True)
        for name, text in step.get("write", {}).items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text, "utf-8")
        for name, (old, new) in step.get("edit", {}).items():
            text = (self.root / name).read_text("utf-8")
            if text.count(old) != 1:
                raise ValueError(f"{name} must hold {old!r} exactly once")
            (self.root / name).write_text(text.replace(old, new), "utf-8")
        for path in (self.root / name for name in step.get("delete", [])):
            (shutil.rmtree if path.is_dir() else os.remove)(path)
        if "script" in step:
            self.call(self.python, "-c", step["script"])
        for command in step.get("git", []):
            self.call(*GIT, *shlex.split(command))
        if "move" in step:
            self.root = self.root.rename(self.tmp / step["move"])

    def pytest(self, cwd: Path, args: list[str], step: Table, forks: Oracle | None = None) -> Run:
        for stale in list(self.tmp.rglob("*.pyc")):  # Python trusts a .pyc on whole seconds and size
            stale.unlink()
        record = self.tmp / "recorder" / "seen.json"
        record.write_text('{"ran": [], "failed": []}', "utf-8")
        env = self.env | step.get("env", {})
        env["PYTHONPATH"] = os.pathsep.join(filter(None, [str(record.parent), env.get("PYTHONPATH")]))
        args = ["-p", "case_recorder", *self.case.get("args", []), *args]
        if forks:
            code, output = forks.run(args, cwd, env, self.tmp / "output"), (self.tmp / "output").read_bytes()
        else:
            command = [self.python, "-m", "pytest", *args]
            try:
                done = subprocess.run(command, cwd=cwd, env=env, check=False, capture_output=True, timeout=120)
            except subprocess.TimeoutExpired:
                return Run(-1, set(), set(), "timed out")
            code, output = done.returncode, done.stdout + done.stderr
        seen = json.loads(record.read_text("utf-8"))
        return Run(code, set(seen["ran"]), set(seen["failed"]), output.decode(errors="replace"))

    def oracle(self, step: Table) -> Run:
        copy = self.tmp / "oracle"
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(self.root, copy, symlinks=True, ignore=shutil.ignore_patterns(".git", ".pytest_cache"))
        args = ["--tb=no", *(arg for arg in step.get("args", []) if arg != "-x")]
        needs_own_start = any(name.startswith("PYTHON") for name in self.case.get("env", {}) | step.get("env", {}))
        return self.pytest(copy, args, step, None if needs_own_start else self.forks)


def judge(step: Table, tool: Run, oracle: Run) -> Iterator[Finding]:
    """Compare one run of the selector with one run of plain pytest."""
    if oracle.code not in ((1, 2) if step.get("breaks") else (0,)):
        yield "BROKEN CASE", f"plain pytest exits {oracle.code}, breaks = {step.get('breaks', False)}"
    for part in step.get("must_run", []) + step.get("must_not_run", []):
        if not any(part in test for test in oracle.ran):
            yield "BROKEN CASE", f"no test matches {part!r}"
    if tool.code not in (0, 1, 2, 5) or "INTERNALERROR" in tool.output:
        yield "CRASH", f"exit {tool.code}: {tool.output.strip().rpartition(chr(10))[2]}"
        return
    stopped_early = "-x" in step.get("args", []) and tool.failed  # any one failure will do
    if (missed := oracle.failed - tool.failed) and not stopped_early:
        yield "MISSED", ", ".join(sorted(missed))
    elif oracle.code and not tool.code:
        yield "MISSED", f"exit 0 where plain pytest exits {oracle.code}"
    if absent := [part for part in step.get("must_run", []) if not any(part in test for test in tool.ran)]:
        yield "MISSED", "did not run " + ", ".join(absent)
    if false := tool.failed & (oracle.ran - oracle.failed):
        yield "FALSE", ", ".join(sorted(false))
    if waste := [test for test in tool.ran if any(part in test for part in step.get("must_not_run", []))]:
        yield "WASTE", ", ".join(sorted(waste))
    if tool.code and not oracle.code:
        yield "EXIT", f"exit {tool.code} where plain pytest exits 0"


@cache
def version_of(python: str) -> Version:
    asked = [python, "-Sc", "import sys; print(*sys.version_info[:2], sep='.')"]
    return as_version(subprocess.run(asked, check=True, capture_output=True, text=True).stdout)


def as_version(text: str) -> Version:
    return tuple(map(int, text.split(".")))


def play(case: Table, options: argparse.Namespace, tmp: Path, forks: Oracle | None) -> Iterator[Finding]:
    """Build the project, prime the selector, then judge every step."""
    if unknown := (set(case) - CASE_KEYS).union(*(set(step) - STEP_KEYS for step in case["step"])):
        raise ValueError(f"unknown keys {sorted(unknown)}")
    if "python" in case and version_of(options.python) < as_version(case["python"]):
        yield "skipped", f"needs Python {case['python']}"
        return
    for module in case.get("needs", []):
        if subprocess.run([options.python, "-c", f"import {module}"], check=False, capture_output=True).returncode:
            yield "skipped", f"needs {module}"
            return
    project = Project(tmp, options.python, case, forks)
    if "script" in case:
        project.apply({"script": case["script"]})
    if options.setup:
        project.call(*shlex.split(options.setup))
    project.apply({"git": ["init -b main", "add -A", "commit -m start", *case.get("git", [])]})
    steps: list[Table] = [{}, *case["step"]]  # step 0 primes
    for number, step in enumerate(steps):
        project.apply(step)
        oracle = project.oracle(step)
        tool = project.pytest(project.root, [*options.flag, *step.get("args", [])], step)
        for verdict, detail in judge(step, tool, oracle):
            if number or verdict != "EXIT":
                yield verdict, f"step {number}: {detail}" + (f"\n{tool.output}" if options.verbose else "")


def run_case(case: Table, options: argparse.Namespace, forks: Oracle | None = None) -> list[Finding]:
    with tempfile.TemporaryDirectory(prefix="case-") as tmp:
        try:
            return list(play(case, options, Path(tmp).resolve(), forks))
        except (KeyError, OSError, ValueError, subprocess.SubprocessError) as error:
            return [("BROKEN CASE", f"{error!r} {getattr(error, 'stderr', '')}")]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE.toml")
    parser.add_argument("--python", default=sys.executable, help="interpreter that has pytest and the selector")
    parser.add_argument("--flag", action="append", default=[], help="selector option, as --flag=--tausik; repeatable")
    parser.add_argument("--setup", help="command run in each project before its first commit")
    parser.add_argument("--jobs", type=int, default=1, help="cases run at once")
    parser.add_argument("-k", default="", metavar="SUBSTR", help="only cases whose name holds this")
    parser.add_argument("-v", "--verbose", action="store_true", help="show the selector's output for each finding")
    options = parser.parse_args()
    options.python = os.path.abspath(shutil.which(options.python) or parser.error(f"cannot run {options.python}"))
    cases = [case for path in options.files for case in tomllib.loads(path.read_text("utf-8"))["case"]]
    cases = [case for case in cases if options.k in case["name"]] or parser.error("no case matches")
    tally: Counter[str] = Counter()
    with ThreadPoolExecutor(options.jobs) as pool:
        for case, findings in zip(cases, pool.map(lambda case: run_case(case, options), cases), strict=True):
            worst = min((verdict for verdict, _ in findings), key=WORST_FIRST.index, default="ok")
            tally[worst] += 1
            print(f"{worst:<11} {case['name']}", *(f"    {v} {d}" for v, d in findings), sep="\n", flush=True)
    ok, missed, waste = tally["ok"], tally["MISSED"], tally["WASTE"]
    print(f"cases {len(cases)} ok {ok} missed {missed} waste {waste} other {len(cases) - ok - missed - waste}")
    return 0 if ok == len(cases) else 1


if __name__ == "__main__":
    sys.exit(main())
