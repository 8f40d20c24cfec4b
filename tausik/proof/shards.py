"""What a shard leaves in the cache, and how the shards become one run."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from tausik.errors import TausikError, describe
from tausik.gates.verdicts import Verdict
from tausik.git.content import of_work_tree
from tausik.git.worktrees import find_worktree
from tausik.proof.misses import add_misses
from tausik.proof.runs import DESELECTED, SHARDS, Red, Run, record_run
from tausik.proof.suites import FAILED
from tausik.reasons import counted
from tausik.selection.fingerprints import digest
from tausik.selection.index import (
    AS_MODULE,
    LAYOUT,
    DamagedIndexError,
    Index,
    cache_folder,
    identity,
    make_cache_folder,
    seal,
    unseal,
)
from tausik.selection.snapshots import Snapshot, join
from tausik.store.blobs import to_json
from tausik.store.home import write_whole

_NAME = re.compile(r"shard-\d+-of-\d+").fullmatch
_LARGEST = 1 << 30
_BEST_FIRST = (5, 0, 1)  # pytest's exit codes: no tests, passed, failed; any other is worse
Sheets = dict[str, dict[str, str | None]]  # test file -> node id -> outcome


class Part(NamedTuple):
    number: int
    shards: int
    run: Run
    sheets: Sheets
    snapshot: Snapshot
    misses: Sequence[str]


class Merged(NamedTuple):
    shards: int
    missing: list[int]
    ran: int
    reused: int
    failed: list[str]
    blocking_gates: list[str]
    incomplete: str | None  # why it is no run of the whole suite
    content: str | None
    notes: list[str]


def leave(root: Path, part: Part) -> None:
    """The index stays as it was, so that the next shard in this folder makes the same deal."""
    write_whole(make_cache_folder(root) / f"shard-{part.number}-of-{part.shards}", seal([LAYOUT, *part]))


def merge(root: Path, folders: Sequence[Path]) -> Merged:
    notes: list[str] = []
    parts = _of_the_newest_run(_read_all(folders, notes), notes)
    sheets, run = _joined_sheets(parts), _joined_run(parts)
    missing = sorted(set(range(1, parts[0].shards + 1)).difference(part.number for part in parts))
    incomplete = _why_incomplete(run, missing, [outcome for sheet in sheets.values() for outcome in sheet.values()])
    alike = [part.snapshot for part in parts if part.run.environment == run.environment]
    if len(alike) < len(parts):
        notes.append("the cache leaves out the shards that ran with another interpreter or other options")
    if run.content and find_worktree(root) and run.content != of_work_tree(root).id:
        notes.append("the shards ran on other content than this work tree has, and prove only that")
    misses = [nodeid for part in parts for nodeid in part.misses]
    inputs = _into_cache(root, alike, as_module=run.as_module, forget_others=bool(misses))
    reused = sum(
        nodeid not in run.ran and outcome not in (None, DESELECTED)
        for sheet in sheets.values()
        for nodeid, outcome in sheet.items()
    )
    digests = {path: digest(to_json(sheet)) for path, sheet in sheets.items()}
    record_run(
        root, run._replace(narrowed=bool(incomplete), inputs=inputs, reused=reused, sheets=digests), sheets.__getitem__
    )
    if misses:
        add_misses(root, misses)
    for file in () if missing else list(_files_in(cache_folder(root))):
        file.unlink()  # or they would travel on with the cache
    failed = sorted({red.nodeid for red in run.reds})
    blocking = [verdict.gate for verdict in run.gates or () if verdict.blocks]
    return Merged(parts[0].shards, missing, len(run.ran), reused, failed, blocking, incomplete, run.content, notes)


def _files_in(folder: Path) -> Iterator[Path]:
    return (file for file in sorted(folder.rglob("shard-*")) if _NAME(file.name) and file.is_file())


def _read_all(folders: Sequence[Path], notes: list[str]) -> list[Part]:
    parts = []
    for folder in folders:
        files = [folder] if folder.is_file() else list(_files_in(folder))
        notes += [] if files else [f"{folder} holds no shard"]
        for file in files:
            try:
                parts.append(_read(file))
            except (OSError, DamagedIndexError, ValueError, TypeError, AttributeError) as error:
                notes.append(f"{file} cannot be used: {describe(error)}")
    if not parts:
        fix = "Name the .tausik/cache folders that `pytest --tausik-shard I/N` has written."
        raise TausikError("no-shards", "; ".join(notes), fix)
    return parts


def _read(file: Path) -> Part:
    if file.stat().st_size > _LARGEST:
        raise ValueError("it is larger than 1 GiB")
    layout, *fields = unseal(file.read_bytes())
    if layout != LAYOUT:
        raise ValueError("it is of another version of tausik")
    plain: Any = Part(*fields)
    run = Run(*plain.run)
    reds, gates = [Red(*red) for red in run.reds], run.gates and [Verdict(*verdict) for verdict in run.gates]
    return Part(*fields)._replace(run=run._replace(reds=reds, gates=gates), snapshot=Snapshot.of(plain.snapshot))


def _of_the_newest_run(parts: list[Part], notes: list[str]) -> list[Part]:
    """A restored cache may still hold the shards of an earlier commit, and a shard may have been run again."""
    parts.sort(key=lambda part: -part.run.started)
    newest, chosen = parts[0], dict[int, Part]()
    for part in parts:
        contents = {part.run.content, newest.run.content} - {None}
        if part.shards == newest.shards and len(contents) < 2 and part.snapshot.has_the_sources_of(newest.snapshot):
            chosen.setdefault(part.number, part)
        else:
            notes.append(f"passed over shard {part.number}/{part.shards} of another content or another deal")
    return list(chosen.values())


def _joined_sheets(parts: Sequence[Part]) -> Sheets:
    """A test that no shard ran keeps its result only if every shard could reuse it."""
    joined: Sheets = {}
    for path in dict.fromkeys(path for part in parts for path in part.sheets):
        sheets = [part.sheets.get(path, {}) for part in parts]
        joined[path] = {}
        for nodeid in dict.fromkeys(nodeid for sheet in sheets for nodeid in sheet):
            fresh = [
                sheet.get(nodeid) for sheet, part in zip(sheets, parts, strict=True) if nodeid in part.snapshot.ran
            ]
            old = {sheet.get(nodeid) for sheet in sheets}
            kept = old.pop() if len(old) == 1 and FAILED not in old else None
            joined[path][nodeid] = FAILED if FAILED in fresh else fresh[0] if fresh else kept
    return joined


def _joined_run(parts: Sequence[Part]) -> Run:
    runs = [part.run for part in parts]
    results = sorted((result for run in runs for result in run.ran.items()), key=lambda result: result[1] == FAILED)
    verdicts = sorted((verdict for run in runs for verdict in run.gates or ()), key=lambda verdict: verdict.blocks)
    return runs[0]._replace(
        started=min(run.started for run in runs),
        seconds=max(run.seconds for run in runs),
        exit_code=_worst(run.exit_code for run in runs),
        mode=SHARDS,
        narrowed=any(run.narrowed or run.mode == "since" for run in runs),
        ran=dict(results),
        reds=[red for run in runs for red in run.reds],
        messages={nodeid: message for run in runs for nodeid, message in run.messages.items()},
        content=runs[0].content if all(run.content for run in runs) else None,
        gates=None if runs[0].gates is None else list({verdict.gate: verdict for verdict in verdicts}.values()),
        saved=min((run.saved for run in runs if run.saved is not None), default=None),  # each reuses the same tests
        earlier={nodeid: outcome for run in runs for nodeid, outcome in run.earlier.items()},
    )


def _worst(codes: Iterable[int]) -> int:
    return max(codes, key=lambda code: _BEST_FIRST.index(code) if code in _BEST_FIRST else len(_BEST_FIRST))


def _why_incomplete(run: Run, missing: Sequence[int], outcomes: Sequence[str | None]) -> str | None:
    if missing:
        return f"{'shard' if len(missing) == 1 else 'shards'} {', '.join(map(str, missing))} left no result"
    if run.exit_code not in _BEST_FIRST or (run.exit_code == 1 and not run.reds):
        return f"pytest ended with {run.exit_code} on a shard"
    if run.narrowed:
        return "a shard ran less than the project's settings select, or ran it in another way"
    if None in outcomes:
        return f"no shard ran {counted(outcomes.count(None), 'test')}; they have to start from the same cache"
    if run.gates is not None and run.content is None:
        return "files changed while a shard ran"
    return None


def _into_cache(root: Path, snapshots: Sequence[Snapshot], *, as_module: bool, forget_others: bool) -> str:
    with closing(Index(root)) as index:
        try:
            list(index.heads())
        except DamagedIndexError:
            index.discard()
        generation = join(index, snapshots)
        index.add_note(AS_MODULE, as_module)
        index.save(generation, forget_others=forget_others)
    return identity(generation)
