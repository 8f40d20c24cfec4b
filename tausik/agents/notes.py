"""What the hooks keep from one call to the next. It is in the cache, so losing it costs nothing but a repeat."""

import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from tausik.store.home import HOME_NAME, ensure_home, write_whole

_KEPT_FOR = 7 * 86_400
FOLDER = Path(HOME_NAME, "cache", "agents")


def load(root: Path, kind: str, session: str | None) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        if isinstance(note := json.loads(_file(root, kind, session).read_bytes()), dict):
            return note
    return {}


def save(root: Path, kind: str, session: str | None, note: dict[str, Any]) -> None:
    make_folder(root)
    write_whole(_file(root, kind, session), json.dumps(note).encode())


def make_folder(root: Path) -> Path:
    """For its owner alone, since a command's output may hold a secret."""
    ensure_home(root)
    (root / FOLDER).mkdir(0o700, parents=True, exist_ok=True)
    return root / FOLDER


def sweep(root: Path, kind: str) -> None:
    """Removes all of this kind, and whatever is old."""
    with suppress(OSError):
        for entry in list(os.scandir(root / FOLDER)):
            if entry.name.startswith(f"{kind}-") or entry.stat().st_mtime < time.time() - _KEPT_FOR:
                os.unlink(entry)


def _file(root: Path, kind: str, session: str | None) -> Path:
    from hashlib import sha256  # the start hook only sweeps

    return root / FOLDER / f"{kind}-{sha256(ascii(session).encode()).hexdigest()[:24]}.json"
