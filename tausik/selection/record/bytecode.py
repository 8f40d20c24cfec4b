"""Python trusts cached bytecode on whole seconds and size, so a quick edit can leave old code running."""

from os import stat, unlink
from os.path import basename, dirname, join, splitdrive
from sys import pycache_prefix


def source_of(compiled: str) -> str:
    folder = dirname(compiled)
    folder = splitdrive(folder)[0] + folder[len(pycache_prefix) :] if pycache_prefix else dirname(folder)
    return join(folder, basename(compiled).partition(".")[0] + ".py")


def discard_if_stale(compiled: str, source: str) -> None:
    """Remove bytecode that is not younger than the last write to its source."""
    try:
        written, cached = stat(source), stat(compiled)
        if max(written.st_mtime_ns, written.st_ctime_ns) >= cached.st_mtime_ns:
            unlink(compiled)
    except OSError:
        return  # absent, or on a read-only disk, where nobody edits either
