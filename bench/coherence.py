#!/usr/bin/env python3
"""Count the findings of `tausik coherence` on the corpus, and time it: cold, after one edit, and as a hook.

    coherence.py [--tausik PATH] [--project NAME ...] [--repetitions 15] [--python PY]

Needs pip and uv. Every edit is new to the cache. The findings are left in findings.json, beside each project.
"""

import json
import shutil
from collections import Counter
from pathlib import Path
from statistics import median
from typing import Any

from harness import call, timed
from hooks import NO_OP
from replay import Workspace, corpus_parser, workspace_of

OURS = NO_OP.replace("entry: 'true'", "entry: git tausik-hook coherence, pass_filenames: false")


def measure(space: Workspace, spec: dict[str, Any], repetitions: int) -> None:
    root, home, tausik = space.root, space.home, space.python.with_name("tausik")

    def seconds(*command: object) -> float:
        taken, code = timed(command, root, home / "last.log", HOME=str(home), USERPROFILE=str(home))
        if code != 0:
            raise SystemExit((home / "last.log").read_text())
        return taken

    def cold() -> float:
        shutil.rmtree(root / ".tausik" / "cache", ignore_errors=True)
        return seconds(tausik, "coherence", "--json")

    def edit(file: Path) -> None:
        file.write_bytes(file.read_bytes() + b"# edited\n")

    def again(file: Path) -> float:
        edit(file)
        return seconds(tausik, "coherence")

    def commit(hooks: str, file: Path) -> float:
        edit(file)
        call("git", "add", "-u", cwd=root)
        return seconds("git", "-c", f"core.hooksPath={home / hooks}", "commit", "-m", "work")

    first = median(cold() for _ in range(3))
    shutil.copy(home / "last.log", home / "findings.json")
    found = Counter((one["severity"], one["code"]) for one in json.loads((home / "last.log").read_text())["findings"])
    counts = ", ".join(f"{count} {severity} {code}" for (severity, code), count in found.items())
    print(f"{home.parent.name}: {counts or 'no findings'}")
    for key in ("user.name", "user.email"):
        call("git", "config", key, "bench", cwd=root)
    seconds(tausik, "init")
    shutil.rmtree(root / ".git" / "hooks")
    for name, settings in (("no-op", NO_OP), ("ours", OURS)):
        (home / f"{name}.yaml").write_text(settings)
        seconds(space.python, "-m", "pre_commit", "install", "--config", home / f"{name}.yaml")
        shutil.move(root / ".git" / "hooks", home / name)
    source, tests = (sorted(root.glob(spec[key]), key=lambda file: file.stat().st_size) for key in ("source", "tests"))
    for label, file in (("median", source[len(source) // 2]), ("largest", source[-1]), ("largest test", tests[-1])):
        second = median(again(file) for _ in range(repetitions))
        rounds = ([commit(hooks, file) for hooks in ("none", "no-op", "ours")] for _ in range(repetitions))
        bare, no_op, ours = map(median, zip(*rounds, strict=True))
        print(
            f"  the {label} file edited: a second run takes {second / first:.2f} of the first ({first:.1f} s);"
            f" the hook {(ours - bare) / (no_op - bare):.2f}x a no-op hook ({(no_op - bare) * 1000:.0f} ms)",
            flush=True,
        )


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--repetitions", type=int, default=15)
    options = parser.parse_args()
    for name in options.project or options.corpus:
        measure(workspace_of(name, "coherence", options, []), options.corpus[name], options.repetitions)


if __name__ == "__main__":
    main()
