"""`tausik metrics`."""

import click

from tausik.cli.options import project
from tausik.cli.output import emit, json_option, table


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def metrics(context: click.Context) -> None:
    """Show how fast tasks get done, how well that holds, and what the tests prove and save."""
    if context.invoked_subcommand is None:
        from tausik.reporting.metrics import measure

        figures = measure(project())
        rows = ([figure.label, figure.text, figure.basis] for figure in figures.values())
        emit({name: figure._asdict() for name, figure in figures.items()}, table(rows))
