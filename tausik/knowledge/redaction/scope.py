"""Where prose is kept. Statuses, times, paths and test ids are addresses, and are never rewritten."""

import json
import zlib
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from tausik.store.blobs import to_json, unpack

Rewrite = Callable[[str], str]
Form = Callable[[Any, Rewrite], Any]  # gives a stored value with each piece of its prose rewritten
_ADDRESSES = frozenset(
    {
        "status",
        "story",
        "epic",
        "defect_of",
        "claimed_by",
        "complexity",
        "scope_paths",
        "reasons",
        "fields",
        "uid",
        "tree",
    }
)


class Column(NamedTuple):
    table: str
    name: str
    form: Form
    entity: str
    shown: str  # SQL for what people call the row


def text(value: str, rewrite: Rewrite) -> str:
    return rewrite(value)


def document(value: str, rewrite: Rewrite) -> str:
    return _in_json(value, lambda data: _strings(data, rewrite))


def receipt(value: str, rewrite: Rewrite) -> str:
    """The signature covers a digest of each piece of prose, so a piece can be taken out, but not changed."""
    envelope = json.loads(value)
    kept = {digest: entry for digest, entry in envelope["prose"].items() if rewrite(entry["text"]) == entry["text"]}
    if kept == envelope["prose"]:
        return value
    return json.dumps(envelope | {"prose": kept}, indent=2, ensure_ascii=False) + "\n"


def failures(blob: bytes, rewrite: Rewrite) -> bytes:
    return to_json({test: [*how, rewrite(message)] for test, (*how, message) in unpack(blob).items()})


def source(blob: bytes, rewrite: Rewrite) -> bytes:
    return rewrite(zlib.decompress(blob).decode("utf-8", "surrogateescape")).encode("utf-8", "surrogateescape")


def _handoff(value: str, rewrite: Rewrite) -> str:
    """Its author chose the keys too, so all of it is prose. One that was imported may not be JSON."""
    try:
        return _in_json(value, lambda data: _keys_and_strings(data, rewrite))
    except json.JSONDecodeError:
        return rewrite(value)


def _keys_and_strings(data: Any, rewrite: Rewrite) -> Any:
    if isinstance(data, dict):
        rewritten: dict[str, Any] = {}
        for key, value in data.items():
            name = rewrite(key)
            while name in rewritten:  # two keys may have become one
                name += "'"
            rewritten[name] = _keys_and_strings(value, rewrite)
        return rewritten
    if isinstance(data, list):
        return [_keys_and_strings(value, rewrite) for value in data]
    return rewrite(data) if isinstance(data, str) else data


def _verdicts(value: str, rewrite: Rewrite) -> str:
    return _in_json(value, lambda gates: [[*gate[:3], _strings(gate[3], rewrite), *gate[4:]] for gate in gates])


def _evidence(value: str, rewrite: Rewrite) -> str:
    def manual(line: str) -> str:
        label, word, said = line.partition(": manual: ")
        return label + word + rewrite(said)

    return _in_json(value, lambda lines: list(map(manual, lines)))


def _user_tiers(value: str, rewrite: Rewrite) -> str:
    """Only the names and patterns that the user keeps private: a close compares the rest."""
    others = ("gates", "prove")
    return _in_json(value, lambda tiers: [[origin, _strings(values, rewrite, others)] for origin, values in tiers])


def _in_json(value: str, change: Callable[[Any], Any]) -> str:
    old = json.loads(value)
    return value if (new := change(old)) == old else json.dumps(new, ensure_ascii=False)


def _strings(data: Any, rewrite: Rewrite, spared: Collection[str] = _ADDRESSES) -> Any:
    if isinstance(data, dict):
        return {
            key: value if key in spared or key.endswith("_at") else _strings(value, rewrite, spared)
            for key, value in data.items()
        }
    if isinstance(data, list):
        return [_strings(value, rewrite, spared) for value in data]
    return rewrite(data) if isinstance(data, str) else data


def _of(table: str, entity: str, shown: str, texts: str = "", documents: str = "", **others: Form) -> list[Column]:
    forms = dict.fromkeys(texts.split(), text) | dict.fromkeys(documents.split(), document) | others
    return [Column(table, name, form, entity, shown) for name, form in forms.items()]


COLUMNS = (
    *_of("epics", "epic", "slug", "title description"),
    *_of("stories", "story", "slug", "title description"),
    *_of("tasks", "task", "slug", "title goal scope scope_exclude rollback_plan reason role stack"),
    *_of("tasks", "task", "slug", documents="criteria plan relevant_files tracker_refs"),
    *_of("journal", "journal", "id", "message"),
    *_of("memory", "memory", "id", "title content", "tags"),
    *_of("decisions", "decision", "id", "decision rationale", "rejected tags"),
    *_of("edges", "edge", "id", "reason created_by"),
    *_of("explorations", "exploration", "id", "title summary"),
    *_of("sessions", "session", "id", "summary", handoff=_handoff),
    *_of("events", "event", "id", documents="details"),
    *_of("closures", "closure", "task", documents="waivers", evidence=_evidence, receipt=receipt),
    *_of("synced", "shared", "uid", documents="kept"),
    *_of("starts", "start", "task", "reflog", user_tiers=_user_tiers),
    *_of("runs", "run", "number", gates=_verdicts),
    *_of("abilities", "ability", "rowid", "detail"),
)
# These columns name a row of `blobs` by its content, so a rewritten blob gets another id.
BLOBS = (*_of("runs", "run", "number", failures=failures), *_of("reds", "red", "rowid", source=source))
