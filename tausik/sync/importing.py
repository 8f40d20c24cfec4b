"""From state files into the database."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from tausik.errors import TausikError
from tausik.knowledge import records
from tausik.reasons import Reason
from tausik.store.copies import copy_path
from tausik.store.database import database_path, own_changes
from tausik.store.upkeep import wipe
from tausik.sync import closures, conflicts, histories, pending
from tausik.sync.applying import Change, apply
from tausik.sync.histories import Known
from tausik.sync.pages import UID_IN_NAME, Page, join, redacted_between
from tausik.sync.parsing import parsed
from tausik.sync.pending import Key
from tausik.sync.sources import Commit, Source, kind_of
from tausik.sync.versions import OVERRULED
from tausik.work.records import Book

_COPY = "To make a new record from a copy, delete its uid, its journal and its versions."


@dataclass
class Imported:
    read: int = 0  # files
    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    redacted: list[str] = field(default_factory=list)
    unproven: list[str] = field(default_factory=list)
    edited: list[Key] = field(default_factory=list)  # by hand
    problems: list[Reason] = field(default_factory=list)

    @property
    def changes(self) -> dict[str, list[str]]:
        return {how: names for how in ("added", "updated", "deleted", "redacted") if (names := getattr(self, how))}


def preview(root: Path, source: Source, *, may_destroy: bool) -> Imported:
    report = Imported()
    with records.viewing(root) as db:
        changes = [change for change, _ in _plan(db, source, report) if change.page != change.old.page]
    for old, page in _allowed(changes, report, may_destroy):
        _count(report, old, page, old._replace(page=page).name)
    return report


def absorb(book: Book, source: Source, report: Imported, *, branch: str | None, may_destroy: bool) -> None:
    """`branch` carries the source. None stands for the default branch."""
    db, here, changes = book.db, histories.carrier(book.root), []
    own_changes(book.root, db)  # as those that `tausik import` has left to whoever comes first
    for (old, page), arrived in _plan(db, source, report):
        has_more = page != arrived
        if page != old.page:
            aside = {} if page.is_gone else {**old.aside, **_overruled(old.page, page)}
            changes.append(Change(old._replace(branch=branch or old.branch if has_more else branch, aside=aside), page))
            # A merge has taken one side of the file, so what this branch had added is written again.
            if has_more and old.branch == here and old.row:
                pending.add(book, page.kind, page.uid)
        elif branch is None and not has_more and (old.branch or not old.is_saved):
            histories.save(db, old._replace(branch=None))
    changes = list(_allowed(changes, report, may_destroy))
    uids = {page.uid for _, page in changes}
    applied = apply(book, [*changes, *_waiting(db, uids)] if changes else ())
    for kind, uid, wanted, slug, is_ours in applied.renamed:
        message = f"two records were made as the {kind} {wanted}; both are kept, and one is now {slug}"
        report.problems.append(Reason("slug-conflict", message, "If they are the same work, delete one."))
        if is_ours:
            pending.add(book, kind, uid)
    report.unproven += closures.settle(book.root, db, source, uids)
    pending.forget_own_writes(db)
    for old, page in changes:
        new = applied.records[page.kind, page.uid]
        _count(report, old, page, (old if page.is_gone else new).name)
        if disputed := list(conflicts.of(new)):
            earlier = [one[2:] for one in conflicts.of(old._replace(aside={}))]
            report.problems += (one.reason for one in disputed if one[2:] not in earlier)


def finish(root: Path, report: Imported) -> None:
    """After the transaction: redacted text lives on in the index and in free pages."""
    if not report.redacted:
        return
    from tausik.knowledge import index

    with records.changing(root) as ledger:
        index.catch_up(ledger.db, (index.TASK, index.JOURNAL))
    if not wipe(database_path(root), copy_path(root)):
        message = "another process is reading the database, so its files keep the text that was redacted"
        report.problems.append(
            Reason("not-wiped", message, "Let it end, and run `tausik redact --apply` for that text.")
        )


def _plan(db: sqlite3.Connection | None, source: Source, report: Imported) -> Iterator[tuple[Change, Page]]:
    """Each record as it is and as it is to be, with what its files say."""
    newcomers: dict[Key, str] = {}
    for (kind, uid), files in _pages(source, report).items():
        known = histories.load(db, kind, uid) if db else None
        (path, data, arrived), *others = files
        # That much of it names a file, and stands for the record in a citation.
        start = uid[:UID_IN_NAME]
        if not known and (newcomers.setdefault((kind, start), uid) != uid or (db and _is_taken(db, kind, start))):
            report.problems.append(Reason("state-invalid", f"{path}:2: its uid begins as another record's", _COPY))
            continue
        for *_, other in others:
            arrived = join(arrived, other)
        edited = _by_hand(files[0][2], data)
        report.edited += [(kind, uid)] * bool(edited)
        if known and known.row and not (others or arrived.is_gone) and (edited or isinstance(source, Commit)):
            arrived = _after_earlier_edit(source, path, known.page, arrived, edited)
        yield Change(known or Known(Page(kind, uid)), join(known.page, arrived) if known else arrived), arrived


def _is_taken(db: sqlite3.Connection, kind: str, start: str) -> bool:
    query = "SELECT 1 FROM synced WHERE kind = ? AND uid BETWEEN ? AND ?"
    return bool(db.execute(query, (kind, start, f"{start}g")).fetchone())


def _pages(source: Source, report: Imported) -> dict[tuple[str, str], list[tuple[str, bytes, Page]]]:
    found: dict[tuple[str, str], list[tuple[str, bytes, Page]]] = {}
    for path, data in source.files():
        report.read += 1
        try:
            page = parsed(str(kind_of(path)), path, data)
            found.setdefault((page.kind, page.uid), []).append((path, data or b"", page))
        except TausikError as error:
            report.problems.append(Reason(error.code, error.message, error.fix))
    for (_, uid), files in found.items():
        if proper := [one for one in files if one[0].lower().endswith(f"-{uid[:UID_IN_NAME]}.md")]:
            report.problems += (
                Reason("state-invalid", f"{one[0]}:2: it has the uid of {proper[0][0]}", _COPY)
                for one in files
                if one not in proper
            )
            files[:] = proper
    return found


def _after_earlier_edit(source: Source, path: str, known: Page, page: Page, edited: set[str]) -> Page:
    """Two edits by hand in a row name the same version as their start. Only git knows that one followed the other."""
    joined = join(known, page)
    doubtful = [name for name, field in page.fields.items() if joined.field(name).values != field.values]
    if not doubtful or not (data := source.earlier(path)):
        return page
    with suppress(TausikError):
        earlier = parsed(page.kind, path, data)
        for name in (edited | _by_hand(earlier, data)).intersection(doubtful):
            ours, new = known.field(name), page.field(name)
            if ours.values == earlier.field(name).values != new.values and (name in edited or new.seen <= ours.seen):
                field = new._replace(seen=new.seen | ours.seen)
                page = page.with_field(name, field.replaced_by(new.values) if new.seen <= ours.seen else field)
    return page


def _by_hand(page: Page, data: bytes) -> set[str]:
    """The fields whose values are not those that the file's versions name."""
    return {name for name, field in page.fields.items() if any(one.encode() not in data for one in field.heads)}


