"""How a test failed, and whether that was by a check of its own."""

from __future__ import annotations

from traceback import walk_tb
from typing import Any

import pytest

from tausik.selection.places import PROJECT, Places, absolute, is_test_code

_DOCTEST_MISMATCHES = ("DocTestFailure", "MultipleDoctestFailures")
_LONGEST_MESSAGE = 600


def outcome_after(report: pytest.TestReport, so_far: str | None) -> str | None:
    # A failed subtest is followed by a passed report of the whole test.
    if report.failed or so_far == "failed":
        return "failed"
    if report.skipped:
        return "xfailed" if hasattr(report, "wasxfail") else "skipped"
    if report.passed and report.when == "call":
        return "xpassed" if hasattr(report, "wasxfail") else "passed"
    return so_far


def classify(node: pytest.Item | pytest.Collector, call: pytest.CallInfo[Any], places: Places) -> tuple[str, bool]:
    """The name of the exception's type, and whether it came from a check of the test."""
    error = call.excinfo.value if call.excinfo else None
    if isinstance(error, pytest.Collector.CollectError):
        error = error.__cause__ or error
    return type(error).__name__, _is_own_check(error, places.name(str(node.path)), places)


def message_of(report: pytest.CollectReport | pytest.TestReport) -> str:
    crash = getattr(report.longrepr, "reprcrash", None)
    if crash:
        return str(crash.message)[:_LONGEST_MESSAGE]
    lines = report.longreprtext.splitlines()
    return "\n".join([line[1:].strip() for line in lines if line.startswith("E ")] or lines)[-_LONGEST_MESSAGE:]


def _is_own_check(error: BaseException | None, test_file: str, places: Places) -> bool:
    if isinstance(error, BaseExceptionGroup):
        return any(_is_own_check(inner, test_file, places) for inner in error.exceptions)
    if not isinstance(error, AssertionError | pytest.fail.Exception):
        return type(error).__name__ in _DOCTEST_MISMATCHES
    if isinstance(error, pytest.fail.Exception) and (error.msg or "").startswith("Timeout"):  # pytest-timeout's
        return False
    # An assert in the code under test fails a test that checks nothing. One in a helper made for tests is a check.
    called = None
    for frame, _ in walk_tb(error.__traceback__):
        if places.owner(frame.f_code.co_filename) == PROJECT:
            path = places.name(absolute(frame.f_code.co_filename))
            called = None if path == test_file or is_test_code(path) else called or frame
    return called is None or called.f_code.co_name.startswith("assert") or "__tracebackhide__" in called.f_locals
