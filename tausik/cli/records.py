"""Memories and decisions in words, and the options that their commands share."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import click

from tausik.cli.output import emit, hanging, hint
from tausik.knowledge.records import DECISION, Record, Written, one_line

tags_option = click.option("--tags", multiple=True, metavar="TAG...")
task_option = click.option("--task", metavar="SLUG", help="By default, the one that this worktree is working on.")
about_option = click.option(
    "--about",
    multiple=True,
    metavar="PATH[::NAME]",
    callback=lambda _context, _option, places: tuple(map(_located, places)),
    help="A file, function or test that it is about. Repeat for more.",
)
global_option = click.option("--global", "shared", is_flag=True, help="In the shared store, and not in the project.")


def plain(record: Record) -> dict[str, Any]:
    fields = record._asdict()
    if record.kind != DECISION:
        return {name: value for name, value in fields.items() if name != "rejected"}
    own = {"decision": record.title, "rationale": record.content or None}
    others = ("type", "title", "content", "provenance", "archived_at")
    return {name: value for name, value in fields.items() if name not in others} | own


def emit_written(verb: str, written: Written) -> None:
    record, hints = written
    task = f" for the task {record.task}" if record.task and verb == "Recorded" else ""
    emit(plain(record) | {"hints": hints}, [f"{verb} {record.name}{task}"])
    for line in hints:
        hint(line)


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


def _located(place: str) -> str:
    """A path may be from the current folder, as a shell completes it, or from the project's root."""
    path, separator, name = place.partition("::")
    return os.path.abspath(path) + separator + name if os.path.exists(path) else place
