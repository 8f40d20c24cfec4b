"""Plain pytest imports every test file before it runs any test, and some tests count on what those imports do."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import pytest

from tausik.selection.record.recorder import Recorder


class Preludes:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._imported: set[str] = set()

    def play(self, session: pytest.Session, paths: Iterable[str], before: str | None = None) -> bool:
        """Import test files without collecting them, in pytest's order. Returns whether there were any."""
        waiting = sorted(path.split("/") for path in paths if path.endswith(".py") and path not in self._imported)
        due = ["/".join(parts) for parts in waiting if before is None or parts < before.split("/")]
        for path in due:
            self._imported.add(path)
            self._recorder.begin()
            # Nothing has changed for this file, so whatever it raises was reported when it was last collected.
            with suppress(Exception, pytest.skip.Exception):
                pytest.Module.from_parent(session, path=Path(self._recorder.places.path(path))).obj  # noqa: B018
            self._recorder.end()
        return bool(due)
