"""Drops the outcomes of old runs that nothing rests on. Their rows stay, for the metrics and for "verify #N"."""

import json
import sqlite3
from itertools import accumulate
from pathlib import Path

from tausik.git.commands import ask
from tausik.git.content import of_commit
from tausik.git.worktrees import find_worktree
from tausik.store.blobs import pack, unpack
from tausik.store.database import select, writing

RUNS_KEPT = 500
_BRANCHES_KEPT = 20
_PASSES_KEPT = 2000
_STARTS = "SELECT head FROM starts JOIN tasks ON id = task WHERE head NOT NULL AND status NOT IN ('done', 'obsolete')"
# The runs on one content go or stay together: a green one must not outlast the red one that overruled it.
_SPARE = """WITH whole AS (SELECT * FROM runs WHERE inputs != ''), needed (number) AS (
        SELECT number FROM runs WHERE number > (SELECT max(number) FROM runs) - ?
        UNION SELECT max(number) FROM whole GROUP BY worktree, NOT narrowed AND mode != 'since'
        UNION SELECT max(number) FROM whole
            WHERE started >= (SELECT strftime('%s', min(started_at)) + 0 FROM tasks WHERE claimed_by NOT NULL)
            GROUP BY worktree, manifest
    )
    SELECT number FROM whole WHERE number NOT IN needed AND (content IS NULL OR content NOT IN (
        SELECT content FROM runs WHERE number IN needed AND content NOT NULL
        UNION SELECT content FROM closures
        UNION SELECT value FROM json_each(?)
    ))"""
_EMPTY = """UPDATE runs SET inputs = '', environment = '', content = NULL, gates = NULL, ran_outcomes = NULL,
    failures = NULL, manifest = (SELECT id FROM manifests WHERE digest = x'')
    WHERE number IN (SELECT value FROM json_each(?))"""
_UNUSED_BLOBS = """DELETE FROM blobs WHERE id NOT IN (
    SELECT ran_outcomes FROM runs WHERE ran_outcomes NOT NULL UNION SELECT failures FROM runs WHERE failures NOT NULL
    UNION SELECT source FROM reds WHERE source NOT NULL)"""


def thin_out(root: Path) -> None:
    baselines = _baselines(root)
    with writing(root) as db:
        spare = [number for (number,) in db.execute(_SPARE, (RUNS_KEPT, json.dumps(baselines)))]
        db.execute("INSERT OR IGNORE INTO manifests (digest, sheets) VALUES (x'', ?)", (pack([]),))
        db.execute(_EMPTY, (json.dumps(spare),))
        _delete_unused(db)


def _baselines(root: Path) -> list[str]:
    """The contents that work may yet be judged against."""
    if not find_worktree(root):
        return []
    newest = ("--sort=-committerdate", f"--count={_BRANCHES_KEPT}", "--format=%(objectname)", "refs/heads")
    worktrees = ask(root, "worktree", "list", "--porcelain").splitlines()
    named = [
        *ask(root, "for-each-ref", *newest).split(),
        *(line.removeprefix(b"HEAD ") for line in worktrees if line.startswith(b"HEAD ")),
        *(head.encode() for (head,) in select(root, _STARTS)),
    ]
    commits = ask(root, "rev-list", "--no-walk", "--ignore-missing", "--stdin", given=b"\n".join(named))
    return [of_commit(root, commit).id for commit in commits.decode().split()]


def _delete_unused(db: sqlite3.Connection) -> None:
    db.execute(_UNUSED_BLOBS)
    db.execute("DELETE FROM manifests WHERE id NOT IN (SELECT manifest FROM runs)")
    used = {sheet for (gaps,) in db.execute("SELECT sheets FROM manifests") for sheet in accumulate(unpack(gaps))}
    db.execute("DELETE FROM sheets WHERE id NOT IN (SELECT value FROM json_each(?))", (json.dumps(list(used)),))
    # They tell nothing of their age, and one that is gone costs one run of its gate.
    db.execute("DELETE FROM gate_passes WHERE (SELECT count(*) FROM gate_passes) > ?", (_PASSES_KEPT,))
