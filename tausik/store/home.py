"""The project's `.tausik` folder."""

import os
from contextlib import suppress
from pathlib import Path

from tausik.git.worktrees import find_worktree, main_root

HOME_NAME = ".tausik"
KEYS, RECEIPTS, COHERENCE, STATE = "keys", "receipts", "coherence", "state"
SHARING_MARK = f"{HOME_NAME}/{STATE}/.gitattributes"
# The original TAUSIK keeps its key pair, the private half too, in the folder of our public keys.
_ORIGINAL_KEYS = "project."
_PRIVATE = b"\n**/.tausik/cache/\n**/.tausik/tausik.db*\n**/.tausik/keys/project.*\n"
_SHARING = b"/*\n!/.gitignore\n!/keys/\n!/receipts/\n!/coherence/\n*.partial\n/keys/project.*\n"


def is_initialised(root: Path) -> bool:
    """The public keys are tracked, so a clone of such a project is initialised too."""
    return _has_keys(root) or _has_keys(main_root(root))


def is_sharing(root: Path) -> bool:
    """Whether what is checked out here comes after `tausik init --share`."""
    return os.path.isfile(root / SHARING_MARK)


def _has_keys(root: Path) -> bool:
    try:
        names = os.listdir(root / HOME_NAME / KEYS)
    except OSError:
        return False
    return not any(name.startswith(_ORIGINAL_KEYS) for name in names) or any(
        name.endswith(".pub") and not name.startswith(_ORIGINAL_KEYS) for name in names
    )


def ensure_home(root: Path) -> Path:
    """Make `root/.tausik`, hidden from git unless it already has a `.gitignore` that says otherwise."""
    home = root / HOME_NAME
    ignore = os.path.join(home, ".gitignore")
    if not os.path.exists(ignore):
        os.makedirs(home, exist_ok=True)
        with suppress(FileExistsError), open(ignore, "xb") as stream:
            stream.write(b"*\n")
    return home


def share_home(root: Path) -> Path:
    """Let git see the folders that are meant for it, unless the user has written rules of their own."""
    ignore = ensure_home(root) / ".gitignore"
    if ignore.read_bytes().strip() == b"*":
        write_whole(ignore, _SHARING)
    if is_sharing(root) and (rule := f"!/{STATE}/".encode()) not in ignore.read_bytes().split():
        write_whole(ignore, b"%s\n%s\n" % (ignore.read_bytes().rstrip(), rule))
    # That file is tracked, so it is gone on a branch from before `init`, where `git add -A` would take the database.
    if worktree := find_worktree(root):
        exclude = Path(worktree.common, "info", "exclude")
        with suppress(OSError):  # a sandbox may keep git's folder read-only
            rules = exclude.read_bytes() if exclude.exists() else b""
            if _PRIVATE not in rules:
                write_whole(exclude, rules + _PRIVATE)
    return ignore


def write_whole(file: Path, data: bytes) -> None:
    """A reader, or a kill, finds the old file or the new one."""
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = file.with_name(f"{file.name}.{os.getpid()}.partial")
    partial.write_bytes(data)
    partial.replace(file)
