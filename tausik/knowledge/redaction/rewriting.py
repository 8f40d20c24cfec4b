"""`tausik redact`: find the text, overwrite it, wipe what is left of it, and say where it still is."""

import json
import os
import re
import sqlite3
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from tausik.errors import TausikError
from tausik.git.commands import ask, stage
from tausik.knowledge import index, records
from tausik.knowledge.redaction import leftovers, scope, slugs
from tausik.knowledge.redaction.leftovers import Leftover
from tausik.knowledge.redaction.markers import marked
from tausik.knowledge.redaction.matching import Matcher, sifted
from tausik.knowledge.redaction.scope import Column, Rewrite
from tausik.knowledge.redaction.slugs import Slug
from tausik.store.blobs import store_blob
from tausik.store.copies import copy_path
from tausik.store.database import database_path, refusals
from tausik.store.home import HOME_NAME, RECEIPTS, write_whole
from tausik.store.ledger import Ledger, checked_text, insert_row, new_uid, now
from tausik.store.upkeep import wipe

_REVISED = ("epics", "stories", "tasks", "memory", "decisions", "edges")


class Touched(NamedTuple):
    entity: str
    name: str
    field: str
    occurrences: int


class Redacted(NamedTuple):
    applied: bool
    touched: list[Touched]  # empty: no match
    is_wiped: bool | None  # False: another process kept the old pages in use. None in a dry run
    leftovers: list[Leftover]


class _Cell(NamedTuple):
    column: Column
    key: int | str  # a row id, a blob's id, or a receipt's path
    name: str
    value: Any


_RECEIPT = Column("", "prose", scope.receipt, "receipt", "")


def redact(
    root: Path, pattern: str, label: str, reason: str, *, is_regex: bool, apply: bool, export: Callable[[], object]
) -> Redacted:
    """With `apply` the files are wiped even if nothing matches, since they may hold text that was deleted earlier.

    `export` brings the state files up to date, before what is left is looked for.
    """
    matcher = Matcher(pattern, is_regex=is_regex)
    label, reason = _checked_trace(matcher, label, reason)
    if not apply:
        with records.viewing(root) as db:
            changes = _plan(root, db, matcher, label)
            holding = list(slugs.holding(db, matcher)) if db else []
        touched, left = _listed(changes, holding)
        return Redacted(False, touched, None, [*left, *leftovers.find(root, matcher, applied=False)])
    with records.changing(root) as ledger:
        changes = _plan(root, ledger.db, matcher, label)
        holding, why = list(slugs.holding(ledger.db, matcher)), {"label": label, "reason": reason}
        # The trace can never be deleted, so it must not repeat a slug that was made from the text.
        exact = matcher.find(one.name for one, _, _ in changes if not one.name.isdecimal())
        names = dict.fromkeys([*exact, *(one.slug for one in holding)], f"[redacted: {label}]")
        for one, cell, value in changes:
            _overwrite(ledger, cell, value, one._asdict() | why | {"name": names.get(one.name, one.name)})
        touched, left = _listed(changes, holding)
        for old in (one for one in holding if not one.is_signed):
            new = slugs.replace(ledger, old)
            touched = [one._replace(name=new) if (one.entity, one.name) == old[:2] else one for one in touched]
            traced = Touched(old.entity, new, "slug", 1)._asdict() | why
            insert_row(ledger.db, "redactions", {"uid": new_uid(), "at": now(), "record": new, **traced})
        index.catch_up(ledger.db, (index.TASK, index.JOURNAL))
    export()
    is_wiped = wipe(database_path(root), copy_path(root))
    rewritten = [Path(str(cell.key)) for _, cell, _ in changes if cell.column is _RECEIPT]
    if receipts := [*rewritten, *_staged_with_text(root, matcher)]:
        left.append(leftovers.OLD_RECEIPTS)
        try:
            stage(root, receipts)
        except TausikError as error:
            left.append(Leftover("git's index", f"may hold it: {error.message}", "Run `git add .tausik/receipts`."))
    left += leftovers.find(root, matcher, applied=True)
    return Redacted(True, touched, is_wiped, left)


def trace(root: Path, limit: int = 50) -> list[dict[str, Any]]:
    """Newest first."""
    columns = ("at", "entity", "name", "field", "label", "occurrences", "reason")
    with records.viewing(root) as db:
        rows = (
            db.execute(f"SELECT {', '.join(columns)} FROM redactions ORDER BY id DESC LIMIT ?", (limit,)) if db else ()
        )
        return [dict(zip(columns, row, strict=True)) for row in rows]


def _staged_with_text(root: Path, matcher: Matcher) -> list[Path]:
    """A redaction that was cut short has rewritten these receipts, and left their old text in git's index."""
    folder, files = root / HOME_NAME / RECEIPTS, []
    with suppress(TausikError):  # the search of git says what is wrong with it
        listing = ask(root, "ls-files", "-msz", "--", f":(literal){os.path.realpath(folder)}")
        for facts, _, path in (entry.partition("\t") for entry in os.fsdecode(listing).split("\0")[:-1]):
            staged = ask(root, "cat-file", "blob", facts.split()[1]).decode("utf-8-sig", "replace")
            if (file := folder / Path(path).name).exists() and matcher.find(_texts(partial(scope.receipt, staged))):
                files.append(file)
    return files


