"""The hooks and the command line, run in this process."""

import io
import json
import sys
from typing import NamedTuple

import pytest

from knowledge.conftest import at_work, blank, root, tausik, terminal
from tausik.agents.hook import run

__all__ = ["at_work", "blank", "root", "tausik", "terminal"]


class Answer(NamedTuple):
    code: int
    printed: str
    complaint: str

    @property
    def refusal(self):
        """Its code; None where the hook allows, which it does in silence."""
        if self == (0, "", ""):
            return None
        assert (self.code, self.printed) == (2, "")
        return self.complaint.partition("error [")[2].partition("]")[0]


@pytest.fixture
def hook(capsys, monkeypatch):
    for name in ("TAUSIK_SKIP_HOOKS", "TAUSIK_HOOK_FAIL_OPEN"):
        monkeypatch.delenv(name, raising=False)

    def hook(event, payload=None, host="claude", **fields):
        data = payload if isinstance(payload, bytes) else json.dumps(payload or fields).encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        capsys.readouterr()
        return Answer(run([event, "--host", host]), *capsys.readouterr())

    return hook


@pytest.fixture
def scoped(tausik):
    """The task `job` is active, and may change src/."""
    tausik("task quick Job --slug job --goal Goal --ac Works --scope-paths src/ --start")
