"""Tests that ran on an earlier build of the project, or an earlier install, say nothing of its present content."""

import filecmp
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import suppress
from pathlib import Path

from tausik.gates.api import Change
from tausik.git.checkout import lent_files
from tausik.selection.index import cache_folder, make_cache_folder
from tausik.selection.places import PROJECT, Places, is_test_code
from tausik.store.home import write_whole

COMPILED = (".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".pyx", ".pxd", ".pxi", ".rs", ".f90")
_BINARIES = (".so", ".pyd", ".dylib", ".dll")
_BUILDS = "builds.json"


def _compiled(paths: Iterable[str]) -> list[str]:
    return [
        path
        for path in paths
        if path.endswith(COMPILED) and not (is_test_code(path) or path.startswith(("docs/", "doc/")))
    ]


def built_from(change: Change) -> list[str]:
    """The changed files from which an ignored one may be made, as api_pb2.py is from api.proto."""
    others = [path for path in change.paths if not path.endswith(".py")]
    lent = (os.path.basename(path).partition(".")[0] for path in (lent_files(change.root) if others else ()))
    stems = {stem for name in lent if name for stem in (name, name.rpartition("_")[0] or name)}
    return _compiled(others) or [path for path in others if os.path.basename(path).partition(".")[0] in stems]


def outdated(change: Change, loaded: Iterable[str], copies: Mapping[str, str]) -> str | None:
    """What is out of date among the files that a run `loaded`, and how to mend that."""
    places = Places(os.path.realpath(change.root))
    files = set(map(os.path.realpath, (file for file in loaded if copies or file.endswith(_BINARIES))))
    if differing := next(_differing(change, places, files, copies), None):
        return (
            f"the tests import an installed copy of the project, in which {differing} is not as it is here. "
            "Install it again, or once and for all with `pip install -e .`"
        )
    own = (file for file in files if file in copies or (places.holds(file) and places.owner(file) == PROJECT))
    newest = max((file for file in own if file.endswith(_BINARIES)), key=_written, default=None)
    if newest and _written(newest) and (source := _newer_source(change, places, newest)):
        return (
            f"{source} was changed after {places.name(newest)} was built. "
            "Build again, or `touch` the latter if it is not made from that file"
        )
    return None


def _newer_source(change: Change, places: Places, binary: str) -> str | None:
    """Nothing but the time ties a binary to its sources, so a new one goes by it, as build tools do.

    What the sources held then is noted, and judges it from there on: a stash or a switch of branch moves their times.
    """
    sources = {path: change.content.files[path] for path in _compiled(change.content.files)}
    name, built = places.name(binary), _written(binary)
    builds = _read_builds(cache_folder(change.root) / _BUILDS)
    match builds.get(name):
        case [when, dict(made_from)] if when == built:
            return next((path for path, entry in sources.items() if made_from.get(path) != entry), None)
    # A pull or an undo outdates a build too. But one that was unpacked here keeps its old time, so it has to have come
    # before the source did; and git writes a tracked one with its sources, in any order.
    arrived = max(built, os.stat(binary).st_ctime_ns)
    changed = set(change.paths)
    for path in sorted(changed & sources.keys() if name in change.content.files else sources):
        if _written(places.path(path)) > (built if path in changed else arrived):
            return path
    with suppress(OSError):
        write_whole(make_cache_folder(change.root) / _BUILDS, json.dumps(builds | {name: [built, sources]}).encode())
    return None


def _read_builds(notes: Path) -> dict[str, object]:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(notes.read_bytes()))
    return {}


def _differing(change: Change, places: Places, loaded: Set[str], copies: Mapping[str, str]) -> Iterator[str]:
    for copy, source in copies.items() if not loaded.isdisjoint(copies) else ():
        path = places.name(source)
        if path in change.content.files or path in change.baseline.files:
            # Tools such as versioneer write the version into the copy.
            is_stamped = "version" in os.path.basename(path) and _written(copy) >= _written(source) > 0
            if not is_stamped and not (
                _written(source) and _written(copy) and filecmp.cmp(copy, source, shallow=False)
            ):
                yield path


def _written(file: str) -> int:
    """0 if it is gone."""
    return os.stat(file).st_mtime_ns if os.path.exists(file) else 0
