"""Memories and decisions as they are read and written, in a project or in the shared store."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from tausik.errors import TausikError
from tausik.git.worktrees import worktree_id
from tausik.store.database import reading, writing
from tausik.store.ledger import Ledger, checked_text, new_uid, require_init, unknown
from tausik.store.shared import reading_shared

MEMORY, DECISION = KINDS = ("memory", "decision")
TABLES = {MEMORY: "memory", DECISION: "decisions"}
PATTERN, GOTCHA, CONVENTION, CONTEXT, DEAD_END = TYPES = ("pattern", "gotcha", "convention", "context", "dead_end")
OBSERVED, INFERRED, TOLD = PROVENANCES = ("observed", "inferred", "told")
RELATIONS = ("supersedes", "caused_by", "relates_to", "contradicts")
PROJECT, SHARED = "project", "shared"
_MOST_TAGS = 50
_COLUMNS = {
    MEMORY: "type, title, content, '[]', provenance, archived_at",
    DECISION: "'decision', decision, coalesce(rationale, ''), rejected, NULL, NULL",
}
_SUCCESSORS = "FROM edges WHERE target_type = '{}' AND target_id = {} AND relation = 'supersedes' AND valid_to IS NULL"


class Record(NamedTuple):
    """A decision's text is its title, and its rationale its content."""

    source: str
    kind: str
    id: int
    uid: str
    slug: str
    task: str | None
    origin: str | None
    created_at: str
    updated_at: str
    tags: list[str]
    type: str
    title: str
    content: str
    rejected: list[str]  # each "option :: why"
    provenance: str | None
    archived_at: str | None
    superseded_by: list[dict[str, Any]]  # each has `kind`, `id` and `because`
    about: dict[str, str | None]  # PATH or PATH::NAME -> why it may be stale: gone or rewritten

    @property
    def name(self) -> str:
        return f"{'shared ' if self.source == SHARED else ''}{self.type} #{self.id}"

    @property
    def text(self) -> str:
        return "\n".join([self.title, self.content, *self.rejected, *self.tags])

    @property
    def staleness(self) -> str | None:
        stale = [f"{place} is {why}" for place, why in self.about.items() if why]
        return f"possibly stale: {stale[0]}{f', and {len(stale) - 1} more' if stale[1:] else ''}" if stale else None

    @property
    def notes(self) -> list[str]:
        """What a reader should know before relying on it."""
        later = [f"superseded by {one['kind']} #{one['id']}" for one in self.superseded_by]
        notes = [self.archived_at and "archived", *later, self.staleness, self.origin and f"from {self.origin}"]
        return list(filter(None, notes))


class Written(NamedTuple):
    record: Record
    hints: list[str]


def is_current(kind: str) -> str:
    """The SQL condition that a record is neither superseded nor archived."""
    not_archived = " AND archived_at IS NULL" if kind == MEMORY else ""
    return f"NOT EXISTS (SELECT 1 {_SUCCESSORS.format(kind, f'{TABLES[kind]}.id')}){not_archived}"


def follows_task(kind: str) -> str:
    """The SQL condition that a record is about whatever its task changes, since nobody named a place for it."""
    return f"NOT EXISTS (SELECT 1 FROM anchors WHERE kind = '{kind}' AND record = {TABLES[kind]}.id AND is_named)"


def load(root: Path | None, db: sqlite3.Connection | None, kind: str, condition: str, *values: object) -> list[Record]:
    """With no root, `db` is the shared store."""
    if db is None:
        return []
    columns = f"id, uid, slug, task, origin, created_at, updated_at, tags, {_COLUMNS[kind]}"
    successors = f"SELECT source_type, source_id, reason {_SUCCESSORS.format(kind, '?')}"
    found = []
    for row in db.execute(f"SELECT {columns} FROM {TABLES[kind]} WHERE {condition}", values).fetchall():
        later = [dict(zip(("kind", "id", "because"), one, strict=True)) for one in db.execute(successors, row[:1])]
        about = _about(root, db, kind, row[0]) if root else {}
        record = Record._make([PROJECT if root else SHARED, kind, *row, later, about])
        found.append(record._replace(tags=json.loads(row[7]), rejected=json.loads(row[11])))
    return found


