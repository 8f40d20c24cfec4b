"""The places that a redaction cannot rewrite, and that still hold the text."""

import json
import os
import re
import sqlite3
import zlib
from base64 import b64decode
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tausik.errors import TausikError
from tausik.git.commands import ask, records, repository
from tausik.git.worktrees import find_worktree, prefix_of
from tausik.knowledge.redaction import scope
from tausik.knowledge.redaction.markers import MARKER
from tausik.knowledge.redaction.matching import Matcher, sifted
from tausik.reasons import capped
from tausik.store.copies import copy_path, sidecars
from tausik.store.database import database_path, uri_of
from tausik.store.home import HOME_NAME, RECEIPTS, STATE, is_sharing
from tausik.store.shared import shared_path

_GIT_SECONDS = 20
_MOST_SPELLINGS = 200
_ENVELOPE = "payloadType"  # a key of a receipt, whose payload is encoded
_HOLDS = "still holds it"
_OUTSIDE_RECORDS = (
    "If another process is reading the database, let it end and run this again. "
    "Otherwise the bytes only happen to stand together: in the schema, in the search index, or where two fields meet."
)
_TABLES = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'words*' AND name NOT GLOB 'sqlite_*'"
_VALUES = "SELECT {column} FROM {table} WHERE typeof({column}) IN ('text', 'blob')"
_SLUGS = ("epics.slug", "stories.slug", "stories.epic", "tasks.slug", "tasks.story", "events.slug", "memory.task")
_REWRITTEN = {f"{column.table}.{column.name}" for column in scope.COLUMNS} | {"blobs.data", *_SLUGS}


class Leftover(NamedTuple):
    place: str
    state: str
    fix: str


OLD_RECEIPTS = Leftover(
    "git's objects",
    "hold each receipt as it was once staged",
    "If it was never committed, `git gc --prune=now` drops it.",
)


def find(root: Path, matcher: Matcher, *, applied: bool) -> list[Leftover]:
    """In a dry run, without what `--apply` would clear."""
    found: list[Leftover] = []
    for look in (_in_databases, _in_other_files, _in_git):
        try:
            found += look(root, matcher, applied)
        except TausikError as error:
            found.append(Leftover(_PLACES[look], f"could not be examined: {error.message}", error.fix))
    return found


def _in_databases(root: Path, matcher: Matcher, applied: bool) -> Iterator[Leftover]:
    path, copy = database_path(root), copy_path(root)
    columns = _columns(path, matcher, passed_over=() if applied else _REWRITTEN)
    if columns:
        state = f"{_HOLDS} in {', '.join(columns)}, which cannot be rewritten"
        yield Leftover(
            str(path), state, "A path, a branch, a test id or a closed task's slug cannot be changed by this command."
        )
    for file in (path, *sidecars(path), *([copy, *sidecars(copy)] if copy else [])) if applied else ():
        if not (columns and file == path) and _holds_bytes(file, matcher):
            yield Leftover(str(file), _HOLDS, "It mirrors the database." if columns else _OUTSIDE_RECORDS)
    shared = shared_path()
    if _columns(shared, matcher) or any(_holds_bytes(file, matcher) for file in (shared, *sidecars(shared))):
        yield Leftover(str(shared), _HOLDS, "Find it with `tausik search`, and run `tausik knowledge forget`.")


def _in_other_files(root: Path, matcher: Matcher, applied: bool) -> Iterator[Leftover]:
    path, copy = database_path(root), copy_path(root)
    seen = {path, *sidecars(path), *([copy, *sidecars(copy)] if copy else [])}
    homes = dict.fromkeys([path.parent, *(top / HOME_NAME for top in _roots(root))])
    files = [file for home in homes for file in _files(home) if file not in seen]
    files += copy.parent.glob("partial.db*") if copy else ()
    ours, state_files = root / HOME_NAME / RECEIPTS, root / HOME_NAME / STATE
    files = [file for file in files if applied or not (is_sharing(root) and file.is_relative_to(state_files))]
    texts = {file: _texts(file, matcher, applied or file.parent != ours) for file in files if ".db" not in file.name}
    found = matcher.find(text for some in texts.values() for text in some)
    for file in files:
        if file in texts and not found.keys().isdisjoint(texts[file]):
            fix = "Edit it or delete it."
            if file.parent.name == RECEIPTS:
                fix = "What it signs cannot change." if file.parent == ours else "Run this in that worktree too."
            elif file.is_relative_to(state_files):
                fix = "Run `tausik state export`."
            elif file.parent.parent.name == STATE:
                fix = "Commit the redaction, and merge it into that worktree's branch."
            yield Leftover(str(file), _HOLDS, fix)
        elif file not in texts and (_holds_bytes(file, matcher) or _columns(file, matcher, is_live=False)):
            fix = "Run `tausik db prune --keep 0`." if ".bak.v" in file.name else "Delete it."
            yield Leftover(str(file), _HOLDS, fix)
    for cache in (home / "cache" for home in homes if (home / "cache").is_dir()):
        state = "was not examined; it keeps the project's source and test ids as they were recorded"
        yield Leftover(str(cache), state, "If the text was ever in those, delete it. That costs one full run.")


