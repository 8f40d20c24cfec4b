"""Results go to stdout, as text or as JSON; hints go to stderr."""

import json

import click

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
    click.echo(json.dumps(result, indent=2))


def hint(text: str) -> None:
    click.echo(printable(text), err=True)
