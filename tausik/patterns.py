"""Path patterns, as a task's scope and a gate's `files` are written."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from unicodedata import normalize


def matches(path: str, patterns: Iterable[str]) -> bool:
    """A pattern names a file or a folder. Letter case and the form of accents are ignored, and `*` crosses folders."""
    path = _folded(path)
    for pattern in (_folded(pattern).rstrip("/") for pattern in patterns):
        if (pattern in ("", ".") and not path.startswith("../")) or f"{path}/".startswith(f"{pattern}/"):
            return True
        for spelling in (pattern, pattern.replace("**/", "")):  # which may stand for no folder at all
            if fnmatchcase(path, spelling) or fnmatchcase(path, f"{spelling}/*"):
                return True
    return False


def _folded(text: str) -> str:
    return normalize("NFC", text).lower()
