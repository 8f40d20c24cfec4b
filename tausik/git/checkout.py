"""A temporary checkout of some content, with the project's ignored files beside it."""

import os
import posixpath
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tausik.errors import TausikError
from tausik.git.commands import as_input, ask, records, repository, require_worktree
from tausik.git.content import SUBMODULE, Content, is_content, of_commit
from tausik.git.worktrees import prefix_of


@contextmanager
def checkout(content: Content) -> Iterator[Path]:
    """Yields the project's root in the checkout."""
    worktree = require_worktree(content.root)
    with tempfile.TemporaryDirectory(prefix="tausik-", ignore_cleanup_errors=True) as scratch:
        top = Path(os.path.realpath(scratch), os.path.basename(worktree.top))
        _fill(top, content)
        root = top / prefix_of(content.root, worktree)
        root.mkdir(parents=True, exist_ok=True)
        yield root


def lent_files(root: Path) -> list[str]:
    """What git ignores, from the top of the repository. A folder that it ignores whole stands for its files."""
    top = Path(require_worktree(root).top)
    return list(filter(is_content, records(ask(top, "ls-files", "-zoi", "--exclude-standard", "--directory"))))


def _fill(top: Path, content: Content) -> None:
    worktree = require_worktree(content.root)
    prefix = prefix_of(content.root, worktree)
    entries = {posixpath.normpath(f"{prefix}/{path}"): entry for path, entry in content.files.items()}
    with repository(content.root) as git:
        git.clone("--quiet", "--shared", "--no-checkout", worktree.common, str(top))  # tests ask git
        # From the real repository, whose settings name the filters and line endings.
        variables = {"GIT_INDEX_FILE": str(top / ".git" / "index"), "GIT_WORK_TREE": str(top)}
        listing = as_input(f"{entry}\t{path}" for path, entry in entries.items())
        ask(content.root, "update-index", "--no-split-index", "-z", "--index-info", given=listing, variables=variables)
        git.checkout_index("--all", env=variables)
    for path, entry in entries.items():
        real, commit = Path(worktree.top, path), entry.partition(" ")[2]
        if entry.startswith(SUBMODULE) and (real / ".git").exists():
            if not ask(real, "rev-parse", "--verify", "--quiet", f"{commit}^{{commit}}", may_fail=True):
                raise TausikError("git-failed", f"the submodule {path} lacks {commit}", "Run `git submodule update`.")
            _fill(top / path, of_commit(real, commit))
    for path in lent_files(content.root):
        _lend(Path(worktree.top, path), top / path)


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
