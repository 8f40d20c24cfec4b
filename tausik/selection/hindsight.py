"""Selection run backwards: what may have come out differently before a change, judged by the run after it."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from tausik.selection import nodes
from tausik.selection.causes import fact
from tausik.selection.fingerprints import Fingerprints
from tausik.selection.impact import Impact
from tausik.selection.index import DamagedIndexError, Index
from tausik.selection.marks import Marks
from tausik.selection.places import Places, stem
from tausik.selection.stored import Generation, unpack

_EARLIER = "earlier:"


class Reached(NamedTuple):
    files: set[str]  # whose import may have gone another way, and given other tests
    tests: set[str]  # whose outcome may have been another
    definitions: set[str]  # those of them whose decorators or fixtures, and so whose cases, may have been others


def reached(
    root: Path,
    identity: str,
    earlier: Mapping[str, bytes | None],
    *,
    whole: bool = False,
    lasting: Set[str] = frozenset(),
) -> Reached | None:
    """`earlier` has each changed file's old text. None: anything may have been different.

    With `whole`, a module that was absent affects all that imports it. The `lasting` folders were there before too.
    """
    with closing(Index(root)) as index, suppress(DamagedIndexError):
        generation = index.find(identity)
        if generation is None:
            return None
        places = Places(str(root))
        changed = list(_changed_inputs(root, generation, earlier, lasting))
        generation.inputs.update({key: _EARLIER + nodes.split(key)[1] for key in changed})
        now = Fingerprints(places, os.environ, {})
        texts = {_EARLIER + path: text if whole else text or b"" for path, text in earlier.items()}
        impact = Impact(places, generation, now, texts.get)
        for path in (path for path in earlier if not (root / path).exists()):
            impact.marks.mark(nodes.LOOKUP + stem(path), fact(f"{path} went away"))
        impact.spread(changed)
        return None if impact.everything else _sort_out(index, generation, impact.marks)
    return None


def unexecuted(root: Path, identity: str, functions: Iterable[str]) -> list[str] | None:
    """Those of the functions, each PATH::QUALNAME, that no test ran. None if the cache cannot tell."""
    with closing(Index(root)) as index, suppress(DamagedIndexError):
        if generation := index.find(identity):
            packed = [*generation.scopes.values(), *(summary[1] for summary in generation.files.values())]
            left = {nodes.node(nodes.CODE + function): function for function in functions}
            unseen = set(left)
            for needs in packed:
                unseen.difference_update(unpack(needs))
            return sorted(left[number] for number in unseen)
    return None


def _changed_inputs(
    root: Path, generation: Generation, earlier: Mapping[str, bytes | None], lasting: Set[str]
) -> Iterator[str]:
    keys: set[str] = set()
    for path, text in earlier.items():
        keys.update(kind + path for kind in (nodes.SOURCE, nodes.FILE))
        while path and (text is None or not (root / path).exists()):
            keys.update((nodes.EXISTS + path, nodes.LISTING + (posixpath.dirname(path) or ".")))
            path = "" if posixpath.dirname(path) in lasting else posixpath.dirname(path)
    has_data = not all(path.endswith(".py") for path in earlier)
    sweeping = (nodes.GLOB, nodes.TREE, *([nodes.DATA] if has_data else []))
    nested = [path for path in earlier if (root / path).is_dir()]  # repositories, which git lists as one entry
    sweeping += tuple(f"{kind}{path}/" for path in nested for kind in (nodes.SOURCE, nodes.FILE, nodes.EXISTS))
    return (key for key in generation.inputs if key in keys or key.startswith(sweeping))


def _sort_out(index: Index, generation: Generation, marks: Marks) -> Reached:
    found = Reached(set(), set(), set())
    defining = {number for number, (key, _) in marks.causes.items() if key.startswith((nodes.NAME, nodes.REQUEST))}
    for path, summary in generation.files.items():
        if marks.touches(summary[1]):
            record = index.record(summary)
            if marks.touches(record.needs):
                found.files.add(path)
            for nodeid, result in record.tests.items():
                if marks.touches(result.needs):
                    found.tests.add(nodeid)
                    if not defining.isdisjoint(unpack(result.needs)):
                        found.definitions.add(nodeid)
    return found
