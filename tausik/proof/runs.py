"""The record of test runs, and of each test's failures."""

import hashlib
import json
import os
import sqlite3
import zlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

from tausik.errors import TausikError
from tausik.gates.verdicts import Verdict
from tausik.git.worktrees import linked_worktree
from tausik.store.blobs import decode, encode, pack, store_blob, to_json, unpack
from tausik.store.database import select, writing

DESELECTED = "deselected"  # by the options or by a hook
SHARDS = "shards"  # the mode of a run that was merged from them
THINNED_EVERY = 250  # runs
_FLIPS = (("passed", "failed"), ("failed", "passed"))
SheetReader = Callable[[str], Mapping[str, str | None]]


class Red(NamedTuple):
    nodeid: str
    phase: str  # collect, setup, call or teardown
    error: str | None  # the exception's type name
    by_check: bool  # a failed assertion, pytest.fail or pytest.raises, rather than a crash
    source: bytes | None  # the test file's text at the time


class Failure(NamedTuple):
    phase: str
    error: str | None
    by_check: bool
    message: str


class Run(NamedTuple):
    started: float
    seconds: float
    exit_code: int
    mode: str  # select, all, since or shards
    narrowed: bool
    inputs: str  # digest of everything that the tests depend on
    environment: str  # digest
    ran: Mapping[str, str]  # node id -> passed, failed, skipped, xfailed or xpassed, for the tests that ran now
    reused: int
    sheets: Mapping[str, str]  # test file -> digest of its outcomes, for every file of the run, reused or not
    reds: Sequence[Red]
    messages: Mapping[str, str]  # of the failures
    as_module: bool  # started by `python -m pytest`, so with the current folder on the import path
    content: str | None  # the work tree's id; None before `tausik init`, or if it changed during the run
    gates: Sequence[Verdict] | None
    saved: float | None = None  # seconds that the reused tests took when they last ran
    earlier: Mapping[str, str] = {}  # node id -> its outcome before, where its fingerprints are still the same


class RecordedRun(NamedTuple):
    id: str
    started: float
    seconds: float
    exit_code: int
    mode: str
    narrowed: bool
    inputs: str
    environment: str
    ran: int
    reused: int
    as_module: bool
    content: str | None
    gates: Sequence[Verdict] | None


class Outcome(NamedTuple):
    outcome: str | None  # None: pending
    ran: bool  # False: reused, or pending


class Flaky(NamedTuple):
    nodeid: str
    flips: int
    last_flip: float


def record_run(root: Path, run: Run, read_sheet: SheetReader) -> None:
    """Store a run. `read_sheet(file)` gives node id -> outcome, and is asked only for sheets not stored yet."""
    run_id = os.urandom(16).hex()
    failed = {red.nodeid: (*red[1:4], run.messages.get(red.nodeid, "")) for red in reversed(run.reds)}
    with writing(root) as db:
        repeats = _repeats(db, run)
        added = db.execute(
            "INSERT INTO runs (id, worktree, started, seconds, exit_code, mode, narrowed, inputs, environment,"
            " ran, reused, ran_outcomes, manifest, failures, as_module, content, gates, saved, repeated)"
            f" VALUES (?{', ?' * 18})",
            (
                run_id,
                _worktree(root),
                run.started,
                run.seconds,
                int(run.exit_code),
                run.mode,
                run.narrowed,
                run.inputs,
                run.environment,
                len(run.ran),
                run.reused,
                store_blob(db, to_json(dict(run.ran))) if run.ran else None,
                _store_manifest(db, run.sheets, read_sheet),
                store_blob(db, to_json(failed)) if failed else None,
                run.as_module,
                run.content,
                None if run.gates is None else json.dumps(run.gates),
                run.saved,
                len(repeats),
            ),
        )
        _store_reds(db, run_id, run.reds)
        for nodeid in (nodeid for nodeid, before in repeats.items() if (before, run.ran[nodeid]) in _FLIPS):
            db.execute("INSERT INTO flips VALUES (?, ?)", (encode(nodeid), run.started))
    if (added.lastrowid or 0) % THINNED_EVERY == 0:
        from tausik.proof.thinning import thin_out  # other runs do without git

        with suppress(TausikError):  # the run is on record, and the next turn catches up
            thin_out(root)


def last_run(root: Path) -> RecordedRun | None:
    """The run that this worktree recorded last."""
    return next(iter(_runs(root, "worktree = ? ORDER BY number DESC LIMIT 1", _worktree(root))), None)


def last_whole_run(root: Path) -> RecordedRun | None:
    condition = "worktree = ? AND NOT narrowed AND mode != 'since' ORDER BY number DESC LIMIT 1"
    return next(iter(_runs(root, condition, _worktree(root))), None)


def runs_on(root: Path, content: str) -> list[RecordedRun]:
    """Newest first, from any worktree."""
    return _runs(root, "content = ? ORDER BY number DESC", content)


def failures(root: Path, run_id: str) -> dict[str, Failure]:
    rows = select(root, "SELECT data FROM runs JOIN blobs ON blobs.id = failures WHERE runs.id = ?", run_id)
    return {nodeid: Failure(*failure) for (data,) in rows for nodeid, failure in sorted(unpack(data).items())}


def reds_by_check(root: Path) -> list[tuple[str, str]]:
    """Each test that has failed by a check of its own, with the id of its file's text at the time."""
    rows = select(root, "SELECT nodeid, source FROM reds WHERE by_check AND phase = 'call' AND source IS NOT NULL")
    return [(decode(nodeid), source) for nodeid, source in rows]


