"""What a front end puts around a command. Mostly nothing has changed, and to see that takes no git and few imports."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from tausik.errors import TausikError
from tausik.reasons import Reason, capped, counted
from tausik.store.database import reading
from tausik.store.home import is_sharing
from tausik.sync import pending, stamps

if TYPE_CHECKING:
    from tausik.sync.importing import Imported

_MOST_LINES = 20


@contextmanager
def in_step(root: Path, tell: Callable[[str], object]) -> Iterator[None]:
    """Before, picks up what was pulled. After, writes and stages what was changed. Trouble is told, never raised."""
    for line in read_arrivals(root):
        tell(line)
    try:
        yield
    finally:
        for line in write_changes(root):
            tell(line)


def read_arrivals(root: Path) -> list[str]:
    """Returns what has arrived, and what went wrong."""
    if not _is_due(root, lambda db: not stamps.is_current(root, stamps.arrivals(db))):
        return []
    from tausik.sync.pickup import pick_up

    try:
        found = pick_up(root)
    except TausikError as error:
        return Reason(error.code, f"what was pulled was not picked up: {error}", error.fix).lines()
    return [*_news(found), *_told(found.problems)] if found else []


def write_changes(root: Path) -> list[str]:
    """Returns what went wrong."""
    if not _is_due(root, lambda db: db and stamps.arrivals(db) is not None and pending.worktrees(root, db)):
        return []
    from tausik.sync.sharing import export_changes

    try:
        return _told(export_changes(root).problems)
    except TausikError as error:
        return Reason(error.code, f"the state files were not written: {error}", error.fix).lines()


def _is_due(root: Path, question: Callable[[sqlite3.Connection | None], object]) -> bool:
    if not is_sharing(root):
        return False
    try:
        with reading(root) as db:
            return bool(question(db))
    except TausikError:  # a command that needs the database says why it cannot be read
        return False


def _news(found: "Imported") -> Iterator[str]:
    if changes := found.changes:
        yield "Picked up from git: " + ", ".join(
            f"{counted(len(names), 'record')} {how}" for how, names in changes.items()
        )
    if found.unproven:
        yield f"Done, but unproven, with no valid receipt: {', '.join(capped(found.unproven, 5))}"


def _told(problems: list[Reason]) -> list[str]:
    return list(capped([line for problem in problems for line in problem.lines()], _MOST_LINES))
