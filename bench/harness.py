"""What the benchmarks share: virtual environments, and commands timed to their exit."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

CHECKOUT = Path(__file__).resolve().parent.parent


class Timing(NamedTuple):
    seconds: float
    code: int | None  # None: it hung


def call(*command: object, cwd: Path | None = None) -> None:
    subprocess.run([str(part) for part in command], cwd=cwd, check=True, stdout=subprocess.DEVNULL)


def make_environment(folder: Path, python: str, install: Sequence[object]) -> Path:
    """Return the interpreter of a new virtual environment that holds `install`."""
    interpreter = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    call("uv", "venv", "-q", "-p", python, folder)
    # uv would otherwise reuse the wheel that it built from an earlier state of the checkout.
    call("uv", "pip", "install", "-q", "--compile-bytecode", "--refresh-package", "tausik", "-p", interpreter, *install)
    return interpreter


def site_packages(environment: Path) -> Path:
    return next(environment.glob("Lib/site-packages" if os.name == "nt" else "lib/*/site-packages"))


def timed(command: Sequence[object], cwd: Path, log: Path, limit: float = 3600, **variables: str) -> Timing:
    """Run `command`; after `limit` seconds, kill it and its children."""
    environment = {**os.environ, "PYTHONHASHSEED": "0", **variables}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    hung = threading.Event()

    def give_up() -> None:
        hung.set()
        _kill_tree(process.pid)

    watchdog = threading.Timer(limit, give_up)  # wait(timeout=...) polls, which would blur short timings
    with log.open("w") as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            [str(part) for part in command],
            cwd=cwd,
            env=environment,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        watchdog.start()
        try:
            code = process.wait()
        except KeyboardInterrupt:  # Ctrl-C does not reach another session
            _kill_tree(process.pid)
            raise
        finally:
            watchdog.cancel()
        return Timing(time.perf_counter() - start, None if hung.is_set() else code)


def _kill_tree(pid: int) -> None:
    if os.name == "nt":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], check=False, capture_output=True)
    else:
        os.killpg(pid, signal.SIGKILL)
