#!/usr/bin/env python3
"""What CI relies on, on real projects.

    machines.py clone|since|shards [--tausik PATH] [--project NAME ...] [--edits 20] [--seed 1] [--python PY]

clone:  after each edit, a copy in another folder and environment, with the restored cache, has to run the same tests.
since:  with no cache, --tausik-since has to select every test that an edit makes fail.
shards: four shards have to run each test once, and take about as long as each other.

Needs pip and uv. Exits 1 when one of those does not hold.
"""

import argparse
import shutil
import sys
from collections import Counter
from collections.abc import Iterator

from edits import Edit, Editor
from harness import timed
from replay import Workspace, corpus_parser, judge, source_release, workspace_of

SHARDS = 4


def edited(name: str, options: argparse.Namespace, *spaces: Workspace) -> Iterator[Edit]:
    spec = options.corpus[name]
    release, previous = (source_release(options.work, name, spec[key]) for key in ("version", "previous"))
    for edit in Editor(release, previous, spec["source"], spec["tests"], options.seed).draw(options.edits):
        for space in spaces:
            space.write(edit.path, edit.text)
        yield edit
        for space in spaces:
            space.write(edit.path, (release / edit.path).read_text(encoding="utf-8"))


def clone(name: str, options: argparse.Namespace) -> bool:
    first, other = (workspace_of(name, folder, options, ["--tausik"]) for folder in ("first", "far/away"))
    first.user_home = other.user_home = options.work / "home"
    limit, saved = 30 + 4 * first.run(3600).seconds, first.home / "saved"
    shutil.copytree(first.root / ".tausik/cache", saved)
    holds = True
    for edit in edited(name, options, first, other):
        for space in (first, other):
            shutil.rmtree(space.root / ".tausik", ignore_errors=True)
            shutil.copytree(saved, space.root / ".tausik/cache")
        ours, theirs = first.run(limit), other.run(limit)
        holds &= ours.tests.keys() == theirs.tests.keys()
        differing = sorted(ours.tests.keys() ^ theirs.tests.keys())
        print(f"{name:13}{edit.kind:13}{ours.ran:6} ran, {theirs.ran:6} in the clone", *differing[:3], flush=True)
    return holds


def since(name: str, options: argparse.Namespace) -> bool:
    """Where every test is selected nothing can be missed, so the suite runs only for the other edits."""
    space = workspace_of(name, "since", options, [])
    clean, holds, args = space.run(3600), True, space.args
    for edit in edited(name, options, space):
        shutil.rmtree(space.root / ".tausik", ignore_errors=True)
        space.args = [*args, "--tausik-since=HEAD", "--collect-only"]
        space.run(3600)
        if " 0 unaffected" in (said := (space.home / "last.log").read_text()) or "0 reused (" in said:
            print(f"{name:13}{edit.kind:13}selects everything", flush=True)
            continue
        space.args = [*args, "--tausik-since=HEAD"]
        selected = space.run(30 + 4 * clean.seconds)
        space.args = args
        verdict = judge(selected, space.run(30 + 4 * clean.seconds))
        holds &= verdict == "ok"
        print(
            f"{name:13}{edit.kind:13}{selected.ran:6} of {clean.ran} ran, exit {selected.code}: {verdict}", flush=True
        )
    return holds


def shards(name: str, options: argparse.Namespace) -> bool:
    space = workspace_of(name, "shards", options, ["--tausik-all"])
    whole, args, runs = space.run(3600), space.args, []
    for number in range(1, SHARDS + 1):
        space.args = [*args, f"--tausik-shard={number}/{SHARDS}"]
        runs.append(space.run(3600))
    is_once = Counter(test for run in runs for test in run.tests) == Counter(whole.tests.keys())
    recorded = [sum(whole.tests.get(test, 0) for test in run.tests) for run in runs]
    spreads = {
        "recorded": recorded,
        "taken": [sum(run.tests.values()) for run in runs],
        "whole": [run.seconds for run in runs],
    }
    print(f"{name}: each of {whole.ran} tests ran once: {is_once}; failed: {sum(len(run.failed) for run in runs)}")
    for label, seconds in spreads.items():
        print(
            f"  {label:9}", *(f"{one:.1f}s" for one in seconds), f"longest/shortest {max(seconds) / min(seconds):.2f}"
        )
    merge = timed(
        [space.python.with_name("tausik"), "cache", "merge", ".tausik/cache"], space.root, space.home / "last.log"
    )
    print(f"  merge {merge.seconds:.1f}s:", (space.home / "last.log").read_text().strip())
    return is_once and max(recorded) <= 1.15 * min(recorded)


def main() -> int:
    parser = corpus_parser(__doc__)
    parser.add_argument("what", choices=["clone", "since", "shards"])
    parser.add_argument("--edits", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    measure = {"clone": clone, "since": since, "shards": shards}[options.what]
    results = [measure(name, options) for name in options.project or options.corpus]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