def _listed(changes: list[tuple[Touched, _Cell, Any]], holding: list[Slug]) -> tuple[list[Touched], list[Leftover]]:
    renamed = [Touched(one.entity, one.slug, "slug", 1) for one in holding if not one.is_signed]
    state = "spells it, and is signed into its receipt"
    fix = "Run `tausik task reopen` on it, delete its receipt, and run this again."
    signed = [Leftover(f"the slug of the closed task {one.slug}", state, fix) for one in holding if one.is_signed]
    return [*(one for one, _, _ in changes), *renamed], signed


def _checked_trace(matcher: Matcher, label: str, reason: str) -> tuple[str, str]:
    label, reason = label.strip(), checked_text("reason", reason)
    if not re.fullmatch(r"[\w .-]{1,64}", label):
        fix = "Name the class of what is redacted, such as internal-host."
        raise TausikError("invalid-label", "a label is up to 64 letters, digits, spaces, dots and hyphens", fix)
    if found := matcher.find([label, reason]):
        message = f"the {'label' if label in found else 'reason'} matches the pattern, and the trace would keep it"
        raise TausikError("trace-quotes-text", message, "Name the class of the text, not the text.")
    return label, reason


def _plan(root: Path, db: sqlite3.Connection | None, matcher: Matcher, label: str) -> list[tuple[Touched, _Cell, Any]]:
    """Each cell that matches, with its new value. All texts go to the matcher at once."""
    cells = [(cell, _texts(partial(cell.column.form, cell.value))) for cell in _cells(root, db, matcher)]
    found = matcher.find(text for _, texts in cells for text in texts)
    matcher.remember(found)
    new = {text: marked(text, where, label) for text, where in found.items()}
    changes = []
    for cell, texts in cells:
        if count := sum(len(found.get(text, ())) for text in texts):
            touched = Touched(cell.column.entity, cell.name, cell.column.name, count)
            changes.append((touched, cell, cell.column.form(cell.value, lambda text: new.get(text, text))))
    return changes


def _texts(visit: Callable[[Rewrite], object]) -> list[str]:
    """None of a value that is not in its form, such as a receipt with conflict markers: it is named as a leftover."""
    texts: list[str] = []

    def note(text: str) -> str:
        texts.append(text)
        return text

    try:
        visit(note)
    except (json.JSONDecodeError, KeyError, TypeError, AttributeError, RecursionError, zlib.error):
        return []
    return texts


def _cells(root: Path, db: sqlite3.Connection | None, matcher: Matcher) -> Iterator[_Cell]:
    """Those that may match."""
    for file in sorted((root / HOME_NAME / RECEIPTS).glob("*.json"), key=str):
        with suppress(OSError, UnicodeDecodeError):
            if matcher.may_be_in(text := file.read_text("utf-8-sig")):
                yield _Cell(_RECEIPT, str(file), file.stem, text)
    for column in (*scope.COLUMNS, *scope.BLOBS) if db else ():
        table, name = column.table, column.name
        query = f"SELECT rowid, {column.shown}, {name} FROM {table} WHERE {name} IS NOT NULL"
        if column in scope.BLOBS:
            query = (
                f"SELECT blobs.id, min({table}.{column.shown}), data FROM {table} JOIN blobs ON blobs.id = {name}"
                " GROUP BY blobs.id"
            )
        assert db is not None
        for key, shown, value in sifted(db.execute(query), matcher.may_be_in):
            yield _Cell(column, key, str(shown), value)


def _overwrite(ledger: Ledger, cell: _Cell, value: Any, traced: dict[str, Any]) -> None:
    db, table, name = ledger.db, cell.column.table, cell.column.name
    has_uid = table in (*_REVISED, "journal")
    record = (
        db.execute(f"SELECT uid FROM {table} WHERE id = ?", (cell.key,)).fetchone()[0] if has_uid else traced["name"]
    )
    insert_row(db, "redactions", {"uid": new_uid(), "at": now(), "record": record, **traced})
    if cell.column is _RECEIPT:
        with refusals(Path(str(cell.key))):
            write_whole(Path(str(cell.key)), value.encode("utf-8", "backslashreplace"))
    elif cell.column in scope.BLOBS:
        db.execute(f"UPDATE {table} SET {name} = ? WHERE {name} = ?", (store_blob(db, value), cell.key))
        db.execute("DELETE FROM blobs WHERE id = ?", (cell.key,))
    elif table in _REVISED:
        ledger.revise_row(table, "id", cell.key, **{name: value})
    else:
        revision = ", revision = revision + 1" if has_uid else ""
        db.execute(f"UPDATE {table} SET {name} = ?{revision} WHERE rowid = ?", (value, cell.key))
