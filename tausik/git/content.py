"""What a work tree or a commit holds, in git's own terms, so that the two compare directly."""

import hashlib
import os
import posixpath
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO

from tausik.git.commands import head, records, repository, require_worktree
from tausik.git.worktrees import prefix_of
from tausik.scratch import SCRATCH_NAMES, is_scratch

SUBMODULE = "160000"


class Content:
    """Every file of the repository, except ignored ones, `.tausik`, and what other tools keep for themselves."""

    def __init__(self, root: Path, files: dict[str, str]) -> None:
        self.root = root
        self.files = files  # path from the project's root -> "MODE BLOB-ID"
        self._texts: dict[str, bytes] = {}

    @cached_property
    def id(self) -> str:
        listing = sorted(os.fsencode(f"{path}\0{entry}\n") for path, entry in self.files.items())
        return hashlib.sha256(b"".join(listing)).hexdigest()

    def differences(self, other: "Content") -> list[str]:
        return sorted({path for path, _ in self.files.items() ^ other.files.items()})

    def committed_text(self, path: str) -> bytes | None:
        """None if there is no such file. The work tree's own changes are not in git, so read those from disk."""
        mode, _, blob = self.files.get(path, SUBMODULE).partition(" ")
        if mode != SUBMODULE and path not in self._texts:
            with repository(self.root) as git:
                self._texts[path] = git.cat_file("blob", blob, stdout_as_string=False, strip_newline_in_stdout=False)
        return self._texts.get(path)


def of_commit(root: Path, commit: str | None) -> Content:
    with repository(root) as git:
        listing = records(git.ls_tree("-r", "-z", commit, stdout_as_string=False)) if commit else []
    return Content(root, _files(root, listing, id_at=2))


def of_work_tree(root: Path) -> Content:
    """As `git add -A` would stage it, line-ending filters included. Nothing is written to the repository."""
    index = os.path.join(require_worktree(root).own, "index")
    excludes = [f"--exclude={name}" for name in SCRATCH_NAMES]
    with repository(root) as git, tempfile.TemporaryDirectory(prefix="tausik-") as scratch:
        variables = {"GIT_INDEX_FILE": index}
        unlike = git.ls_files("-zmo", "--exclude-standard", *excludes, env=variables, stdout_as_string=False)
        if unlike:
            variables = {"GIT_INDEX_FILE": os.path.join(scratch, "index")}
            if os.path.exists(index):
                shutil.copy2(index, variables["GIT_INDEX_FILE"])
            # Sorted, since a file that became a folder has to go before the folder's files can come.
            with as_input(sorted(set(records(unlike)))) as paths:
                options = ("--no-split-index", "--info-only", "--add", "--remove", "--replace", "-z", "--stdin")
                git(c="core.safecrlf=false").update_index(*options, env=variables, istream=paths)
        files = _files(root, records(git.ls_files("-sz", env=variables, stdout_as_string=False)), id_at=1)
    for path, entry in files.items():
        if entry.startswith(SUBMODULE) and (root / path / ".git").exists():
            inner = of_work_tree(root / path)
            files[path] += "" if inner.id == of_commit(root / path, head(root / path)).id else f"+{inner.id}"
    return Content(root, files)


def from_top(root: Path, paths: Iterable[str]) -> Iterator[str]:
    """Git's paths, as paths from the project's root."""
    prefix = prefix_of(root, require_worktree(root))
    return (path if prefix == "." else posixpath.relpath(f"/{path}", f"/{prefix}") for path in paths)


def is_content(path: str) -> bool:
    return not any(map(is_scratch, path.split("/")))


@contextmanager
def as_input(lines: Iterable[str]) -> Iterator[IO[bytes]]:
    with tempfile.TemporaryFile() as stream:
        stream.writelines(os.fsencode(line) + b"\0" for line in lines)
        stream.seek(0)
        yield stream


def _files(root: Path, listing: list[str], id_at: int) -> dict[str, str]:
    parts = [record.split("\t", 1) for record in listing]
    paths = from_top(root, (path for _, path in parts))
    fields = (facts.split(" ") for facts, _ in parts)
    return {path: f"{one[0]} {one[id_at]}" for path, one in zip(paths, fields, strict=True) if is_content(path)}
