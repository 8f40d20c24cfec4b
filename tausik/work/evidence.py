"""Reads citations, and finds the tests that they name."""

import json
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from tausik.config.schema import posix
from tausik.errors import TausikError
from tausik.proof.suites import PASSED, Suite, by_function, file_of, function_of
from tausik.work.records import checked_text

_CITATION = re.compile(
    r"[-*\s]*(?:AC[- _]?(\d{1,4}) *[:.)-]?|(\d{1,4})[.):])\s+[✓✔✅\ufe0f\s]*(.*)", re.IGNORECASE
).match
_TIGHT = re.compile(r"\s*AC[- _]?(\d{1,4}):()(.*)", re.IGNORECASE).match
_MANUAL = re.compile(r"manual *:(.*)", re.IGNORECASE).match
_FORM = 'Write it as "AC-1: tests/test_x.py::test_y" or as "AC-2: manual: WHAT WAS CHECKED".'


class Citation(NamedTuple):
    criterion: int
    text: str

    @property
    def manual(self) -> str | None:
        found = _MANUAL(self.text)
        return found[1].strip() if found else None

    def __str__(self) -> str:
        return f"AC-{self.criterion}: {self.text}"


class Support(NamedTuple):
    """What stands behind one criterion."""

    tests: list[str]
    manual: list[str]
    problems: list[str]


def parse(evidence: Iterable[str]) -> list[Citation]:
    citations = []
    for text in evidence:
        # Several may stand in one text, each on its line or after the one before.
        for line in filter(str.strip, re.split(r"[\r\n]|[\s;,](?=AC-\d{1,4}:)", checked_text("evidence", text))):
            citation = _read(line)
            if citation is None or citation.manual == "":
                raise TausikError("invalid-evidence", f"{line!r} is not a citation", _FORM)
            citations.append(citation)
    return citations


def from_json(text: str) -> list[str]:
    """`{"ac_evidence": [{"n": 1, "status": "pass", "evidence": "..."}]}`"""
    try:
        entries = json.loads(checked_text("evidence", text))["ac_evidence"]
        return [f"AC-{one['n']}: {one['evidence']}" for one in entries if one.get("status", "pass") == "pass"]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        fix = 'Write it as {"ac_evidence": [{"n": 1, "status": "pass", "evidence": "NODEID"}]}.'
        raise TausikError("invalid-evidence", f"the JSON is not evidence: {error!r}", fix) from error


def in_journal(messages: Iterable[str]) -> list[Citation]:
    found = (_read(line) for message in messages for line in message.splitlines())
    return [citation for citation in found if citation and (citation.manual or "::" in citation.text)]


def weigh(
    count: int,
    given: Sequence[Citation],
    logged: Sequence[Citation],
    suite: Suite,
    objection: Callable[[str], str | None] = lambda test: None,
) -> list[Support]:
    """The journal cannot be corrected, so a bad line there counts only where nothing else does."""
    functions = by_function(suite.outcomes)
    supports = []
    for number in range(1, count + 1):
        support, stale = Support([], [], []), list[str]()
        own = [citation for citation in given if citation.criterion == number]
        for citation in own or [citation for citation in logged if citation.criterion == number]:
            if citation.manual:
                support.manual.append(citation.manual)
                continue
            for test in list(_tests_in(citation.text, suite)) or [citation.text]:
                if problem := _problem(test, functions) or objection(test):
                    (support.problems if own else stale).append(f"{test} {problem}")
                elif test not in support.tests:
                    support.tests.append(test)
        support.problems.extend(() if support.tests or support.manual else stale)
        supports.append(support)
    return supports


def rooted(text: str, folder: str) -> str:
    """A node id as pytest prints it in `folder`, which is given from the root."""
    path, separator, name = text.partition("::")
    return posixpath.normpath(f"{folder}/{posix(path)}") + separator + name


def _read(line: str) -> Citation | None:
    found = _CITATION(line) or _TIGHT(line)
    return Citation(int(found[1] or found[2]), found[3].strip(" \t;,")) if found and found[3].strip() else None


def _tests_in(text: str, suite: Suite) -> Iterator[str]:
    if text in suite.outcomes or function_of(text) == text in map(function_of, suite.outcomes):
        yield text  # it may hold spaces
        return
    files = {file_of(test) for test in suite.outcomes}
    for found in re.finditer(
        r"(?<![^\s,;`'\"(])[^\s,;`'\"(:]+::[^\s,;`'\"()\[]+(\[.{0,1000}?\](?![^\s,;`'\").]))?", text
    ):
        test = rooted(found[0].rstrip("."), ".")
        # Copied from a run in a subfolder, it lacks the start of its path.
        homes = [file for file in files if file.endswith(f"/{file_of(test)}")] if file_of(test) not in files else []
        yield homes[0] + test[len(file_of(test)) :] if len(homes) == 1 else test


def _problem(test: str, functions: dict[str, dict[str, str | None]]) -> str | None:
    cases = functions.get(function_of(test), {})
    found = set(cases.values()) if test == function_of(test) else {cases[test]} if test in cases else set()
    if not found:
        inside = [name for name in cases or functions if cases or name.startswith(f"{test}::")]
        near = inside or get_close_matches(test, [name for name in functions if file_of(name) == file_of(test)], 1, 0.8)
        # Cited where it is written, as in a mixin, and collected elsewhere.
        near = near or [name for name in functions if name.endswith(f"::{function_of(test).rpartition('::')[2]}")]
        return "is not a test of the suite" + (f"; did you mean {near[0]}?" if near else "")
    if "failed" in found or None in found:
        return "failed" if "failed" in found else "has not run on this content"
    return None if PASSED in found else f"was {min(map(str, found))}, which is not passed"
