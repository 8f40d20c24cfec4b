#!/usr/bin/env python3
"""Edit a real project again and again; time each tool to its verdict and check it against plain pytest.

    replay.py --tausik PATH [--project NAME ...] [--edits 20] [--seed 1] [--python PY]

Needs Python 3.11+, pip and uv. Each tool has its own copy of the project and its own environment.
Exits 1 when tausik is green where plain pytest is red (MISSED), the reverse (FALSE), or crashes.
"""

from __future__ import annotations

import argparse
import json
import shutil
import sys
import tarfile
import tempfile
import tomllib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

from edits import Editor
from harness import CHECKOUT, call, make_environment, site_packages, timed

HERE = Path(__file__).resolve().parent
FLAGS = {"pytest": [], "testmon": ["--testmon-forceselect"], "tausik": ["--tausik"]}
ASIDE = ("first", "unchanged", "revert")  # reported, but no part of the headline
WRONG = ("MISSED", "FALSE", "CRASH")
RECORDER = """\
import json, sys
ran, failed = {}, set()
def pytest_runtest_logreport(report):
    ran[report.nodeid] = ran.get(report.nodeid, 0) + report.duration
    pytest_collectreport(report)
def pytest_collectreport(report):
    if report.failed:
        failed.add(report.nodeid)
def pytest_unconfigure():
    with open(sys.prefix + "/../result.json", "w") as out:
        json.dump([ran, sorted(failed)], out)
"""


@dataclass(frozen=True)
class Run:
    seconds: float
    code: int | None  # None: it hung
    tests: dict[str, float]  # those that ran, with their seconds
    failed: frozenset[str]

    @property
    def ran(self) -> int:
        return len(self.tests)

    @property
    def gain_from_order(self) -> float | None:
        """Under -x, how much sooner the run would end if its first failure came first."""
        names, seconds = list(self.tests), list(self.tests.values())
        first = next((at for at, name in enumerate(names) if name in self.failed), None)
        if first is None:
            return None
        stopping = self.seconds - sum(seconds[first + 1 :])
        return stopping / (stopping - sum(seconds[:first]))


def source_release(work: Path, name: str, version: str) -> Path:
    folder = work / "releases" / f"{name}-{version}"
    if not any(folder.glob("*/")):
        call(sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--ignore-requires-python",
             "--no-binary", name, "-d", folder, f"{name}=={version}")  # fmt: skip
        with tarfile.open(next(folder.glob("*.tar.gz"))) as archive:
            archive.extractall(folder, filter="data")
    return next(folder.glob("*/"))


class Workspace:
    """One tool's copy of one project, as a git repository with an editable install."""

    def __init__(self, home: Path, release: Path, python: str, install: list[str], args: list[str]) -> None:
        shutil.rmtree(home, ignore_errors=True)
        self.home, self.user_home, self.root, self.args = home, home, home / "project", args
        shutil.copytree(release, self.root)
        call("git", "init", "-q", cwd=self.root)
        call("git", "add", "-A", cwd=self.root)
        call("git", "-c", "user.name=b", "-c", "user.email=b@example.org", "commit", "-qm", "start", cwd=self.root)
        self.python = make_environment(home / "venv", python, ["-e", self.root, *install])
        (site_packages(home / "venv") / "replay_recorder.py").write_text(RECORDER)

    def write(self, path: str, text: str) -> None:
        file = self.root / path
        file.write_text(text, encoding="utf-8")
        for compiled in file.parent.glob(f"__pycache__/{file.stem}.*.pyc"):
            compiled.unlink()  # an edit of the same size within a second would keep stale bytecode

    def run(self, limit: float) -> Run:
        return self._pytest(self.root, self.args, limit)

    def time_empty_folder(self) -> float:
        """What pytest takes to start and stop: no selector can answer sooner."""
        with tempfile.TemporaryDirectory() as folder:
            self._pytest(Path(folder), [], 60)  # the timed run then finds .pytest_cache, as it does in a project
            run = self._pytest(Path(folder), [], 60)
        if run.code != 5:
            sys.exit(f"pytest exits {run.code} in an empty folder; see {self.home / 'last.log'}")
        return run.seconds

    def _pytest(self, folder: Path, args: list[str], limit: float) -> Run:
        out = self.home / "result.json"
        out.unlink(missing_ok=True)
        command = [self.python, "-m", "pytest", "-q", "--tb=no", "-p", "replay_recorder", *args]
        home = str(self.user_home)
        seconds, code = timed(command, folder, self.home / "last.log", limit, HOME=home, USERPROFILE=home)
        ran, failed = json.loads(out.read_text()) if out.exists() else ({}, [])
        return Run(seconds, code, ran, frozenset(failed))


