"""The default branch: what has reached it is the team's, and is picked up unasked."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tausik.git.commands import ask
from tausik.git.history import TRUNKS
from tausik.git.staging import merge_base

_HEADS, _REMOTES = "refs/heads/", "refs/remotes/"


class Trunk(NamedTuple):
    name: str | None
    here: str  # the branch that is checked out; empty on a detached HEAD
    local: str  # the name of its ref in this clone, which need not exist
    remote: str

    @property
    def is_checked_out(self) -> bool:
        return self.name == self.here


def find(root: Path) -> Trunk:
    """The one that the remote calls so; else one with a usual name; else the only one."""
    listing = _words(root, "for-each-ref", "--format=%(refname):%(symref)", _HEADS, _REMOTES)
    refs = dict(line.split(":") for line in listing)
    remotes = {ref.split("/")[2] for ref in refs if ref.startswith(_REMOTES)}
    remote = f"{_REMOTES}{'origin' if 'origin' in remotes else min(remotes, default='origin')}/"
    local = [ref.removeprefix(_HEADS) for ref in refs if ref.startswith(_HEADS)]
    here = "".join(_words(root, "symbolic-ref", "-q", "HEAD")).removeprefix(_HEADS)
    named = refs.get(f"{remote}HEAD", "").removeprefix(remote)
    usual = next((name for name in TRUNKS if name in local or remote + name in refs), None)
    name = named or usual or _first_branch(root, local or [here])
    return Trunk(name, here, f"{_HEADS}{name or 'HEAD'}", f"{remote}{name or 'HEAD'}")


def arrived(root: Path, trunk: Trunk) -> list[str]:
    """As much of the remote's as was pulled into this worktree, since a merge may have dropped some; then ours."""
    return [*filter(None, [merge_base(root, "HEAD", trunk.remote)]), *existing(root, [trunk.local])]


def existing(root: Path, names: Sequence[str]) -> list[str]:
    """Their ids, in the same order. Git may have dropped a commit that was rebased."""
    lines = ask(root, "cat-file", "--batch-check=%(objectname)", given="\n".join(names).encode("utf-8", "replace"))
    return [line for line in lines.decode("utf-8", "replace").splitlines() if line.isalnum()]


def is_within(root: Path, commits: Sequence[str], others: Sequence[str]) -> bool:
    """Whether the history of `others` holds all of `commits`."""
    return not commits or not _words(root, "rev-list", "-1", *commits, "--not", *others, "--")


def foreign_branches(root: Path, trunk: Trunk) -> set[str | None]:
    """Those whose changes are not for this one to carry, with None for the default one."""
    refs = ("for-each-ref", _HEADS)
    unmerged = _words(root, *refs, "--format=%(refname:lstrip=2)", "--no-merged=HEAD")
    in_use = _words(root, *refs, "--format=%(if)%(worktreepath)%(then)%(refname:lstrip=2)%(end)")
    is_behind = not is_within(root, existing(root, [trunk.local, trunk.remote]), ["HEAD"])
    return {*unmerged, *in_use, *[None] * is_behind} - {trunk.here}


def _first_branch(root: Path, local: list[str]) -> str | None:
    configured = "".join(_words(root, "config", "init.defaultBranch"))
    return configured if configured in local else local[0] or None if len(local) == 1 else None


def _words(root: Path, *question: str) -> list[str]:
    return [word.decode("utf-8", "replace") for word in ask(root, *question, may_fail=True).split()]
