"""A record with its history, as a state file holds it, and how two such are joined."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from tausik.knowledge.records import KINDS
from tausik.knowledge.redaction.markers import MARKER
from tausik.sync import versions
from tausik.sync.masks import UNKNOWN, shared_by
from tausik.sync.shapes import DELETED, SHAPES, is_bookkeeping
from tausik.sync.versions import REDACTION, Field

JOURNAL = "journal"
UID_IN_NAME, UID_IN_SLUG = 12, 6
GRAVE = "_deleted"  # names the file of a deletion where the record has no file yet
_LONGEST_LABEL = 48


class Line(NamedTuple):
    at: str
    position: int  # orders the lines of one second
    phase: str
    message: str


class Page(NamedTuple):
    kind: str
    uid: str
    fields: Mapping[str, Field] = {}
    journal: Mapping[str, Line] = {}  # by uid
    is_gone: bool = False  # then it has no text: only what its deleter had seen, the journal's lines included

    def field(self, name: str) -> Field:
        return self.fields.get(name, Field())

    def value(self, name: str) -> Any:
        return self.field(name).values[0]

    def with_field(self, name: str, field: Field) -> "Page":
        return self._replace(fields={**self.fields, name: field})

    @property
    def lines(self) -> list[tuple[str, Line]]:
        return sorted(self.journal.items(), key=lambda item: (*item[1][:2], item[0]))

    @property
    def conflicts(self) -> list[str]:
        """The fields that have two values. `deleted` stands for a deletion that met a change."""
        names = [name for name in SHAPES[self.kind].fields if len(self.field(name).values) > 1]
        return [*names, DELETED] if self.value(DELETED) and not self.is_gone else names

    @property
    def file_name(self) -> str:
        """It stays the same when a slug has to give way, since git merges a renamed file badly."""
        if self.kind in KINDS:
            label = (self.value("type") or self.kind).replace("_", "-")
        else:
            label = (self.value("slug") or "").removesuffix(f"-{self.uid[:UID_IN_SLUG]}")[:_LONGEST_LABEL]
        return f"{GRAVE if self.is_gone else label}-{self.uid[:UID_IN_NAME]}.md"


def buried(page: Page) -> Page:
    fields = {name: Field({}, field.seen) for name, field in page.fields.items()}
    if page.journal:
        fields[JOURNAL] = Field({}, frozenset(_line_versions(page)))
    fields[DELETED] = Field({}, page.field(DELETED).replaced_by([True]).seen)
    return Page(page.kind, page.uid, fields, is_gone=True)


def join(one: Page, other: Page) -> Page:
    names = one.fields.keys() | other.fields.keys()
    if one.is_gone and other.is_gone:
        return one._replace(fields={name: Field({}, one.field(name).seen | other.field(name).seen) for name in names})
    if one.is_gone or other.is_gone:
        return _after_deletion(*((one, other) if one.is_gone else (other, one)))
    fields = {name: versions.join(one.field(name), other.field(name)) for name in names}
    fields |= {name: fields[name].without_rivals() for name in names if is_bookkeeping(name)}
    journal = {**one.journal, **other.journal}
    for uid in one.journal.keys() & other.journal.keys():
        first, second = sorted([one.journal[uid], other.journal[uid]])
        journal[uid] = first if first == second else first._replace(message=shared_by(first.message, second.message))
    return one._replace(fields=fields, journal=journal)


def redacted_between(old: Page, new: Page) -> list[str]:
    """The fields, and the uids of the journal's lines, from which `new` has had text taken out."""
    fields = [name for name, field in new.fields.items() if field.redactions - old.field(name).redactions]
    lines = [uid for uid, line in new.journal.items() if line.message != old.journal.get(uid, line).message]
    return [*(name for name in fields if name in old.fields), *lines]


def _after_deletion(grave: Page, live: Page) -> Page:
    """A deletion takes only what the deleter had seen. A record with any more to it stays, whole."""
    known = {version.removesuffix(REDACTION) for version in grave.field(JOURNAL).seen}
    lines = {version.removesuffix(REDACTION) for version in _line_versions(live)}
    if lines <= known and all(field.heads.keys() <= grave.field(name).seen for name, field in live.fields.items()):
        return grave
    page = live
    for name, field in live.fields.items():
        if unknown := grave.field(name).redactions - field.seen:
            blank = f"{live.kind}-{live.uid[:8]}" if name == "slug" else _blanked(field.values[0])
            page = page.with_field(name, Field({}, field.seen | unknown).replaced_by([blank], REDACTION))
    if deletions := grave.field(DELETED).seen - live.field(DELETED).seen:
        seen = live.field(DELETED).seen | grave.field(DELETED).seen
        if wanted := [version for version in deletions if versions.checksum_in(version) == versions.checksum(True)]:
            page = page.with_field(DELETED, Field({max(wanted, key=versions.age): True}, seen))
    masked = {
        uid: line._replace(message=UNKNOWN)
        for uid, line in live.journal.items()
        if f"0-{uid[:8]}{REDACTION}" in grave.field(JOURNAL).seen and not MARKER.search(line.message)
    }
    return page._replace(journal={**live.journal, **masked})


def _line_versions(page: Page) -> Iterator[str]:
    return (f"0-{uid[:8]}{REDACTION * bool(MARKER.search(line.message))}" for uid, line in page.journal.items())


def _blanked(value: Any) -> Any:
    if isinstance(value, dict):
        return value | {"reason": None, "created_by": None}
    return UNKNOWN if isinstance(value, str) else None
