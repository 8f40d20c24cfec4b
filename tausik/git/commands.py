"""Running git, and the simple questions that it answers."""

import os
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from tausik.errors import TausikError
from tausik.git.worktrees import Worktree, find_worktree

if TYPE_CHECKING:
    from git import Git


def changed_paths(folder: Path, ref: str) -> list[str]:
    """Paths that differ between `ref`'s merge base with HEAD and the index or work tree, relative to `folder`.

    Untracked files count unless git ignores them, and a rename is listed under both names.
    """
    with repository(folder) as git:
        top = str(git.working_dir)
        diff = ("--name-only", "-z", "--no-renames", "--no-relative", "--ignore-submodules=none")
        listings = [git.ls_files("-z", "--others", "--exclude-standard", stdout_as_string=False)]
        for base in _merge_bases(git, ref):
            listings.append(git.diff(*diff, base, "--", stdout_as_string=False))
            listings.append(git.diff(*diff, "--cached", base, "--", stdout_as_string=False))
    real = os.path.realpath(folder)
    names = {name for listing in listings for name in records(listing)}
    return sorted(os.path.relpath(os.path.join(top, name), real).replace(os.sep, "/") for name in names)


def head(folder: Path) -> str | None:
    """None before the first commit."""
    return ask(folder, "rev-parse", "--verify", "--quiet", "HEAD", may_fail=True).decode().strip() or None


def resolve(folder: Path, ref: str) -> str:
    with repository(folder) as git:
        return _resolve(git, ref)


def describe_head(folder: Path) -> str:
    """The commit, branch and nearest tag that HEAD stands on."""
    with repository(folder) as git:
        commit = git.rev_parse("HEAD", "--symbolic-full-name", "HEAD", with_exceptions=False)
        return f"{commit} {git.describe('--tags', '--always', with_exceptions=False)}"


def _resolve(git: "Git", ref: str) -> str:
    commit: str = git.rev_parse("--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}", with_exceptions=False)
    if not commit.isalnum():  # also turns away "^main", which resolves to a negated id
        raise TausikError(
            "unknown-ref",
            f"git knows no commit named {ref!r}",
            "Name a branch, tag or commit. In a fresh clone, run `git fetch` first.",
        )
    return commit


def _merge_bases(git: "Git", ref: str) -> list[str]:
    bases: list[str] = git.merge_base("--all", _resolve(git, ref), "HEAD", with_exceptions=False).split()
    if not bases:
        raise TausikError(
            "no-merge-base",
            f"{ref!r} and HEAD have no commit in common",
            "In a shallow clone, run `git fetch --unshallow`.",
        )
    return bases


def stage(folder: Path, files: Iterable[Path]) -> None:
    """Forced, since a project may have ignored the whole of `.tausik` before it had anything to share."""
    with repository(folder) as git:
        git.add("--force", "--", *(f":(literal){os.path.realpath(file)}" for file in files))


def configured_worktree(linked: Worktree) -> str:
    with repository(Path(linked.top)) as git:
        found = git.config("--file", os.path.join(linked.common, "config"), "core.worktree", with_exceptions=False)
    return os.path.normpath(os.path.join(linked.common, found))


def require_worktree(folder: Path) -> Worktree:
    found = find_worktree(folder)
    if found is None:
        raise TausikError("no-repository", f"{folder} is not in a git repository", "Run `git init`.")
    return found


def records(output: bytes) -> list[str]:
    """The parts of what git prints under `-z`."""
    return os.fsdecode(output).split("\0")[:-1]


def as_input(lines: Iterable[str]) -> bytes:
    """What git reads under `-z`."""
    return b"".join(os.fsencode(line) + b"\0" for line in lines)


def ask(
    folder: Path, *words: str, given: bytes = b"", variables: Mapping[str, str] | None = None, may_fail: bool = False
) -> bytes:
    """For what every commit and test run asks: importing GitPython takes longer than a whole hook may."""
    top, environment = require_worktree(folder).top, variables and {**os.environ, **variables}
    try:
        done = subprocess.run(["git", *words], cwd=top, env=environment, input=given, capture_output=True, check=False)
    except FileNotFoundError as error:
        raise _no_git() from error
    if done.returncode and not may_fail:
        raise _failed(os.fsdecode(done.stderr))
    return b"" if done.returncode else done.stdout


@contextmanager
def repository(folder: Path) -> Iterator["Git"]:
    """Git's commands, run at the top of the work tree that holds `folder`."""
    try:
        import git  # slow, and raises when the git program is missing
    except ImportError as error:
        raise _no_git() from error
    try:
        yield git.Git(require_worktree(folder).top)  # not Repo, which from GitPython 3.3 on needs git 2.52
    except git.CommandError as error:
        raise _failed(error.stderr) from error


def _no_git() -> TausikError:
    return TausikError("no-git", "the git program was not found", "Install git and put it on PATH.")


def _failed(complaint: str) -> TausikError:
    problem = " ".join(complaint.split())
    return TausikError("git-failed", f"git failed: {problem}", "Run `git status` to see what is wrong.")
