"""`tausik decide` and `tausik decisions`."""

from typing import Any

import click

from tausik.cli.options import COUNT, limit_option, project, together
from tausik.cli.output import emit, hint, json_option
from tausik.cli.records import about_option, emit_written, global_option, task_option
from tausik.knowledge import decisions as decided
from tausik.replies.records import described, plain


@click.command()
@together(click.argument("text"), click.option("--rationale", help="Why."))
@click.option("--rejected", multiple=True, metavar='"OPTION :: WHY"', help="What was turned down. Repeat for more.")
@click.option("--supersedes", type=COUNT, metavar="N", help="The decision that this one replaces.")
@click.option("--because", help="Why that one no longer stands.")
@together(task_option, about_option, global_option, json_option)
def decide(**given: Any) -> None:
    """Record a decision."""
    emit_written("Recorded", decided.decide(project(), **given))


@click.command()
@click.option(
    "--status",
    default="all",
    metavar="|".join(decided.STATUSES),
    help="Only those that still stand, or only those that were replaced.",
)
@click.option("--task", metavar="SLUG", help="Only those of this task.")
@click.option("--rejected", metavar="QUERY", help="Only those that turned such an option down.")
@together(limit_option(20), global_option, json_option)
def decisions(shared: bool, **filters: Any) -> None:
    """List decisions, newest first."""
    found = decided.every(None if shared else project(), **filters)
    emit({"decisions": list(map(plain, found))}, (line for record in found for line in described(record)))
    if not found:
        hint("No decisions.")
