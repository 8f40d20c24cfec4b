"""Ends the interpreter before altered code can write outside the scratch folder, connect to others, or start a program.

It guards against accidents, not against code that means harm: it sees what Python's audit events tell, and no more.
"""

import os
import shlex
import shutil
import sys
from collections.abc import Callable, Iterator, MutableMapping
from contextlib import suppress
from os import _exit, environ, fsdecode, getpid, stat
from os.path import basename, dirname, isabs, join, normcase, realpath, samestat
from typing import Any
from urllib.parse import unquote
from weakref import ref

from tausik.proof.trial.orders import FOLDER, STOPPED, VARIABLE, Orders, answer

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_TRUNC
_HARMLESS_FILES = frozenset({os.devnull, "/dev/stdout", "/dev/stderr"})
# Event -> for each path that it changes: where the path and its dir_fd stand, and whether a last link is followed.
_CHANGES: dict[str, list[tuple[int, int | None, bool]]] = {
    "os.remove": [(0, 1, False)],
    "os.rmdir": [(0, 1, False)],
    "shutil.rmtree": [(0, 1, False)],
    "os.mkdir": [(0, 2, False)],
    "os.rename": [(0, 2, False), (1, 3, False)],
    "os.link": [(0, 2, True), (1, 3, False)],
    "os.symlink": [(1, 2, False)],
    "os.truncate": [(0, None, True)],
    "os.chmod": [(0, 2, True)],
    "os.chown": [(0, 3, True)],
    "os.utime": [(0, 3, True)],
    "os.chflags": [(0, None, True)],
    "os.setxattr": [(0, None, True)],
    "os.removexattr": [(0, None, True)],
    "_winapi.CopyFile2": [(1, None, True)],
}
_NEVER = frozenset({"os.startfile", "os.spawn", "webbrowser.open", "winreg.SetValue", "winreg.DeleteKey"})
_LOCAL_NAMES = (None, "", "localhost", "127.0.0.1", "::1", "0.0.0.0", "::")
_DEEPEST = 100


