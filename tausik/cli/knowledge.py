"""`tausik knowledge`: the shared store."""

from pathlib import Path

import click

from tausik.cli.options import COUNT, project, together
from tausik.cli.output import emit, hint, json_option
from tausik.cli.records import emit_written
from tausik.knowledge import brain, classifier, exchange, sharing
from tausik.knowledge.records import prose
from tausik.replies.records import described, plain

_PATH = click.Path(path_type=Path)
_record = together(
    *(click.option(name, type=COUNT, metavar="ID", help="The record's number.") for name in ("--memory", "--decision")),
    json_option,
)


@click.group()
@json_option
def knowledge() -> None:
    """The store that all your projects share: ~/.tausik-knowledge, or TAUSIK_HOME."""


@knowledge.command()
@together(_record, click.option("--yes", is_flag=True, help="Without this, nothing is written."))
def promote(yes: bool, **named: int | None) -> None:
    """Show a record in full, and copy it to the shared store."""
    record, advice, copy = sharing.promote(project(), *_one_of(named), confirm=yes)
    result = {"record": plain(record), "advice": advice._asdict(), "copy": copy and plain(copy)}
    leaving = record._replace(task=None, about={})
    emit(result, [*described(leaving), f"Advice: {advice}", *([f"Copied as {copy.name}"] if copy else [])])
    if not copy:
        hint("Nothing was written. Add --yes to copy it to the shared store.")


@knowledge.command()
@together(click.argument("text"), json_option)
def classify(text: str) -> None:
    """Advise whether a text is for this project, or for the shared store."""
    advice = classifier.classify(project(), prose("text", text))
    emit(advice._asdict(), [str(advice)])


@knowledge.command()
@_record
def forget(**named: int | None) -> None:
    """Delete a record from the shared store, by its number there."""
    emit_written("Deleted", sharing.forget(*_one_of(named)))


@knowledge.command("import-brain")
@together(click.argument("file", type=_PATH, default=brain.DEFAULT_PATH), json_option)
def import_brain(file: Path) -> None:
    """Import the brain's mirror that TAUSIK 1.8 kept, by default ~/.tausik-brain/brain.db."""
    _emit_added("Imported", brain.import_brain(file.expanduser()))


@knowledge.command()
@click.option("--to", "folder", type=_PATH, required=True, metavar="DIR", help="The folder to write.")
@together(click.option("--redacted", is_flag=True, help="Mask paths, addresses, URLs, names and keys."), json_option)
def export(folder: Path, redacted: bool) -> None:
    """Write the shared store as Markdown files."""
    counts, left = exchange.export(project(), folder.expanduser(), redacted=redacted)
    emit(counts | {"left": left}, [f"Exported to {folder}: {_counted(counts)}"])
    for file in left:
        hint(f"{file} was left in place, although the store has no such record.")


@knowledge.command()
@together(
    click.option("--from", "folder", type=_PATH, required=True, metavar="DIR", help="A folder that `export` wrote."),
    json_option,
)
def restore(folder: Path) -> None:
    """Add the records of an export that the shared store lacks."""
    _emit_added("Restored", exchange.restore(folder.expanduser()))


def _one_of(named: dict[str, int | None]) -> tuple[str, int]:
    given = [(kind, number) for kind, number in named.items() if number is not None]
    if len(given) != 1:
        raise click.UsageError("Give either --memory ID or --decision ID.")
    return given[0]


def _counted(counts: dict[str, int]) -> str:
    return f"memories {counts['memory']}, decisions {counts['decisions']}"


def _emit_added(verb: str, counts: dict[str, int]) -> None:
    emit(counts, [f"{verb}: {_counted(counts)}; already there: {counts['present']}"])
