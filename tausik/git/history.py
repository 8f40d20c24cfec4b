"""Tells the commits made in this worktree from those that were pulled or merged, and takes the former back."""

import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from tausik.git.commands import ask, head, records, require_worktree
from tausik.git.content import Content, from_top, is_content, of_commit
from tausik.git.worktrees import branch

# Reflog entries that move HEAD to a commit which exists already.
_ARRIVES = re.compile(
    r"$|(checkout|reset|clone|fetch|[Bb]ranch|initial pull)\b"
    r"|(pull|merge|rebase)\b.*(\((start|finish|abort)\):|: ([Ff]ast-forward( \(.*\))?|storing head)$)"
).match
_MERGES = re.compile(r"(pull|merge)\b.*: Merge made by").match
TRUNKS = ("main", "master", "trunk", "develop")
_ABSENT = "000000"


class Mark(NamedTuple):
    """A moment in a worktree's history."""

    commit: str | None  # None before the first commit
    reflog: str | None  # the newest entry
    branches: list[str]  # the tips of those that are not merged into it


class Commit(NamedTuple):
    id: str
    parents: list[str]
    is_automatic: bool = False  # a merge that nobody had a hand in


def mark(root: Path) -> Mark:
    commit = head(root)
    if commit is None:
        return Mark(None, None, [])
    tips = ask(root, "for-each-ref", "--format=%(objectname)", "--no-merged=HEAD", "refs/heads").decode().split()
    return Mark(commit, next(iter(_reflog(root, "-1", "HEAD")), None), tips)


def commits_since(root: Path, start: str | None, *limits: str) -> list[Commit]:
    """Newest first. A commit from before `start` that was only rebased is left out."""
    if head(root) in (None, start):
        return []
    known = start and ask(root, "rev-parse", "--verify", "--quiet", f"{start}^{{commit}}", may_fail=True)
    span = ("--cherry-pick", "--right-only", f"{start}...HEAD") if known else ("HEAD",)
    lines = ask(root, "rev-list", "--topo-order", "--parents", *span, *limits, "--").decode().splitlines()
    return [Commit(commit, parents) for commit, *parents in map(str.split, lines)]


def made_here(root: Path, since: Mark, also: Collection[str]) -> list[Commit]:
    """In this worktree, or on a side branch of this clone and never pushed.

    Where the reflog cannot tell, every commit counts.
    """
    commits = commits_since(root, since.commit)
    entries = _reflog(root, "HEAD") if commits else []
    if since.reflog not in entries:
        return commits
    made = _made_by(entries[: len(entries) - 1 - entries[::-1].index(since.reflog)])
    if any(commit.id not in made for commit in commits):
        # A name with no wildcard would be taken for a folder of branches.
        trunks = [f"--branches={name[:-1]}[{name[-1]}]" for name in TRUNKS if name != branch(root)]
        local = _made_by(_reflog(root, "--branches"))
        unshared = commits_since(root, since.commit, "--ignore-missing", "--not", "--remotes", *trunks, *since.branches)
        made |= {commit.id: local[commit.id] for commit in unshared if commit.id in local}
    own = (commit for commit in commits if commit.id in made or commit.id in also)
    return [commit._replace(is_automatic=bool(_MERGES(made.get(commit.id, "")))) for commit in own]


def changes(root: Path, commit: Commit) -> dict[str, str | None]:
    """Path -> what its first parent has there. For a merge, only the files that are like no parent's."""
    return _diff(root, max(len(commit.parents), 1), "-c", "--root", "--no-commit-id", commit.id)


def head_without(root: Path, commits: list[Commit]) -> Content:
    """HEAD, with each file that the commits touched as it was before them, or as it was last merged in."""
    files: dict[str, str | None] = {**of_commit(root, head(root)).files}
    by_hand = {commit.id: changes(root, commit) for commit in commits if not commit.is_automatic}
    touched, settled = {path for paths in by_hand.values() for path in paths}, set[str]()
    for commit in commits:
        merged_in = _merged_in(root, commit, {commit.id for commit in commits})
        # Resolving a conflict by hand can drop the other side's work, and leave no trace in the merge's own diff.
        merged_in = {path: entry for path, entry in merged_in.items() if path in touched or not commit.is_automatic}
        files |= {
            path: entry for path, entry in (by_hand.get(commit.id, {}) | merged_in).items() if path not in settled
        }
        settled.update(merged_in)
    return Content(root, {path: entry for path, entry in files.items() if entry and is_content(path)})


def is_merging(root: Path) -> bool:
    return Path(require_worktree(root).own, "MERGE_HEAD").exists()


def _merged_in(root: Path, commit: Commit, own: Collection[str]) -> dict[str, str | None]:
    """The files that the other side of a merge had changed, as it had them."""
    foreign = [parent for parent in commit.parents if parent not in own]
    if len(commit.parents) < 2 or not foreign:
        return {}
    base = ask(root, "merge-base", *commit.parents, may_fail=True).decode().strip()
    return _diff(root, 1, foreign[-1], base) if base else {}


def _diff(root: Path, sides: int, *arguments: str) -> dict[str, str | None]:
    """Each path that differs, with its entry on the first of the `sides` that are compared with the last."""
    parts = records(ask(root, "diff-tree", "-r", "-z", "--raw", "--no-renames", "--no-abbrev", *arguments))
    fields = (facts.lstrip(":").split(" ") for facts in parts[::2])
    entries = (None if one[0] == _ABSENT else f"{one[0]} {one[sides + 1]}" for one in fields)
    return dict(zip(from_top(root, parts[1::2]), entries, strict=True))


def _made_by(entries: list[str]) -> dict[str, str]:
    """Commit -> what the reflog says of its making."""
    return {
        commit: subject for commit, _, subject in (entry.split(" ", 2) for entry in entries) if not _ARRIVES(subject)
    }


def _reflog(root: Path, *options: str) -> list[str]:
    shown = ask(root, "log", "-g", "-z", "--no-show-signature", "--format=%H %gd %gs", "--date=unix", *options, "--")
    # Kept in the database, so bytes that are no text must not get through.
    return [entry.encode("utf-8", "replace").decode() for entry in os.fsdecode(shown).split("\0") if entry]
