"""The shared store as a folder of Markdown files: `manifest.md`, and `<table>/<uid>.md` for each record."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from tausik.config.yaml_limits import require_modest
from tausik.errors import TausikError
from tausik.knowledge import records, sharing
from tausik.knowledge.privacy import PROJECT, Scrubber, placeholder, texts_of
from tausik.knowledge.records import DECISION, INFERRED, MEMORY, PROVENANCES, TABLES, TYPES, Record, prose
from tausik.store.home import write_whole
from tausik.store.ledger import now

MANIFEST, _FORMAT = "manifest.md", 1
_BODY = {MEMORY: "content", DECISION: "rationale"}
_PROSE = ("title", "content", "decision", "rationale", "rejected", "tags")
_LARGEST_FILE = 4 << 20


class Exported(NamedTuple):
    counts: dict[str, int]
    left: list[Path]  # files of an earlier export, whose records the store does not have


def export(root: Path, folder: Path, *, redacted: bool) -> Exported:
    """`root` is the project whose settings add to the user's in saying what is private."""
    with records.viewing(None) as db:
        every = [record for kind in TABLES for record in records.load(None, db, kind, "true ORDER BY id")]
    if not every:
        raise TausikError("store-empty", "the shared store holds nothing", "Add a record with --global.")
    origins = {origin.rpartition("@")[0] for record in every if "@" in (origin := record.origin or "")}
    scrubber = Scrubber(root, filter(None, origins)) if redacted else None
    if scrubber:
        scrubber.read_ahead(text for record in every for _, text in texts_of(sharing.carried(record)))
    uids = {record.id: record.uid for record in every if record.kind == DECISION}
    files = {folder / TABLES[one.kind] / f"{one.uid}.md": _page(one, uids, scrubber) for one in every}
    counts = {table: sum(record.kind == kind for record in every) for kind, table in TABLES.items()}
    with _file_trouble(folder):
        _require_fit(folder, redacted)
        left = [file for _, file in _pages(folder) if file not in files]
        if left and redacted:
            message = f"{left[0]} would be published too, and the store has no such record"
            raise TausikError("export-folder", message, "Delete it, or export to an empty folder.")
        folder.mkdir(0o777 if redacted else 0o700, parents=True, exist_ok=True)
        manifest = _front_matter({"format": _FORMAT, "redacted": redacted, **counts})
        write_whole(folder / MANIFEST, f"{manifest}\nRestore with `tausik knowledge restore --from DIR`.\n".encode())
        for file, text in files.items():
            write_whole(file, text.encode())
    return Exported(counts, left)


def restore(folder: Path) -> dict[str, int]:
    """A record whose uid the store has is left as it is, unless that is a redacted one. One bad file stops all."""
    entries, successions = [], []
    with _file_trouble(folder):
        if not (folder / MANIFEST).is_file():
            raise TausikError(
                "no-export", f"{folder} has no {MANIFEST}", "Name a folder that `knowledge export` wrote."
            )
        with _reading(folder / MANIFEST) as (manifest, _):
            if int(str(manifest["format"])) > _FORMAT:
                raise ValueError("a newer tausik wrote it")
        for kind, file in _pages(folder):
            with _reading(file) as (head, body):
                entries.append((kind, fields := _fields(kind, head, body)))
                successions += [(_uid(later), fields["uid"]) for later in _listed(head, "superseded_by")]
    return sharing.adopt(sorted(entries, key=lambda entry: entry[1]["created_at"]), successions)


def utc(text: str) -> str:
    """Any ISO time, in the form that records have. One with no zone is UTC."""
    moment = datetime.fromisoformat(text.strip().upper())
    return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).isoformat(timespec="seconds")[:19] + "Z"


def _page(record: Record, uids: dict[int, str], scrubber: Scrubber | None) -> str:
    head = {"uid": record.uid, "slug": record.slug, **sharing.carried(record), "origin": record.origin}
    head |= {"created_at": record.created_at, "updated_at": record.updated_at}
    if record.kind == DECISION:
        head["superseded_by"] = sorted(uids[later["id"]] for later in record.superseded_by)
    if scrubber:
        for name in head.keys() & _PROSE:
            value = head[name]
            head[name] = list(map(scrubber.masked, value)) if isinstance(value, list) else scrubber.masked(value)
        head["origin"] = placeholder(PROJECT)
    body = head.pop(_BODY[record.kind])
    # In a fence, the text is shown as it is, whatever HTML or links it holds.
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return _front_matter(head) + (f"\n{fence}text\n{body}\n{fence}\n" if body else "")


