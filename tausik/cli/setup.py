"""`tausik init` and `tausik key`."""

import click

from tausik.cli.options import project
from tausik.cli.output import emit, hint, json_option
from tausik.cli.state import start_sharing
from tausik.config.hooks import CONFIG
from tausik.proof import keys
from tausik.work.hooking import Hooked
from tausik.work.setup import initialise, remove_hooks


@click.command()
@click.option("--no-hooks", is_flag=True, help="Leave the git hooks as they are.")
@click.option("--remove", is_flag=True, help="Take the git hooks out again. Tasks, keys and receipts stay.")
@click.option("--share", is_flag=True, help="Publish tasks and memory, through git, to whoever reads the repository.")
@json_option
def init(no_hooks: bool, share: bool, remove: bool) -> None:
    """Set this project up for tasks, gates and receipts, and install the git hooks."""
    if remove and share:
        raise click.UsageError("--share does not go with --remove.")
    if remove and no_hooks:
        raise click.UsageError("--remove takes out the hooks, and --no-hooks leaves them.")
    if remove:
        removed = remove_hooks(project())
        emit(
            removed._asdict(),
            [
                "Removed the hooks from the whole repository"
                if removed.changed_config or removed.stages
                else "No hook to remove"
            ],
        )
        _hint_staging(removed)
        return
    done = initialise(project(), hooks=not no_hooks)
    state = "was set up already" if done.was_already else "is set up"
    lines = [f"TAUSIK {state} in {done.root}", f"Your public key, {done.key_id}, is in .tausik/keys"]
    if hooks := done.hooks:
        lines.append(f"The git hooks are {f'NOT installed: {hooks.problem}' if hooks.problem else 'installed'}")
    shared = start_sharing(done.root, lines) if share else {}
    emit(done._asdict() | shared | {"hooks": hooks and hooks._asdict()}, lines)
    if hooks:
        _hint_staging(hooks)
    hint('Next: commit what is staged, then: tausik task quick "TITLE" --goal "GOAL" --ac "CRITERION" --start')


def _hint_staging(hooks: Hooked) -> None:
    if hooks.unstaged:
        hint(f"{CONFIG} has edits of yours too, so it is not staged. Run `git add {CONFIG}`.")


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
