"""`tausik status`, `roadmap` and `events`."""

import json
from collections.abc import Iterator
from typing import Any

import click

from tausik.cli.options import emit_listing, project, view_options
from tausik.cli.output import emit, emit_reply, hint, json_option
from tausik.replies.status import summary
from tausik.work import overview
from tausik.work.listing import View
from tausik.work.records import TABLES
from tausik.work.tasks import state_of


@click.command()
@click.option("--compact", is_flag=True, help="Print one line of JSON.")
@json_option
def status(compact: bool) -> None:
    """Count the tasks, and show the one that this worktree is working on, or the next."""
    reply = summary(overview.status(project()))
    if compact:
        click.echo(json.dumps(reply.data))
    else:
        emit_reply(reply)


@click.command()
@click.option("--include-done", is_flag=True, help="Also what is done or obsolete.")
@json_option
def roadmap(include_done: bool) -> None:
    """Show epics, stories and tasks as a tree."""
    tree = overview.roadmap(project(), include_done=include_done)
    emit(tree, _branches(tree, ""))
    if not any(tree.values()):
        hint("Nothing is planned.")


@click.command()
@click.option(
    "--entity",
    type=click.Choice([*TABLES, "memory", "decision", "exploration", "hook"], case_sensitive=False),
    help="Only those of this kind of record.",
)
@click.option("--id", "slug", metavar="SLUG", help="Only those of this record.")
@view_options
def events(entity: str | None, slug: str | None, **view: Any) -> None:
    """Show what has happened to tasks and other records, and which hooks were skipped."""

    def cells(row: dict[str, Any]) -> list[object]:
        details = json.dumps(row["details"], ensure_ascii=False) if row["details"] else ""
        return [row["at"], row["entity"], row["slug"], row["action"], details]

    emit_listing(overview.events(project(), View(**view), entity, slug), "events", cells)


def _branches(node: dict[str, Any], indent: str) -> Iterator[str]:
    for entity, key in TABLES.items():
        for child in node.get(key, ()):
            yield f"{indent}{entity} {child['slug']} [{state_of(child)}] {child['title']}"
            yield from _branches(child, indent + "  ")
