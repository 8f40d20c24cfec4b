"""Plain pytest imports every test file before it runs any test, and some tests count on what those imports do."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import pytest

from tausik.selection.record.recorder import Recorder


class Preludes:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._played: set[tuple[str, ...]] = set()

    def play(self, session: pytest.Session, preludes: Mapping[str, list[str]], before: str | None = None) -> bool:
        """Import for spared test files without collecting them, in pytest's order. Returns whether there were any."""
        waiting = sorted(path.split("/") for path in preludes if path.endswith(".py"))
        due = ["/".join(parts) for parts in waiting if before is None or parts < before.split("/")]
        due = [path for path in due if (path, *preludes[path]) not in self._played]
        for path in due:
            self._played.add((path, *preludes[path]))
            self._recorder.begin()
            # Nothing has changed for this file, so whatever it raises was reported when it was last collected.
            with suppress(Exception, pytest.skip.Exception):
                self._import(session, path, preludes[path])
            self._recorder.end()
        return bool(due)

    def _import(self, session: pytest.Session, path: str, modules: list[str]) -> None:
        with suppress(ImportError):  # a helper may be importable only from the test file's folder
            if list(map(import_module, modules)):
                return
        pytest.Module.from_parent(session, path=Path(self._recorder.places.path(path))).obj  # noqa: B018
