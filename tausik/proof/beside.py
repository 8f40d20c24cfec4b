"""The gates' own process, as the pytest process sees it. Threads in there would disturb the tests."""

import json
import subprocess
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from tausik.config.schema import BLOCK
from tausik.gates.verdicts import COULD_NOT_RUN, Verdict


class Judged(NamedTuple):
    content: str | None  # None if it changed during the run, or is not known
    verdicts: list[Verdict]
    moved: list[str]  # the files that changed during the run
    outdated: str | None = None  # the build or install that the tests ran on, if it is not of this content


class Beside:
    def __init__(self, root: Path, variables: Mapping[str, str]) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "tausik.work.gatekeeper"],
            cwd=root,
            env=variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
        )

    def wait_for_content(self) -> None:
        """Until it has looked at the work tree, which the tests may write to."""
        assert self._process.stdout is not None
        self._process.stdout.read(1)

    def finish(self, suspects: Iterable[str], loaded: Iterable[str]) -> Judged:
        """`suspects` are the files that the run itself saw change. `loaded` are the paths of its modules."""
        answer, errors = self._process.communicate(json.dumps([list(suspects), list(loaded)]).encode() + b"\n")
        if not answer.strip():
            last_words = errors.decode("utf-8", "replace").splitlines()[-3:]
            return could_not_run([f"their process ended with {self._process.returncode}", *last_words])
        content, verdicts, *rest = json.loads(answer)
        return Judged(content, [Verdict(*verdict) for verdict in verdicts], *rest)

    def abandon(self) -> None:
        if self._process.returncode is None:
            self._process.terminate()
            self._process.communicate()


def could_not_run(details: list[str]) -> Judged:
    return Judged(None, [Verdict("all", BLOCK, COULD_NOT_RUN, details)], [])
