#!/usr/bin/env python3
"""Time `git commit` of proven content: with no hook, with one hook that does nothing, and with ours.

    hooks.py [--tausik PATH] [--project NAME ...] [--repetitions 30] [--python PY]

Needs pip and uv. A task with a scope is active, and one Python file is edited.
"""

import shutil
from statistics import median

from harness import call, timed
from replay import Workspace, corpus_parser, workspace_of

NO_OP = (
    "repos:\n- repo: local\n  hooks:\n  - {id: no-op, name: no-op, entry: 'true', language: system, always_run: true}\n"
)


def measure(space: Workspace, source: str, repetitions: int) -> None:
    root, home = space.root, space.home

    def seconds(*command: object) -> float:
        taken, code = timed(command, root, home / "last.log", HOME=str(home), USERPROFILE=str(home))
        if code != 0:
            raise SystemExit((home / "last.log").read_text())
        return taken

    def prove() -> None:
        seconds(space.python, "-m", "pytest", "--tausik")

    def commit(hooks: str) -> float:
        taken = seconds("git", "-c", f"core.hooksPath={home / hooks}", "commit", "-m", "work")
        call("git", "reset", "--soft", "HEAD~", cwd=root)
        return taken

    tausik, scripts = space.python.with_name("tausik"), root / ".git" / "hooks"
    for key in ("user.name", "user.email"):
        call("git", "config", key, "bench", cwd=root)
    (home / "no-op.yaml").write_text(NO_OP)
    seconds(space.python, "-m", "pre_commit", "install", "--config", home / "no-op.yaml")
    shutil.move(scripts, home / "no-op")
    seconds(tausik, "init")
    shutil.move(scripts, home / "ours")
    prove()
    call("git", "add", "-A", cwd=root)
    call("git", "commit", "-m", "Set up", cwd=root)
    seconds(tausik, "task", "quick", "Work", "--goal", "g", "--ac", "c", "--scope-paths", "*.py", "--start")
    edited = max(root.glob(source), key=lambda file: file.stat().st_size)
    edited.write_bytes(edited.read_bytes() + b"# edited\n")
    call("git", "add", "-A", cwd=root)
    for label, untracked in (("all staged", None), ("an untracked note", root / "notes.txt")):
        if untracked:
            untracked.touch()
            edited.write_bytes(edited.read_bytes() + b"# again\n")
            call("git", "add", "-u", cwd=root)
        prove()
        first = commit("ours")
        bare, no_op, ours = map(
            median, zip(*([*map(commit, ("none", "no-op", "ours"))] for _ in range(repetitions)), strict=True)
        )
        cost = no_op - bare
        added = f"{(ours - bare) / cost:.2f}x that to a bare commit, {(ours - no_op) / cost:.2f}x to one with the no-op"
        line = f"{home.parent.name:13}{label:18} a no-op hook takes {cost * 1000:.0f} ms; ours add {added}"
        print(f"{line} (the first time {(first - no_op) / cost:.2f}x)", flush=True)


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--repetitions", type=int, default=30)
    options = parser.parse_args()
    for name in options.project or ["jinja2", "networkx"]:
        spec = options.corpus[name]
        space = workspace_of(name, "hooks", options, [])
        if spec.get("args"):  # a path on the command line would narrow the run
            (space.root / "pytest.ini").write_text(f"[pytest]\ntestpaths = {' '.join(spec['args'])}\n")
        measure(space, spec["source"], options.repetitions)


if __name__ == "__main__":
    main()
