"""Opens the shared store: one database for all of a user's projects."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from tausik.errors import TausikError
from tausik.store.database import open_file, open_to_read, refusals
from tausik.store.migrations import SHARED_MIGRATIONS

APPLICATION_ID = int.from_bytes(b"TSKN")
_REPAIR = "Move it away, and run `tausik knowledge restore --from DIR` if you have an export."
_SYNCED_FOLDERS = (
    *("dropbox", "onedrive", "google drive", "googledrive", "my drive", "icloud drive", "iclouddrive"),
    *("mobile documents", "cloudstorage", "yandex.disk", "yandexdisk", "nextcloud", "owncloud", "box sync"),
)
_NETWORK_SYSTEMS = ("nfs", "cifs", "smb", "afs", "ceph", "glusterfs", "davfs", "fuse.sshfs", "fuse.rclone", "fuse.s3fs")
MOUNTS = "/proc/mounts"


def shared_path() -> Path:
    folder = os.path.expanduser(os.environ.get("TAUSIK_HOME") or os.path.join("~", ".tausik-knowledge"))
    if not os.path.isabs(folder):
        raise _misplaced(folder, "is not an absolute path")
    return Path(folder, "knowledge.db")


@contextmanager
def writing_shared() -> Iterator[sqlite3.Connection]:
    """One write transaction. Creates the store, for its owner alone, if there is none."""
    path = shared_path()
    _require_local(os.path.realpath(path.parent))
    with refusals(path, _REPAIR):
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(0o600)  # SQLite gives its logs the same mode
        with closing(open_file(path, APPLICATION_ID, SHARED_MIGRATIONS)) as db:
            db.execute("BEGIN IMMEDIATE")
            yield db
            db.execute("COMMIT")


@contextmanager
def reading_shared() -> Iterator[sqlite3.Connection | None]:
    """None if nothing was ever shared."""
    path = shared_path()
    if not os.path.isfile(path):
        yield None
        return
    with refusals(path, _REPAIR), closing(open_to_read(path, APPLICATION_ID, SHARED_MIGRATIONS)) as db:
        db.execute("BEGIN")
        yield db


def _require_local(folder: str) -> None:
    """SQLite's locks do not hold there, and private notes would leave the machine."""
    # A team's folder is named as in "OneDrive - Acme" or "Dropbox (Acme)".
    names = (part.lower().partition(" - ")[0].partition(" (")[0] for part in Path(folder).parts)
    if any(name in _SYNCED_FOLDERS for name in names):
        raise _misplaced(folder, "is synchronised to a cloud")
    if folder.startswith("\\\\") or _file_system(folder).startswith(_NETWORK_SYSTEMS):
        raise _misplaced(folder, "is on a network drive")


def _file_system(folder: str) -> str:
    """Empty where the system does not list its mounts."""
    systems = {}
    with suppress(OSError):
        for _, point, system, *_ in map(str.split, os.fsdecode(Path(MOUNTS).read_bytes()).splitlines()):
            systems[point.replace("\\040", " ")] = system
    return next((systems[point] for point in map(str, (folder, *Path(folder).parents)) if point in systems), "")


def _misplaced(folder: str, problem: str) -> TausikError:
    fix = "Set TAUSIK_HOME to the full path of a folder on a local disk."
    return TausikError("store-misplaced", f"the shared store cannot be in {folder}, which {problem}", fix)
