"""Where state files are read from: the work tree, or a commit."""

import os
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from tausik.git.commands import ask, records
from tausik.git.content import Content, blobs, from_top, of_commit
from tausik.store.home import HOME_NAME, KEYS, RECEIPTS, STATE
from tausik.sync.shapes import SHAPES

if TYPE_CHECKING:
    from tausik.proof.keys import Trusted

LARGEST = 16 << 20
FOLDER = f"{HOME_NAME}/{STATE}"
_KINDS = {shape.table: kind for kind, shape in SHAPES.items()}


def kind_of(path: str) -> str | None:
    """None for a file that is no record's. `path` is from the project's root."""
    folder, _, name = path.removeprefix(f"{FOLDER}/").partition("/")
    return _KINDS.get(folder) if _is_state_file(name) else None


def paths_in(root: Path, table: str, folder: str = FOLDER) -> list[str]:
    names = os.listdir(root / folder / table) if (root / folder / table).is_dir() else ()
    return sorted(f"{folder}/{table}/{name}" for name in names if _is_state_file(name))


def _is_state_file(name: str) -> bool:
    # macOS puts a ._ file beside each one that it copies to a foreign disk.
    return name.lower().endswith(".md") and name[0] != "." and "/" not in name


def read(file: Path) -> bytes | None:
    """None if it is too large. A link reads as git has it, so that none leads out of the project."""
    if file.is_symlink() or not file.is_file():
        return b""
    with open(file, "rb") as stream:
        return stream.read() if os.fstat(stream.fileno()).st_size <= LARGEST else None


def _text_at(root: Path, commit: str, path: str) -> bytes | None:
    entry = ask(root, "ls-tree", commit, "--", os.path.realpath(root / path), may_fail=True)
    return next(iter(blobs(root, [entry.split()[2].decode()], LARGEST).values())) if entry else None


class WorkTree:
    def __init__(self, root: Path) -> None:
        self._root = root

    def files(self) -> Iterator[tuple[str, bytes | None]]:
        return ((path, read(self._root / path)) for table in _KINDS for path in paths_in(self._root, table))

    def earlier(self, path: str) -> bytes | None:
        return _text_at(self._root, "HEAD", path)

    def may_be_resigned(self, slug: str) -> bool:
        return True

    def receipts(self, slugs: Collection[str]) -> dict[str, bytes | None]:
        return {slug: read(self._root / HOME_NAME / RECEIPTS / f"{slug}.json") for slug in slugs}

    def trusted(self) -> "Trusted":
        from tausik.proof.keys import trusted_here  # brings in cryptography

        return trusted_here(self._root)


class Commit:
    """The files of `commit` that have changed since its history left that of the commits in `since`."""

    def __init__(self, root: Path, commit: str, since: Sequence[str]) -> None:
        self._root, self._commit, self._since = root, commit, since

    def files(self) -> Iterator[tuple[str, bytes | None]]:
        ids = {path: blob for path, blob in self._changed.items() if path.startswith(FOLDER) and kind_of(path)}
        texts = blobs(self._root, ids.values(), LARGEST) if ids else {}
        return ((path, texts[blob]) for path, blob in ids.items())

    def earlier(self, path: str) -> bytes | None:
        """The file as it was before those changes."""
        return _text_at(self._root, self._bases[0], path) if self._bases else None

    def may_be_resigned(self, slug: str) -> bool:
        return f"{HOME_NAME}/{RECEIPTS}/{slug}.json" in self._changed

    def receipts(self, slugs: Collection[str]) -> dict[str, bytes | None]:
        files = self._folder(RECEIPTS).shared_in(RECEIPTS)
        ids = {slug: files[f"{slug}.json"] for slug in slugs if f"{slug}.json" in files}
        texts = blobs(self._root, ids.values(), LARGEST) if ids else {}
        return {slug: texts[blob] for slug, blob in ids.items()}

    def trusted(self) -> "Trusted":
        from tausik.proof.keys import trusted_in

        return trusted_in(self._folder(KEYS))

    @property
    def is_unchanged(self) -> bool:
        return not self._changed

    def _folder(self, name: str) -> Content:
        return of_commit(self._root, self._commit, self._root / HOME_NAME / name)

    @cached_property
    def _bases(self) -> list[str]:
        return ask(self._root, "merge-base", "--all", self._commit, *self._since, may_fail=True).decode().split()

    @cached_property
    def _changed(self) -> dict[str, str]:
        """Path -> the id of its blob."""
        starts = self._bases or [ask(self._root, "hash-object", "-t", "tree", "--stdin").decode().strip()]
        first, *others = map(self._differences, starts)
        return {path: blob for path, blob in first.items() if all(path in other for other in others)}

    def _differences(self, start: str) -> dict[str, str]:
        home = f":(literal){os.path.realpath(self._root / HOME_NAME)}"
        options = ("-r", "-z", "--raw", "--no-renames", "--no-abbrev", "--diff-filter=d")
        parts = records(ask(self._root, "diff-tree", *options, start, self._commit, "--", home))
        ids = (facts.split(" ")[3] for facts in parts[::2])
        return dict(zip(from_top(self._root, parts[1::2]), ids, strict=True))


Source = WorkTree | Commit
