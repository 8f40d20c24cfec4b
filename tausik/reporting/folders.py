"""Takes this machine's folders out of text that is going to be passed on."""

import os
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

from tausik.git.worktrees import main_root


def without_folders(root: Path, data: Any) -> Any:
    """A copy of plain data. The project's files go by their paths from its root."""
    names = {
        tempfile.gettempdir(): "<temp>",
        os.path.expanduser("~"): "~",
        **dict.fromkeys((sys.base_prefix, sys.prefix), "<python>"),
        **dict.fromkeys((str(main_root(root)), str(root)), "."),
    }
    spellings = {
        spelling: name
        for folder, name in names.items()
        for real in (folder, os.path.realpath(folder))
        for spelling in (real, Path(real).as_posix())
        if Path(real).name
    }
    longest_first = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![\w.-])(?<!:/)(?:{longest_first})(?![\w-])")

    def cleaned(value: Any) -> Any:
        if isinstance(value, str):
            return pattern.sub(lambda found: spellings[found[0]], value) if "/" in value or "\\" in value else value
        if isinstance(value, dict):
            return {name: cleaned(inner) for name, inner in value.items()}
        return list(map(cleaned, value)) if isinstance(value, list | tuple) else value

    return cleaned(data)
