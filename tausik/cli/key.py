"""`tausik key`."""

import click

from tausik.cli.output import emit, hint, json_option
from tausik.proof import keys


class _WithInit(click.Group):
    """`key init` is `tausik init`, which takes longer to import than all the rest."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return ["init", *super().list_commands(ctx)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name != "init":
            return super().get_command(ctx, cmd_name)
        from tausik.cli.setup import init

        return init


@click.group(cls=_WithInit)
@json_option
def key() -> None:
    """The key that signs your receipts."""


@key.command()
@json_option
def show() -> None:
    """Print the public key."""
    public = keys.signing_key().public_key()
    pem = keys.as_pem(public).decode()
    emit({"key_id": keys.key_id(public), "public_key": pem}, pem.splitlines())
    hint(f"Its id is {keys.key_id(public)}.")
