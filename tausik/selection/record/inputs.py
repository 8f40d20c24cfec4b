"""Which of the keys that a run touches are inputs, and how each looked when it was first touched."""

from __future__ import annotations

import tempfile
from contextlib import suppress
from io import FileIO
from os.path import realpath
from stat import S_ISREG

from tausik.selection import nodes
from tausik.selection.fingerprints import UNKNOWN, VOLATILE_VARIABLES, Stamp, content, kind_of, listing, presence, stamp
from tausik.selection.places import Places

_PATH_KINDS = frozenset({nodes.FILE, nodes.EXISTS, nodes.LISTING, nodes.LIBRARY, nodes.SOURCE})
_PLAIN_KINDS = frozenset(
    {nodes.VARIABLE, nodes.VARIABLES, nodes.TREE, nodes.DATA, nodes.GIT_HEAD, nodes.DAY, nodes.ALWAYS}
    | {nodes.GLOB, nodes.SITE, nodes.SETTINGS, nodes.IMPORTABLE}
)
_THIS_MACHINE = frozenset({"", "0.0.0.0", "127.0.0.1", "localhost", "::", "::1"})
_SMALL = 1 << 20
_NETWORK = nodes.ALWAYS + "it talks to a service that the run did not start"


class Inputs:
    def __init__(self, places: Places) -> None:
        self.stamps: dict[str, Stamp] = {}
        self.texts: dict[str, bytes] = {}  # Python files, as they were when they ran
        self.first_values: dict[str, str] = {}  # of listings and small files
        self.is_late = False  # keys now come from a child's report, after the reads that they tell of
        self._places = places
        self._nodes: dict[str, int | None] = {}
        self._made: set[str] = set()
        self._written: set[str] = set()
        self._last_read: dict[str, Stamp] = {}  # small files that have had one content so far
        self._read_otherwise: set[str] = set()
        self._ports: set[str] = set()
        temporary = tempfile.gettempdir()
        self._temporary = {places.name(temporary), places.name(realpath(temporary))} - {"."}

    def admit(self, key: str) -> int | None:
        """The node of `key`, or None if no result should depend on it."""
        if key in self._nodes:
            if key in self._last_read:
                self._look_again(key)
            return self._nodes[key]
        kind, subject = nodes.split(key)
        if kind == nodes.WRITTEN:
            if not self.is_made(subject):
                self._written.add(nodes.FILE + subject)
            return None
        if kind in (nodes.MADE, nodes.MADE_FILE):
            if not self.is_made(subject):
                self._made.add(subject)
            return None
        if kind in (nodes.PORT, nodes.CONNECTION):
            return self._admit_address(kind, subject)
        if kind in _PATH_KINDS:
            if self.is_made(subject):
                return None
            with suppress(OSError):  # the reader is about to meet the same error
                self._look_at(key, kind, subject)
        elif kind == nodes.VARIABLE and VOLATILE_VARIABLES(subject):
            self._nodes[key] = None
            return None
        elif kind in _PLAIN_KINDS:
            self.stamps[key] = None
        number = self._nodes[key] = nodes.node(key)
        return number

    def distrust_edited_files(self) -> None:
        """Somebody else may have edited a file between two reads and put it back, as `git stash` and `pop` do."""
        for key in self._read_otherwise - self._written:
            if not self.is_made(nodes.split(key)[1]):
                self.first_values[key] = UNKNOWN

    def is_made(self, name: str) -> bool:
        """Files that the run creates are its products: their content follows from the code that wrote them."""
        if name in self._temporary:
            return True
        while name:
            if name in self._made:
                return True
            name = name.rpartition("/")[0]
        return False

    def _look_at(self, key: str, kind: str, name: str) -> None:
        path = self._places.path(name)
        found = self.stamps[key] = stamp(path)
        if kind == nodes.SOURCE and found:
            with FileIO(path) as file:
                self.texts[name] = file.readall()
        elif kind == nodes.EXISTS:
            self.first_values[key] = presence(path)
        elif kind == nodes.LISTING and kind_of(found) == "folder":
            self.first_values[key] = listing(path)
        elif kind == nodes.FILE and found and S_ISREG(found[0]) and found[1] <= _SMALL and not self.is_late:
            self.first_values[key], self._last_read[key] = content(path), found

    def _look_again(self, key: str) -> None:
        path = self._places.path(nodes.split(key)[1])
        if (found := stamp(path)) != self._last_read[key] and not self.is_late:
            self._last_read[key] = found
            if not (found and S_ISREG(found[0]) and found[1] <= _SMALL and content(path) == self.first_values[key]):
                self._read_otherwise.add(key)
                del self._last_read[key]

    def _admit_address(self, kind: str, address: str) -> int | None:
        host, _, port = address.partition(" ")
        if kind == nodes.PORT:
            self._ports.add(port)
            return None
        # Port 0 lets the system choose, and it chooses from the top of the range.
        chosen = "0" in self._ports and port.isdigit() and int(port) >= 32768
        if (host == "unix" or host in _THIS_MACHINE) and (port in self._ports or chosen):
            return None
        return self.admit(_NETWORK)
