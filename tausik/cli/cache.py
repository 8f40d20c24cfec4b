"""`tausik cache`."""

from pathlib import Path

import click

from tausik.cli.options import project
from tausik.cli.output import emit, hint, json_option
from tausik.proof import shards
from tausik.reasons import capped, counted


@click.group()
@json_option
def cache() -> None:
    """Work with the selection cache."""


@cache.command()
@click.argument("folders", nargs=-1, required=True, metavar="DIR...", type=click.Path(path_type=Path))
@json_option
def merge(folders: tuple[Path, ...]) -> int:
    """Join the results of `pytest --tausik-shard` into one run, and into this project's cache."""
    merged = shards.merge(project(), folders)
    found = f"{merged.shards - len(merged.missing)} of {counted(merged.shards, 'shard')}"
    lines = [f"Merged {found}: {merged.ran} ran, {merged.reused} reused, {len(merged.failed)} failed"]
    lines += [f"  {nodeid}" for nodeid in capped(merged.failed)]
    lines += [f"The gate {gate} blocks" for gate in merged.blocking_gates]
    emit(merged._asdict(), [*lines, *([f"The proof is incomplete: {merged.incomplete}"] if merged.incomplete else [])])
    for note in merged.notes:
        hint(f"warning: {note}")
    return int(bool(merged.failed or merged.blocking_gates or merged.incomplete))
