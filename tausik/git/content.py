"""What a work tree or a commit holds, in git's own terms, so that the two compare directly."""

import hashlib
import io
import os
import posixpath
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import cached_property
from pathlib import Path

from tausik.git.commands import as_input, ask, head, records, require_worktree
from tausik.git.worktrees import prefix_of
from tausik.scratch import SCRATCH_NAMES, is_scratch

SUBMODULE = "160000"


class Content:
    """Every file of the repository, except ignored ones, `.tausik`, and what other tools keep for themselves."""

    def __init__(
        self, root: Path, files: dict[str, str], left_out: dict[str, str] | None = None, *, is_on_disk: bool = False
    ) -> None:
        self.root = root
        self.files = files  # path from the project's root -> "MODE BLOB-ID"
        self.is_on_disk = is_on_disk  # else its texts are in git
        self._left_out = left_out or {}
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
            self._texts[path] = ask(self.root, "cat-file", "blob", blob)
        return self._texts.get(path)

    def shared_in(self, folder: str) -> dict[str, str]:
        """Name -> blob id of what a commit has in that folder of the project's `.tausik`."""
        start = f".tausik/{folder}/"
        inside = ((path, entry) for path, entry in self._left_out.items() if path.startswith(start))
        return {path.removeprefix(start): entry.partition(" ")[2] for path, entry in inside}


def of_commit(root: Path, commit: str | None, *only: Path) -> Content:
    listing = records(ask(root, "ls-tree", "-r", "-z", commit, "--", *map(os.path.realpath, only))) if commit else []
    return Content(root, *_files(root, listing, id_at=2))


def of_work_tree(root: Path) -> Content:
    """As `git add -A` would stage it, line-ending filters included. Nothing is written to the repository."""
    index = {"GIT_INDEX_FILE": os.path.join(require_worktree(root).own, "index")}
    excludes = [f"--exclude={name}" for name in SCRATCH_NAMES]
    unlike = records(ask(root, "ls-files", "-zmo", "--exclude-standard", *excludes, variables=index))
    with _updated(root, index, unlike) if unlike else nullcontext(index) as variables:
        files, _ = _files(root, records(ask(root, "ls-files", "-sz", variables=variables)), id_at=1)
    for path, entry in files.items():
        if entry.startswith(SUBMODULE) and (root / path / ".git").exists():
            inner = of_work_tree(root / path)
            files[path] += "" if inner.id == of_commit(root / path, head(root / path)).id else f"+{inner.id}"
    return Content(root, files, is_on_disk=True)


def blobs(root: Path, ids: Iterable[str], largest: int) -> dict[str, bytes | None]:
    """None for what is larger, or is no file."""
    found: dict[str, bytes | None] = dict.fromkeys(ids)
    facts = map(bytes.split, ask(root, "cat-file", "--batch-check", given="\n".join(found).encode()).splitlines())
    wanted = [one[0] for one in facts if one[1] == b"blob" and int(one[2]) <= largest]
    stream = io.BytesIO(ask(root, "cat-file", "--batch", given=b"\n".join(wanted)))
    for blob in wanted:
        found[blob.decode()] = stream.read(int(stream.readline().split()[2]) + 1)[:-1]
    return found


def from_top(root: Path, paths: Iterable[str]) -> Iterator[str]:
    """Git's paths, as paths from the project's root."""
    prefix = prefix_of(root, require_worktree(root))
    return (path if prefix == "." else posixpath.relpath(f"/{path}", f"/{prefix}") for path in paths)


def is_content(path: str) -> bool:
    # Every name of scratch has one of these, and most paths do not.
    return not (path[0] == "." or "/." in path or "cache" in path) or not any(map(is_scratch, path.split("/")))


@contextmanager
def _updated(root: Path, index: dict[str, str], paths: list[str]) -> Iterator[dict[str, str]]:
    """A copy of the index, with the paths as they are in the work tree."""
    import shutil  # a hook mostly finds everything staged
    import tempfile

    with tempfile.TemporaryDirectory(prefix="tausik-") as scratch:
        copy = {"GIT_INDEX_FILE": os.path.join(scratch, "index")}
        if os.path.exists(index["GIT_INDEX_FILE"]):
            shutil.copy2(index["GIT_INDEX_FILE"], copy["GIT_INDEX_FILE"])
        options = ("--no-split-index", "--info-only", "--add", "--remove", "--replace", "-z", "--stdin")
        # Sorted, since a file that became a folder has to go before the folder's files can come.
        given = as_input(sorted(set(paths)))
        ask(root, "-c", "core.safecrlf=false", "update-index", *options, given=given, variables=copy)
        yield copy


def _files(root: Path, listing: list[str], id_at: int) -> tuple[dict[str, str], dict[str, str]]:
    """Those that are content, and the others."""
    parts = [record.split("\t", 1) for record in listing]
    paths = from_top(root, (path for _, path in parts))
    fields = (facts.split(" ") for facts, _ in parts)
    files = {path: f"{one[0]} {one[id_at]}" for path, one in zip(paths, fields, strict=True)}
    return files, {path: files.pop(path) for path in list(files) if not is_content(path)}