def workspace_of(name: str, folder: str, options: argparse.Namespace, flags: list[str]) -> Workspace:
    """With tausik installed."""
    spec = options.corpus[name]
    install = ["pytest", *spec.get("needs", []), str(options.tausik or CHECKOUT)]
    release = source_release(options.work, name, spec["version"])
    return Workspace(options.work / name / folder, release, options.python, install, [*flags, *spec.get("args", [])])


def judge(run: Run, truth: Run) -> str:
    """DIFFERS: both are red, on different tests. That is a miss, unless one test polluted later ones."""
    if run.code not in (0, 1, 2, 5, truth.code):
        return "CRASH"
    red = run.code not in (0, 5)
    if red != (truth.code != 0):
        return "FALSE" if red else "MISSED"
    return "ok" if run.failed == truth.failed else "DIFFERS"


def replay(name: str, spec: dict[str, Any], options: argparse.Namespace) -> list[dict[str, Any]]:
    release = source_release(options.work, name, spec["version"])
    previous = source_release(options.work, name, spec["previous"])
    packages = {"pytest": [], "testmon": ["pytest-testmon"], "tausik": [str(options.tausik)]}
    spaces = {
        tool: Workspace(
            options.work / name / tool, release, options.python,
            ["pytest", *spec.get("needs", []), *packages[tool]], [*FLAGS[tool], *spec.get("args", [])],
        )
        for tool in FLAGS
        if tool not in options.skip + spec.get("skip", []) and (tool != "tausik" or options.tausik)
    }  # fmt: skip
    oracle = spaces.pop("pytest")
    for space in (oracle, *spaces.values()):  # compile everyone's bytecode before any timing
        call(space.python, "-m", "pytest", "-q", "--collect-only", *spec.get("args", []), cwd=space.root)
    clean = oracle.run(3600)
    limit = 30 + 4 * clean.seconds
    rows: list[dict[str, Any]] = []
    empty = [oracle.time_empty_folder() for _ in range(5)]

    def measure(kind: str, where: str, truth: Run) -> None:
        row: dict[str, Any] = {"project": name, "kind": kind, "where": where, "pytest": truth.seconds}
        line = f"{name:13}{kind:13}pytest {truth.seconds:6.2f}s {len(truth.failed):5} red"
        for tool, space in spaces.items():
            run = space.run(20 * limit)
            if tool == "tausik":
                row["gain_from_order"] = run.gain_from_order
                for test in sorted(run.failed ^ truth.failed)[:5]:
                    print(f"  red only under {'tausik' if test in run.failed else 'pytest'}: {test}")
            row |= {tool: run.seconds, f"{tool}_ran": run.ran, f"{tool}_verdict": judge(run, truth)}
            line += f" | {tool} {run.seconds:6.2f}s {run.ran:6} ran {judge(run, truth):7}"
        rows.append(row)
        print(f"{line} | {where}", flush=True)

    measure("first", "", clean)
    measure("unchanged", "", clean)
    for edit in Editor(release, previous, spec["source"], spec["tests"], options.seed).draw(options.edits):
        original = (release / edit.path).read_text(encoding="utf-8")
        oracle.write(edit.path, edit.text)
        truth = oracle.run(limit)
        oracle.write(edit.path, original)
        if truth.code is None:
            continue  # the edit made an endless loop
        for text, kind, expected in ((edit.text, edit.kind, truth), (original, "revert", clean)):
            for space in spaces.values():
                space.write(edit.path, text)
            measure(kind, edit.where, expected)
        empty.append(oracle.time_empty_folder())  # spread over the run, since a machine's speed drifts
    return [row | {"empty": median(empty)} for row in rows]


