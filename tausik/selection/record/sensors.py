"""Turn what a process does into dependency keys. Nothing that goes wrong here may reach the code under test."""

from __future__ import annotations

import builtins
import os
import sys
from _thread import get_ident
from os import fsdecode, getcwd, lstat
from os.path import basename

from tausik.errors import describe
from tausik.scratch import SCRATCH_NAMES
from tausik.selection import nodes
from tausik.selection.places import LIBRARY, PROJECT, RUNNER, STANDARD, Places, absolute
from tausik.selection.record import bytecode, programs
from tausik.selection.record.eager import resolve_own_imports
from tausik.selection.record.imports import ImportSensor
from tausik.selection.record.spies import DirSpy, Patches, PathSpy
from tausik.selection.record.tracers import BestTracer, Site
from tausik.selection.record.variables import spy_on_variables

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType
    from typing import Any

_PathLike = os.PathLike
_SYSTEM_FOLDERS = ("/proc/", "/sys/", "/dev/", "\\\\.\\")
_IN_MEMORY = "/dev/shm/"  # ordinary files, and a common TMPDIR
_LOADERS = ("importlib._bootstrap", "_frozen_importlib", "zipimport")
_BOOKKEEPERS = ("importlib.metadata", "importlib_metadata", "traceback", "warnings", "_py_warnings", "site")
_PROBES = ("exists", "lexists", "isfile", "isdir", "islink")
_ancestry, _name_of = (vars(type)[name].__get__ for name in ("__mro__", "__name__"))  # a metaclass may have its own
_ACCESS_MODE = os.O_RDONLY | os.O_WRONLY | os.O_RDWR


class Listener:
    """Whoever keeps what the sensors see."""

    def note(self, key: str) -> None:
        raise NotImplementedError

    def note_for_all(self, key: str) -> None:
        self.note(key)

    def note_from_library(self, key: str, frame: FrameType) -> None:
        self.note(key)

    def note_from_unread_code(self, path: str, filename: str) -> None:
        """Code whose source we do not have has imported a module, and may use any name in it."""
        self.note(nodes.SURFACE + path)

    def entered(self, site: Site, frame: FrameType) -> bool:
        raise NotImplementedError

    def left(self, site: Site, value: object, returned: bool) -> None:
        """A site that asked for it has finished."""


