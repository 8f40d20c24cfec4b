"""The project's `.tausik` folder."""

import os
from contextlib import suppress
from pathlib import Path

HOME_NAME = ".tausik"


def ensure_home(root: Path) -> Path:
    """Make `root/.tausik`, hidden from git unless it already has a `.gitignore` that says otherwise."""
    home = root / HOME_NAME
    ignore = os.path.join(home, ".gitignore")
    if not os.path.exists(ignore):
        os.makedirs(home, exist_ok=True)
        with suppress(FileExistsError), open(ignore, "xb") as stream:
            stream.write(b"*\n")
    return home