def _front_matter(values: dict[str, Any]) -> str:
    """One line for each value: a text with a line break is quoted, so none of it can pass for the closing rule."""
    return f"---\n{yaml.dump(values, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1 << 30)}---\n"


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, style if value.isprintable() else '"')


@contextmanager
def _reading(file: Path) -> Iterator[tuple[dict[str, Any], str]]:
    """The front matter, with every value as text, and the body. A fault in them is told with the file's name."""
    try:
        if not file.is_file():  # a pipe or a device would never end
            raise ValueError("it is not a file")
        if file.stat().st_size > _LARGEST_FILE:
            raise ValueError("it is larger than 4 MiB")
        before, *parts = re.split(r"(?m)^---[ \t]*$", file.read_text("utf-8-sig").lstrip(), maxsplit=2)
        front = parts[0] if len(parts) == 2 and not before else ""
        require_modest(front)
        head = yaml.load(front, yaml.BaseLoader)
        if not isinstance(head, dict):
            raise ValueError("it does not begin with keys and values between two lines of ---")
        body = parts[1].strip()
        first, *_, last = ["", ""] if "\n" not in body else map(str.rstrip, body.split("\n"))
        is_fenced = len(last) > 2 and not last.strip("`") and first.lower() == f"{last}text"
        yield {key.lower(): value for key, value in head.items()}, body[len(first) : -len(last)] if is_fenced else body
    except (ValueError, KeyError, OverflowError, yaml.YAMLError, TausikError) as error:
        problem = f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())
        fix = "Correct the file, which has to be UTF-8, or remove it. Nothing was changed."
        raise TausikError("invalid-export", f"{file}: {problem}", fix) from error


def _fields(kind: str, head: dict[str, Any], body: str) -> dict[str, Any]:
    def text(key: str, default: str | None = None) -> str:
        value = head[key] if default is None else head.get(key) or default
        if not isinstance(value, str):
            raise ValueError(f"{key} has to be a text")
        return prose(key, value)

    uid = _uid(text("uid"))
    fields: dict[str, Any] = {"uid": uid, "tags": records.checked_tags(_listed(head, "tags"))}
    fields |= {key: utc(text(key, now())) for key in ("created_at", "updated_at")}
    fields["origin"] = None if text("origin", "null") == "null" else text("origin")
    if kind == DECISION:
        fields |= {"decision": text("decision"), "rationale": prose("rationale", body) if body else None}
        fields["rejected"] = [prose("rejected option", option) for option in _listed(head, "rejected")]
    else:
        fields |= {"type": records.chosen("type", text("type"), TYPES), "title": text("title")}
        fields["provenance"] = records.chosen("provenance", text("provenance", INFERRED), PROVENANCES)
        fields["content"] = prose("content", body)
    return fields | {"slug": text("slug", f"{kind}-{uid[:12]}")}


def _listed(head: dict[str, Any], key: str) -> list[str]:
    items = head.get(key) or []
    items = [items] if isinstance(items, str) else items
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise ValueError(f"{key} has to be a list of texts")
    return items


def _uid(text: str) -> str:
    """It names a file, so it may be nothing else."""
    if not re.fullmatch(r"[0-9a-f]{32}", uid := text.strip().lower().replace("-", "")):
        raise ValueError(f"{records.one_line(text)!r} is not a uid of 32 hexadecimal digits")
    return uid


def _pages(folder: Path) -> list[tuple[str, Path]]:
    # macOS puts a ._ file beside each one that it copies to a foreign disk.
    return [(kind, file) for kind, table in TABLES.items() for file in sorted(folder.glob(f"{table}/[!.]*.[mM][dD]"))]


def _require_fit(folder: Path, redacted: bool) -> None:
    """A redacted export must not replace a backup, nor a whole one get into a folder that is published."""
    if (folder / MANIFEST).is_file():
        with _reading(folder / MANIFEST) as (manifest, _):
            was_redacted = str(manifest["redacted"]).lower() == "true"
        if was_redacted != redacted:
            message = f"{folder} holds an export that is {'redacted' if was_redacted else 'not redacted'}"
            raise TausikError("export-folder", message, "Export to another folder.")


@contextmanager
def _file_trouble(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = f"cannot use {error.filename or folder}: {error.strerror}"
        raise TausikError("export-folder", message, "Name a folder that you may read and write.") from error
