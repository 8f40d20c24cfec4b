"""`tausik init --ide`: works out every file's new text first, so that one that cannot be read changes nothing."""

import codecs
import os
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from tomlkit.exceptions import TOMLKitError

from tausik.errors import TausikError
from tausik.git.commands import require_worktree
from tausik.hosts import alias
from tausik.hosts.declaration import HOSTS, Host
from tausik.hosts.layout import Placed, own_parts, shared_parts
from tausik.hosts.options import Options, options_of
from tausik.hosts.parts import Pointer, without_pointer

_LARGEST_FILE = 1 << 20


class Edit(NamedTuple):
    path: str
    old: bytes  # empty where there is no file
    new: bytes

    @property
    def action(self) -> str:
        return "update" if self.old and self.new else "create" if self.new else "delete"


def plan(root: Path, names: Collection[str], *, remove: bool = False) -> list[Edit]:
    """The edits that connect these hosts, or disconnect them."""
    options, top = options_of(root), require_worktree(root).top
    others = [host for host in connected(root, options) if host.name not in names]
    named = [host for host in HOSTS.values() if host.name in names]
    staying = [host for host in HOSTS.values() if host in others or (host in named and not remove)]
    steps = _pointers_first(one for host in named for one in parts_of(root, host, staying, options))
    if remove:
        steps = [one._replace(is_wanted=False) for one in reversed(steps)]
    touched = {_real(root, one.path) for one in steps}
    shared = (one for host in staying for one in _shared(root, host, staying, options) if one.is_wanted)
    steps += _pointers_first(one for one in shared if _real(root, one.path) in touched)
    edits = [edit for edit in _edits(root, steps, lambda path: read(root, path)) if edit.old != edit.new]
    for edit in edits:
        if not Path(_real(root, edit.path)).is_relative_to(top):
            fix = "Replace the link with a copy, so that other projects are not affected."
            raise TausikError("host-file-outside", f"{edit.path} is a link to a place outside the repository", fix)
    return edits


def apply(root: Path, edits: Collection[Edit]) -> None:
    """Also with no edits: the hosts' files come with a clone, and the alias that they run does not.

    The alias outlives the last host, whose files another branch or worktree may still have.
    """
    for path, old, new in edits:
        file = Path(_real(root, path))
        try:
            if new or (root / path).is_symlink():
                _replace(file, new)
            elif old:
                file.unlink()
                with suppress(OSError):
                    os.removedirs(file.parent)
        except OSError as error:
            fix = "Correct that, and run the command again."
            raise TausikError("host-file-unwritable", f"cannot write {path}: {error.strerror}", fix) from error
    if connected(root, options_of(root)):
        alias.install(root)


def connected(root: Path, options: Options) -> list[Host]:
    """The hosts whose own files hold something of ours, up to date or not."""

    def is_there(placed: Placed) -> bool:
        with suppress(TausikError), naming(placed.path):
            text = text_of(read(root, placed.path))
            return bool(placed.features) and placed.part.drop(text) != text
        return False

    return [host for host in HOSTS.values() if any(map(is_there, own_parts(root, host, options)))]


def parts_of(root: Path, host: Host, hosts: Collection[Host], options: Options) -> list[Placed]:
    return [*own_parts(root, host, options), *_shared(root, host, hosts, options)]


def is_generated(root: Path, path: str, before: bytes) -> bool:
    """Whether the file differs from `before` by just what `tausik init --ide` writes."""

    def words(data: bytes) -> list[str]:  # whether a pointer was due depends on the other file as it was then
        return without_pointer(text_of(data)).split()

    with suppress(TausikError), naming(path):
        options = options_of(root)
        hosts = connected(root, options)
        parts = (one for host in hosts for one in parts_of(root, host, hosts, options))
        steps = [one for one in parts if _real(root, one.path) == _real(root, path)]
        return any(words(edit.new) == words(read(root, path)) for edit in _edits(root, steps, lambda _: before))
    return False


def read(root: Path, path: str) -> bytes:
    with naming(path), suppress(FileNotFoundError), open(root / path, "rb") as stream:
        if len(data := stream.read(_LARGEST_FILE + 1)) > _LARGEST_FILE:
            raise ValueError("it is larger than 1 MiB")
        return data
    return b""


def text_of(data: bytes) -> str:
    return data.decode("utf-8-sig").replace("\r\n", "\n")


@contextmanager
def naming(path: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, OSError, RecursionError, TOMLKitError) as error:
        problem = "it is not UTF-8" if isinstance(error, UnicodeError) else getattr(error, "strerror", error)
        raise TausikError("host-file-invalid", f"{path}: {problem}", "Correct it, or move it away.") from error


def _shared(root: Path, host: Host, hosts: Collection[Host], options: Options) -> list[Placed]:
    readers, fallback = [one for one in hosts if _real(root, one.rules) == _real(root, host.rules)], ""
    with suppress(TausikError):
        fallback = read(root, host.fallback).decode(errors="replace") if host.fallback else ""
    return shared_parts(host, readers, options, fallback)


def _pointers_first(steps: Iterable[Placed]) -> list[Placed]:
    """Another host's block would make the file look like one that was there before."""
    return sorted(steps, key=lambda step: not isinstance(step.part, Pointer))


def _edits(root: Path, steps: list[Placed], read_old: Callable[[str], bytes]) -> Iterator[Edit]:
    files: dict[str, list[Placed]] = {}
    for step in steps:  # CLAUDE.md is often a link to AGENTS.md
        files.setdefault(_real(root, step.path), []).append(step)
    for own in files.values():
        old = read_old(path := own[0].path)
        with naming(path):
            text = before = text_of(old)
            for step in own:
                text = step.part.put(text) if step.is_wanted else step.part.drop(text)
        mark = codecs.BOM_UTF8 if text and old.startswith(codecs.BOM_UTF8) else b""
        new = mark + text.replace("\n", "\r\n" if b"\r\n" in old else "\n").encode()
        yield Edit(path, old, old if text == before else new)


def _replace(file: Path, data: bytes) -> None:
    """With the old file's permissions from the start, since it may hold a token."""
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = file.with_name(f"{file.name}.partial")
    if file.exists():
        partial.touch(0o600)
    partial.write_bytes(data)
    if file.exists():
        shutil.copymode(file, partial)
    partial.replace(file)


def _real(root: Path, path: str) -> str:
    return os.path.realpath(root / path)