def numbered(root: Path | None, db: sqlite3.Connection | None, kind: str, number: int) -> Record:
    for record in load(root, db, kind, "id = ?", number):
        return record
    command = f"tausik {'memory list' if kind == MEMORY else 'decisions'}{'' if root else ' --global'}"
    raise TausikError(
        f"unknown-{kind}", f"there is no {'' if root else 'shared '}{kind} #{number}", f"Run `{command}`."
    )


@contextmanager
def viewing(root: Path | None) -> Iterator[sqlite3.Connection | None]:
    """The project's database; with no root, the shared store."""
    if root:
        require_init(root)
    with reading(root) if root else reading_shared() as db:
        yield db


@contextmanager
def changing(root: Path) -> Iterator[Ledger]:
    from tausik.knowledge.index import catch_up  # which loads the stemmer

    require_init(root)
    with writing(root, precious=True) as db:
        yield Ledger(root, db)
        catch_up(db)


def identity(prefix: str, uid: str | None = None) -> dict[str, str]:
    """The slug quotes none of the text, which may have to be redacted, and no other clone will pick it."""
    uid = uid or new_uid()
    return {"uid": uid, "slug": f"{prefix.replace('_', '-')}-{uid[:12]}"}


def insert(ledger: Ledger, kind: str, fields: dict[str, Any], about: Collection[str]) -> int:
    names = identity(fields.get("type", kind))
    number = ledger.add_row(TABLES[kind], **names, **fields)
    ledger.event(kind, names["slug"], "created", id=number)
    if about:
        from tausik.knowledge.anchors import attach

        attach(ledger, kind, number, about, is_named=True)
    return number


def revise(ledger: Ledger, kind: str, number: int, action: str, /, **fields: Any) -> None:
    """The event names the fields, and keeps none of their text."""
    ledger.revise_row(TABLES[kind], "id", number, **fields)
    for (slug,) in ledger.db.execute(f"SELECT slug FROM {TABLES[kind]} WHERE id = ?", (number,)).fetchall():
        ledger.event(kind, slug, action, id=number, **({"fields": list(fields)} if fields else {}))


def task_of(ledger: Ledger, slug: str | None) -> str | None:
    """The task that was named, or else the one that this worktree is working on."""
    column, value = ("claimed_by", worktree_id(ledger.root)) if slug is None else ("slug", slug)
    row = ledger.db.execute(f"SELECT slug FROM tasks WHERE {column} = ?", (value,)).fetchone()
    if slug is not None and not row:
        raise unknown("task", slug)
    return str(row[0]) if row else None


def prose(what: str, text: str) -> str:
    """Line ends are made alike, so that a record reads the same after a trip through a file."""
    return checked_text(what, text).replace("\r\n", "\n").replace("\r", "\n")


def checked_tags(given: Iterable[str]) -> list[str]:
    tags = list(dict.fromkeys(prose("tag", tag) for text in given for tag in text.split(",") if tag.strip()))
    if len(tags) > _MOST_TAGS:
        raise TausikError("invalid-text", f"a record takes at most {_MOST_TAGS} tags", "Give fewer.")
    return tags


def chosen(what: str, word: str, choices: Collection[str]) -> str:
    for choice in choices:
        if choice == word.strip().lower().replace("-", "_"):
            return choice
    raise TausikError(f"invalid-{what}", f"{word!r} is not a {what}", f"Choose from: {', '.join(choices)}.")


def one_line(text: str, longest: int = 100) -> str:
    line = " ".join(text.split())
    return line if len(line) <= longest else line[: longest - 3].rstrip() + "..."


def _about(root: Path, db: sqlite3.Connection, kind: str, number: int) -> dict[str, str | None]:
    # What a task is still changing, as by undoing a dead end, is not stale.
    in_flux = f"NOT is_named AND EXISTS (SELECT 1 FROM {TABLES[kind]} own JOIN tasks ON tasks.slug = own.task"
    query = (
        f"SELECT path, name, {in_flux} WHERE own.id = record AND claimed_by IS NOT NULL), checksum, fingerprint"
        " FROM anchors WHERE kind = ? AND record = ? ORDER BY path, name"
    )
    if not (rows := db.execute(query, (kind, number)).fetchall()):
        return {}
    from tausik.knowledge.code import place_of, staleness

    return {
        place_of(path, name): None if is_in_flux else staleness(root, path, name, *seen)
        for path, name, is_in_flux, *seen in rows
    }
