"""`tausik import`."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tausik.cli.options import project
from tausik.cli.output import emit, hint, json_option, table
from tausik.reasons import counted

if TYPE_CHECKING:
    from tausik.sync.original.importing import Imported


@click.command("import")
@click.argument("path", required=False, type=click.Path(path_type=Path, readable=False))
@json_option
def import_(path: Path | None) -> None:
    """Bring over a database of the original TAUSIK: PATH, or else the one in .tausik, which is kept as a backup."""
    from tausik.sync.original.importing import import_original

    done = import_original(project(), path)
    remarks = {name: [one._asdict() for one in getattr(done, name)] for name in ("changed", "left_behind")}
    emit(done._asdict() | remarks | {"tables": {name: asdict(one) for name, one in done.tables.items()}}, _lines(done))
    if done.needs_init:
        hint("Next: run `tausik init` for the git hooks, and commit what is staged.")


def _lines(done: "Imported") -> Iterator[str]:
    is_news = any(count.added for count in done.tables.values())
    yield f"{'Imported' if is_news else 'Nothing new in'} {done.source}, schema {done.schema or 'unknown'}"
    counts = ([name, count.found, count.added] for name, count in done.tables.items())
    yield from (f"  {line}" for line in table([["table", "found", "added"], *counts]))
    if done.unproven:
        yield f"Closed in the original, so imported and not proven: {counted(done.unproven, 'task')}"
    for heading, rows in (
        ("Renamed, since the slug or number cannot be used here", [[*one.values()] for one in done.renamed]),
        ("Changed", done.changed),
        ("Left behind", done.left_behind),
    ):
        yield from [f"{heading}:", *(f"  {line}" for line in table(rows))] if rows else ()
    yield from (f"Written to {file}: {', '.join(names)}" for file, names in done.settings.items())
    if done.backup:
        yield f"The original's file is kept as {done.backup}"