def _allowed(changes: Iterable[Change], report: Imported, may_destroy: bool) -> Iterator[Change]:
    held = []
    for old, page in changes:
        is_loss = old.row and (page.is_gone or redacted_between(old.page, page))
        if is_loss and not may_destroy:
            held.append(f"{'delete' if page.is_gone else 'redact'} {old.name}")
        else:
            yield Change(old, page)
    if held:
        message = "these cannot be undone, and the default branch does not have them, so they were left"
        report.problems.append(Reason("needs-confirm", message, "Run `tausik state import --confirm`.", held))


def _overruled(old: Page, new: Page) -> dict[str, object]:
    return {
        name: value
        for name, one in old.fields.items()
        for version, value in one.heads.items()
        if version + OVERRULED in new.field(name).seen and value
    }


def _waiting(db: sqlite3.Connection, besides: set[str]) -> Iterator[Change]:
    """Those that name a record which had not arrived."""
    for kind, uid in db.execute("SELECT kind, uid FROM synced WHERE is_waiting").fetchall():
        if uid not in besides and (known := histories.load(db, kind, uid)) and known.row:
            yield Change(known, known.page)


def _count(report: Imported, old: Known, page: Page, name: str) -> None:
    if page.is_gone:
        report.deleted += [name] * bool(old.row)
    elif not old.row:
        report.added.append(name)
    else:
        (report.redacted if redacted_between(old.page, page) else report.updated).append(name)
