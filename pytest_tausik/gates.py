"""Starts the gates' process, in a project that has run `tausik init`."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

import pytest

from tausik.gates.verdicts import INSIDE_GATE
from tausik.git.worktrees import find_worktree
from tausik.store.home import is_initialised

if TYPE_CHECKING:
    from tausik.proof.beside import Beside

_STARTED = pytest.StashKey["Beside"]()


def start_early(config: pytest.Config) -> None:
    """It has as much to import as pytest has left to do. A worker is not yet told from a pytest run by its test."""
    if "PYTEST_XDIST_WORKER" not in os.environ:
        gates_of(config, os.environ)


def gates_of(config: pytest.Config, variables: Mapping[str, str]) -> Beside | None:
    root = config.rootpath
    is_wanted = not config.known_args_namespace.collectonly and INSIDE_GATE not in variables
    # An unpacked source release has the keys, but no baseline to judge a change by.
    if _STARTED not in config.stash and is_wanted and is_initialised(root) and find_worktree(root):
        from tausik.proof.beside import Beside

        config.stash[_STARTED] = Beside(root, variables)
        config.add_cleanup(config.stash[_STARTED].abandon)
    return config.stash.get(_STARTED, None)
