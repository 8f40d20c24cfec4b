"""A project under TAUSIK, one that has only the original's, and a small database of that."""

import pytest

import originals
from knowledge.conftest import at_work, blank, root, samples, tausik, terminal
from scratch import repository

__all__ = ["at_work", "blank", "root", "samples", "tausik", "terminal"]


@pytest.fixture
def old(tmp_path):
    return originals.small(tmp_path / "old" / ".tausik" / "tausik.db")


@pytest.fixture
def in_place(tmp_path, monkeypatch):
    """The original's file at our path, in a project where `init` has not run."""
    monkeypatch.chdir(repository(tmp_path / "moving", {"pytest.ini": ""}))
    return originals.small(tmp_path / "moving" / ".tausik" / "tausik.db")
