"""`tausik init`."""

from pathlib import Path
from typing import NamedTuple

from tausik.config.settings import load_settings
from tausik.git.commands import require_worktree, stage
from tausik.proof import keys
from tausik.store.database import writing
from tausik.store.home import is_initialised, share_home
from tausik.work.hooking import Hooked, Hooking


class Initialised(NamedTuple):
    root: Path
    key_id: str
    was_already: bool
    hooks: Hooked | None


def initialise(root: Path, *, hooks: bool) -> Initialised:
    """Safe to run again, and in a teammate's clone, where it adds their key."""
    require_worktree(root)
    load_settings(root)
    hooking = Hooking(root, remove=False) if hooks else None
    was_already, key = is_initialised(root), keys.signing_key().public_key()
    with writing(root, precious=True):
        files = [keys.publish(root, key), share_home(root)]
    stage(root, files)
    return Initialised(root, keys.key_id(key), was_already, hooking.install() if hooking else None)


def remove_hooks(root: Path) -> Hooked:
    """Tasks, keys and receipts stay."""
    return Hooking(root, remove=True).remove()
