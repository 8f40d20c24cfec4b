"""`git tausik`, by which hosts start us. It is an alias in the clone's settings, so no tracked file holds a path."""

import os
import shlex
import sys
from pathlib import Path

from tausik.git.commands import ask

_KEY = "alias.tausik"
_PROGRAM = "from tausik.agents.launcher import main; main()"  # -m would add a tenth to the write gate


def install(root: Path) -> None:
    ask(root, "config", _KEY, f"!exec {shlex.join([Path(sys.executable).as_posix(), '-P', '-c', _PROGRAM])}")


def works(root: Path) -> bool:
    words = shlex.split(os.fsdecode(ask(root, "config", "--get", _KEY, may_fail=True)))
    return _PROGRAM in words and os.path.exists(words[1])
