"""The default branch: what has reached it is the team's, and is picked up unasked."""

from pathlib import Path
from typing import NamedTuple

from tausik.git.commands import ask
from tausik.git.history import TRUNKS
from tausik.git.staging import merge_base
from tausik.git.worktrees import branch

_HEADS, _REMOTES = "refs/heads/", "refs/remotes/"


class Trunk(NamedTuple):
    name: str | None
    local: str | None  # its tip in this clone
    remote: str | None


def find(root: Path) -> Trunk:
    """The one that the remote calls so; else one with a usual name; else the only one."""
    listing = ask(root, "for-each-ref", "--format=%(refname) %(objectname) %(symref)", _HEADS, _REMOTES)
    refs = {ref: rest for ref, *rest in (line.split(" ") for line in listing.decode("utf-8", "replace").splitlines())}
    remotes = sorted({ref.split("/")[2] for ref in refs if ref.startswith(_REMOTES)}, key=lambda one: (one != "origin", one))
    remote = f"{_REMOTES}{remotes[0] if remotes else 'origin'}/"
    local = [ref.removeprefix(_HEADS) for ref in refs if ref.startswith(_HEADS)]
    named = refs.get(f"{remote}HEAD", ["", ""])[1].removeprefix(remote)
    usual = next((name for name in TRUNKS if name in local or remote + name in refs), None)
    name = named or usual or (_first_branch(root, local) if local else branch(root))
    return Trunk(name, *(refs[ref][0] if (ref := f"{start}{name}") in refs else None for start in (_HEADS, remote)))


def arrived(root: Path, trunk: Trunk) -> list[str | None]:
    """The commits to read: the local tip, and as much of the remote's as was pulled into this worktree."""
    return [trunk.local, trunk.remote and merge_base(root, "HEAD", trunk.remote)]


def is_checked_out(root: Path, trunk: Trunk) -> bool:
    return trunk.name is not None and _current(root) == trunk.name


def foreign_branches(root: Path, trunk: Trunk) -> set[str | None]:
    """Those whose changes are not for this one to carry, with None for the default one."""
    here, refs = _current(root), ("for-each-ref", _HEADS)
    unmerged = ask(root, *refs, "--format=%(refname:lstrip=2)", "--no-merged=HEAD", may_fail=True)
    in_use = ask(root, *refs, "--format=%(if)%(worktreepath)%(then)%(refname:lstrip=2)%(end)")
    behind, elsewhere = (set(listing.decode("utf-8", "replace").split()) for listing in (unmerged, in_use))
    return {*(behind | elsewhere) - {here}, *([None] if trunk.name in behind else [])}


def _current(root: Path) -> str:
    return ask(root, "symbolic-ref", "-q", "--short", "HEAD", may_fail=True).decode("utf-8", "replace").strip()


def _first_branch(root: Path, local: list[str]) -> str | None:
    configured = ask(root, "config", "init.defaultBranch", may_fail=True).decode("utf-8", "replace").strip()
    return configured if configured in local else local[0] if len(local) == 1 else None
