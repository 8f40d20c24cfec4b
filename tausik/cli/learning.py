"""`tausik dead-end` and `tausik explore`."""

from typing import Any

import click

from tausik.cli.options import COUNT, ListsCommand, project, together
from tausik.cli.output import emit, hint, json_option
from tausik.cli.records import about_option, emit_written, tags_option, task_option
from tausik.knowledge import explorations
from tausik.knowledge.explorations import DEFAULT_MINUTES, Exploration
from tausik.knowledge.records import one_line


@click.command("dead-end", cls=ListsCommand)
@together(click.argument("approach"), click.argument("reason"), task_option, tags_option, about_option, json_option)
def dead_end(**given: Any) -> None:
    """Record an approach that failed, and why."""
    from tausik.work import learning

    emit_written("Recorded", learning.dead_end(project(), **given))


@click.group()
@json_option
def explore() -> None:
    """Set time aside to find something out."""


@explore.command()
@click.option(
    "--time-limit",
    type=COUNT,
    default=DEFAULT_MINUTES,
    show_default=True,
    metavar="MINUTES",
    help="How long it is meant to take.",
)
@together(click.argument("title"), json_option)
def start(title: str, time_limit: int) -> None:
    """Start an exploration."""
    _emit("Exploring", explorations.start(project(), title, time_limit))


@explore.command()
@click.option("--summary", help="What was found.")
@together(click.option("--create-task", is_flag=True, help="Make a task, with the summary as its goal."), json_option)
def end(summary: str | None, create_task: bool) -> None:
    """End the exploration."""
    from tausik.work import exploring

    ended = exploring.end(project(), summary, create_task=create_task)
    _emit("Explored", ended, *([f"Added {ended.task}"] if ended.task else []))


@explore.command()
@json_option
def current() -> None:
    """Show the exploration, and the time that it has taken."""
    if found := explorations.current(project()):
        _emit("Exploring", found)
    else:
        emit({"exploration": None}, [])
        hint("This worktree is exploring nothing.")


def _emit(verb: str, found: Exploration, *more: str) -> None:
    time = f"{found.elapsed} of {found.time_limit} minutes{', over the limit' if found.is_overdue else ''}"
    emit({"exploration": found._asdict()}, [f"{verb}: {one_line(found.title)} ({time})", *more])
