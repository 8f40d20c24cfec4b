"""Every question that TAUSIK asks of git."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tausik.errors import TausikError

if TYPE_CHECKING:
    from git import Git


class LinkedWorktree(NamedTuple):
    name: str
    twin: Path  # the same folder in the main worktree, or under the repository itself when that is bare


def work_tree(folder: Path) -> str | None:
    """The top of the work tree that holds `folder`; None outside git."""
    top = os.path.realpath(folder)
    while not os.path.exists(os.path.join(top, ".git")):
        if top == os.path.dirname(top):
            return None
        top = os.path.dirname(top)
    return top


def linked_worktree(folder: Path) -> LinkedWorktree | None:
    """The linked worktree that holds `folder`; None in a main worktree, in a submodule and outside git."""
    top, real = work_tree(folder), os.path.realpath(folder)
    if top is None:
        return None
    # Importing GitPython takes longer than a whole run with nothing to do, so follow git's two pointer files here.
    own = _follow_pointer(top, ".git")
    common = own and _follow_pointer(own, "commondir")
    if not own or not common:
        return None
    main = os.path.dirname(common) if os.path.basename(common) == ".git" else _configured_worktree(top, common)
    return LinkedWorktree(os.path.basename(own), Path(main, os.path.relpath(real, top)))


def changed_paths(folder: Path, ref: str) -> list[str]:
    """Paths that differ between `ref`'s merge base with HEAD and the index or work tree, relative to `folder`.

    Untracked files count unless git ignores them, and a rename is listed under both names.
    """
    with _repository(folder) as git:
        top = str(git.working_dir)
        diff = ("--name-only", "-z", "--no-renames", "--no-relative", "--ignore-submodules=none")
        listings = [git.ls_files("-z", "--others", "--exclude-standard", stdout_as_string=False)]
        for base in _merge_bases(git, ref):
            listings.append(git.diff(*diff, base, "--", stdout_as_string=False))
            listings.append(git.diff(*diff, "--cached", base, "--", stdout_as_string=False))
    real = os.path.realpath(folder)
    names = {os.fsdecode(name) for listing in listings for name in listing.split(b"\0") if name}
    return sorted(os.path.relpath(os.path.join(top, name), real).replace(os.sep, "/") for name in names)


def describe_head(folder: Path) -> str:
    """The commit, branch and nearest tag that HEAD stands on."""
    with _repository(folder) as git:
        commit = git.rev_parse("HEAD", "--symbolic-full-name", "HEAD", with_exceptions=False)
        return f"{commit} {git.describe('--tags', '--always', with_exceptions=False)}"


def _merge_bases(git: "Git", ref: str) -> list[str]:
    commit = git.rev_parse("--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}", with_exceptions=False)
    if not commit.isalnum():  # also turns away "^main", which resolves to a negated id
        raise TausikError(
            "unknown-ref",
            f"git knows no commit named {ref!r}",
            "Name a branch, tag or commit. In a fresh clone, run `git fetch` first.",
        )
    bases: list[str] = git.merge_base("--all", commit, "HEAD", with_exceptions=False).split()
    if not bases:
        raise TausikError(
            "no-merge-base",
            f"{ref!r} and HEAD have no commit in common",
            "In a shallow clone, run `git fetch --unshallow`.",
        )
    return bases


def _follow_pointer(folder: str, name: str) -> str | None:
    file = os.path.join(folder, name)
    if not os.path.isfile(file):
        return None
    with open(file, "rb") as stream:
        target = os.fsdecode(stream.read()).removeprefix("gitdir: ").rstrip("\r\n")
    return os.path.realpath(os.path.join(folder, target))


def _configured_worktree(top: str, common: str) -> str:
    with _repository(Path(top)) as git:
        found = git.config("--file", os.path.join(common, "config"), "core.worktree", with_exceptions=False)
    return os.path.normpath(os.path.join(common, found))


@contextmanager
def _repository(folder: Path) -> Iterator["Git"]:
    """Git's commands, run at the top of the work tree that holds `folder`."""
    try:
        import git  # slow, and raises when the git program is missing
    except ImportError as error:
        raise TausikError("no-git", "the git program was not found", "Install git and put it on PATH.") from error
    top = work_tree(folder)
    if top is None:
        raise TausikError("no-repository", f"{folder} is not in a git repository", "Run `git init`.")
    try:
        yield git.Git(top)  # not Repo, which from GitPython 3.3 on needs git 2.52
    except git.CommandError as error:
        problem = " ".join(error.stderr.split())
        raise TausikError("git-failed", f"git failed: {problem}", "Run `git status` to see what is wrong.") from error
