"""Fields that two people have changed. Both values are kept until somebody chooses."""

import json
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from tausik.errors import TausikError
from tausik.knowledge import records
from tausik.knowledge.records import KINDS, one_line
from tausik.reasons import Reason
from tausik.sync import closures, histories, pending
from tausik.sync.applying import Change, apply
from tausik.sync.histories import Known
from tausik.sync.shapes import DELETED, SHAPES, TASK
from tausik.sync.sources import WorkTree
from tausik.work.records import book


class Conflict(NamedTuple):
    kind: str
    name: str  # a slug, or a number
    field: str
    values: list[Any]  # the one in force is first
    overruled: Any = None  # written here while the field was redacted elsewhere

    @property
    def reason(self) -> Reason:
        record = f"{self.kind} {'#' * (self.kind in KINDS)}{self.name}"
        command = f"tausik state resolve {self.kind} {self.name} {self.field}"
        if self.field == DELETED:
            message = f"{record} was deleted in one clone and changed in another, so it is kept"
            return Reason("state-conflict", message, f"Delete it again, or run `{command}`.")
        details = [f"{number}. {_shown(value)}" for number, value in enumerate(self.values, 1)]
        if self.overruled is not None:
            message = f"the {self.field} of {record} was redacted in another clone; the change made here is put aside"
            fix = (
                f"`tausik state conflicts --json` has it. Make it again without the redacted text, and run `{command}`."
            )
            return Reason("state-conflict", message, fix, details)
        message = f"the {self.field} of {record} was changed in two places; both values are kept, and 1 is in force"
        return Reason("state-conflict", message, f"Run `{command} --keep N`, or give it a new value.", details)


def of(known: Known) -> Iterator[Conflict]:
    page = known.page
    for field in dict.fromkeys([*page.conflicts, *known.aside]):
        name = known.name.partition(" ")[2].removeprefix("#")
        yield Conflict(page.kind, name, field, page.field(field).values, known.aside.get(field))


def standing(db: sqlite3.Connection | None) -> list[Conflict]:
    if db is None:
        return []
    keys = db.execute("SELECT kind, uid FROM synced WHERE is_disputed ORDER BY kind, uid").fetchall()
    return [conflict for key in keys if (known := histories.load(db, *key)) for conflict in of(known)]


def every(root: Path) -> list[Conflict]:
    with records.viewing(root) as db:
        return standing(db)


def resolve(root: Path, kind: str, name: str, field: str, keep: int) -> Conflict:
    with book(root) as ledger:
        column, name = "id" if kind in KINDS else "slug", name.removeprefix("#")
        row = ledger.db.execute(f"SELECT uid FROM {SHAPES[kind].table} WHERE {column} = ?", (name,)).fetchone()
        known = row and histories.load(ledger.db, kind, row[0])
        found = next((one for one in of(known) if one.field == field), None) if known else None
        if not known or not found or not 1 <= keep <= len(found.values):
            problem = f"has no value {keep}" if found else "is in no conflict"
            raise TausikError("no-conflict", f"the {field} of {kind} {name} {problem}", "Run `tausik state conflicts`.")
        chosen = None if field == DELETED else found.values[keep - 1]
        aside = {other: value for other, value in known.aside.items() if other != field}
        page = known.page.with_field(field, known.page.field(field).replaced_by([chosen]))
        apply(ledger, [Change(known._replace(aside=aside), page)])
        pending.add(ledger, kind, page.uid)
        if kind == TASK:
            closures.settle(root, ledger.db, WorkTree(root), [page.uid])
        return found._replace(values=[chosen], overruled=None)


def _shown(value: Any) -> str:
    return one_line(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False), 200)
