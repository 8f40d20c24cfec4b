"""`tausik report`."""

from pathlib import Path

import click

from tausik.cli.options import project
from tausik.cli.output import emit, hint, json_option
from tausik.reasons import counted


@click.command()
@click.option("--html", "file", required=True, metavar="FILE", help="Where to write it, such as .tausik/report.html.")
@click.option("--force", is_flag=True, help="Replace FILE even if it is not a report.")
@json_option
def report(file: str, force: bool) -> None:
    """Write one page with the tasks, their receipts, the tests, the findings, memory and trends."""
    from tausik.reporting.page import examine_and_report

    written = examine_and_report(project(), Path(file), force=force)
    counts = f"{counted(written.tasks, 'task')}, {counted(written.receipts, 'receipt')}"
    emit(written._asdict(), [f"Wrote {written.file}: {counts}, {counted(written.records, 'record')} of memory"])
    for warning in written.warnings:
        hint(f"warning: {warning}")