def flaky_since(root: Path, moment: float) -> list[Flaky]:
    """The tests that were both red and green on the same fingerprints, the most restless first."""
    query = "SELECT nodeid, count(*), max(at) FROM flips WHERE at >= ? GROUP BY nodeid ORDER BY count(*) DESC, nodeid"
    return [Flaky(decode(nodeid), *seen) for nodeid, *seen in select(root, query, moment)]


def stored_text(root: Path, blob_id: str) -> bytes:
    return zlib.decompress(select(root, "SELECT data FROM blobs WHERE id = ?", blob_id)[0][0])


def outcomes(root: Path, run_id: str) -> dict[str, Outcome]:
    """Every test of a run, by node id."""
    sheets, ran = _packed_outcomes(root, run_id)
    found = {nodeid: Outcome(outcome, ran=False) for sheet in sheets for nodeid, outcome in unpack(sheet).items()}
    return found | {nodeid: Outcome(outcome, ran=True) for nodeid, outcome in (unpack(ran) if ran else {}).items()}


def may_have_pending(root: Path, run_id: str) -> bool:
    """Told without parsing the outcomes, which takes a hook too long on a large suite."""
    return any(b'":null' in zlib.decompress(sheet) for sheet in _packed_outcomes(root, run_id)[0])


def _packed_outcomes(root: Path, run_id: str) -> tuple[list[bytes], bytes | None]:
    """Those of each test file, and those of the tests that ran."""
    query = (
        "SELECT manifests.sheets, blobs.data FROM runs JOIN manifests ON manifests.id = runs.manifest"
        " LEFT JOIN blobs ON blobs.id = runs.ran_outcomes WHERE runs.id = ?"
    )
    for gaps, ran in select(root, query, run_id):
        ids = json.dumps(list(accumulate(unpack(gaps))))
        sheets = select(root, "SELECT outcomes FROM json_each(?) JOIN sheets ON sheets.id = value ORDER BY key", ids)
        return [sheet for (sheet,) in sheets], ran
    raise TausikError("unknown-run", f"no run has the id {run_id!r}", "Run `pytest --tausik` to record one.")


def _runs(root: Path, condition: str, value: object) -> list[RecordedRun]:
    runs = []
    for *row, gates in select(root, f"SELECT {', '.join(RecordedRun._fields)} FROM runs WHERE {condition}", value):
        run = RecordedRun._make([*row, gates and [Verdict(*verdict) for verdict in json.loads(gates)]])
        runs.append(run._replace(narrowed=bool(run.narrowed), as_module=bool(run.as_module)))
    return runs


def _worktree(root: Path) -> bytes:
    """A name rather than a path, so that the record survives a move of the project."""
    linked = linked_worktree(root)
    return encode(linked.name) if linked else b""


def _repeats(db: sqlite3.Connection, run: Run) -> dict[str, str]:
    """Node id -> the outcome before, of the tests that have now run again on the same fingerprints."""
    earlier = run.earlier
    # The cache keeps no outcome of a test that always runs. For those, nothing at all may differ between the runs.
    if run.content and len(earlier) < len(run.ran):
        query = (
            "SELECT data FROM runs JOIN blobs ON blobs.id = ran_outcomes WHERE content = ? AND inputs = ?"
            " ORDER BY number DESC LIMIT 1"
        )
        if twin := db.execute(query, (run.content, run.inputs)).fetchone():
            earlier = {**unpack(twin[0]), **earlier}
    return {nodeid: earlier[nodeid] for nodeid in earlier.keys() & run.ran.keys()}


def _store_manifest(db: sqlite3.Connection, sheets: Mapping[str, str], read_sheet: SheetReader) -> int | None:
    files = sorted(sheets)
    digest = hashlib.sha256(encode("\0".join([*files, *map(sheets.__getitem__, files)]))).digest()
    if known := db.execute("SELECT id FROM manifests WHERE digest = ?", (digest,)).fetchone():
        return int(known[0])
    ids = sorted(_store_sheet(db, file, sheets[file], read_sheet) for file in files)
    gaps = [after - before for before, after in pairwise([0, *ids])]  # mostly ones, which compress to nothing
    return db.execute("INSERT INTO manifests (digest, sheets) VALUES (?, ?)", (digest, pack(gaps))).lastrowid


def _store_sheet(db: sqlite3.Connection, file: str, digest: str, read_sheet: SheetReader) -> int:
    key = (encode(file), digest)
    if known := db.execute("SELECT id FROM sheets WHERE file = ? AND digest = ?", key).fetchone():
        return int(known[0])
    sheet = pack(dict(read_sheet(file)))
    sheet_id = db.execute("INSERT INTO sheets (file, digest, outcomes) VALUES (?, ?, ?)", (*key, sheet)).lastrowid
    assert sheet_id is not None
    return sheet_id


def _store_reds(db: sqlite3.Connection, run_id: str, reds: Sequence[Red]) -> None:
    source_ids = {source: store_blob(db, source) for source in {red.source for red in reds} if source is not None}
    for red in dict.fromkeys(reds):
        source_id = None if red.source is None else source_ids[red.source]
        failure = (encode(red.nodeid), source_id, red.phase, encode(red.error) if red.error else None, red.by_check)
        repeated = db.execute(
            "UPDATE reds SET last_run = ?, count = count + 1"
            " WHERE nodeid = ? AND source IS ? AND phase = ? AND error IS ? AND by_check = ?",
            (run_id, *failure),
        ).rowcount
        if not repeated:
            db.execute("INSERT INTO reds VALUES (?, ?, ?, ?, ?, ?, ?, 1)", (*failure, run_id, run_id))
