"""What the commands for memories and decisions share."""

import os

import click

from tausik.cli.output import emit_reply
from tausik.knowledge.records import Written
from tausik.replies.records import written

tags_option = click.option("--tags", multiple=True, metavar="TAG...", help="Words to find it by.")
task_option = click.option("--task", metavar="SLUG", help="By default, the one that this worktree is working on.")
about_option = click.option(
    "--about",
    multiple=True,
    metavar="PATH[::NAME]",
    callback=lambda _context, _option, places: tuple(map(_located, places)),
    help="A file, function or test that it is about. Repeat for more.",
)
global_option = click.option("--global", "shared", is_flag=True, help="In the shared store, and not in the project.")


def emit_written(verb: str, done: Written) -> None:
    emit_reply(written(verb, done))


def _located(place: str) -> str:
    """A path may be from the current folder, as a shell completes it, or from the project's root."""
    path, separator, name = place.partition("::")
    return os.path.abspath(path) + separator + name if os.path.exists(path) else place
