"""An editable install leads to one checkout. Tests that run in another would pass on code that is not its own."""

from collections.abc import Iterator, Set
from pathlib import Path

from tausik.git.worktrees import find_worktree, prefix_of
from tausik.selection.places import ANCHORS, Places
from tausik.store.home import is_initialised


def passed_over(places: Places, imported: Set[str]) -> Iterator[tuple[str, str]]:
    """Each file of the project in whose place a different one was imported, with the checkout that has that one."""
    outside = sorted(name for name in imported if name.startswith(("../", *ANCHORS)))
    own = find_worktree(Path(places.root)) if outside else None
    for name in outside if own else ():
        file = Path(places.path(name))
        other = find_worktree(file.parent)
        if (
            own
            and other
            and other.top != own.top
            and is_initialised(Path(other.top, prefix_of(Path(places.root), own)))
        ):
            twin = places.name(str(Path(own.top, prefix_of(file, other))))
            if twin not in imported and places.text(twin) != places.text(name):
                yield twin, other.top
