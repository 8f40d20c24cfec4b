"""What a front end puts around a command. Mostly nothing has changed, and to see that takes no git and few imports."""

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


def write_changes(root: Path) -> list[str]:
    """Returns what went wrong."""
    if not is_sharing(root):
        return []
    try:
        with reading(root) as db:
            if not db or stamps.arrivals(db) is None or not pending.worktrees(root, db):
                return []
        from tausik.sync.sharing import export_changes

        return _told(export_changes(root).problems)
    except TausikError as error:
        return _failure("the state files were not written", error)


def read_arrivals(root: Path) -> list[str]:
    """Returns what has arrived, and what went wrong."""
    if not is_sharing(root):
        return []
    try:
        with reading(root) as db:
            if stamps.is_current(root, stamps.arrivals(db)):
                return []
        from tausik.sync.pickup import pick_up

        found = pick_up(root)
    except TausikError as error:
        return _failure("what was pulled was not picked up", error)
    return [*_news(found), *_told(found.problems)] if found else []


def _news(found: "Imported") -> Iterator[str]:
    if changes := found.changes:
        yield "Picked up from git: " + ", ".join(
            f"{counted(len(names), 'record')} {how}" for how, names in changes.items()
        )
    if found.unproven:
        yield f"Done, but unproven, with no valid receipt: {', '.join(capped(found.unproven, 5))}"


def _told(problems: list[Reason]) -> list[str]:
    return list(capped([line for problem in problems for line in problem.lines()], _MOST_LINES))


def _failure(what: str, error: TausikError) -> list[str]:
    # The command itself says so if the database is foreign, damaged or gone.
    is_said = error.code.startswith("database-") and error.code not in ("database-unavailable", "database-locked")
    return [] if is_said else Reason(error.code, f"{what}: {error.message}", error.fix).lines()
