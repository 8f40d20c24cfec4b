"""A temporary checkout of some content, with the project's ignored files beside it."""

import os
import posixpath
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tausik.git.commands import as_input, ask, records, repository, require_worktree
from tausik.git.content import SUBMODULE, Content, is_content
from tausik.git.worktrees import prefix_of


@contextmanager
def checkout(content: Content) -> Iterator[Path]:
    """Yields the project's root in the checkout."""
    worktree = require_worktree(content.root)
    prefix = prefix_of(content.root, worktree)
    entries = {posixpath.normpath(f"{prefix}/{path}"): entry for path, entry in content.files.items()}
    with tempfile.TemporaryDirectory(prefix="tausik-", ignore_cleanup_errors=True) as scratch:
        top = Path(os.path.realpath(scratch), os.path.basename(worktree.top))
        with repository(content.root) as git:
            git.clone("--quiet", "--shared", "--no-checkout", worktree.common, str(top))  # tests ask git
            # From the real repository, whose settings name the filters and line endings.
            variables = {"GIT_INDEX_FILE": str(top / ".git" / "index"), "GIT_WORK_TREE": str(top)}
            listing = as_input(f"{entry}\t{path}" for path, entry in entries.items())
            ask(
                content.root,
                "update-index",
                "--no-split-index",
                "-z",
                "--index-info",
                given=listing,
                variables=variables,
            )
            git.checkout_index("--all", env=variables)
            ignored = records(git.ls_files("-zoi", "--exclude-standard", "--directory", stdout_as_string=False))
        submodules = [path for path, entry in entries.items() if entry.startswith(SUBMODULE)]
        for path in submodules:
            (top / path).rmdir()
        for path in (*submodules, *filter(is_content, ignored)):
            _lend(Path(worktree.top, path), top / path)
        (top / prefix).mkdir(parents=True, exist_ok=True)
        yield top / prefix


def _lend(real: Path, place: Path) -> None:
    if os.path.lexists(place) or not real.exists():
        return
    place.parent.mkdir(parents=True, exist_ok=True)
    if real.is_file():
        shutil.copy2(real, place)
    elif os.name != "nt":
        place.symlink_to(real)
    elif not (real / "pyvenv.cfg").exists():  # Windows keeps links for administrators
        shutil.copytree(real, place)
