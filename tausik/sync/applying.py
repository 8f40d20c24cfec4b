"""Makes the tables say what some pages say."""

import json
import re
import sqlite3
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from tausik.knowledge.records import KINDS, TABLES
from tausik.knowledge.redaction import slugs
from tausik.knowledge.redaction.markers import MARKER
from tausik.store.ledger import insert_row, new_uid, now, update_row
from tausik.sync import citations, histories, rows
from tausik.sync.histories import Known
from tausik.sync.pages import UID_IN_NAME, UID_IN_SLUG, Page, redacted_between
from tausik.sync.shapes import EDGE, EPIC, LISTS, REFERENCES, SHAPES, STORY, TASK
from tausik.work import groups
from tausik.work.records import LONGEST_SLUG, Book
from tausik.work.tasks import ACTIVE, DONE


class Change(NamedTuple):
    old: Known
    page: Page


class Renamed(NamedTuple):
    kind: str
    uid: str
    wanted: str
    slug: str
    is_ours: bool  # one of the two was changed in this clone


class Applied(NamedTuple):
    records: dict[tuple[str, str], Known]  # as they are now, by kind and uid
    renamed: list[Renamed]  # those that had to give their slug up to another


def apply(book: Book, changes: Iterable[Change]) -> Applied:
    # A script makes many tasks in one second, and their slugs are then the best guess at its order.
    ordered = sorted(
        changes, key=lambda one: (one.page.value("created_at") or "", one.page.value("slug") or "", one.page.uid)
    )
    return _Applier(book, ordered).run()


