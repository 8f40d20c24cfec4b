"""The use cases: `init --share`, `state export`, `state import`, and git's merge of a state file."""

import sqlite3
from pathlib import Path
from typing import TYPE_CHECKING

from tausik.errors import TausikError
from tausik.git.commands import stage
from tausik.knowledge.records import viewing
from tausik.store.database import refusals
from tausik.store.home import SHARING_MARK, is_sharing, share_home, write_whole
from tausik.sync import exporting, histories, pending, sources, stamps, trunk
from tausik.sync.exporting import Exported
from tausik.sync.pages import join
from tausik.sync.pending import Key
from tausik.sync.pickup import pick_up, register_driver
from tausik.sync.printing import printed
from tausik.sync.sources import FOLDER, WorkTree
from tausik.work.records import book, require_init

if TYPE_CHECKING:
    from tausik.sync.importing import Imported

_ATTRIBUTES = b"# TAUSIK shares its records through this folder while this file is here.\n"
_ATTRIBUTES += b"*.md text eol=lf merge=tausik\n"


def share(root: Path) -> Exported:
    """Safe to run again. Publishes every record to whoever reads the repository."""
    report = Exported()
    with book(root) as records:
        was_sharing = is_sharing(root)
        if not was_sharing:
            write_whole(root / SHARING_MARK, _ATTRIBUTES)
        stage(root, [share_home(root), root / SHARING_MARK])
        stamps.set_arrivals(records.db, stamps.arrivals(records.db) or [])
        keys = _keys(root, records.db, report, everything=not was_sharing)
        for key in () if was_sharing else keys:  # so that a file which is there already is staged too
            pending.add(records, *key)
        exporting.write(records, keys, report, may_join=False)
    register_driver(root)
    return report


def export(root: Path, *, check: bool = False, out: Path | None = None) -> Exported:
    """With `check`, nothing is written. `out` is a folder for a copy of every record."""
    report, is_copy = Exported(), out is not None and out.resolve() != (root / FOLDER).resolve()
    folder = out.resolve().as_posix() if out and is_copy else FOLDER
    everything = is_copy or not is_sharing(root)
    if check:
        with viewing(root) as db:
            if db:
                exporting.check(root, db, _keys(root, db, report, everything=everything), report, folder)
    else:
        with book(root) as records:
            keys = _keys(root, records.db, report, everything=everything)
            exporting.write(records, keys, report, folder, may_join=False)
    return report


def export_changes(root: Path) -> Exported:
    """Only those made in this worktree."""
    report = Exported()
    with book(root) as records:
        exporting.write(records, pending.split(root, records.db)[0], report, may_join=True)
    return report


def import_(root: Path, *, dry_run: bool = False, confirm: bool = False) -> "Imported":
    """Every file of the work tree. Off the default branch, deletions and redactions need `confirm`."""
    from tausik.sync import importing

    require_init(root)
    is_default = trunk.find(root).is_checked_out
    if dry_run:
        return importing.preview(root, WorkTree(root), may_destroy=confirm or is_default)
    report = (pick_up(root) if is_sharing(root) else None) or importing.Imported()
    report.read, report.edited = 0, []  # each file is read again
    report.problems = [one for one in report.problems if one.code != "state-invalid"]
    with book(root) as records:
        on = None if is_default else histories.carrier(root)
        importing.absorb(records, WorkTree(root), report, branch=on, may_destroy=confirm or is_default)
        # They get their new versions, or the next edit by hand would look like a rival of this one.
        restamped = Exported()
        exporting.write(records, set(report.edited), restamped, may_join=True)
        report.problems += restamped.problems
    importing.finish(root, report)
    return report


def merge(path: str, ours: Path, theirs: Path) -> None:
    """Into `ours`. No base is needed, since each side names the versions that it has seen."""
    from tausik.sync.parsing import parsed

    kind = sources.kind_of("/".join(path.split("/")[-2:]))
    pages = [parsed(kind, path, sources.read(file)) for file in (ours, theirs)] if kind else []
    if not pages or pages[0].uid != pages[1].uid:
        raise TausikError("state-invalid", f"the two sides of {path} are not one record", "Merge it by hand.")
    with refusals(ours):
        ours.write_bytes(printed(join(*pages)))


def _keys(root: Path, db: sqlite3.Connection, report: Exported, *, everything: bool) -> set[Key]:
    """What this branch is to carry: all but the changes that belong to another branch or worktree."""
    carriers = exporting.every_key(db)
    own, others = pending.split(root, db)
    if everything:
        return own.union(carriers)
    foreign = trunk.foreign_branches(root, trunk.find(root))
    elsewhere = {key for key, branch in carriers.items() if key in others or branch in foreign} - own
    report.elsewhere = len(elsewhere)
    return own.union(carriers) - elsewhere
