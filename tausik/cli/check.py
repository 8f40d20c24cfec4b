"""`tausik check`."""

from collections.abc import Iterator

import click

from tausik.cli import github
from tausik.cli.options import project
from tausik.cli.output import emit, json_option, wants_json
from tausik.reasons import capped, counted
from tausik.replies.receipts import criteria_of
from tausik.work import checking
from tausik.work.checking import Report
from tausik.work.findings import ERROR, prose
from tausik.work.installations import project_at


@click.command()
@click.option("--range", "span", required=True, metavar="A..B", help="The commits, such as origin/main..HEAD.")
@click.option("--run", is_flag=True, help="Prove the head's content here, and run the cited tests again.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "github"], case_sensitive=False),
    default="text",
    help="github writes annotations and the job's summary.",
)
@json_option
def check(span: str, run: bool, form: str) -> int:
    """Hold a range of commits to its receipts. It needs no database."""
    if form == "github" and wants_json():
        raise click.UsageError("Choose one of --json and --format github.")
    root = project_at(project())
    report = checking.check(root, span, run=run)
    if form == "github":
        github.publish(root, report, _verdict(report))
    else:
        lists = {name: [one._asdict() for one in getattr(report, name)] for name in ("receipts", "findings")}
        emit(report._asdict() | lists, _lines(report))
    return int(not report.passed)


def _lines(report: Report) -> Iterator[str]:
    for receipt in report.receipts:
        title = f": {prose(receipt.closure['task']['title'])}" if receipt.closure else ""
        yield f"{receipt.slug} [{receipt.status}]{title}"
        yield from criteria_of(receipt.closure, receipt.rerun) if receipt.closure else ()
        yield ""
    for level, code, message, fix, details, _ in report.findings:
        yield f"{level} [{code}]: {message}"
        yield from (f"    {detail}" for detail in details)
        yield from [f"  fix: {fix}"] if fix else ()
    if report.changed_after_receipt and report.proven_by:
        yield f"Changed after the last receipt: {', '.join(capped(report.changed_after_receipt))}"
    yield _verdict(report)


def _verdict(report: Report) -> str:
    suite = f" ({', '.join(f'{count} {outcome}' for outcome, count in report.suite.items())})" if report.suite else ""
    signed = f"; signed in {report.signed}" if report.signed else ""
    if not report.passed:
        return f"Failed, with {counted(sum(finding.level == ERROR for finding in report.findings), 'error')}{suite}"
    return f"Passed: {report.head[:12]} is proven by {report.proven_by}{suite}{signed}"
