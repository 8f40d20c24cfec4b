"""The commit that git is about to make, as a hook finds it."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from tausik.git.commands import ask, records, require_worktree
from tausik.git.content import from_top

# Git sets these for its hooks, besides those that point at the repository.
_FOR_HOOKS = re.compile(r"GIT_(AUTHOR_\w+|EDITOR|EXEC_PATH|REFLOG_ACTION)|GITHEAD_\w+").fullmatch


class Staged(NamedTuple):
    tree: str
    head: str | None  # None before the first commit
    merged: list[str]  # the other parents
    variables: list[str]  # the names that git has set, which would lead a test's git into this repository


def staged(folder: Path) -> Staged:
    """Asked with the hook's own variables: `commit -a` and `commit PATH` have an index of their own."""
    tree = ask(folder, "write-tree").decode().strip()
    # With no commit yet, `--revs-only` leaves HEAD out and does not fail.
    words = ask(folder, "rev-parse", "--local-env-vars", "--revs-only", "HEAD").decode().split()
    local = [word for word in words if word.startswith("GIT_")]
    file = Path(require_worktree(folder).own, "MERGE_HEAD")  # a clean merge writes it only after its first hook
    named = (name.removeprefix("GITHEAD_") for name in os.environ if name.startswith("GITHEAD_"))
    merged = file.read_text("ascii").split() if file.exists() else sorted(named)
    head = next((word for word in words if word not in local and word.isalnum()), None)
    return Staged(tree, head, merged, [*local, *filter(_FOR_HOOKS, os.environ)])


def merge_base(folder: Path, *commits: str) -> str | None:
    return ask(folder, "merge-base", *commits, may_fail=True).decode().strip() or None


def is_replaying(folder: Path) -> bool:
    """Whether the commit is made from an earlier one, by a rebase, a cherry-pick or a revert."""
    signs = ("rebase-merge", "rebase-apply", "CHERRY_PICK_HEAD", "REVERT_HEAD")
    return any(Path(require_worktree(folder).own, name).exists() for name in signs)


def message_file(folder: Path) -> Path:
    """`git merge` has a file of its own."""
    files = [Path(require_worktree(folder).own, name) for name in ("COMMIT_EDITMSG", "MERGE_MSG")]
    return max(filter(Path.exists, files), key=os.path.getmtime, default=files[0])


def patched_files(root: Path, patch: Path) -> list[str]:
    """The files that the patch would change; none unless it applies to the work tree."""
    listing = ask(root, "apply", "--check", "--numstat", "-z", "--whitespace=nowarn", str(patch), may_fail=True)
    return list(from_top(root, (record.split("\t", 2)[-1] for record in records(listing))))
