"""The files under examination: a work tree, a folder outside git, or what git holds."""

import hashlib
import os
import posixpath
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from tausik.errors import TausikError
from tausik.git.commands import as_input, ask, head, records, require_worktree
from tausik.git.content import SUBMODULE, Content, blobs, is_content, of_commit, of_work_tree
from tausik.git.worktrees import prefix_of
from tausik.scratch import is_scratch
from tausik.selection.syntax.module import normalise

LARGEST = 1 << 20
_FILE, _LINK = "100644", "120000"
_INSTALLED = frozenset({"node_modules", "site-packages"})
_BUILT = frozenset({"build", "dist"})


class Tree:
    """Paths are from the project's root, and lead up from it to the rest of the repository."""

    def __init__(self, content: Content, commit: str | None, *, in_git: bool = True) -> None:
        self.root, self.content, self.in_git = content.root, content, in_git
        self.commit = commit  # the newest of its history
        self._opaque = {path for path, entry in content.files.items() if entry.startswith((SUBMODULE, _LINK))}
        self._texts: dict[str, bytes | None] = {}
        self._prefix = prefix_of(self.root, require_worktree(self.root)) if in_git else "."

    @cached_property
    def files(self) -> list[str]:
        """The project's own regular files."""
        own = (path for path in self.content.files if not path.startswith("../") and path not in self._opaque)
        return sorted(path for path in own if _INSTALLED.isdisjoint(path.split("/")))

    @cached_property
    def folders(self) -> set[str]:
        parents = {path.rpartition("/")[0] for path in self.content.files}
        return {"", ".", *parents, *(folder for parent in parents for folder in folders_above(parent))}

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        """A file's name -> the folders that have one."""
        found: dict[str, list[str]] = {}
        for folder, _, name in (path.rpartition("/") for path in self.files):
            found.setdefault(name, []).append(folder)
        return found

    def at(self, commit: str) -> "Tree":
        """The same project at a commit, without asking git again for the texts that the two share."""
        other = held_by_git(self.root, commit, commit)
        mine, theirs = self.content.files, other.content.files
        other._texts = {path: text for path, text in self._texts.items() if mine[path] == theirs.get(path)}
        return other

    def has(self, path: str) -> bool:
        return path in self.content.files

    def may_have(self, path: str) -> bool:
        """As a file or a folder, or because it lies where this tree cannot see."""
        if self.has(path) or path in self.folders or not is_content(path):
            return True
        is_outside = self._from_top(path).partition("/")[0] == ".."
        return is_outside or not self._opaque.isdisjoint(folders_above(path))

    def ignored(self, paths: Iterable[str]) -> set[str]:
        """Those that git would ignore, there or not: a build or the user makes them."""
        asked = {f"./{self._from_top(path)}": path for path in paths if not self.may_have(path)}
        if not asked or not self.in_git:
            return {path for path in asked.values() if os.path.lexists(self.root / path)}
        listing = ask(self.root, "check-ignore", "--no-index", "-z", "--stdin", given=as_input(asked), may_fail=True)
        return {asked[name] for name in records(listing)}

    def text(self, path: str) -> bytes | None:
        return self.texts([path])[path]

    def texts(self, paths: Collection[str]) -> dict[str, bytes | None]:
        """None for what is absent, unreadable or larger than `LARGEST`."""
        new = [path for path in paths if path not in self._texts and self.has(path)]
        if self.content.is_on_disk:
            self._texts.update({path: _read(self.root / path) for path in new})
        elif new:
            held = blobs(self.root, map(self.identity, new), LARGEST)
            self._texts.update({path: held[self.identity(path)] for path in new})
        return {path: self._texts.get(path) for path in paths}

    def identity(self, path: str) -> str:
        """Of the very text that was read. It is git's blob id as a rule, so the command and the hook share a cache."""
        if not self.content.is_on_disk:
            return self.content.files[path].partition(" ")[2]
        if (text := self.text(path)) is None:
            return "unread"
        text = normalise(text)
        return hashlib.sha1(b"blob %d\0%b" % (len(text), text), usedforsecurity=False).hexdigest()

    def _from_top(self, path: str) -> str:
        return posixpath.normpath(f"{self._prefix}/{path}")


def on_disk(root: Path) -> Tree:
    try:
        tree = Tree(of_work_tree(root), head(root))
        if tree.files:  # else the repository around it ignores the whole project
            return tree
    except TausikError as error:
        if error.code not in ("no-repository", "no-git"):
            raise
    return Tree(Content(root, dict(_walk(root)), is_on_disk=True), None, in_git=False)


def held_by_git(root: Path, tree: str, commit: str | None) -> Tree:
    return Tree(of_commit(root, tree), commit)


def folders_above(path: str) -> Iterator[str]:
    """Nearest first. The root is the empty string."""
    while path:
        path = path.rpartition("/")[0]
        yield path


def _walk(root: Path) -> Iterator[tuple[str, str]]:
    for folder, inner, names in os.walk(root):
        here = Path(folder).relative_to(root).as_posix()
        if here in _BUILT or (here != "." and ("pyvenv.cfg" in names or "conda-meta" in inner)):
            inner.clear()
            continue
        inner[:] = [name for name in inner if not is_scratch(name) and name not in _INSTALLED]
        for name in (*names, *inner):
            is_link = os.path.islink(os.path.join(folder, name))
            if is_link or os.path.isfile(os.path.join(folder, name)):
                yield f"{here}/{name}".removeprefix("./"), _LINK if is_link else _FILE


def _read(file: Path) -> bytes | None:
    with suppress(OSError):
        if file.stat().st_size <= LARGEST:
            return file.read_bytes()
    return None
