"""The use cases: `init --share`, `state export`, `state import`, and the two halves of the automatic sync."""

import json
from pathlib import Path

from tausik.git.commands import stage
from tausik.git.worktrees import branch, find_worktree, worktree_id
from tausik.knowledge import records
from tausik.store.home import HOME_NAME, SHARING_MARK, is_sharing, share_home, write_whole
from tausik.sync import exporting, pending
from tausik.sync.exporting import Exported
from tausik.work.records import book, require_init

_ATTRIBUTES = b"# TAUSIK shares its records through this folder while this file is here.\n*.md text eol=lf merge=tausik\n"


def share(root: Path) -> Exported:
    """Safe to run again. Publishes every record to whoever reads the repository."""
    from tausik.sync import merging

    require_init(root)
    was_sharing = is_sharing(root)
    if not was_sharing:
        write_whole(root / HOME_NAME / SHARING_MARK, _ATTRIBUTES)
    stage(root, [share_home(root, state=True), root / HOME_NAME / SHARING_MARK])
    merging.register(root)
    return export(root, everything=not was_sharing)
