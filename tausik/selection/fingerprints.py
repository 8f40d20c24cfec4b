"""What each input looks like now. Content decides; size and time only save reading a file again."""

from __future__ import annotations

import hashlib
import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from io import FileIO
from os import access, listdir, readlink, stat
from stat import S_ISDIR, S_ISREG

from tausik.scratch import is_scratch
from tausik.selection import nodes
from tausik.selection.places import Places

Stamp = tuple[int, int, int, int, int] | None  # mode, size, inode, time written, time changed; None if absent
Remembered = dict[str, tuple[str, str]]  # key -> its stamp as text, and its fingerprint

ABSENT = "absent"
UNKNOWN = "unknown"  # equal to nothing, not even to itself
EXECUTABLE = "+x"
VOLATILE_VARIABLES = re.compile(
    r"_|OLDPWD|SHLVL|TAUSIK_REPORTS|PYTEST_(CURRENT_TEST|VERSION|XDIST_\w+)|COV_CORE_\w+"
    r"|(I?TERM|XDG)_SESSION_ID|WINDOWID|WT_SESSION|TMUX_PANE|SSH_(CLIENT|CONNECTION|TTY)|VSCODE_\w+"
).fullmatch
_SETTLED_NS = 2_000_000_000  # a coarse clock can give two writes the same time
_NOT_DATA = (".py", ".pyi", ".md", ".rst")
_LARGE = 16 << 20  # among files that nobody was seen to read, one this large goes by size and time
_METADATA = ("METADATA", "PKG-INFO", "entry_points.txt")
# Lines of a RECORD that depend on the installer, or on where the environment and an editable project are.
_OF_ONE_INSTALL = re.compile(
    rb"\.\./|_*editable|[^/]*\.pth,|.*\.pyc,|[^/]*\.dist-info/(?!METADATA,|entry_points\.txt,)"
).match
_SCRIPTS, _PREFIX = os.path.join(sys.prefix, "Scripts" if os.name == "nt" else "bin", ""), os.fsencode(sys.prefix)
_NOT_THE_PROJECT = frozenset({"node_modules", ".tox", ".nox"})


def digest(data: bytes | str) -> str:
    content = data.encode("utf-8", "surrogatepass") if isinstance(data, str) else data
    return hashlib.sha256(content).hexdigest()[:24]


def stamp(path: str) -> Stamp:
    try:
        found = stat(path)
    except (OSError, ValueError):
        return None
    return found.st_mode, found.st_size, found.st_ino, found.st_mtime_ns, found.st_ctime_ns


def kind_of(found: Stamp) -> str:
    return ABSENT if found is None else "folder" if S_ISDIR(found[0]) else "file"


def presence(path: str) -> str:
    """What can be learned of a path without opening it: its kind, its mode, and where it points."""
    found = stamp(path)
    try:
        target = digest(readlink(path))
    except (OSError, ValueError):
        target = ""
    return f"{found[0]:o} {target}" if found else ABSENT + target


