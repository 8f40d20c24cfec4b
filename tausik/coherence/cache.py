"""What earlier runs have read, keyed by content. Losing it costs only time."""

import sys
import zlib
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from tausik.selection import plain
from tausik.store.home import HOME_NAME, ensure_home, write_whole

_SPARE = 500  # entries kept beyond those in use, for an undo or another branch
_READERS = ("coherence/reading/*.py", "proof/forms.py", "selection/syntax/module.py")


class Cache:
    def __init__(self, root: Path) -> None:
        self._root, self._file = root, root / HOME_NAME / "cache" / "coherence"
        self._used: dict[str, Any] = {}
        self._is_changed = False

    def get(self, key: str) -> Any:
        if key not in self._used and key in self._stored:
            self._used[key] = self._stored[key]
        return self._used.get(key)

    def put(self, key: str, value: object) -> None:
        self._used[key] = value
        self._is_changed = True

    def save(self) -> None:
        if not self._is_changed:
            return
        spare = [(key, value) for key, value in self._stored.items() if key not in self._used]
        data = plain.dumps(self._used | dict(spare[:_SPARE]))
        with suppress(OSError):  # a read-only checkout
            ensure_home(self._root)
            write_whole(self._file, self._seal(data) + data)

    @cached_property
    def _stored(self) -> dict[str, Any]:
        with suppress(OSError, ValueError, TypeError, RecursionError):
            data = self._file.read_bytes()
            if data[:4] == self._seal(data[4:]):
                return dict(plain.loads(data[4:]))
        return {}

    def _seal(self, data: bytes) -> bytes:
        """It breaks with damage, and when the readers or Python's grammar change."""
        return zlib.crc32(data, self._edition).to_bytes(4)

    @cached_property
    def _edition(self) -> int:
        files = sorted(file for pattern in _READERS for file in Path(__file__).parents[1].glob(pattern))
        return zlib.crc32(b"".join(map(Path.read_bytes, files)), sys.version_info.minor)
