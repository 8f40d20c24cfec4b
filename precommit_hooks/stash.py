"""Which files had unstaged edits. pre-commit and prek take those away while hooks run, and keep them as a patch."""

import os
from contextlib import suppress
from pathlib import Path

from tausik.git.staging import patched_files

_MOST_TRIED = 3  # other repositories' commits leave patches there too


def stashed_files(root: Path) -> list[str]:
    """Only to name them in a message: the verdict does not rest on it."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
    pre_commit = Path(os.environ.get("PRE_COMMIT_HOME") or cache / "pre-commit")
    prek = Path(os.environ.get("PREK_HOME") or cache / "prek")
    with suppress(OSError):
        patches = [*pre_commit.glob("patch*"), *prek.glob("patches/*")]
        for patch in sorted(patches, key=os.path.getmtime, reverse=True)[:_MOST_TRIED]:
            if files := patched_files(root, patch):
                return files
    return []