class Fingerprints:
    """One look at the world: each answer is computed once."""

    def __init__(self, places: Places, variables: Mapping[str, str], remembered: Remembered) -> None:
        self.remembered = remembered
        self._at_first = dict(remembered)
        self._places = places
        self._variables = {
            name: places.without_places(value) for name, value in variables.items() if not VOLATILE_VARIABLES(name)
        }
        self._known: dict[str, str] = {}
        self._settled_before = time.time_ns() - _SETTLED_NS
        self._readers: dict[str, Callable[[str], str]] = {
            nodes.SOURCE: lambda name: self._from_disk(nodes.FILE, name, content),
            nodes.FILE: self._file,
            nodes.EXISTS: lambda name: presence(places.path(name)),
            nodes.LISTING: lambda name: self._from_disk(nodes.LISTING, name, listing),
            nodes.IMPORTABLE: lambda name: self._from_disk(nodes.IMPORTABLE, name, _importable),
            nodes.LIBRARY: lambda name: self._from_disk(nodes.FILE, name, content),
            nodes.SITE: self._distributions,
            nodes.SETTINGS: lambda name: self._from_disk(nodes.SETTINGS, name, _pytest_settings),
            nodes.GLOB: self._glob,
            nodes.VARIABLE: lambda name: digest(self._variables[name]) if name in self._variables else ABSENT,
            nodes.VARIABLES: self._variables_from,
            nodes.TREE: lambda _: self._files(files_under(places.root)),
            nodes.DATA: lambda _: self._files(
                path for path in files_under(places.root) if not path.endswith(_NOT_DATA)
            ),
            nodes.GIT_HEAD: self._git_head,
            nodes.DAY: lambda _: time.strftime("%Y-%m-%d") + time.strftime(" %d", time.gmtime()),
            nodes.ALWAYS: lambda _: UNKNOWN,
        }

    def __getitem__(self, key: str) -> str:
        value = self._known.get(key)
        if value is None:
            kind, subject = nodes.split(key)
            value = self._known[key] = self._readers[kind](subject)
        return value

    @property
    def has_learned(self) -> bool:
        return self.remembered != self._at_first

    def pretend_changed(self, key: str) -> None:
        self._known[key] = UNKNOWN

    def changed(self, before: Mapping[str, str]) -> list[str]:
        return [key for key, value in before.items() if value != self[key] or value == UNKNOWN]

    def moved_since(self) -> Iterator[str]:
        """The files that are no longer as they were when this look was taken."""
        return Fingerprints(self._places, {}, dict(self.remembered)).files_unlike(self._known)

    def files_unlike(self, seen: Mapping[str, str]) -> Iterator[str]:
        for key, value in seen.items():
            kind, name = nodes.split(key)
            if kind in (nodes.SOURCE, nodes.FILE) and self[key] != value:
                yield name
            elif kind == nodes.IMPORTABLE:
                entries = set(self[key].split("/")) ^ set(value.split("/"))
                yield from (entry if name == "." else f"{name}/{entry}" for entry in entries)

    def _from_disk(self, kind: str, name: str, read: Callable[[str], str]) -> str:
        path = self._places.path(name)
        found = stamp(path)
        if found is None:
            return ABSENT
        known = self.remembered.get(kind + name)
        if known and known[0] == str(found):
            return known[1]
        if not (S_ISDIR if kind in (nodes.LISTING, nodes.IMPORTABLE) else S_ISREG)(found[0]):
            return kind_of(found)
        try:
            value = read(path)
        except OSError:
            return "unreadable"
        if max(found[3:]) < self._settled_before:
            self.remembered[kind + name] = (str(found), value)
        return value

    def _file(self, name: str) -> str:
        value = self._from_disk(nodes.FILE, name, content)
        return value + EXECUTABLE if value != ABSENT and access(self._places.path(name), os.X_OK) else value

    def _variables_from(self, prefix: str) -> str:
        return digest(repr(sorted(item for item in self._variables.items() if item[0].startswith(prefix))))

    def _files(self, paths: Iterable[str]) -> str:
        return digest(repr([(self._places.name(path), self._one_of_many(path)) for path in sorted(paths)]))

    def _one_of_many(self, path: str) -> str:
        found = stamp(path)
        return _size_and_time(path) if found and found[1] > _LARGE else self[nodes.SOURCE + self._places.name(path)]

    def _glob(self, pattern: str) -> str:
        import glob  # rarely needed

        root = self._places.root
        found = glob.glob(pattern, root_dir=root, recursive=True, include_hidden=True)
        paths = [self._places.path(name) for name in found if not any(map(is_scratch, name.split(os.sep)))]
        return self._files(
            {inner for path in paths for inner in (files_under(path) if os.path.isdir(path) else [path])}
        )

    def _distributions(self, name: str) -> str:
        folder = self._places.path(name)
        if not os.path.isdir(folder):
            return self[nodes.SOURCE + name]  # a zip file, or nothing
        found: dict[str, object] = {}
        for entry in sorted(listdir(folder)):
            inner = f"{name}/{entry}"
            if entry.endswith((".dist-info", ".egg-info")):
                record = self._from_disk(nodes.SITE, f"{inner}/RECORD", _installed)
                found[entry] = (
                    [self[f"{nodes.FILE}{inner}/{file}"] for file in _METADATA] if record == ABSENT else record
                )
            elif entry.endswith((".pth", ".egg-link")):
                found[entry] = self._places.without_places(os.fsdecode(self._places.text(inner)))
        return digest(repr(found))

    def _git_head(self, _subject: str) -> str:
        from pathlib import Path

        from tausik.errors import TausikError
        from tausik.git.commands import describe_head

        try:
            return digest(describe_head(Path(self._places.root)))
        except TausikError:
            return ABSENT


def files_under(top: str) -> Iterator[str]:
    """Leaving out environments, and what tools keep for themselves."""
    for folder, folders, files in os.walk(top):
        if "pyvenv.cfg" in files or "CACHEDIR.TAG" in files or "conda-meta" in folders:
            folders.clear()
            continue
        folders[:] = [name for name in folders if not is_scratch(name) and name not in _NOT_THE_PROJECT]
        yield from (os.path.join(folder, name) for name in files if not is_scratch(name))


def content(path: str) -> str:
    hashed = hashlib.sha256()
    is_script = path.startswith(_SCRIPTS) and not path.endswith(".py")  # an installer has written its own place in it
    with FileIO(path) as file:  # not open(), which the running test may have replaced
        while chunk := file.read(1 << 16):
            hashed.update(chunk.replace(_PREFIX, b"") if is_script else chunk)
    return hashed.hexdigest()[:24]


def listing(path: str) -> str:
    return digest(repr(sorted(name for name in listdir(path) if not is_scratch(name))))


def _importable(path: str) -> str:
    """The names themselves, so that a change can be traced to the import that it affects."""
    names = (name for name in listdir(path) if name.endswith((".py", ".so", ".pyd")) or name.isidentifier())
    return "/".join(sorted(name for name in names if not is_scratch(name)))


def _installed(record: str) -> str:
    with FileIO(record) as file:
        return digest(b"\n".join(sorted(line for line in file.readall().splitlines() if not _OF_ONE_INSTALL(line))))


def _size_and_time(path: str) -> str:
    found = stamp(path)
    return ABSENT if found is None else f"{found[1]} {found[3]}"


def _pytest_settings(path: str) -> str:
    if os.path.basename(path) != "pyproject.toml":
        return content(path)
    import tomllib  # pytest has read this file with it already

    with open(path, "rb") as file:
        try:
            return digest(repr(tomllib.load(file).get("tool", {}).get("pytest")))
        except ValueError:
            return content(path)
