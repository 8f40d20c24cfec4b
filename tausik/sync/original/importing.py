"""`tausik import`."""

from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from tausik.config.settings import load_settings
from tausik.errors import TausikError
from tausik.git.commands import require_worktree
from tausik.store.database import ORIGINAL, database_path, reading, writing
from tausik.store.home import HOME_NAME, is_initialised
from tausik.sync.original import activity, cells, journal, knowledge, settings, work
from tausik.sync.original.replacing import backup_for, backups, replacing
from tausik.sync.original.source import opened
from tausik.sync.original.transfer import Count, Remark, Transfer
from tausik.work.setup import initialise


class Imported(NamedTuple):
    source: Path
    schema: str | None  # as it is stamped, which a failed upgrade leaves behind
    backup: Path | None  # if the source was at our own path
    tables: dict[str, Count]
    unproven: int  # tasks here that were closed in the original
    renamed: list[dict[str, Any]]
    changed: list[Remark]
    left_behind: list[Remark]
    settings: dict[str, list[str]]  # file -> what was written to it
    needs_init: bool


def import_original(root: Path, given: Path | None) -> Imported:
    """All of the records, or none. `given` is the database, or a folder that has it."""
    require_worktree(root)
    load_settings(root)  # what would keep the project from being set up is said before anything changes
    file, ours = _source_file(root, given), database_path(root)
    with opened(file.resolve()) as source:
        backup = backup_for(root, source) if file.resolve() == ours.resolve() else None
        with replacing(root, source, backup) if backup else writing(root, precious=True) as db:
            transfer = Transfer(root, source, db)
            for part in (work, journal, knowledge, activity):
                part.bring(transfer)
            (unproven,) = db.execute("SELECT count(imported_at) FROM tasks").fetchone()
            left = list(transfer.left_behind())
        schema = cells.text(source.lookup("meta", "key", "schema_version", "value"))
    carried = settings.carry(root, file.with_name("config.json"))
    needs_init = not is_initialised(root)
    if needs_init or backup:
        initialise(root, hooks=False)
    remarks = transfer.renamed, transfer.changed(), [*left, *carried.left]
    return Imported(file, schema, backup, transfer.counts, unproven, *remarks, carried.written, needs_init)


def _source_file(root: Path, given: Path | None) -> Path:
    ours = database_path(root)
    if given is None:
        file = ours
    elif given.is_dir():
        file = given / ours.name if (given / ours.name).exists() else given / HOME_NAME / ours.name
    else:
        file = given
    is_ours = file.resolve() == ours.resolve()
    # After an import in place, the same command means the same database.
    if is_ours and (kept := list(takewhile(Path.exists, backups(root)))) and not _is_original_in_place(root):
        return kept[-1]
    if not file.is_file():
        fix = "Give the path of the .tausik/tausik.db that TAUSIK 1.x kept."
        raise TausikError("source-missing", f"there is no {file}", fix)
    return file


def _is_original_in_place(root: Path) -> bool:
    try:
        with reading(root):
            return False
    except TausikError as error:
        if error.code != ORIGINAL:
            raise
        return True