class Guard:
    def __init__(self, orders: Orders) -> None:
        self._orders = orders
        self._inside = normcase(join(FOLDER, ""))
        self._inherited = {VARIABLE: FOLDER, "PYTHONDONTWRITEBYTECODE": "1"}
        self._bound: list[ref[Any]] = []  # the sockets of the test's own servers
        self._judges: dict[str, Callable[..., str | None]] = {
            "open": self._open,
            "sqlite3.connect": self._sqlite,
            "socket.connect": self._connect,
            "socket.sendto": self._connect,
            "socket.sendmsg": self._connect,
            "socket.bind": self._bind,
            "socket.getaddrinfo": self._look_up,
            "socket.gethostbyname": self._look_up,
            "subprocess.Popen": lambda program, words, folder, variables: self._start(
                program, words, variables, folder
            ),
            "os.posix_spawn": self._start,
            "os.exec": self._start,
            "os.system": lambda command: self._start(None, ["sh", "-c", command], None),
            "os.kill": self._kill,
            "os.killpg": self._kill,
        }

    def __call__(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in self._judges:
            deed = self._judges[event](*arguments)
        elif event in _CHANGES:
            deed = next(self._changes(event, arguments), None)
        else:
            deed = f"call {event}" if event in _NEVER else None
        if deed:
            # Not an exception, which the code could catch.
            answer(STOPPED, deed)
            _exit(1)

    def _changes(self, event: str, arguments: tuple[Any, ...]) -> Iterator[str]:
        for place, folder_place, follows in _CHANGES[event]:
            path, folder = arguments[place], None if folder_place is None else arguments[folder_place]
            if event == "os.mkdir" and os.path.isdir(path) and folder in (None, -1):
                continue  # it fails, or changes nothing
            if not self._is_inside(path, folder, follows=follows):
                yield f"change {path} ({event})"

    def _is_inside(self, path: Any, folder: int | None = None, *, follows: bool = True) -> bool:
        if isinstance(path, int):
            return True  # it was judged when it was opened
        name = fsdecode(path)
        if folder not in (None, -1) and not isabs(name):
            above = (stat("./" + "../" * depth, dir_fd=folder) for depth in range(_DEEPEST))
            return ".." not in name.split("/") and any(samestat(one, stat(FOLDER)) for one in above)
        follows = follows or basename(name) in ("", "..")
        real = realpath(name) if follows else join(realpath(dirname(name) or "."), basename(name))
        return normcase(real).startswith(self._inside)

    def _open(self, path: Any, _mode: object, flags: int) -> str | None:
        is_harmless = not flags & _WRITING or isinstance(path, int) or fsdecode(path) in _HARMLESS_FILES
        return None if is_harmless or self._is_inside(path) else f"write to {fsdecode(path)}"

    def _sqlite(self, database: Any) -> str | None:
        name, options = fsdecode(database), ""
        if name.startswith("file:"):
            name, _, options = unquote(name.removeprefix("file:")).partition("?")
        is_harmless = name in ("", ":memory:") or {"mode=ro", "mode=memory"} & set(options.split("&"))
        return None if is_harmless or self._is_inside(name) else f"open the database {name} for writing"

    def _connect(self, client: Any, address: Any) -> str | None:
        if address is None or "socketpair" in sys._getframe(2).f_code.co_name:  # Windows makes a pair by connecting
            return None
        if isinstance(address, tuple):
            is_fine = self._is_served_here(client, *address[:2]) or self._is_allowed(*address[:2])
            return None if is_fine else f"connect to {address[0]}:{address[1]}"
        name = fsdecode(address)
        is_fine = name in self._orders.addresses or (not name.startswith("\0") and self._is_inside(name))
        return None if is_fine else f"connect to {name}"

    def _bind(self, server: Any, address: Any) -> str | None:
        if isinstance(address, tuple):
            with suppress(TypeError):  # a bare `_socket.socket` takes no weak reference
                self._bound.append(ref(server))
        makes_file = isinstance(address, str | bytes) and fsdecode(address)[:1] not in ("", "\0")
        return f"create {fsdecode(address)}" if makes_file and not self._is_inside(address) else None

    def _look_up(self, host: Any, port: object = None, *_: object) -> str | None:
        name = host and fsdecode(host)
        is_named = any(address.rpartition(":")[0] == name or address == name for address in self._orders.addresses)
        return None if name in _LOCAL_NAMES or is_named else f"connect to {name}{f':{port}' if port else ''}"

    def _is_served_here(self, client: Any, host: str, port: int) -> bool:
        for server in filter(None, [bound() for bound in self._bound]) if host in _LOCAL_NAMES else ():
            with suppress(OSError):  # it is closed
                own_host, own_port = server.getsockname()[:2]
                if own_host in _LOCAL_NAMES and (server.type, own_port) == (client.type, port):
                    return True
        return False

    def _is_allowed(self, host: str, port: int) -> bool:
        import socket  # loaded already by whoever connects

        for address in self._orders.addresses:
            name, _, wanted = address.rpartition(":") if address.rpartition(":")[2].isdecimal() else (address, "", "")
            if wanted in ("", str(port)) and "/" not in name:
                name = name.strip("[]")
                if name == host or host in (found[4][0] for found in socket.getaddrinfo(name, port)):
                    return True
        return False

    def _start(self, program: Any, words: Any, variables: Any, folder: Any = None) -> str | None:
        words = shlex.split(words, posix=False) if isinstance(words, str) else list(map(fsdecode, words))
        name = fsdecode(program or words[0]).strip('"')
        if name in self._orders.programs or basename(name).removesuffix(".exe") in self._orders.programs:
            return None
        variables = environ if variables is None else variables
        search = os.pathsep.join(os.get_exec_path(variables))
        found = join(folder or ".", name) if dirname(name) else shutil.which(name, path=search)
        if found is None or not os.path.exists(found):
            return None  # nothing can start
        if not _is_our_python(found, words[1:]) or not isinstance(variables, MutableMapping):
            return f"run the program {basename(name)}"
        if not any(isinstance(key, bytes) for key in variables):
            variables.update(self._inherited)
        return None if VARIABLE in variables or VARIABLE.encode() in variables else "run Python unguarded"

    def _kill(self, pid: int, signal: int) -> str | None:
        if sys.platform == "win32":
            return None if pid == getpid() else f"end the process {pid}"
        try:
            is_own = pid > 0 and os.getsid(pid) == os.getsid(0)
        except OSError:
            return None  # it is gone
        return None if is_own or signal == 0 else f"send a signal to the process {pid}"


def _is_our_python(program: str, arguments: list[str]) -> bool:
    """Only this environment's interpreter reads `tausik.pth`, and not under -S."""
    with open(program, "rb") as stream:
        start = stream.read(512)
    if start.startswith(b"#!"):
        program, *arguments = fsdecode(start[2:].splitlines()[0]).split() or [""]
    for argument in arguments:
        if not argument.startswith("-") or argument[:2] in ("-c", "-m"):
            break
        if "S" in argument and argument[:2] not in ("-W", "-X"):
            return False
    same_folder = realpath(dirname(program)) == realpath(dirname(sys.executable))
    return same_folder and realpath(program) == realpath(sys.executable)
