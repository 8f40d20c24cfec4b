"""Runs another program, and leaves nothing of it behind."""

import atexit
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Timer, current_thread, main_thread
from typing import NamedTuple

_OUTPUT_KEPT = 64 << 10
_running: set[int] = set()
_stopping = Event()


class Finished(NamedTuple):
    code: int | None  # None: it ran out of time
    output: str  # the end of it

    def tail(self, count: int = 20) -> tuple[str, ...]:
        """Of a Python that crashed, the start of its dump instead: the end names neither the cause nor the place."""
        _, crashed, dump = self.output.rpartition("Fatal Python error: ")
        if not (crashed and self.code):
            return _lines(self.output)[-count:]
        cause, _, stacks = dump.partition("\n")
        _, current, frames = stacks.partition("Current thread 0x")
        return (crashed + cause, *_lines(frames.partition("\n")[2] if current else stacks))[:count]


def _lines(text: str) -> tuple[str, ...]:
    return tuple(line for line in text.splitlines() if line.strip())


def search_path() -> str:
    """With this environment's own programs first, whether or not it is activated."""
    return os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)])


def find_program(name: str, folder: Path) -> str | None:
    return shutil.which(folder / name) if os.path.dirname(name) else shutil.which(name, path=search_path())


def run(command: Sequence[str], folder: Path, variables: Mapping[str, str], timeout: float | None = None) -> Finished:
    if _stopping.is_set():
        raise KeyboardInterrupt
    late = []

    def give_up() -> None:
        late.append(True)
        _kill_tree(process.pid)

    # A pipe would keep us waiting for whatever the program left running.
    with tempfile.TemporaryFile() as output, interruptible():
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        _running.add(process.pid)
        watchdog = Timer(timeout or 0, give_up)  # wait(timeout=...) polls, and so answers late
        watchdog.daemon = True
        try:
            if timeout:
                watchdog.start()
            code = process.wait()
        finally:
            watchdog.cancel()
            _kill_tree(process.pid)
            _running.discard(process.pid)
        output.seek(max(0, output.seek(0, os.SEEK_END) - _OUTPUT_KEPT))
        return Finished(None if late else code, output.read().decode("utf-8", "replace"))


@contextmanager
def interruptible() -> Iterator[None]:
    """`timeout`, or a terminal that is closed, then acts as Ctrl-C does. Else the programs would outlive us."""
    numbers = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]
    is_main = current_thread() is main_thread()
    unhandled = [number for number in numbers if is_main and signal.getsignal(number) == signal.SIG_DFL]
    for number in unhandled:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in unhandled:
            signal.signal(number, signal.SIG_DFL)


@atexit.register
def stop_all() -> None:
    """Ctrl-C reaches neither another session nor the threads that wait for it."""
    _stopping.set()
    for pid in list(_running):
        _kill_tree(pid)


def _kill_tree(pid: int) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], check=False, capture_output=True)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