class Sensors:
    def __init__(self, places: Places, listener: Listener) -> None:
        self.places, self.listener = places, listener
        self.problem: str | None = None
        self.patches = Patches()
        self._busy: set[int] = set()
        self._imports = ImportSensor(self)
        self.tracer = BestTracer(self._entered, self._left)
        self._handlers: dict[str, Callable[..., None]] = {
            "exec": self._executed,
            "object.__setattr__": self._attribute_set,
            "open": self._opened,
            "os.listdir": self._listed,
            "os.scandir": self._listed,
            "os.mkdir": self._made,
            "os.rename": self._made_from,
            "os.link": self._made_from,
            "os.symlink": self._made_from,
            "sqlite3.connect": self._connected_to_sqlite,
            "ctypes.dlopen": self._loaded_library,
            "subprocess.Popen": self._started,
            "os.posix_spawn": lambda program, words, variables: self._started(program, words, None, variables),
            "os.exec": lambda program, words, variables: self._started(program, words, None, variables),
            "os.spawn": lambda _mode, program, words, variables: self._started(program, words, None, variables),
            "os.system": lambda _command: self.note_unseen(),
            "socket.bind": lambda _socket, address: self._addressed(nodes.PORT, address),
            "socket.connect": self._connected,
            "socket.sendto": self._connected,
            "sys.settrace": lambda: self.tracer.displaced("sys.settrace"),
            "sys.setprofile": lambda: self.tracer.displaced("sys.setprofile"),
        }

    def start(self) -> None:
        handlers, safely = self._handlers, self.safely

        def audit(event: str, arguments: tuple[object, ...]) -> None:
            if event in handlers:
                safely(handlers[event], *arguments)

        resolve_own_imports()
        sys.addaudithook(audit)
        self._imports.install()
        self._spy_on_paths()
        spy_on_variables(self)
        self.patches.replace(builtins, "dir", DirSpy(lambda value: self.safely(self._members_listed, value)))

    @property
    def active(self) -> bool:
        return bool(self._handlers)

    def stop(self) -> None:
        self._handlers.clear()  # an audit hook cannot be removed
        self._imports.uninstall()
        self.patches.undo()
        self.tracer.stop()

    def safely(self, handler: Callable[..., Any], *arguments: object) -> Any:
        """Run our own code unobserved. If it fails, the test counts as not seen."""
        thread = get_ident()
        if thread in self._busy:
            return None
        self._busy.add(thread)
        try:
            return handler(*arguments)
        except Exception as error:
            if not isinstance(error, RecursionError):  # a test may go to the limit on purpose
                self.problem = self.problem or describe(error)
            self.tracer.lost_sight = True
            return None
        finally:
            self._busy.discard(thread)

    def look_away(self) -> bool:
        """From this thread, for work of our own whose errors are handled elsewhere. False if we had already."""
        was_watching = get_ident() not in self._busy
        self._busy.add(get_ident())
        return was_watching

    def look_back(self) -> None:
        self._busy.discard(get_ident())

    def note_unseen(self) -> None:
        self.listener.note(nodes.TREE)
        self.listener.note(nodes.VARIABLES)

    def blame(self, frame: FrameType) -> tuple[int, FrameType]:
        """The nearest caller outside the standard library, and its owner."""
        while (owner := self.places.owner((code := frame.f_code).co_filename)) == STANDARD and frame.f_back:
            name = frame.f_globals.get("__name__")
            if name in _BOOKKEEPERS:
                return RUNNER, frame
            if code.co_name == "<module>":  # a standard module being imported, a doctest, or text given to exec
                is_text = code.co_filename.startswith("<") and "<frozen" not in code.co_filename
                return (PROJECT if is_text else RUNNER), frame
            frame = frame.f_back
        return owner, frame

    def code_key(self, code: CodeType) -> str:
        """Lambdas and comprehensions belong to the function that holds them."""
        qualname = code.co_qualname
        if code.co_name.startswith("<"):
            holder = qualname.partition("<lambda>")[0]
            qualname = holder.rpartition(".<locals>.")[0] or nodes.LAMBDAS
        return f"{nodes.CODE}{self.places.name(absolute(code.co_filename))}::{qualname}"

    def _entered(self, site: Site, frame: FrameType) -> bool:
        return bool(self.safely(self.listener.entered, site, frame))

    def _left(self, site: Site, value: object, returned: bool) -> None:
        self.safely(self.listener.left, site, value, returned)

    @staticmethod
    def caller() -> FrameType:
        """The frame that set off a sensor; our outermost one if C code did, with no Python below it."""
        frame = sys._getframe(1)
        while frame.f_back and frame.f_globals.get("__package__") == __package__:
            frame = frame.f_back
        return frame

    def _executed(self, code: Any) -> None:
        filename = getattr(code, "co_filename", "<")
        if self.places.owner(filename) != PROJECT:
            return
        if filename.endswith((".py", ".pyw")):
            self.listener.note(nodes.SOURCE + self.places.name(absolute(filename)))
            self.tracer.watch(code)
        else:
            self._note_path(nodes.FILE, absolute(filename))

    def _attribute_set(self, _target: object, name: str, value: Any) -> None:
        if name == "__code__" and self.places.owner(value.co_filename) == PROJECT:
            self.tracer.watch(value)

    def _opened(self, target: object, _mode: object, flags: int) -> None:
        if (path := _path_of(target)) is None:
            return
        if path.endswith(".pyc"):
            source, caller = bytecode.source_of(path), self.caller()
            is_to_run = _is_loader(caller.f_back) or caller.f_globals.get("__name__") == "_pytest.assertion.rewrite"
            if is_to_run and self.places.owner(source) == PROJECT:  # a test may be copying it
                bytecode.discard_if_stale(path, source)
            return
        if flags & os.O_CREAT:
            self._made(path, kind=nodes.MADE_FILE)
        elif flags & _ACCESS_MODE != os.O_RDONLY:
            self._note_path(nodes.WRITTEN, path)
        if flags & _ACCESS_MODE != os.O_WRONLY and not flags & (os.O_TRUNC | os.O_EXCL):
            caller = self.caller()
            if not (path.endswith(".py") and _is_loader(caller) and _is_loader(caller.f_back)):
                self._read(nodes.FILE, path, caller)

    def _listed(self, target: object) -> None:
        caller = self.caller()
        if (path := _path_of("." if target is None else target)) and not _is_loader(caller):
            self._read(nodes.LISTING, path, caller)

    def _members_listed(self, value: Any) -> None:
        for base in _ancestry(value if issubclass(type(value), type) else type(value))[:-1] if self.active else ():
            self.listener.note(nodes.LISTED + _name_of(base))

    def _probed(self, target: object, kind_only: bool = False) -> None:
        caller = self.caller()
        owner, frame = self.blame(caller)
        if owner == RUNNER or (path := _path_of(target)) is None:
            return
        asker = caller.f_code.co_name  # each read of f_code raises an audit event
        asks_kind = asker.replace("_", "") in (*_PROBES, "realpath", "joinrealpath")
        # A stat shows size and time, and is how caches (linecache too) avoid reading a file again.
        asks_content = asker in ("checkcache", "getsize") if path.endswith(".py") else not asks_kind
        kind = nodes.FILE if asks_content and not kind_only else nodes.EXISTS
        self._note_path(kind, path, frame if owner == LIBRARY else None)

    def _read(self, kind: str, path: str, caller: FrameType) -> None:
        owner, frame = self.blame(caller)
        if owner != RUNNER:
            self._note_path(kind, path, frame if owner == LIBRARY else None)

    def _note_path(self, kind: str, path: str, library_frame: FrameType | None = None) -> None:
        if path.startswith(_SYSTEM_FOLDERS) and not path.startswith(_IN_MEMORY) and not self.places.holds(path):
            return
        if self.places.owner(path) != PROJECT or (kind == nodes.EXISTS and self.places.is_above(path)):
            return
        name = self.places.name(path)
        if not SCRATCH_NAMES.isdisjoint(name.split("/")):
            if ".git" in name.split("/") and self.places.holds(path):
                self.listener.note(nodes.GIT_HEAD)
        elif library_frame:
            self.listener.note_from_library(kind + name, library_frame)
        else:
            self.listener.note(kind + name)

    def _made(self, target: object, *_details: object, kind: str = nodes.MADE) -> None:
        if path := _path_of(target):
            try:
                lstat(path)
            except (OSError, ValueError):
                self._note_path(kind, path)
            else:
                if kind == nodes.MADE_FILE:
                    self._note_path(nodes.WRITTEN, path)

    def _made_from(self, source: object, target: object, *_details: object) -> None:
        self._made(target, kind=nodes.MADE_FILE)
        if path := _path_of(source):
            self._read(nodes.FILE, path, self.caller())

    def _connected_to_sqlite(self, database: Any) -> None:
        name = fsdecode(database)
        if name.startswith("file:"):
            from urllib.parse import urlsplit  # rare, and slow to import
            from urllib.request import url2pathname

            name = "" if "mode=memory" in name else url2pathname(urlsplit(name).path)
        if name and name != ":memory:":
            for suffix in ("", "-wal"):
                self._read(nodes.FILE, absolute(name + suffix), self.caller())

    def _loaded_library(self, name: object) -> None:
        if isinstance(name, str) and basename(name) != name:
            self._note_path(nodes.FILE, absolute(name))

    def _started(self, program: Any, words: Any, folder: Any, variables: Any) -> None:
        caller = self.caller()
        if caller.f_code.co_name == "_posix_spawn" or self.blame(caller)[1].f_globals.get("__package__") == "execnet":
            return  # subprocess has announced it already; an xdist worker records for itself
        command = words.split() if isinstance(words, str) else [fsdecode(word) for word in words]
        command[:1] = [fsdecode(program or command[0].strip('"'))]
        search_path = (os.environ if variables is None else variables).get("PATH", os.defpath)
        folder = absolute(fsdecode(folder)) if folder else getcwd()
        for kind, subject in programs.dependencies(self.places, command, folder, search_path):
            if kind == nodes.FILE:
                self._note_path(kind, subject)
            else:
                self.listener.note(kind + (self.places.name(subject) if kind == nodes.LIBRARY else subject))

    def _connected(self, _socket: object, address: object) -> None:
        if self.blame(self.caller())[0] != RUNNER:
            self._addressed(nodes.CONNECTION, address)

    def _addressed(self, kind: str, address: Any) -> None:
        where = f"{address[0]} {address[1]}" if isinstance(address, tuple) else f"unix {address!s}"
        self.listener.note(kind + where)

    def _spy_on_paths(self) -> None:
        def notice(target: object) -> None:
            if self.active:
                self.safely(self._probed, target)

        def notice_kind(target: object) -> None:
            if self.active:
                self.safely(self._probed, target, True)

        for name in ("stat", "lstat"):
            self.patches.replace(os, name, PathSpy(getattr(os, name), notice))
        self.patches.replace(os, "access", PathSpy(os.access, notice_kind))
        for name in _PROBES:
            if not hasattr(probe := getattr(os.path, name), "__code__"):  # on Windows they are C, and skip os.stat
                self.patches.replace(os.path, name, PathSpy(probe, notice_kind))


def _path_of(target: object) -> str | None:
    if not isinstance(target, (str, bytes, _PathLike)):
        return None
    path = fsdecode(target)
    return absolute(path) if path and "\0" not in path else None


def _is_loader(frame: FrameType | None) -> bool:
    return frame is not None and str(frame.f_globals.get("__name__")).startswith(_LOADERS)
