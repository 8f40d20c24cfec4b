"""`tausik init` and `tausik key`."""

import click

from tausik.cli.options import project
from tausik.cli.output import emit, hint, json_option
from tausik.proof import keys
from tausik.work.setup import initialise


@click.command()
@json_option
def init() -> None:
    """Set this project up for tasks, gates and receipts."""
    done = initialise(project())
    state = "was set up already" if done.was_already else "is set up"
    emit(done._asdict(), [f"TAUSIK {state} in {done.root}", f"Your public key, {done.key_id}, is in .tausik/keys"])
    hint('Next: tausik task quick "TITLE" --goal "GOAL" --ac "CRITERION" --start')


@click.group()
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


key.add_command(init)
