"""`tausik coherence`."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from tausik.cli.options import project
from tausik.cli.output import emit, emit_json, hint, json_option, wants_json
from tausik.coherence import runner
from tausik.coherence.runner import Examination
from tausik.git.worktrees import find_worktree, prefix_of
from tausik.reasons import capped, counted

_WORTH_A_BAR = 50  # files


@click.command()
@click.option("--baseline", is_flag=True, help="Record today's findings, so that only new ones block.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "sarif"], case_sensitive=False),
    default="text",
    help="sarif is for code scanning.",
)
@json_option
def coherence(baseline: bool, form: str) -> int:
    """Show what has stopped adding up: imports, tests, docs, versions and memory."""
    if form == "sarif" and (wants_json() or baseline):
        raise click.UsageError("--format sarif goes with neither --json nor --baseline.")
    root = project()
    if baseline:
        _record(root)
        return 0
    examination = runner.examine(root, _progress)
    if form == "sarif":
        from tausik.coherence.sarif import log_of

        worktree = find_worktree(root)
        emit_json(log_of(examination, prefix_of(root, worktree) if worktree else "."))
    else:
        emit(examination.plain(), _lines(examination))
    if examination.outdated:
        hint(f"The baseline has {counted(examination.outdated, 'line')} to spare. Run --baseline again.")
    elif examination.blocking and not examination.baselined:
        hint("To accept what is there today, so that only new findings block, run `tausik coherence --baseline`.")
    return int(bool(examination.blocking))


def _record(root: Path) -> None:
    recorded = runner.record_baseline(root, _progress)
    done = f"Recorded {counted(recorded.findings, 'finding')} in {recorded.file}"
    emit(recorded._asdict(), [*_not_examined(recorded.not_examined), done])
    hint("It is staged: commit it." if recorded.is_staged else "To track it, add it with `git add --force`.")


def _progress(files: Sequence[str]) -> Iterator[str]:
    if len(files) < _WORTH_A_BAR or not sys.stderr.isatty():
        yield from files
        return
    with click.progressbar(files, label="Reading", show_pos=True, file=sys.stderr) as bar:
        yield from bar


def _lines(examination: Examination) -> Iterator[str]:
    findings, blocking = examination.findings, len(examination.blocking)
    yield from (line for finding in findings for line in finding.lines())
    yield from _not_examined(examination.not_examined)
    counts = [f"{blocking} blocking", counted(len(findings) - blocking, "warning")] if findings else ["no findings"]
    counts += [f"{examination.baselined} in the baseline"] * bool(examination.baselined)
    yield f"{counted(len(examination.checks), 'check')}: {', '.join(counts)}"


def _not_examined(notes: Sequence[str]) -> list[str]:
    return ["Not examined:", *(f"  {note}" for note in capped(notes))] if notes else []
