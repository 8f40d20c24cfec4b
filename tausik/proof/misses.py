"""Tests whose failure selection would have missed. They outlive the cache, since they must always run."""

from collections.abc import Iterable
from pathlib import Path

from tausik.errors import TausikError
from tausik.store.blobs import decode, encode
from tausik.store.database import reading, writing


def add_misses(root: Path, nodeids: Iterable[str]) -> None:
    with writing(root) as db:
        db.executemany("INSERT OR IGNORE INTO misses VALUES (?)", [(encode(nodeid),) for nodeid in nodeids])


def known_misses(root: Path) -> set[str]:
    try:
        with reading(root) as db:
            return {decode(nodeid) for (nodeid,) in db.execute("SELECT nodeid FROM misses")} if db else set()
    except TausikError:
        return set()  # recording the run reports the same refusal, and selection works without the database
