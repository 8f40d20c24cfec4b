"""A check's report for GitHub Actions: annotations, and the step's summary."""

import os
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

import click

from tausik.errors import TausikError
from tausik.git.commands import require_worktree
from tausik.git.worktrees import prefix_of
from tausik.reasons import capped
from tausik.replies.receipts import ability_of
from tausik.selection.edges import printable
from tausik.work.checking import Report
from tausik.work.findings import Finding, Receipt, prose

_LARGEST_SUMMARY = 1_000_000  # bytes; GitHub drops one of over 1 MiB


def publish(root: Path, report: Report, verdict: str) -> None:
    prefix = prefix_of(root, require_worktree(root))
    for finding in report.findings:
        click.echo(_annotation(finding, prefix))
    click.echo(verdict)
    if file := os.environ.get("GITHUB_STEP_SUMMARY"):
        text = "\n".join(_summary(report, verdict)).encode()
        if len(text) > _LARGEST_SUMMARY:
            text = text[:_LARGEST_SUMMARY].rpartition(b"\n")[0] + b"\n\nThe rest is cut. `tausik check` prints it all."
        try:
            with open(file, "ab") as stream:
                stream.write(text + b"\n")
        except OSError as error:
            raise TausikError(
                "summary-unwritable", f"cannot write {file}: {error.strerror}", "Check GITHUB_STEP_SUMMARY."
            ) from error


def _annotation(finding: Finding, prefix: str) -> str:
    """Text from the range must not end the command, or start another."""
    lines = [finding.message, *finding.details, *([finding.fix] if finding.fix else [])]
    message = "%0A".join(printable(line).replace("%", "%25") for line in lines)
    path = finding.file and printable(posixpath.normpath(f"{prefix}/{finding.file}"))
    place = f"file={re.sub('[%:,]', lambda found: quote(found[0]), path)}," if path else ""
    return f"::{finding.level} {place}title=tausik {finding.code}::{message}"


def _summary(report: Report, verdict: str) -> Iterator[str]:
    yield from ("## TAUSIK", "", _text(verdict), "")
    for finding in report.findings:
        yield f"- **{finding.level}** `{finding.code}`: {_text(finding.message)}"
        yield from (f"  - {_text(detail)}" for detail in finding.details)
    if report.changed_after_receipt:
        yield from ("", f"Changed after the last receipt: {_text(', '.join(capped(report.changed_after_receipt)))}")
    for receipt in report.receipts:
        yield from ("", *_table(receipt))


def _table(receipt: Receipt) -> Iterator[str]:
    closure = receipt.closure
    yield f"### {_text(receipt.slug)}" + (f": {_text(prose(closure['task']['title']))}" if closure else "")
    yield from ("", f"Receipt: {receipt.status}; {_text(receipt.message)}", "")
    if closure is None:
        return
    yield from ("| Criterion | Evidence | Able to fail | Run again |", "|---|---|---|---|")
    for number, criterion in enumerate(closure["criteria"], 1):
        rows = [(test["id"], ability_of(test), receipt.rerun.get(test["id"], "no")) for test in criterion["tests"]]
        rows += [(f"by hand: {prose(text)}", "", "") for text in criterion["manual"]]
        for place, row in enumerate(rows or [("none", "", "")]):
            name = "" if place else f"AC-{number}: {prose(criterion['text'])}"
            yield f"| {' | '.join(map(_text, (name, *row)))} |"


def _text(text: str) -> str:
    """Markdown takes any punctuation after a backslash as itself."""
    return re.sub(r"[!#$&()*+\-.:<=>@\[\\\]_`|~]", r"\\\g<0>", printable(text).strip())
