"""`tausik search`."""

from collections.abc import Callable
from typing import Any

import click

from tausik.cli.options import limit_option, project, together
from tausik.cli.output import emit_reply, json_option
from tausik.replies.records import found


def query_command(handler: Callable[..., None]) -> click.Command:
    """A query may begin with a hyphen, and needs no quotes around its words."""
    options = together(
        click.argument("query", nargs=-1, required=True),
        click.option("--include-archived", "archived", is_flag=True, help="Archived memories too."),
        limit_option(20),
        json_option,
    )
    return click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})(
        options(handler)
    )


@query_command
@click.option("--scope", default="all", metavar="all|tasks|memory|decisions", help="Tasks include their journals.")
def search(**asked: Any) -> None:
    """Search tasks, journals, memory, decisions and the shared store. Any text is a query."""
    emit_found(**asked)


def emit_found(query: tuple[str, ...], **options: Any) -> None:
    from tausik.knowledge import search

    emit_reply(found(search.search(project(), " ".join(query), **options)))
