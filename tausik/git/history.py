"""Tells the commits made in this worktree from those that were pulled or merged, and takes the former back."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from tausik.git.commands import head, records, repository
from tausik.git.content import Content, from_top, is_content, of_commit

# Reflog entries that move HEAD to a commit which exists already.
_ARRIVES = re.compile(
    r"$|(checkout|reset|clone|Branch|initial pull)\b"
    r"|(pull|merge|rebase)\b[^:]*(\((start|finish|abort)\):|: [Ff]ast-forward( \(.*\))?$)"
).match
_ABSENT = "000000"


class Mark(NamedTuple):
    """A moment in a worktree's history."""

    commit: str | None  # None before the first commit
    reflog: str | None  # the newest entry


class Commit(NamedTuple):
    id: str
    parents: list[str]


def mark(root: Path) -> Mark:
    commit = head(root)
    return Mark(commit, next(iter(_reflog(root, "-1")), None) if commit else None)


def commits_since(root: Path, start: str | None, *limits: str) -> list[Commit]:
    """Newest first. A commit from before `start` that was only rebased is left out."""
    if head(root) in (None, start):
        return []
    with repository(root) as git:
        known = start and git.rev_parse("--verify", "--quiet", f"{start}^{{commit}}", with_exceptions=False)
        span = ("--cherry-pick", "--right-only", f"{start}...HEAD") if known else ("HEAD",)
        lines = git.rev_list("--topo-order", "--parents", *span, *limits, "--").splitlines()
    return [Commit(commit, parents) for commit, *parents in map(str.split, lines)]


def made_here(root: Path, since: Mark, also: Collection[str]) -> list[Commit]:
    """Where the reflog cannot tell, every commit counts."""
    commits = commits_since(root, since.commit)
    entries = _reflog(root) if commits else []
    if since.reflog not in entries:
        return commits
    newer = entries[: len(entries) - 1 - entries[::-1].index(since.reflog)]
    made = {commit for commit, _, subject in (entry.split(" ", 2) for entry in newer) if not _ARRIVES(subject)}
    return [commit for commit in commits if commit.id in made or commit.id in also]


def changes(root: Path, commit: Commit) -> dict[str, list[str | None]]:
    """Path -> its entry in each parent. For a merge, only the files that are like no parent's."""
    with repository(root) as git:
        options = ("-r", "-z", "-c", "--raw", "--root", "--no-renames", "--no-commit-id", "--no-abbrev")
        parts = records(git.diff_tree(*options, commit.id, stdout_as_string=False))
    found: dict[str, list[str | None]] = {}
    count = max(len(commit.parents), 1)
    for facts, path in zip(parts[::2], from_top(root, parts[1::2]), strict=True):
        fields = facts.lstrip(":").split(" ")
        entries = zip(fields[:count], fields[count + 1 :], strict=False)
        found[path] = [None if mode == _ABSENT else f"{mode} {blob}" for mode, blob in entries]
    return found


def head_without(root: Path, commits: list[Commit]) -> Content:
    """HEAD, with each file that the commits touched as it was before them, or as it was last merged in."""
    files: dict[str, str | None] = {**of_commit(root, head(root)).files}
    own, merged_in = {commit.id for commit in commits}, set()
    for commit in commits:
        foreign = [place for place, parent in enumerate(commit.parents) if parent not in own]
        for path, entries in changes(root, commit).items():
            if path not in merged_in:
                files[path] = entries[foreign[-1] if foreign else 0]
                if foreign and foreign[-1]:
                    merged_in.add(path)
    return Content(root, {path: entry for path, entry in files.items() if entry and is_content(path)})


def _reflog(root: Path, *options: str) -> list[str]:
    with repository(root) as git:
        shown = git.log("-g", "-z", "--no-show-signature", "--format=%H %gd %gs", "--date=unix", *options, "HEAD", "--")
    # Kept in the database, so bytes that are no text must not get through.
    return [entry.encode("utf-8", "replace").decode() for entry in shown.split("\0") if entry]
