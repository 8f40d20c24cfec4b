"""Memories, decisions and search hits, in words."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tausik.knowledge.records import DECISION, KINDS, PROJECT, Record, Written, numbered, one_line, viewing
from tausik.replies.reply import Reply, hanging

if TYPE_CHECKING:
    from tausik.knowledge.search import Found


def plain(record: Record) -> dict[str, Any]:
    fields = record._asdict()
    if record.kind != DECISION:
        return {name: value for name, value in fields.items() if name != "rejected"}
    own = {"decision": record.title, "rationale": record.content or None}
    others = ("type", "title", "content", "provenance", "archived_at")
    return {name: value for name, value in fields.items() if name not in others} | own


def written(verb: str, done: Written) -> Reply:
    record, hints = done
    task = f" for the task {record.task}" if record.task and verb == "Recorded" else ""
    return Reply(plain(record) | {"hints": hints}, [f"{verb} {record.name}{task}"], hints)


def found(result: "Found", *, whole_from: Path | None = None) -> Reply:
    """Given the project's root, memories and decisions come whole."""
    lines: list[str] = []
    hints = list(result.warnings)
    for hit in result.hits:
        if whole_from and hit.kind in KINDS:
            store = whole_from if hit.source == PROJECT else None
            with viewing(store) as db:
                lines += described(numbered(store, db, hit.kind, int(hit.id)))
            continue
        lines.append(noted(hit.name, hit.notes, hit.title))
        lines += [f"    {hit.snippet}"] if hit.snippet else []
    if not result.hits:
        words = ", ".join(result.words)
        hints.append(f"Nothing matches {words}." if words else "The query has no word to look for.")
    elif not result.has_all_words:
        hints.append("Nothing has every word as it was typed, so these are partial matches.")
    return Reply(result._asdict() | {"hits": [hit._asdict() for hit in result.hits]}, lines, hints)


def noted(name: str, notes: Sequence[str], title: str) -> str:
    return f"{name}: {one_line(title)}{''.join(f' [{note}]' for note in notes)}"


def listed(records: Iterable[Record], *, content: bool = False) -> Iterator[str]:
    for record in records:
        yield noted(record.name, record.notes, record.title)
        if content and record.content:
            yield f"    {one_line(record.content, 160)}"


def described(record: Record) -> Iterator[str]:
    """All of it."""
    yield from hanging(f"{record.name}: ", record.title)
    fields = [
        ("Why" if record.kind == DECISION else "Content", record.content),
        *(("Rejected", option) for option in record.rejected),
        *(("Superseded by", _successor(**later)) for later in record.superseded_by),
        ("Tags", ", ".join(record.tags)),
        ("Provenance", record.provenance),
        ("Task", record.task),
        *(("About", f"{place} [possibly stale: it is {why}]" if why else place) for place, why in record.about.items()),
        ("Origin", record.origin and f"{record.origin}, as {record.slug}"),
        ("Created", record.created_at),
        ("Archived", record.archived_at),
    ]
    yield from (line for label, text in fields if text for line in hanging(f"  {label}: ", text))


def _successor(kind: str, id: int, because: str | None) -> str:
    return f"{kind} #{id}, because {because}" if because else f"{kind} #{id}"
