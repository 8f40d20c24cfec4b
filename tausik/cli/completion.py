"""`tausik completion`."""

import click
from click.shell_completion import get_completion_class

from tausik.cli.output import emit, json_option


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"], case_sensitive=False))
@json_option
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes commands, options and tasks in your shell."""
    completer = get_completion_class(shell)
    assert completer is not None
    script = completer(context.find_root().command, {}, "tausik", "_TAUSIK_COMPLETE").source()
    emit({"shell": shell, "script": script}, script.splitlines())
