"""Spares an agent a second reading of a file that has not changed. Any doubt allows."""

import hashlib
import json
import os
from pathlib import Path

from tausik.agents import notes
from tausik.agents.calls import Call
from tausik.errors import TausikError
from tausik.hosts.declaration import READ, READS
from tausik.hosts.options import options_of

_LARGEST_HASHED = 2 << 20


def objection(root: Path, call: Call) -> TausikError | None:
    window = options_of(root).read_window
    if not window or not call.session:
        return None
    reader = f"{call.session} {call.text('agent_id')}"  # a sub-agent has a context of its own
    earlier = notes.load(root, READ, reader)  # a reading -> the calls since
    ages = {key: age + 1 for key, age in earlier.items() if isinstance(age, int) and age < window}
    reading = _reading(call)
    # A refusal is forgotten, since the first reading may have failed, or have left the agent's context.
    age = ages.pop(reading, None) if reading else None
    notes.save(root, READ, reader, ages | ({reading: 0} if reading and age is None else {}))
    if age is None:
        return None
    message = f"{os.path.basename(call.file or '')} has not changed since you read it"
    return TausikError("already-read", message, "Use what you have. If that is gone, ask once more.")


def _reading(call: Call) -> str | None:
    """Of this part of this content."""
    if call.kind != READS or not call.file or not os.path.isfile(call.file):
        return None
    facts = os.stat(call.file)
    digest = hashlib.sha256(json.dumps([call.file, call.payload["tool_input"], facts.st_size], sort_keys=True).encode())
    digest.update(Path(call.file).read_bytes() if facts.st_size <= _LARGEST_HASHED else b"%d" % facts.st_mtime_ns)
    return digest.hexdigest()
