"""`tausik task`. What needs git or a key is imported by its command, so that reading a task stays quick."""

from pathlib import Path
from typing import Any

import click

from tausik.cli.options import ListsCommand, emit_listing, project, task_slugs, together, view_options
from tausik.cli.output import emit, emit_reply, hint, json_option
from tausik.replies.tasks import in_full, journal_of, logged, plain, said, started, steps_of
from tausik.work import editing, tasks
from tausik.work.listing import View
from tausik.work.tasks import STATUSES


@click.group()
@json_option
def task() -> None:
    """Tasks: write one down, start it, and close it on proof."""


task.command_class = ListsCommand
_slug = together(click.argument("slug", shell_complete=task_slugs), json_option)
_fields = together(
    click.option("--goal", help="What is true when it is done."),
    click.option("--ac", "--acceptance-criteria", "criteria", multiple=True, help="A criterion. Repeat for more."),
    click.option("--scope-paths", multiple=True, metavar="PATH...", help="All that it may change, from the root."),
    click.option("--story", help="The story that it belongs to."),
    click.option("--role", help="Who it is for, to filter by."),
    click.option("--stack", help="The technology, to filter by."),
    click.option(
        "--complexity",
        type=click.Choice(["simple", "medium", "complex"], case_sensitive=False),
        help="How hard it is, to filter by.",
    ),
    click.option("--defect-of", metavar="SLUG", help="The task whose fault this one mends."),
    click.option("--ticket", "tracker_refs", multiple=True, help="Such as github#7. Repeat for more."),
    click.option("--scope", help="In words."),
    click.option("--scope-exclude", help="In words."),
    click.option("--relevant-files", multiple=True, metavar="PATH...", help="Files to read. Nothing enforces it."),
    click.option("--rollback-plan", help="How to undo it."),
)
_evidence = together(
    click.option("--evidence", multiple=True, help='"AC-1: NODEID", or "AC-2: manual: WHAT WAS CHECKED". Repeat it.'),
    click.option("--waive", multiple=True, metavar="CODE", help="Let this reason for refusal pass."),
    click.option("--because", multiple=True, help="Why. One for each --waive; the receipt shows it."),
)


@task.command()
@together(click.argument("title"), click.option("--slug", help="Made from the title if not given."), _fields)
@click.option("--start", is_flag=True, help="Start it at once.")
@json_option
def add(title: str, slug: str | None, start: bool, **fields: Any) -> None:
    """Write a task down. `task quick` is the same."""
    if start:
        from tausik.work.lifecycle import add_and_start

        emit_reply(started(project(), add_and_start(project(), title, slug, **_given(fields))))
    else:
        emit_reply(said(editing.add(project(), title, slug, **_given(fields)), "Added"))


task.add_command(ListsCommand("quick", callback=add.callback, params=add.params, help="Make a task in one line."))


@task.command()
@together(_slug, click.option("--title", help="A new title."), _fields)
def update(slug: str, **fields: Any) -> None:
    """Change a task's fields. A list is replaced whole, and an empty value clears a field."""
    if not _given(fields):
        raise click.UsageError("Give a field to change.")
    emit_reply(said(editing.update(project(), slug, **_given(fields)), "Updated"))


@task.command()
@_slug
def start(slug: str) -> None:
    """Claim a task for this worktree, and record its baseline."""
    from tausik.work import lifecycle

    emit_reply(started(project(), lifecycle.start(project(), slug)))


@task.command()
@_slug
def show(slug: str) -> None:
    """Show a task, with its journal and the memory that bears on it."""
    emit_reply(in_full(project(), slug))


@task.command("list")
@click.option("--status", help=f"Any of {', '.join(STATUSES)}, with commas between.")
@together(
    click.option("--story", help="Only those that have this one."),
    click.option("--epic", help="Only those that have this one."),
    click.option("--role", help="Only those that have this one."),
    click.option("--stack", help="Only those that have this one."),
)
@view_options
def list_(status: str | None, **options: Any) -> None:
    """List tasks. Above 25, count them by status and role."""
    status = status and status.lower().replace(" ", "")
    if status is not None and not set(status.split(",")) <= set(STATUSES):
        raise click.BadParameter(f"choose from {', '.join(STATUSES)}", param_hint="--status")
    view = View(*(options.pop(name) for name in View._fields))

    def cells(row: dict[str, Any]) -> list[object]:
        return [row["slug"], tasks.state_of(row), row["role"], row["story"], row["title"]]

    emit_listing(tasks.every(project(), view, status=status, **options), "tasks", cells)


@task.command("next")
@json_option
def next_() -> None:
    """Name the task to work on: the active one, or the oldest that waits for nothing."""
    found = tasks.next_up(project())
    emit({"task": found and plain(found)}, [f"{found.slug}  {found.status}  {found.title}"] if found else [])
    if not found:
        hint("No task is ready.")


