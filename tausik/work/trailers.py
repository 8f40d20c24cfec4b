"""Ties a commit to its task, by a trailer in its message. That survives a rebase, and a clone has it."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tausik.config.settings import merge, project_tier
from tausik.errors import TausikError
from tausik.git import messages
from tausik.git.content import Content, of_commit
from tausik.git.staging import Staged, is_replaying
from tausik.proof.signings import changed_receipts
from tausik.store.database import select
from tausik.store.home import HOME_NAME, RECEIPTS
from tausik.work import tasks
from tausik.work.links import DONE, LINKED, TASK
from tausik.work.records import book

_CLOSED = """SELECT slug, content FROM closures JOIN tasks ON id = task
    WHERE content = ? OR slug IN (SELECT value FROM json_each(?)) ORDER BY completed_at, id"""


class Linked(NamedTuple):
    tasks: list[str]
    unlike: list[str]  # those whose receipt is for other content than the commit's
    unstaged: list[str]  # those whose close the commit holds, but not its receipt


def link(root: Path, staged: Staged, message: Path, *, was_edited: bool) -> Linked:
    if is_replaying(root):  # an old commit is not the work of today's task
        return Linked([], [], [])
    content, head = of_commit(root, staged.tree), of_commit(root, staged.head, root / HOME_NAME / RECEIPTS)
    receipts = content.shared_in(RECEIPTS)
    carried = [name.removesuffix(".json") for name in changed_receipts(content, head)[0]]
    active = tasks.active(root)
    closed = {} if staged.merged else dict(select(root, _CLOSED, content.id, json.dumps(carried)))
    # With no new receipt, a close counts where the commit is just what it proved, as in an amend.
    unstaged = [slug for slug in closed if f"{slug}.json" not in receipts]
    done = [slug for slug in closed if slug in carried or slug in unstaged] or ([] if active else list(closed)[-1:])
    is_the_closes = content.id in map(closed.get, done)
    slugs = [*done, *([active.slug] if active and not is_the_closes else [])]
    if not slugs and not staged.merged and _requires_task(root, of_commit(root, staged.head)):
        fix = "Run `tausik task start SLUG`, or stage the receipt of the task that you have closed."
        raise TausikError("no-task", "this project requires a task for every commit, and none is active here", fix)
    if slugs and not messages.is_blank(root, message, was_edited=was_edited):
        trailers = [*(f"{TASK}: {slug}" for slug in slugs), *(f"{DONE}: {slug}" for slug in done)]
        messages.add_trailers(root, message, trailers, was_edited=was_edited)
        with book(root) as records:
            for slug in slugs:
                records.event("task", slug, LINKED, tree=staged.tree)
    return Linked(slugs, [] if is_the_closes else done[-1:], unstaged)


def _requires_task(root: Path, head: Content) -> bool:
    """The commit that switches it off needs a task too."""

    def requires(read: Callable[[str], bytes | None] | None) -> bool:
        return merge([project_tier(root, read)]).require_task

    try:
        at_head = requires(head.committed_text)
    except TausikError:  # settings that could not be read asked for nothing
        at_head = False
    return at_head or requires(None)
