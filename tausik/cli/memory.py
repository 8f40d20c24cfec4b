"""`tausik memory`. Each command imports what it needs, since agents call `add` and `search` all the time."""

from typing import Any

import click

from tausik.cli.options import COUNT, ListsCommand, limit_option, project, together
from tausik.cli.output import emit, hint, json_option, table
from tausik.cli.records import about_option, emit_written, global_option, tags_option, task_option
from tausik.cli.search import emit_found, query_command
from tausik.knowledge.records import INFERRED, PROVENANCES, Written, one_line
from tausik.replies import records
from tausik.replies.records import plain

_GRAPH = ("link", "unlink", "related", "graph")


class MemoryGroup(click.Group):
    command_class = ListsCommand

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted([*self.commands, *_GRAPH])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _GRAPH:
            return self.commands.get(cmd_name)
        from tausik.cli import graph

        command: click.Command = getattr(graph, cmd_name)
        return command


@click.group(cls=MemoryGroup)
@json_option
def memory() -> None:
    """What the project has learned: patterns, gotchas, conventions, context and dead ends."""


_number = together(click.argument("number", metavar="ID", type=COUNT), json_option)


@memory.command()
@together(click.argument("type_", metavar="TYPE"), click.argument("title"), click.argument("content"))
@together(tags_option, task_option, about_option, global_option, json_option)
@click.option("--provenance", default=INFERRED, metavar="|".join(PROVENANCES), help="How it is known.")
def add(**given: Any) -> None:
    """Record a memory. TYPE is pattern, gotcha, convention, context or dead_end."""
    from tausik.knowledge import memory

    emit_written("Recorded", memory.add(project(), **given))


@memory.command("list")
@click.option("--type", "type_", metavar="TYPE", help="Only those of this type.")
@click.option("--include-archived", "archived", is_flag=True, help="Archived ones too.")
@together(limit_option(50), global_option, json_option)
def list_(shared: bool, **filters: Any) -> None:
    """List memories, newest first."""
    from tausik.knowledge import memory

    found = memory.every(None if shared else project(), **filters)
    emit({"memories": list(map(plain, found))}, records.listed(found))
    if not found:
        hint("No memories.")


@query_command
def search(**asked: Any) -> None:
    """Search the memories of the project and of the shared store."""
    emit_found(scope="memory", **asked)


memory.add_command(search)


@memory.command()
@together(_number, global_option)
def show(number: int, shared: bool) -> None:
    """Show all of a memory, even an archived one."""
    from tausik.knowledge import memory

    record, changed = memory.show(None if shared else project(), number), []
    if record.task:
        from tausik.work.learning import changed_so_far

        changed = [place for place in changed_so_far(project(), record) if place not in record.about]
    record = record._replace(about=record.about | dict.fromkeys(changed))
    emit(plain(record), records.described(record))
    if record.staleness:
        hint(f"If it still holds, run `tausik memory edit {number} --about PATH[::NAME]` to anchor it anew.")


@memory.command()
@together(
    _number,
    click.option("--title", help="A new title."),
    click.option("--content", help="A new text."),
    tags_option,
    about_option,
)
def edit(number: int, **fields: Any) -> None:
    """Rewrite a memory. Tags and anchors are replaced whole, and an empty value clears them."""
    from tausik.knowledge import memory

    if not (given := {name: value for name, value in fields.items() if value not in (None, ())}):
        raise click.UsageError("Give a field to change.")
    emit_written("Updated", memory.edit(project(), number, **given))


@memory.command()
@_number
def delete(number: int) -> None:
    """Delete a memory."""
    from tausik.knowledge import memory

    emit_written("Deleted", Written(memory.delete(project(), number), []))


@memory.command()
@click.option("--before", "age", required=True, metavar="DURATION", help="Such as 90d, 12w, 2m or 1y.")
@together(click.option("--confirm", is_flag=True, help="Without this, nothing is changed."), json_option)
def archive(age: str, confirm: bool) -> None:
    """Hide old memories from lists and searches."""
    from tausik.knowledge import memory

    done = memory.archive(project(), age, confirm=confirm)
    heading = f"{'Archived' if confirm else 'Would archive'} {len(done.memories)}, made before {done.before}"
    rows = ([f"  {one['type']} #{one['id']}", one["created_at"], one_line(one["title"])] for one in done.memories)
    emit(done._asdict(), [heading, *table(rows)])
    if done.memories and not confirm:
        hint("Add --confirm to do it.")


@memory.command()
@_number
def unarchive(number: int) -> None:
    """Bring an archived memory back."""
    from tausik.knowledge import memory

    emit_written("Brought back", Written(memory.unarchive(project(), number), []))


@memory.command()
@together(
    click.option("--threshold", type=float, default=0.85, show_default=True, help="How alike a pair must be, up to 1."),
    limit_option(200),
    json_option,
)
def dedupe(threshold: float, limit: int) -> None:
    """List the pairs of near-duplicates, the most alike first. It changes nothing."""
    from tausik.knowledge import duplicates

    found = duplicates.find(project(), threshold, limit)
    rows = (
        [
            f"{pair.ratio:.3f}",
            pair.type,
            *(f"#{id_} {one_line(title, 50)}" for id_, title in zip(*pair[2:], strict=True)),
        ]
        for pair in found.pairs
    )
    emit(found._asdict() | {"pairs": [pair._asdict() for pair in found.pairs]}, table(rows))
    if found.has_more or not found.pairs:
        hint("There are more: raise --limit." if found.has_more else f"No near-duplicates among {found.examined}.")


@memory.command()
@click.option(
    "--max-decisions", "decisions", type=COUNT, default=5, show_default=True, metavar="N", help="The most decisions."
)
@click.option(
    "--max-conventions",
    "conventions",
    type=COUNT,
    default=10,
    show_default=True,
    metavar="N",
    help="The most conventions.",
)
@click.option(
    "--max-deadends", "dead_ends", type=COUNT, default=5, show_default=True, metavar="N", help="The most dead ends."
)
@click.option(
    "--max-lines", "lines", type=COUNT, default=50, show_default=True, metavar="N", help="The most lines in all."
)
@json_option
def block(**limits: int) -> None:
    """Print the newest decisions, conventions and dead ends as Markdown, for an agent's context."""
    from tausik.knowledge import summaries

    lines = summaries.block(project(), **limits)
    emit({"markdown": "\n".join(lines)}, lines)
    if not lines:
        hint(
            "No decision, convention or dead end fits the limits. One takes 3 lines."
            if limits["lines"] < 3
            else "No decision, convention or dead end to show."
        )


@memory.command()
@together(
    click.option("--last", type=COUNT, default=50, show_default=True, metavar="N", help="How many lines to read."),
    json_option,
)
def compact(last: int) -> None:
    """Sum up the last N lines of the journal: tasks, phases, recurring words and files."""
    from tausik.knowledge import summaries

    found = summaries.compact(project(), last)
    emit(found._asdict(), found.markdown())
    if not found.lines:
        hint("The journal is empty.")
