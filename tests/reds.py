"""Reads back the red history, whole."""

import zlib
from pathlib import Path
from typing import NamedTuple

from tausik.store.blobs import decode, encode
from tausik.store.database import reading


class RedRecord(NamedTuple):
    """One way in which a test has failed, in one form of its file."""

    source_id: str | None  # git blob id
    source: bytes | None
    phase: str
    error: str | None
    by_check: bool
    first_run: str
    last_run: str
    runs: int


def red_history(root: Path, nodeid: str) -> list[RedRecord]:
    """The ways in which a test has failed, in the order in which they were first seen."""
    with reading(root) as db:
        if db is None:
            return []
        rows = db.execute(
            "SELECT source, data, phase, error, by_check, first_run, last_run, count"
            " FROM reds LEFT JOIN blobs ON blobs.id = source WHERE nodeid = ? ORDER BY reds.rowid",
            (encode(nodeid),),
        )
        return [
            RedRecord(source_id, data and zlib.decompress(data), phase, error and decode(error), bool(by_check), *seen)
            for source_id, data, phase, error, by_check, *seen in rows
        ]
