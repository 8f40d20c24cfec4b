"""`tausik init`."""

from pathlib import Path
from typing import NamedTuple

from tausik.config.settings import load_settings
from tausik.git.commands import require_worktree, stage
from tausik.proof import keys
from tausik.store.database import writing
from tausik.store.home import is_initialised, share_home


class Initialised(NamedTuple):
    root: Path
    key_id: str
    was_already: bool


def initialise(root: Path) -> Initialised:
    """Safe to run again, and in a teammate's clone, where it adds their key."""
    require_worktree(root)
    load_settings(root)
    was_already, key = is_initialised(root), keys.signing_key().public_key()
    with writing(root, precious=True):
        files = [keys.publish(root, key), share_home(root)]
    stage(root, files)
    return Initialised(root, keys.key_id(key), was_already)