class _Applier:
    def __init__(self, book: Book, changes: Sequence[Change]) -> None:
        self._book, self._db, self._changes = book, book.db, changes
        self._live = [change for change in changes if not change.page.is_gone]
        self._renamed: list[Renamed] = []
        self._waiting: set[str] = set()
        self._coming: dict[tuple[str, str], int] = {}

    def run(self) -> Applied:
        parents = self._parents()
        for old, page in self._changes:
            if old.row and page.is_gone:
                self._delete(old, old.row)
            elif old.row and page.kind not in KINDS and old.row.slug != page.value("slug"):
                self._rename(page.kind, old.row.slug, page.uid)  # out of the way, since two may swap slugs
        self._number_newcomers()
        for step in (self._store, self._link):  # a record may name one that comes after it
            for old, page in self._live:
                step(old, page)
        for old, page in self._live:
            self._store_edges(page, late=True)
            self._trace_redactions(old, page)
        self._follow(parents | self._parents())
        stored = {}
        for old, page in self._changes:
            row = rows.read(self._db, page.kind, page.uid)
            known = old._replace(page=page, row=row, number=row.number if row else old.number)
            histories.save(self._db, known, is_waiting=page.uid in self._waiting)
            stored[page.kind, page.uid] = known
        return Applied(stored, self._renamed)

    def _number_newcomers(self) -> None:
        """Beforehand, since their texts may cite each other. One that comes back from a deletion has its old number."""
        query = "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = ?"
        last = {kind: self._db.execute(query, (table,)).fetchone()[0] for kind, table in TABLES.items()}
        for old, page in self._live:
            if page.kind in KINDS and not old.row:
                last[page.kind] += not old.number
                self._coming[page.kind, page.uid[:UID_IN_NAME]] = old.number or last[page.kind]

    def _delete(self, old: Known, row: rows.Row) -> None:
        node = (old.page.kind, row.number)
        self._db.execute(f"DELETE FROM {SHAPES[node[0]].table} WHERE id = ?", node[1:])
        self._db.execute("DELETE FROM anchors WHERE kind = ? AND record = ?", node)
        ends = "(?, ?) IN (VALUES (source_type, source_id), (target_type, target_id))"
        self._db.execute(f"UPDATE edges SET valid_to = ? WHERE valid_to IS NULL AND {ends}", (now(), *node))
        self._book.event(node[0], row.slug, "deleted")

    def _store(self, old: Known, page: Page) -> None:
        shape = SHAPES[page.kind]
        names = (name for name in shape.fields if name not in (*rows.ELSEWHERE, *REFERENCES))
        columns: dict[str, Any] = {
            name: self._local(page, page.value(name)) or ([] if name in LISTS else shape.defaults.get(name))
            for name in names
        }
        if page.kind in KINDS:
            columns["slug"] = columns["slug"] or f"{page.kind}-{page.uid[:UID_IN_NAME]}"
        elif not old.row or old.row.slug != columns["slug"]:
            columns["slug"] = self._claim_slug(page)
            if old.row:
                self._rename(page.kind, page.uid, columns["slug"])
        else:
            del columns["slug"]  # it may have given way meanwhile
        columns["created_at"] = columns["created_at"] or (old.row.values["created_at"] if old.row else now())
        if old.row:
            unclaimed = {"claimed_by": None} if page.kind == TASK and columns["status"] != ACTIVE else {}
            update_row(self._db, shape.table, "uid", page.uid, columns | unclaimed | {"updated_at": now()})
        else:
            number = self._coming.get((page.kind, page.uid[:UID_IN_NAME]))
            insert_row(
                self._db, shape.table, columns | {"id": number, "uid": page.uid, "updated_at": columns["created_at"]}
            )

    def _claim_slug(self, page: Page) -> str:
        """A closed task keeps it, since its receipt bears that name; else the older record. Every clone agrees."""
        kind, wanted = page.kind, str(page.value("slug"))
        query = f"SELECT status, created_at, uid, branch FROM {SHAPES[kind].table} WHERE slug = ?"
        if not (holder := self._db.execute(query, (wanted,)).fetchone()):
            return wanted
        claims = (holder[:3], (page.value("status"), page.value("created_at") or now(), page.uid))
        loser = max(claims, key=lambda claim: (kind == TASK and claim[0] != DONE, *claim[1:]))[2]
        spellings = (f"{wanted[: LONGEST_SLUG - size - 1]}-{loser[:size]}" for size in (UID_IN_SLUG, 32))
        slug = next((one for one in spellings if not self._book.has(kind, one)), new_uid())
        self._renamed.append(Renamed(kind, loser, wanted, slug, holder[3] is not None))
        self._book.event(kind, slug, "slug_conflict")
        if loser == page.uid:
            return slug
        self._rename(kind, wanted, slug)
        return wanted

    def _rename(self, kind: str, old: str, new: str) -> None:
        self._db.execute(f"UPDATE {SHAPES[kind].table} SET slug = ? WHERE slug = ?", (new, old))
        slugs.rename_in_events(self._db, kind, old, new)

    def _link(self, old: Known, page: Page) -> None:
        db, shape = self._db, SHAPES[page.kind]
        number, slug = self._place(page)
        for name in shape.fields.keys() & REFERENCES.keys():
            found = page.value(name) and self._find(page, REFERENCES[name], page.value(name))
            db.execute(f"UPDATE {shape.table} SET {name} = ? WHERE id = ?", (found and found[1], number))
        if page.kind in KINDS:
            db.execute("DELETE FROM anchors WHERE kind = ? AND record = ?", (page.kind, number))
            for anchor in page.value("about") or ():
                row = (page.kind, number, *(anchor[column] for column in rows.ANCHOR))
                db.execute("INSERT OR REPLACE INTO anchors VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
            self._store_edges(page, late=False)
        elif page.kind == TASK:
            db.execute("DELETE FROM dependencies WHERE task = ?", (number,))
            for found in (self._find(page, TASK, other) for other in page.value("after") or ()):
                if found and found[0] != number:
                    db.execute("INSERT OR IGNORE INTO dependencies VALUES (?, ?)", (number, found[0]))
            for uid, line in (item for item in page.lines if item[0] not in old.page.journal):
                entry = (uid, number, line.at, line.phase, citations.local(db, line.message, self._coming))
                db.execute(
                    "INSERT OR IGNORE INTO journal (uid, task, at, phase, message) VALUES (?, ?, ?, ?, ?)", entry
                )
        if page != old.page:
            self._book.event(page.kind, slug, "synced")

    def _store_edges(self, page: Page, *, late: bool) -> None:
        """An edge may name the one that replaced it, which only the `late` pass is sure to find."""
        for name in sorted(name for name in page.fields if name.startswith(EDGE)):
            uid, edge = name.removeprefix(EDGE), self._local(page, page.value(name))
            if late and not (edge and edge["invalidated_by"]):
                continue
            source = {"source_type": page.kind, "source_id": self._place(page)[0]}
            stored = self._db.execute("SELECT source_type, source_id FROM edges WHERE uid = ?", (uid,)).fetchone()
            if stored and stored != tuple(source.values()):  # the file was made by copying another
                continue
            if not edge:
                self._db.execute("UPDATE edges SET valid_to = coalesce(valid_to, ?) WHERE uid = ?", (now(), uid))
            elif target := self._find(page, edge["target_type"], edge["target"]):
                heir = self._db.execute("SELECT id FROM edges WHERE uid = ?", (edge["invalidated_by"],)).fetchone()
                columns = {column: edge[column] for column in rows.EDGE_COLUMNS} | source
                columns |= {"target_id": target[0], "invalidated_by": heir and heir[0], "updated_at": now()}
                if stored:
                    update_row(self._db, "edges", "uid", uid, columns)
                else:
                    insert_row(self._db, "edges", columns | {"uid": uid})

    def _trace_redactions(self, old: Known, page: Page) -> None:
        """Also takes the text out of the journal, which allows that only after its trace, and out of the events."""
        db, (number, slug) = self._db, self._place(page)
        for name in redacted_between(old.page, page) if old.row else ():
            is_line, is_edge = name in page.journal, name.startswith(EDGE)
            value = citations.local(db, page.journal[name].message if is_line else page.value(name), {})
            markers = MARKER.findall(json.dumps(value, ensure_ascii=False))
            trace = {
                "uid": new_uid(),
                "at": now(),
                "entity": "journal" if is_line else "edge" if is_edge else page.kind,
            }
            trace |= {"record": name.removeprefix(EDGE) if is_line or is_edge else page.uid}
            trace |= {"name": str(number) if page.kind in KINDS else slug, "reason": "Redacted in another clone"}
            trace |= {"field": "message" if is_line else "reason" if is_edge else name}
            label = re.sub(r"^\[redacted: |\]$", "", markers[0]) if markers else name
            insert_row(db, "redactions", trace | {"label": label, "occurrences": len(markers) or 1})
            if is_line:
                update_row(db, "journal", "uid", name, {"message": value})
            elif not is_edge:
                query = "UPDATE events SET details = json_replace(details, ?, json(?)) WHERE entity = ? AND slug = ?"
                db.execute(query, (f"$.{name}", json.dumps(value, ensure_ascii=False), page.kind, slug))

    def _parents(self) -> set[tuple[str, str]]:
        """The stories and epics that hold one of the records, by kind and uid."""
        queries = {
            TASK: "SELECT 'story', stories.uid FROM tasks JOIN stories ON stories.slug = story WHERE tasks.uid = ?",
            STORY: "SELECT 'epic', epics.uid FROM stories JOIN epics ON epics.slug = epic WHERE stories.uid = ?",
        }
        pages = (page for _, page in self._changes if page.kind in queries)
        return {row for page in pages for row in self._db.execute(queries[page.kind], (page.uid,))}

    def _follow(self, parents: set[tuple[str, str]]) -> None:
        """A group that holds nothing has the status of its file. Any other has that of what it holds."""
        stored = {(page.kind, page.uid) for _, page in self._live if page.kind in (STORY, EPIC)}
        for kind, follow in ((STORY, groups.follow_tasks), (EPIC, groups.follow_stories)):
            for uid in sorted(uid for own, uid in parents | stored if own == kind):
                row = rows.read(self._db, kind, uid)
                if row and ((kind, uid) not in stored or rows.holds_any(self._db, kind, row.slug)):
                    follow(self._book, row.slug)

    def _place(self, page: Page) -> tuple[int, str]:
        query = f"SELECT id, slug FROM {SHAPES[page.kind].table} WHERE uid = ?"
        number, slug = self._db.execute(query, (page.uid,)).fetchone()
        return number, slug

    def _find(self, page: Page, kind: str, reference: str) -> tuple[int, str] | None:
        """The number and slug of the record that `page` names. Until that arrives, the page waits for it."""
        found = _named(self._db, kind, reference)
        if not found:
            self._waiting.add(page.uid)
        return found

    def _local(self, page: Page, value: Any) -> Any:
        value = citations.local(self._db, value, self._coming)
        if citations.is_dangling(value):
            self._waiting.add(page.uid)
        return value


def _named(db: sqlite3.Connection, kind: str, reference: str) -> tuple[int, str] | None:
    for column in ("uid",) if kind in KINDS else ("uid", "slug"):
        for number, slug in db.execute(f"SELECT id, slug FROM {SHAPES[kind].table} WHERE {column} = ?", (reference,)):
            return number, slug
    return None
