"""For a C locale in which Python was kept from turning to UTF-8."""

import os
import sys


def restart_unless_unicode() -> None:
    """With ASCII alone, no other letter of an argument or a path could be read."""
    if sys.getfilesystemencoding() == "ascii":
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
