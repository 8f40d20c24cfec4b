"""In the test process: gather what child processes report."""

from __future__ import annotations

import os
import shutil
import tempfile
from io import FileIO
from os import kill, listdir, stat, unlink
from os.path import join

from tausik.selection import nodes
from tausik.selection.places import Places
from tausik.selection.record.child import DOORBELL, REPORTS_VARIABLE, SEPARATOR, STARTED

_CAN_ASK_IF_ALIVE = os.name == "posix"  # on Windows os.kill ends the process


class Children:
    def __init__(self, places: Places) -> None:
        self.folder = tempfile.mkdtemp(prefix="tausik-")
        self.owed = 0  # interpreters started that have not reported
        self._places = places
        self._outer = os.environ.get(REPORTS_VARIABLE)
        self._doorbell, self._rings = join(self.folder, DOORBELL), 0
        FileIO(self._doorbell, "w").close()
        self._known = {DOORBELL}
        self._living: dict[str, tuple[int, list[str]]] = {}  # report -> bytes read, keys

    def invite(self) -> None:
        os.environ[REPORTS_VARIABLE] = SEPARATOR.join([self.folder, self._places.root, *self._places.anchors.values()])

    def dismiss(self) -> None:
        if self._outer is None:
            os.environ.pop(REPORTS_VARIABLE, None)
        else:
            os.environ[REPORTS_VARIABLE] = self._outer

    def close(self) -> None:
        self.dismiss()
        shutil.rmtree(self.folder, ignore_errors=True)

    def gather(self) -> list[str]:
        """All that was done by the children that lived since the last call: a server serves many tests."""
        rings, self._rings = self._rings, stat(self._doorbell).st_size
        for report in listdir(self.folder) if rings != self._rings else ():
            if report not in self._known:
                self._known.add(report)
                self._living[report] = (0, [])
                self.owed -= report.startswith(STARTED)
        keys: list[str] = []
        for report, (offset, said) in list(self._living.items()):
            alive = _is_alive(int(report.split("-")[1]))
            with FileIO(join(self.folder, report)) as file:
                file.seek(offset)
                news, end, _unfinished = file.readall().rpartition(b"\0")
            if end:
                lines = news.decode("utf-8", "surrogatepass").split("\0")
                self.owed += lines.count(nodes.PYTHON_CHILD)
                said += [line for line in lines if line != nodes.PYTHON_CHILD]
            keys += said
            self._living[report] = (offset + len(news + end), said)
            if not alive:
                del self._living[report]
                unlink(join(self.folder, report))
        if self.owed > 0:
            keys += [nodes.TREE, nodes.VARIABLES]
        self.owed = 0
        return keys


def _is_alive(pid: int) -> bool:
    try:
        if _CAN_ASK_IF_ALIVE:
            kill(pid, 0)
    except ProcessLookupError:
        return False
    except PermissionError:
        pass
    return True