@task.command()
@together(
    _slug,
    click.argument("message"),
    click.option("--phase", type=click.Choice(editing.PHASES), help="The part of the work that it is about."),
)
def log(slug: str, message: str, phase: str | None) -> None:
    """Add a line to the journal. One that reads "AC-1: NODEID" is evidence."""
    editing.log(project(), slug, message, phase)
    emit_reply(logged(slug))


@task.command()
@_slug
def logs(slug: str) -> None:
    """Show the journal."""
    journal = tasks.show(project(), slug).journal
    emit({"journal": journal}, journal_of(journal))


@task.command()
@together(_slug, click.argument("steps", nargs=-1, required=True))
def plan(slug: str, steps: tuple[str, ...]) -> None:
    """Set the steps of the plan. The task closes only when all are done."""
    planned = editing.set_plan(project(), slug, steps)
    emit(plain(planned), steps_of(planned))


@task.command()
@together(_slug, click.argument("number", type=int))
def step(slug: str, number: int) -> None:
    """Mark step NUMBER of the plan as done."""
    planned = editing.finish_step(project(), slug, number)
    emit(plain(planned), steps_of(planned))


@task.command()
@together(
    _slug,
    click.option("--after", multiple=True, required=True, metavar="SLUG", help="A task to wait for. Repeat for more."),
)
@click.option("--remove", is_flag=True, help="Wait for it no longer.")
def depends(slug: str, after: tuple[str, ...], remove: bool) -> None:
    """Make a task wait for another."""
    editing.depend(project(), slug, after, remove=remove)
    emit({"slug": slug}, [f"{slug} {'no longer waits' if remove else 'waits'} for {', '.join(after)}"])


@task.command()
@together(_slug, click.option("--reason", required=True, help="What stands in the way."))
def block(slug: str, reason: str) -> None:
    """Put a task aside. It keeps its baseline."""
    from tausik.work import lifecycle

    emit_reply(said(lifecycle.block(project(), slug, reason), "Blocked"))


@task.command()
@_slug
def unblock(slug: str) -> None:
    """Take a blocked task up again."""
    from tausik.work import lifecycle

    emit_reply(said(lifecycle.unblock(project(), slug), "Unblocked"))


@task.command()
@_slug
def unclaim(slug: str) -> None:
    """Free a task for any worktree to start."""
    from tausik.work import lifecycle

    emit_reply(said(lifecycle.unclaim(project(), slug), "Unclaimed"))


@task.command()
@together(_slug, click.option("--reason", required=True, help="Why it is no longer wanted."))
def obsolete(slug: str, reason: str) -> None:
    """End a task that is no longer wanted. It does not count as done."""
    from tausik.work import lifecycle

    emit_reply(said(lifecycle.make_obsolete(project(), slug, reason), "Made obsolete:"))


@task.command()
@together(_slug, click.option("--reason", help="Why, for the journal."))
def reopen(slug: str, reason: str | None) -> None:
    """Put a done or obsolete task back into planning."""
    from tausik.work import lifecycle

    emit_reply(said(lifecycle.reopen(project(), slug, reason), "Reopened"))


@task.command()
@_slug
def delete(slug: str) -> None:
    """Delete a task that is not done, with its journal."""
    editing.delete(project(), slug)
    emit({"slug": slug}, [f"Deleted {slug}"])


@task.command()
@together(_slug, _evidence, click.option("--evidence-json", help='{"ac_evidence": [{"n": 1, "evidence": "NODEID"}]}'))
@click.option("--ac-verified", is_flag=True, hidden=True, expose_value=False)  # a claim, where we want proof
def done(slug: str, evidence: tuple[str, ...], evidence_json: str | None, **waivers: tuple[str, ...]) -> None:
    """Run what is pending, and close the task if it is proven. Otherwise give every reason."""
    from tausik.replies.receipts import closed
    from tausik.work.closing import close
    from tausik.work.evidence import from_json

    cited = [*evidence, *(from_json(evidence_json) if evidence_json is not None else ())]
    emit_reply(closed("Closed", close(project(), slug, cited, _waivers(**waivers)), Path.cwd()))


@task.command()
@together(_slug, _evidence)
def reprove(slug: str, evidence: tuple[str, ...], **waivers: tuple[str, ...]) -> None:
    """Prove a done task on the present content, as after a rebase, and sign its receipt again."""
    from tausik.replies.receipts import closed
    from tausik.work import closing

    emit_reply(closed("Signed again:", closing.reprove(project(), slug, evidence, _waivers(**waivers)), Path.cwd()))


def _waivers(waive: tuple[str, ...], because: tuple[str, ...]) -> dict[str, str]:
    if len(waive) != len(because):
        raise click.UsageError("Give one --because for each --waive.")
    return dict(zip(waive, because, strict=True))


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value not in (None, ())}
