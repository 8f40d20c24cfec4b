"""From the database into the state files of this worktree."""

import os
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial, reduce
from pathlib import Path
from typing import Any

from tausik.credentials import credential_in
from tausik.errors import TausikError
from tausik.git.commands import as_input, ask
from tausik.reasons import Reason
from tausik.store.home import is_sharing, write_whole
from tausik.store.ledger import Ledger
from tausik.sync import histories, pending, sources
from tausik.sync.histories import Known
from tausik.sync.pages import GRAVE, UID_IN_NAME, Page, join
from tausik.sync.pending import Key
from tausik.sync.printing import printed
from tausik.sync.shapes import SHAPES
from tausik.sync.sources import FOLDER, LARGEST

_UID_IN_NAME = re.compile(rf"-([0-9a-f]{{{UID_IN_NAME}}})\.md$").search


@dataclass
class Exported:
    written: list[str] = field(default_factory=list)  # or, in a check, what would be
    unchanged: int = 0
    elsewhere: int = 0  # records that are for another branch to carry
    problems: list[Reason] = field(default_factory=list)


@dataclass
class _Writing:
    known: Known
    path: str
    data: bytes | None  # None: the file has it already
    stale: list[str]  # its files under other names


def every_key(db: sqlite3.Connection) -> dict[Key, str | None]:
    """Each with the branch that carries its latest change: None for the default one, and empty if none does yet."""
    stored = {
        (kind, uid): "" for kind, shape in SHAPES.items() for (uid,) in db.execute(f"SELECT uid FROM {shape.table}")
    }
    return stored | {(kind, uid): on for kind, uid, on in db.execute("SELECT kind, uid, branch FROM synced")}


def check(root: Path, db: sqlite3.Connection, keys: Iterable[Key], report: Exported, folder: str) -> None:
    for writing in _plan(root, db, keys, report, folder, may_join=False):
        _count(report, writing)


def write(ledger: Ledger, keys: set[Key], report: Exported, folder: str = FOLDER, *, may_join: bool) -> None:
    """A file may hold changes that were not imported. With `may_join` it gets ours beside them; else it is left."""
    root, db, on = ledger.root, ledger.db, histories.carrier(ledger.root)
    noted, done, paths = pending.split(root, db)[0], set(), []
    for writing in _plan(root, db, keys, report, folder, may_join=may_join):
        known, key = writing.known, (writing.known.page.kind, writing.known.page.uid)
        try:
            if writing.data:
                write_whole(root / writing.path, writing.data)
            for path in writing.stale:
                (root / path).unlink()
        except OSError as error:
            message = f"cannot write {writing.path}: {error.strerror}"
            report.problems.append(
                Reason("state-unwritable", message, "Make it writable. The database has the change.")
            )
            continue
        if (writing.data and key in noted) or not known.is_saved:
            histories.save(db, known._replace(branch=on))
        _count(report, writing)
        done.add(key)
        paths += [writing.path, *writing.stale] if writing.data or writing.stale or key in noted else []
    if folder != FOLDER:  # a copy, which is not for git
        return
    try:
        if paths and is_sharing(root):
            given = as_input(os.path.join(os.path.realpath(root), path) for path in paths)
            ask(root, "update-index", "--add", "--remove", "-z", "--stdin", given=given)
    except TausikError as error:
        fix = f"Run `git add {FOLDER}`, or any tausik command outside the sandbox, if this is one."
        report.problems.append(Reason("state-unstaged", f"the state files are written, but not staged: {error}", fix))
        return
    pending.clear(ledger, done | {key for key in keys - done if not histories.load(db, *key)})


def _plan(
    root: Path, db: sqlite3.Connection, keys: Iterable[Key], report: Exported, folder: str, *, may_join: bool
) -> Iterator[_Writing]:
    files_of = cache(partial(_files_by_uid, root, folder))
    for known in filter(None, (histories.load(db, *key) for key in sorted(keys))):
        paths = files_of(known.page.kind).get(known.page.uid[:UID_IN_NAME], ())
        try:
            yield _writing(root, folder, known, {path: sources.read(root / path) for path in paths}, may_join)
        except TausikError as error:
            report.problems.append(Reason(error.code, error.message, error.fix))


def _files_by_uid(root: Path, folder: str, kind: str) -> dict[str, list[str]]:
    """A file that a person has named is opened to see whose it is, and counts unless it is a copy."""
    named, others = defaultdict(list), defaultdict(list)
    for path in sources.paths_in(root, SHAPES[kind].table, folder):
        named[found[1] if (found := _UID_IN_NAME(path.lower())) else ""].append(path)
    for start in [start for start, paths in named.items() if not start or len(paths) > 1]:
        from tausik.sync.parsing import parsed

        for path in list(named[start]):
            with suppress(TausikError):
                if (own := parsed(kind, path, sources.read(root / path)).uid[:UID_IN_NAME]) != start:
                    named[start].remove(path)
                    others[own].append(path)
    return others | named


def _writing(root: Path, folder: str, known: Known, files: dict[str, bytes | None], may_join: bool) -> _Writing:
    page, data = known.page, printed(known.page)
    if others := {path: text for path, text in files.items() if text != data}:
        from tausik.sync.parsing import parsed  # a new record needs no YAML

        pages = {path: parsed(page.kind, path, text) for path, text in others.items()}
        for path in (path for path, other in pages.items() if other.uid != page.uid):
            message = f"{path}:2: it is named as the file of {known.name}, but has not its uid, {page.uid}"
            raise TausikError("state-invalid", message, "Put that uid back, or rename the file.")
        page = reduce(join, pages.values(), page)
        if page != known.page and not may_join:
            message = f"{next(iter(others))} has changes that were not imported, so it was left as it is"
            raise TausikError("state-not-imported", message, "Run `tausik state sync`.")
        data = printed(page)
    # Git cannot merge a file's removal with a change to it. So a deletion is written into the record's own file.
    own = [path for path in files if not path.rpartition("/")[2].startswith(GRAVE)]
    path = f"{folder}/{SHAPES[page.kind].table}/{(page.is_gone and known.last_file) or page.file_name}"
    path = next((one for one in own if page.is_gone or one.lower() == path.lower()), path)
    stale = [other for other in own if other != path]
    if files.get(path) == data:
        return _Writing(known, path, None, stale)
    if folder == FOLDER and not (root / path).parent.resolve().is_relative_to(root.resolve()):
        raise TausikError("state-unwritable", f"{path} leads out of the project", "Remove the link in its path.")
    _refuse_credentials(known, page)
    if len(data) > LARGEST:
        message = f"{known.name} was not exported: its file would be larger than 16 MiB"
        raise TausikError("state-unwritable", message, "Go on in a new task. The database keeps this one.")
    return _Writing(known, path, data, stale)


def _refuse_credentials(known: Known, page: Page) -> None:
    places = {name: list(one.heads.values()) for name, one in page.fields.items()}
    for name, value in (places | {"journal": [line.message for line in page.journal.values()]}).items():
        if kind := next(filter(None, map(credential_in, _texts(value))), None):
            message = f"{known.name} is saved, but not shared: its {name} holds what looks like {kind}"
            fix = "Reword it, or run `tausik redact --pattern TEXT --label secret --reason WHY --apply`."
            raise TausikError("credential", message, fix)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        yield from (text for one in (value.values() if isinstance(value, dict) else value) for text in _texts(one))


def _count(report: Exported, writing: _Writing) -> None:
    if writing.data or writing.stale:
        report.written.append(writing.path)
    else:
        report.unchanged += 1
