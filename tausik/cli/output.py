"""Results go to stdout, as text or as JSON; hints go to stderr."""

import json
from collections.abc import Iterable, Sequence

import click

from tausik.replies.reply import Reply
from tausik.selection.edges import printable

_JSON = "tausik.json"


def _remember_json(context: click.Context, _option: click.Parameter, given: bool) -> None:
    if given:
        context.meta[_JSON] = True  # shared by all levels, so the option works before or after a subcommand


json_option = click.option(
    "--json", is_flag=True, expose_value=False, callback=_remember_json, help="Print the result as JSON."
)


def wants_json() -> bool:
    return _JSON in click.get_current_context().meta


def emit_json(result: object) -> None:
    click.echo(json.dumps(result, indent=2, default=str))


def emit(result: object, lines: Iterable[str]) -> None:
    if wants_json():
        emit_json(result)
    elif text := "\n".join(map(printable, lines)):
        click.echo(text)


def emit_reply(reply: Reply) -> None:
    emit(reply.data, reply.lines)
    for line in reply.hints:
        hint(line)


def table(rows: Iterable[Sequence[object]]) -> list[str]:
    cells = [[printable("-" if cell is None else str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row[:-1], widths)) + f"  {row[-1]}".rstrip() for row in cells]


def hint(text: str) -> None:
    click.echo(printable(text), err=True)
