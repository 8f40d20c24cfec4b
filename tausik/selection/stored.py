"""What the index holds. All of it is plain data."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from tausik.selection import nodes

PENDING, FAILED = "pending", "failed"
REUSABLE = frozenset({"passed", "skipped", "xfailed", "xpassed"})
OWN_RESULT = "()"  # the state of a keeper that a decorator caches


def pack(numbers: Iterable[int]) -> bytes:
    return array("I", list(numbers)).tobytes()


def unpack(packed: bytes) -> Sequence[int]:
    return memoryview(packed).cast("I")


def merge(*packed: bytes) -> bytes:
    return pack(set(unpack(b"".join(set(packed)))))


class Result(NamedTuple):
    outcome: str
    seconds: float
    signature: int  # of the test's fixtures and marks
    needs: bytes
    prepares: bool  # it leaves state behind, which later tests of its file may count on


class FileRecord(NamedTuple):
    needs: bytes  # by every test of the file
    watched: bytes  # when one of these changes, the file has to be collected again
    tests: dict[str, Result]
    views: dict[str, list[str]]  # narrowing options -> the tests that they leave out; empty if collection is stale

    @classmethod
    def of(cls, plain: Sequence[Any]) -> FileRecord:
        needs, watched, tests, views = plain
        return cls(needs, watched, {nodeid: Result(*result) for nodeid, result in tests.items()}, views)


class Tally(NamedTuple):
    reusable: int
    saved: float
    pending: int
    cost: float


# What deciding on a file takes, without opening its record:
# the record's digest, every node in it, the digest of its outcomes, and a Tally for each view.
Summary = tuple[str, bytes, str, dict[str, tuple[int, float, int, float]]]
# The folders that collection went through, with their listings, and the test files that it found.
Walk = tuple[dict[str, str], list[str]]
# Test file -> node id -> its seconds, and whether it leaves state behind.
Timings = dict[str, dict[str, tuple[float, bool]]]


class Generation(NamedTuple):
    """The whole suite's results for one state of its inputs."""

    context: dict[str, str]  # the interpreter and the options; results never cross from one to another
    inputs: dict[str, str]
    scopes: dict[str, bytes]  # import, fixture, keeper or session -> its own dependencies
    states: dict[str, Sequence[str]]  # keeper -> what it writes
    modules: dict[str, str]  # every module loaded -> its file, if it is the project's
    # test file -> the modules that it was the first to import, itself too -> whether that has effects on others
    first_imports: dict[str, dict[str, bool]]
    files: dict[str, Summary]
    walks: dict[str, Walk]  # by the paths given to pytest
    blurred: list[int]  # lines, and whole functions, of which it is not known which callers ran them

    @classmethod
    def empty(cls, context: dict[str, str]) -> Generation:
        return cls(context, {}, {}, {}, {}, {}, {}, {}, [])

    def blur(self, numbers: Iterable[int]) -> None:
        self.blurred[:] = {*self.blurred, *numbers}

    def imported_by(self, scopes: Iterable[str]) -> set[str]:
        """The modules that this shared work was seen to import, at any depth. An import counts as its own."""
        imports = {nodes.node(key): key for key in self.scopes if key.startswith(nodes.IMPORT)}
        reached = list(scopes)
        for key in reached:
            reached += [imports.pop(number) for number in unpack(self.scopes.get(key, b"")) if number in imports]
        return {nodes.split(key)[1] for key in reached if key.startswith(nodes.IMPORT)}