def speed(rows: list[dict[str, Any]], tool: str, other: str) -> str:
    """Geometric mean of other's time over tool's, on the rows where both gave the right verdict."""
    ratios = [
        row[other] / row[tool]
        for row in rows
        if all(name in row and row.get(f"{name}_verdict") not in WRONG for name in (tool, other))
    ]
    return f"{tool} {geometric_mean(ratios):6.2f}x {other}" if ratios else ""


def overheads(rows: list[dict[str, Any]], tool: str) -> str:
    """The tool's time over its floor, on one project: lower is better."""
    parts = []
    for kind, floor in (("first", "pytest"), ("unchanged", "empty"), ("revert", "empty")):
        if ratios := [row[tool] / row[floor] for row in rows if row["kind"] == kind]:
            worst = f" (worst {max(ratios):.2f}x)" if len(ratios) > 1 else ""
            parts.append(f"{kind}/{floor} {geometric_mean(ratios):5.2f}x{worst}")
    return " | ".join(parts)


def summarise(rows: list[dict[str, Any]]) -> bool:
    """Print the speed ratios; say whether tausik's verdict always agreed with plain pytest's."""
    edits = [row for row in rows if row["kind"] not in ASIDE]
    groups = {kind: [r for r in rows if r["kind"] == kind] for kind in sorted({r["kind"] for r in rows})}
    groups |= {name: [r for r in edits if r["project"] == name] for name in sorted({r["project"] for r in edits})}
    pairs = (("testmon", "pytest"), ("tausik", "pytest"), ("tausik", "testmon"))
    print()
    for label, group in (groups | {"ALL EDITS": edits}).items():
        print(f"{label:14}n={len(group):<4}", " | ".join(filter(None, (speed(group, *pair) for pair in pairs))))
    print()
    for name in sorted({row["project"] for row in rows}):
        own = [row for row in rows if row["project"] == name]
        for tool in ("testmon", "tausik"):
            if tool in own[0]:
                print(f"{name:14}{tool:8} {overheads(own, tool)} | empty folder {own[0]['empty']:.3f}s")
    if gains := [row["gain_from_order"] for row in edits if row.get("gain_from_order")]:
        print(f"under -x, the failure first: {geometric_mean(gains):.2f}x, median {median(gains):.2f}x, n={len(gains)}")
    for tool in ("testmon", "tausik"):
        if verdicts := Counter(row[f"{tool}_verdict"] for row in rows if tool in row):
            print(f"{tool} verdicts:", ", ".join(f"{count} {name}" for name, count in verdicts.most_common()))
    return not any(row.get("tausik_verdict") in WRONG for row in rows)


def corpus_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tausik", type=lambda path: Path(path).resolve(), help="checkout or wheel to install")
    parser.add_argument(
        "--corpus", type=lambda path: tomllib.loads(Path(path).read_text("utf-8")), default=str(HERE / "corpus.toml")
    )
    parser.add_argument("--project", action="append", help="of the corpus; repeatable")
    parser.add_argument("--python", default=sys.executable, help="path of the interpreter under test")
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir()) / "tausik-replay")
    return parser


def main() -> int:
    parser = corpus_parser(__doc__)
    parser.add_argument("--skip", action="append", default=[], choices=["testmon"])
    parser.add_argument("--edits", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--json", type=Path, help="write every row here")
    options = parser.parse_args()
    corpus = options.corpus
    rows = [row for name in options.project or corpus for row in replay(name, corpus[name], options)]
    if options.json:
        options.json.write_text(json.dumps(rows, indent=1))
    return 0 if summarise(rows) else 1


if __name__ == "__main__":
    sys.exit(main())
