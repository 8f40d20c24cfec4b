"""Finds the installed packages that add gates or coherence checks."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint


def entry_points() -> Iterable["EntryPoint"]:
    """Importing importlib.metadata would be a third of a hook's time, and few environments have such a plugin."""
    listed = (file for folder in sys.path for file in Path(folder).glob("*-info/entry_points.txt"))
    if not any(map(os.path.isfile, sys.path)) and not any(b"[tausik]" in file.read_bytes() for file in listed):
        return ()
    from importlib import metadata

    # A hook asks for this, and the plugin may be the project's own code.
    sys.dont_write_bytecode |= bool(os.environ.get("PYTHONDONTWRITEBYTECODE"))
    return metadata.entry_points(group="tausik")
