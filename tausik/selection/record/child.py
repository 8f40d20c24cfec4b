"""In a child process: write each dependency to a report at once, since the child may be killed at any moment."""

from __future__ import annotations

import os
import sys
from os import close, getpid, urandom, write
from os import open as open_descriptor

from tausik.selection import nodes
from tausik.selection.places import Places, absolute
from tausik.selection.record.sensors import Listener, Sensors

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

    from tausik.selection.record.tracers import Site

REPORTS_VARIABLE = "TAUSIK_REPORTS"  # the folder for reports, the project's root, and the anchors of names
SEPARATOR = "\x1f"
STARTED, FORKED = "started", "forked"
DOORBELL = "doorbell"  # grows with each new report, and is quicker to check than the folder
_APPEND = os.O_WRONLY | os.O_CREAT | os.O_APPEND | getattr(os, "O_BINARY", 0)


class Reporter(Listener):
    sensors: Sensors

    def __init__(self, folder: str, origin: str) -> None:
        self.folder = folder
        self._path = os.path.join(folder, f"{origin}-{getpid()}-{urandom(4).hex()}")
        self._said: set[str] = set()
        self._announced = False

    def note(self, key: str) -> None:
        if key in self._said and key != nodes.PYTHON_CHILD:
            return
        self._said.add(key)
        _append(self._path, key.encode("utf-8", "surrogatepass") + b"\0")
        if not self._announced:
            self._announced = True
            _append(os.path.join(self.folder, DOORBELL), b".")

    def note_from_unread_code(self, path: str, filename: str) -> None:
        # `python -c` is how a test looks at a fresh interpreter, down to what is imported.
        self.note(nodes.SURFACE + ("" if filename in ("<string>", "<stdin>") else path))

    def entered(self, site: Site, frame: FrameType) -> bool:
        if site.code.co_name == "<module>":
            path = self.sensors.places.name(absolute(site.code.co_filename))
            self.note(nodes.IMPORT + path)
            name = frame.f_globals.get("__name__")
            if name in ("__main__", "__mp_main__") or name not in sys.modules:  # run as a script, or loaded by hand
                self.note(nodes.SURFACE + path)
        else:
            self.note(self.sensors.code_key(site.code))
        if self.sensors.tracer.lost_sight:
            self.sensors.note_unseen()
        return False


def _append(path: str, data: bytes) -> None:
    try:
        descriptor = open_descriptor(path, _APPEND, 0o600)  # not kept open: daemons close them all
    except OSError:
        return  # the run is over, and nobody is listening
    write(descriptor, data)
    close(descriptor)


def report_after_fork(sensors: Sensors, folder: str) -> None:
    def switch() -> None:
        if sensors.active:
            sensors.listener = reporter = Reporter(folder, FORKED)
            reporter.sensors = sensors
            sensors.tracer.report_all = True
            sensors.tracer.drain()

    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=switch)


_started = False


def start() -> None:
    """Called by tausik.pth when an interpreter starts under a recorded test."""
    global _started
    folder, *places = os.environ[REPORTS_VARIABLE].split(SEPARATOR)
    if _started or not os.path.isdir(folder):  # a virtual environment's .pth files are read twice
        return
    _started = True
    reporter = Reporter(folder, STARTED)
    reporter.sensors = sensors = Sensors(Places(*places), reporter)
    reporter.note(nodes.VARIABLE + "PYTHONPATH")
    sensors.start()
    report_after_fork(sensors, folder)
