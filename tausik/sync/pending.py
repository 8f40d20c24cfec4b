"""The records that were changed and are not in their files yet. Triggers note them, each for its own worktree."""

import sqlite3
from pathlib import Path

from tausik.git.worktrees import worktree_exists, worktree_id
from tausik.store.ledger import Ledger

Key = tuple[str, str]  # kind and uid
# Every command asks, and DISTINCT would read each row of a worktree that has many.
_WORKTREES = """WITH RECURSIVE names (name) AS (
    SELECT min(worktree) FROM unexported
    UNION ALL SELECT (SELECT min(worktree) FROM unexported WHERE worktree > name) FROM names WHERE name IS NOT NULL
) SELECT name FROM names"""


def worktrees(root: Path, db: sqlite3.Connection) -> list[str]:
    """Those whose changes are for this one to write: itself, and any that has been removed."""
    here = worktree_id(root)
    names = (name for (name,) in db.execute(_WORKTREES) if name is not None)
    return [name for name in names if name == here or not name or not worktree_exists(root, name)]


def split(root: Path, db: sqlite3.Connection) -> tuple[set[Key], set[Key]]:
    """Those for this worktree to write, and those for others."""
    own, rows = worktrees(root, db), db.execute("SELECT worktree, kind, uid FROM unexported").fetchall()
    return {row[1:] for row in rows if row[0] in own}, {row[1:] for row in rows if row[0] not in own}


def add(ledger: Ledger, kind: str, uid: str) -> None:
    ledger.db.execute("INSERT OR IGNORE INTO unexported VALUES (?, ?, ?)", (worktree_id(ledger.root), kind, uid))


def clear(ledger: Ledger, keys: set[Key]) -> None:
    statement = "DELETE FROM unexported WHERE worktree = ? AND kind = ? AND uid = ?"
    ledger.db.executemany(statement, [(name, *key) for name in worktrees(ledger.root, ledger.db) for key in keys])


def forget_own_writes(db: sqlite3.Connection) -> None:
    """What an import stores came from a file. A transaction's notes get their worktree only as it ends."""
    db.execute("DELETE FROM unexported WHERE worktree = ''")
