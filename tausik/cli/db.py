"""`tausik db`."""

import click

from tausik.cli.options import project
from tausik.cli.output import emit, json_option
from tausik.store import upkeep


@click.group()
@json_option
def db() -> None:
    """Look after the database."""


@db.command()
@json_option
def restore() -> None:
    """Bring back a lost or damaged database from the copy in git's folder."""
    aside = upkeep.restore(project())
    emit({"damaged": aside}, ["Restored the database", *([f"The damaged one is at {aside}"] if aside else [])])


@db.command()
@click.option("--keep", type=click.IntRange(0), default=1, show_default=True, metavar="N", help="How many to keep.")
@json_option
def prune(keep: int) -> None:
    """Delete all but the newest N of the backups made before migrations."""
    deleted = upkeep.prune(project(), keep)
    emit({"deleted": deleted}, [f"Deleted {file}" for file in deleted] or ["No backup to delete"])
