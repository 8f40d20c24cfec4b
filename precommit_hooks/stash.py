"""Which files had unstaged edits. pre-commit and prek take those away while hooks run, and keep them as a patch."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from tausik.git.staging import patched_files


def stashed_files(root: Path) -> list[str]:
    """Only to name them in a message: the verdict does not rest on it."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
    pre_commit = Path(os.environ.get("PRE_COMMIT_HOME") or cache / "pre-commit")
    prek = Path(os.environ.get("PREK_HOME") or cache / "prek")
    patches = [*pre_commit.glob("patch*-*"), *prek.glob("patches/*")]
    return next(filter(None, (patched_files(root, patch) for patch in patches if _is_in_use(patch))), [])


def _is_in_use(patch: Path) -> bool:
    """Old ones are kept too. The name ends with the id of the process that wrote it."""
    with suppress(OSError, ValueError, OverflowError):
        return sys.platform != "win32" and os.getsid(int(patch.stem.rpartition("-")[2])) == os.getsid(0)
    return False
