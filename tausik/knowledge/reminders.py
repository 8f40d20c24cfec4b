"""What to recall when tests go red. This runs inside pytest, so it imports only the standard library."""

import json
import sqlite3
from collections.abc import Callable, Collection, Iterator, Mapping, Set
from pathlib import Path
from typing import NamedTuple

from tausik.git.worktrees import worktree_id
from tausik.knowledge import code, records
from tausik.knowledge.records import DEAD_END, GOTCHA, MEMORY, Record
from tausik.proof.suites import file_of, function_of
from tausik.selection import nodes
from tausik.store.database import reading

MOST = 3
_WARNS = f"type IN ('{GOTCHA}', '{DEAD_END}') AND {records.is_current(MEMORY)}"
_ABOUT_THE_TEST, _ABOUT_THE_FUNCTION, _ABOUT_MORE, _OF_THE_TASK = range(4)


class Reminder(NamedTuple):
    record: Record
    place: str
    test: str


class Promise(NamedTuple):
    """A criterion of a closed task, and the red test that proves it."""

    test: str
    task: str
    criterion: str


class _Anchor(NamedTuple):
    record: int
    place: str | None  # None: whatever this worktree's task changes
    is_function: bool


def recall(
    root: Path, reds: Mapping[str, Set[int]], changes: Callable[[], Collection[str]]
) -> tuple[list[Reminder], list[Promise]]:
    """`reds` has what each red test depended on. `changes` is slow, so it is called only if it can matter."""
    with reading(root) as db:
        if db is None:
            return [], []
        anchors = list(_anchors(root, db))
        found = list(_about_tests(anchors, reds))
        everything = set[int]().union(*reds.values())
        anchors = [
            one for one in anchors if not one.is_function or nodes.node(nodes.CODE + str(one.place)) in everything
        ]
        if {one.record for one in anchors} - {number for _, number, _, _ in found}:
            found += _about_changes(root, anchors, reds, changes())
        nearest: dict[int, tuple[str, str]] = {}
        for _, number, place, test in sorted(found, key=lambda one: (one[0], -one[1])):
            nearest.setdefault(number, (place, test))
        shown = list(nearest.items())[:MOST]
        reminders = [Reminder(records.numbered(root, db, MEMORY, number), *where) for number, where in shown]
        return reminders, list(_promises(db, reds))[:MOST]


def _anchors(root: Path, db: sqlite3.Connection) -> Iterator[_Anchor]:
    anchored = f"SELECT id, path, name, is_function FROM anchors JOIN memory ON id = record WHERE kind = ? AND {_WARNS}"
    for number, path, name, is_function in db.execute(anchored, (MEMORY,)):
        yield _Anchor(number, code.place_of(path, name), is_function)
    own = "task IN (SELECT slug FROM tasks WHERE claimed_by = ?)"
    query = f"SELECT id FROM memory WHERE {own} AND {_WARNS} AND {records.follows_task(MEMORY)}"
    yield from (_Anchor(number, None, False) for (number,) in db.execute(query, (worktree_id(root),)))


def _about_tests(anchors: list[_Anchor], reds: Collection[str]) -> Iterator[tuple[int, int, str, str]]:
    tests = {code.place_of(*code.split_place(test)): test for test in reversed(list(reds))}
    files = {file_of(test) for test in reds}
    for number, place, _ in anchors:
        if place and ("::" not in place or file_of(place) in files):
            for own, test in tests.items():
                if code.covers(place, own):
                    yield _ABOUT_THE_TEST if place == own else _ABOUT_MORE, number, place, test
                    break


def _about_changes(
    root: Path, anchors: list[_Anchor], reds: Mapping[str, Set[int]], changed: Collection[str]
) -> Iterator[tuple[int, int, str, str]]:
    for changed_place in changed:
        signs = _signs_of_use(root, changed_place)
        if test := next((test for test, needs in reds.items() if not signs.isdisjoint(needs)), None):
            for number, place, _ in anchors:
                if place is None:
                    yield _OF_THE_TASK, number, changed_place, test
                elif code.covers(place, changed_place):
                    yield _ABOUT_THE_FUNCTION if place == changed_place else _ABOUT_MORE, number, place, test


def _signs_of_use(root: Path, place: str) -> set[int]:
    """What is not a function counts as run by a test that read its file, or ran any function in it."""
    path, name = code.split_place(place)
    text = code.read(root, path) if path.endswith(".py") else None
    is_function = (found := code.piece(text, name)) and found.is_function
    names = [name] if is_function else code.definitions(text or b"")
    keys = [nodes.CODE + code.place_of(path, one) for one in names]
    return set(map(nodes.node, keys if is_function else [*keys, nodes.FILE + path]))


def _promises(db: sqlite3.Connection, reds: Collection[str]) -> Iterator[Promise]:
    red = {spelling: test for test in reds for spelling in (test, function_of(test))}
    query = "SELECT slug, criteria, evidence FROM closures JOIN tasks ON id = task ORDER BY completed_at DESC, id DESC"
    for slug, criteria, evidence in db.execute(query):
        for line in json.loads(evidence):
            label, _, cited = line.partition(": ")
            if cited in red:
                yield Promise(red[cited], slug, f"{label}: {json.loads(criteria)[int(label.removeprefix('AC-')) - 1]}")
