"""Plain pytest, run in forks of an interpreter that has imported it. The import is half of a short run.

Never for the selector: it has to meet a new interpreter, with a new hash seed, each time.
"""

import gc
import json
import os
import runpy
import signal
import subprocess
import sys
from pathlib import Path

PATIENCE = 120  # seconds


class Oracle:
    """For one thread, where there is `fork`. The interpreter starts with the first run."""

    def __init__(self, python: str) -> None:
        self._python = python
        self._server: subprocess.Popen[str] | None = None

    def run(self, arguments: list[str], folder: Path, variables: dict[str, str], output: Path) -> int:
        """As `python -m pytest`. Of the variables that Python reads as it starts, only PYTHONPATH counts."""
        if not self._server:
            command = [self._python, "-P", __file__]
            self._server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        print(json.dumps([arguments, str(folder), variables, str(output)]), file=self._server.stdin, flush=True)
        return int(self._server.stdout.readline())

    def close(self) -> None:
        if self._server:
            self._server.communicate()


def become_pytest(arguments: list[str], folder: str, variables: dict[str, str], output: str) -> None:
    signal.alarm(PATIENCE)
    with open(os.devnull) as nothing, open(output, "w") as file:
        for number, stream in enumerate((nothing, file, file)):
            os.dup2(stream.fileno(), number)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(variables)
    sys.path[:0] = map(os.path.abspath, [folder, *variables["PYTHONPATH"].split(os.pathsep)])
    sys.argv[1:] = arguments
    runpy.run_module("pytest", run_name="__main__", alter_sys=True)


def serve() -> None:
    import pytest  # noqa: F401

    gc.freeze()
    for request in sys.stdin:
        if not (child := os.fork()):
            become_pytest(*json.loads(request))  # it exits
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


if __name__ == "__main__":
    serve()
