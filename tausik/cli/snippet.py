"""`tausik snippet`."""

import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from tausik.cli.options import project
from tausik.cli.output import emit, json_option
from tausik.coherence import clones
from tausik.coherence.clones import Clones
from tausik.reasons import capped, counted

_WORTH_A_BAR = 200  # files


@click.group()
@json_option
def snippet() -> None:
    """Code that is written more than once."""


@snippet.command()
@click.option("--path", metavar="PATH", help="Only this file or folder.")
@click.option(
    "--threshold", type=click.IntRange(1), default=10, show_default=True, metavar="N", help="The fewest lines."
)
@json_option
def detect(path: str | None, threshold: int) -> None:
    """Find functions and classes that differ only in their names and literals."""
    root = project()
    under = Path(os.path.relpath(os.path.realpath(path), os.path.realpath(root))).as_posix() if path else "."
    if under.partition("/")[0] == "..":
        raise click.BadParameter(f"{path} is outside the project", param_hint="--path")
    found = clones.detect(root, under, threshold, _shown)
    clusters = [one._asdict() | {"members": [member._asdict() for member in one.members]} for one in found.clusters]
    emit(found._asdict() | {"clusters": clusters}, _lines(found))


def _shown(paths: Sequence[str]) -> Iterator[str]:
    if len(paths) < _WORTH_A_BAR or not sys.stderr.isatty():
        yield from paths
        return
    with click.progressbar(paths, label="Reading", file=sys.stderr) as bar:
        yield from bar


def _lines(found: Clones) -> Iterator[str]:
    for cluster in found.clusters:
        yield f"{len(cluster.members)} copies of {counted(cluster.members[0].lines, 'line')}{' (new)' * cluster.is_new}"
        yield from capped([f"    {one.path}:{one.line} {one.name}" for one in cluster.members])
    new = sum(cluster.is_new for cluster in found.clusters)
    yield f"{counted(len(found.clusters), 'cluster')}, {new} new, in {counted(found.files, 'file')}"
    yield from (f"Not examined: {line}" for line in capped(found.not_examined, 10))
