"""The hooks, in the project's own installation: git's state in, lines out."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from tausik.git.staging import Staged, message_file, staged
from tausik.reasons import capped
from tausik.selection.edges import printable

VERIFY, GATES, TRAILER, COHERENCE = NAMES = ("verify", "gates", "trailer", "coherence")
_SKIP = "TAUSIK_SKIP_HOOKS"


def is_skipped() -> bool:
    return os.environ.get(_SKIP, "").strip().lower() in ("1", "true", "yes")


def run(hook: str, root: Path, message: str | None) -> None:
    was_edited = os.environ.get("GIT_EDITOR") != ":"
    commit = staged(root)
    _become_the_users_shell(commit)
    if is_skipped():
        from tausik.work.records import book

        with book(root) as records:
            records.event("hook", f"tausik-{hook}", "skipped", tree=commit.tree)
        lines = iter([f"skipped, by {_SKIP}; that is on record"])
    elif hook == TRAILER:  # a `files` or `exclude` for all hooks keeps the message's file from us
        lines = _link(root, commit, Path(message) if message else message_file(root), was_edited)
    elif hook == COHERENCE:
        lines = _examine(root, commit)
    else:
        lines = _judge(hook, root, commit)
    for line in lines:
        print(printable(line if line.startswith(" ") else f"tausik: {line}"))


def _become_the_users_shell(commit: Staged) -> None:
    """For the tests and gates: with nothing of git's or pre-commit's, and with the project's programs on PATH."""
    gits_own, scripts = os.environ.get("GIT_EXEC_PATH"), os.path.dirname(sys.executable)
    runners = [name for name in os.environ if name.startswith(("PRE_COMMIT", "PREK_")) and not name.endswith("_HOME")]
    for name in (*commit.variables, *runners):
        os.environ.pop(name, None)
    folders = [folder for folder in os.environ.get("PATH", os.defpath).split(os.pathsep) if folder != gits_own]
    os.environ["PATH"] = os.pathsep.join(folders if scripts in folders else [scripts, *folders])
    # Unstaged edits come back within the second, and Python would take the bytecode of the staged text for theirs.
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"


def _judge(hook: str, root: Path, commit: Staged) -> Iterator[str]:
    from precommit_hooks.stash import stashed_files
    from tausik.work import commits

    if hook == VERIFY:
        admitted = commits.verify(root, commit, lambda: stashed_files(root))
    else:
        admitted = commits.run_commit_gates(root, commit)
    if admitted.old_reds:
        yield "red at HEAD too, so not this commit's doing:"
        yield from (f"  {test}" for test in admitted.old_reds)
    for verdict in admitted.warnings:
        yield f"gate {verdict.gate}: {verdict.outcome}, which only warns"
        yield from (f"  {detail}" for detail in verdict.details)


def _examine(root: Path, commit: Staged) -> Iterator[str]:
    from tausik.coherence.commits import admit

    admitted = admit(root, commit)
    yield from capped([line for finding in admitted.warnings for line in finding.lines()])
    for note in admitted.not_examined:
        yield f"not examined: {note}"


def _link(root: Path, commit: Staged, message: Path, was_edited: bool) -> Iterator[str]:
    from tausik.work.trailers import link

    linked = link(root, commit, message, was_edited=was_edited)
    for slug in linked.unlike:
        yield f"the receipt of {slug} is for other content than this commit. Was a file left out, or edited since?"
        yield f"  Unless a later commit completes it, run `tausik task reprove {slug}`."
    for slug in linked.unstaged:
        yield f"{slug} is done, but its receipt is not staged, and `tausik check` will miss it"
