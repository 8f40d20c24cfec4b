"""One import's books: which record became which, and what did not come over as it was."""

import hashlib
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from tausik.git.worktrees import branch
from tausik.store.ledger import insert_row, timestamp
from tausik.sync.original import cells
from tausik.sync.original.source import Row, Source

_UNKNOWN_TIME = timestamp(0)
_WITHOUT_UID = ("dependencies", "events", "explorations", "usage")


@dataclass
class Count:
    found: int = 0
    added: int = 0


class Remark(NamedTuple):
    what: str  # a table, a column or a setting of the original
    rows: int
    why: str


class Placed(NamedTuple):
    uid: str
    id: int
    slug: str


def uid_of(*identity: object) -> str:
    """The same in every copy of a database, so that teammates who each import theirs get the same records."""
    spelled = "\0".join(map(str, ("tausik-1", *identity)))
    return hashlib.sha256(spelled.encode()).hexdigest()[:32]


class Transfer:
    def __init__(self, root: Path, source: Source, db: sqlite3.Connection) -> None:
        self.root, self.source, self.db = root, source, db
        self.counts: dict[str, Count] = {}
        self.renamed: list[dict[str, Any]] = []
        # Our table -> what the original's rows call a record -> the record here.
        self.placed: defaultdict[str, dict[object, Placed]] = defaultdict(dict)
        self.branch = cells.text(branch(root))
        self._read: dict[str, Collection[str]] = {}
        self._changed: Counter[tuple[str, str]] = Counter()
        self._left: Counter[tuple[str, str]] = Counter()
        self._earlier: dict[str, str] = dict(db.execute("SELECT uid, digest FROM imported"))

    def rows(self, table: str, columns: str) -> list[Row]:
        """Any other column that holds something is reported as left behind."""
        self._read[table] = ("id", *columns.split())
        rows = self.source.rows(table)
        if rows or table in self.source.tables():
            self.counts[table] = Count(len(rows))
        return rows

    def is_new(self, table: str, uid: str, origin: str, row: object = None) -> bool:
        """What came over once never does again, even if it was deleted or redacted here since."""
        digest = uid_of(*sorted((key, value) for key, value in row.items() if value)) if isinstance(row, dict) else ""
        if uid in self._earlier:
            if self._earlier[uid] != digest:
                self.leave(origin, "changed in the original since it was imported; the record here is kept")
            return False
        self._earlier[uid] = digest
        self.db.execute("INSERT INTO imported VALUES (?, ?)", (uid, digest))
        # A teammate's import may have come through git.
        return table in _WITHOUT_UID or not self.db.execute(f"SELECT 1 FROM {table} WHERE uid = ?", (uid,)).fetchone()

    def add(self, table: str, origin: str, fields: dict[str, Any]) -> int:
        self.counts[origin].added += 1
        return insert_row(self.db, table, fields)

    def place(self, table: str, uid: str, *names: object) -> None:
        slug = "''" if table in ("edges", "sessions") else "slug"
        for found in self.db.execute(f"SELECT uid, id, {slug} FROM {table} WHERE uid = ?", (uid,)).fetchall():
            self.placed[table].update(dict.fromkeys((name for name in names if name is not None), Placed(*found)))

    def linked(self, table: str, origin: str, row: Row, column: str) -> Placed | None:
        found = self.placed[table].get(row[column])
        if found is None and row[column] not in (None, ""):
            self.leave(f"{origin}.{column}", "names a record that is gone")
        return found

    def slug(self, table: str, origin: str, row: Row, column: str = "task_slug") -> str | None:
        found = self.linked(table, origin, row, column)
        return found.slug if found else None

    def time(self, origin: str, row: Row, column: str) -> str | None:
        found = cells.moment(row[column])
        if found is None and row[column]:
            self.leave(f"{origin}.{column}", "is not a time")
        return found

    def since(self, origin: str, row: Row, column: str = "created_at") -> str:
        return self.time(origin, row, column) or _UNKNOWN_TIME

    def shared(self, uid: str, origin: str, row: Row) -> dict[str, Any]:
        """The columns of every record that a team can share."""
        created = self.since(origin, row)
        updated = self.time(origin, row, "updated_at") or created
        return {"uid": uid, "branch": self.branch, "created_at": created, "updated_at": updated}

    def choice(self, origin: str, row: Row, column: str, known: Collection[str], default: str, **others: str) -> str:
        given = cells.word(row[column])
        chosen = given if given in known else others.get(given, default)
        if given and given != chosen:
            self.change(f"{origin}.{column}", f"{given} became {chosen}")
        return chosen

    def numbers(self, table: str, origin: str, rows: list[Row]) -> Iterator[int]:
        """For each of the new `rows`, the number that it had, unless that was ever given out here."""
        query = f"SELECT max(id) FROM {table} UNION SELECT seq FROM sqlite_sequence WHERE name = ?"
        taken = max(number or 0 for (number,) in self.db.execute(query, (table,)))
        wanted = [cells.whole(row["id"]) or 0 for row in rows]
        last = max(taken, *wanted, cells.whole(self.source.lookup("sqlite_sequence", "name", origin, "seq")) or 0)
        for old in wanted:
            if old <= taken:
                last += 1
                self.renamed.append({"table": origin, "old": old, "new": last})
            yield old if old > taken else last
        if rows:  # a number that was deleted there may still be cited
            self.db.execute("UPDATE sqlite_sequence SET seq = ? WHERE name = ?", (last, table))

    def change(self, what: str, how: str) -> None:
        self._changed[what, how] += 1

    def leave(self, what: str, why: str) -> None:
        self._left[what, why] += 1

    def changed(self) -> list[Remark]:
        return [Remark(what, count, how) for (what, how), count in self._changed.items()]

    def left_behind(self) -> Iterator[Remark]:
        yield from (Remark(what, count, why) for (what, why), count in self._left.items())
        for table in self.source.tables():
            if table not in self._read:
                if count := self.source.count(table):
                    yield Remark(table, count, "no such table here")
                continue
            for column in self.source.columns(table):
                if column not in self._read[table] and (count := self.source.count(table, column)):
                    yield Remark(f"{table}.{column}", count, "no such field here")