def _in_git(root: Path, matcher: Matcher, applied: bool) -> Iterator[Leftover]:
    """Git has its own dialect of patterns, so it is asked for the spellings that were found."""
    if not find_worktree(root):
        return
    lines = sorted({max(text.replace("\0", "\n").splitlines(), key=len, default="")[:200] for text in matcher.matched})
    if len(lines) > _MOST_SPELLINGS or not any(lines):
        yield Leftover(_PLACES[_in_git], "was not examined for this pattern", "Try `git log --all -G PATTERN`.")
        return
    pattern = "|".join(re.sub(r"[][\\.*+?(){}|^$]", r"\\\g<0>", line) for line in lines if line)
    # A time limit is not to be had on Windows.
    limit = {} if os.name == "nt" else {"kill_after_timeout": _GIT_SECONDS}
    with repository(root) as git:
        log = (
            "--all",
            "--reflog",
            "-i",
            "-E",
            "--no-show-signature",
            "--no-textconv",
            "-a",
            "--format=%h",
            "-s",
            "-5",
        )
        commits = [git.log(*log, option + pattern, **limit).split() for option in ("-G", "--grep=")]
        grep = ("-lziE", "--untracked", "-e", pattern, "--", f":(exclude,glob)**/{HOME_NAME}/**")
        files = records(git.grep(*grep, with_exceptions=False, stdout_as_string=False))
    if named := list(dict.fromkeys(commit for some in commits for commit in some)):
        fix = "Rewrite it, as with git-filter-repo. If a secret was pushed, replace the secret."
        yield Leftover(_PLACES[_in_git], f"{_HOLDS}; see the commits {', '.join(named)}", fix)
    if files:
        yield Leftover("the work tree", f"{_HOLDS} in {', '.join(capped(files, 5))}", "Edit those files.")


_PLACES: dict[Callable[[Path, Matcher, bool], Iterable[Leftover]], str] = {
    _in_databases: "the database or the shared store",
    _in_other_files: f"the files in {HOME_NAME}",
    _in_git: "git's history",
}


def _columns(file: Path, matcher: Matcher, *, is_live: bool = True, passed_over: Collection[str] = ()) -> list[str]:
    """A search of the bytes misses what is compressed, escaped, or split between pages."""
    if not file.is_file():
        return []
    texts: dict[str, set[str]] = {}
    # Without `immutable`, reading a backup would leave a log beside it.
    target = uri_of(file, "mode=rw" if is_live else "immutable=1")
    with suppress(sqlite3.Error), closing(sqlite3.connect(target, uri=True)) as db:
        for (table,) in db.execute(_TABLES).fetchall():
            for name, *_ in db.execute(f"SELECT * FROM {_quoted(table)} LIMIT 0").description:
                if (column := f"{table}.{name}") not in passed_over:
                    values = db.execute(_VALUES.format(table=_quoted(table), column=_quoted(name)))
                    rows = set(sifted(values, partial(_may_hold, matcher=matcher)))
                    texts[column] = {text for (value,) in rows for text in _readings(value, matcher)}
    found = matcher.find(text for some in texts.values() for text in some)
    return [column for column, some in texts.items() if not found.keys().isdisjoint(some)]


def _may_hold(text: str, matcher: Matcher) -> bool:
    return _ENVELOPE in text or matcher.may_be_in(text)


def _quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))


def _readings(value: object, matcher: Matcher) -> list[str]:
    """Those that may match."""
    if isinstance(value, bytes):
        with suppress(zlib.error):
            value = zlib.decompress(value)
        assert isinstance(value, bytes)
        value = value.decode("utf-8", "replace")
    if not isinstance(value, str) or not _may_hold(value, matcher):
        return []
    texts: list[str] = []

    def note(data: object) -> None:
        for inner in [*data, *data.values()] if isinstance(data, dict) else data if isinstance(data, list) else ():
            texts.append(inner) if isinstance(inner, str) else note(inner)
        if isinstance(data, dict) and _ENVELOPE in data:
            texts.extend(_readings(b64decode(data["payload"]), matcher))

    with suppress(ValueError, KeyError, TypeError, RecursionError):
        note(json.loads(value) if value[:1] in "[{" else None)
    return list(filter(matcher.may_be_in, texts or [value]))


def _texts(file: Path, matcher: Matcher, with_prose: bool) -> list[str]:
    try:
        text = file.read_text("utf-8-sig", "replace")
    except FileNotFoundError:
        return []
    except OSError as error:
        raise TausikError("unreadable", f"{file}: {error.strerror}", "Make it readable, and run this again.") from error
    with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
        text = text if with_prose or not matcher.may_be_in(text) else scope.receipt(text, lambda _: "")
    return _readings(text, matcher)


def _holds_bytes(file: Path, matcher: Matcher) -> bool:
    try:
        data = re.sub(MARKER.pattern.encode(), b"\0", file.read_bytes()).lower()
    except OSError:
        return False
    spellings = {one for text in matcher.matched for one in (text, json.dumps(text)[1:-1])}
    return any(one.encode("utf-8", "replace").lower() in data for one in sorted(spellings)[:_MOST_SPELLINGS])


def _roots(root: Path) -> list[Path]:
    """The project in each worktree."""
    worktree = find_worktree(root)
    if worktree is None:
        return [root]
    lines = os.fsdecode(ask(root, "worktree", "list", "--porcelain")).splitlines()
    tops = (line.removeprefix("worktree ") for line in lines if line.startswith("worktree "))
    return [root, *(Path(top, prefix_of(root, worktree)) for top in tops if not _is_same(top, worktree.top))]


def _is_same(first: str, second: str) -> bool:
    return os.path.realpath(first) == os.path.realpath(second)


def _files(home: Path) -> Iterator[Path]:
    for entry in sorted(home.glob("*")):
        if entry.name != "cache":
            yield from (file for file in (entry, *sorted(entry.rglob("*"), key=str)) if file.is_file())
