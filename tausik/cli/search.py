"""`tausik search`."""

from collections.abc import Callable, Iterator
from typing import Any

import click

from tausik.cli.options import limit_option, project, together
from tausik.cli.output import emit, hint, json_option
from tausik.cli.records import noted


def query_command(handler: Callable[..., None]) -> click.Command:
    """A query may begin with a hyphen, and needs no quotes around its words."""
    options = together(
        click.argument("query", nargs=-1, required=True),
        click.option("--include-archived", "archived", is_flag=True),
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

    found = search.search(project(), " ".join(query), **options)

    def lines() -> Iterator[str]:
        for hit in found.hits:
            yield noted(hit.name, hit.notes, hit.title)
            yield from [f"    {hit.snippet}"] if hit.snippet else ()

    emit(found._asdict() | {"hits": [hit._asdict() for hit in found.hits]}, lines())
    for warning in found.warnings:
        hint(warning)
    if not found.hits:
        hint(f"Nothing matches {', '.join(found.words)}." if found.words else "The query has no word to look for.")
    elif not found.has_all_words:
        hint("Nothing has every word as it was typed, so these are partial matches.")
