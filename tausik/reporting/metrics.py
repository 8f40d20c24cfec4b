"""The project's figures. docs/report.md defines each."""

import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from tausik.proof.runs import flaky_since, last_whole_run
from tausik.proof.suites import suite_of
from tausik.reasons import counted
from tausik.reporting.proven import proven_tests
from tausik.store.database import select
from tausik.work.tasks import IS_UNPROVEN

DAY, WEEK = 86_400, 7 * 86_400
RECENT_DAYS = 28
SHARE, SECONDS, PER_WEEK, TESTS, TASKS = "share", "seconds", "tasks a week", "tests", "tasks"
_CLOSINGS = """SELECT strftime('%s', completed_at) + 0, strftime('%s', created_at) + 0, strftime('%s', started_at) + 0,
    attempts FROM tasks WHERE status = 'done' AND completed_at IS NOT NULL"""
_TOTALS = f"""SELECT * FROM
    (SELECT strftime('%s', min(created_at)) + 0, count(started_at) FROM tasks),
    (SELECT count(*) FROM tasks WHERE status = 'done' AND defect_of IS NULL),
    (SELECT count(*) FROM tasks WHERE status = 'done' AND defect_of IS NULL
        AND slug IN (SELECT defect_of FROM tasks WHERE defect_of IS NOT NULL AND status != 'obsolete')),
    (SELECT count(started_at) FROM tasks WHERE slug IN (SELECT task FROM memory WHERE type = 'dead_end')),
    (SELECT coalesce(sum(repeated), 0) FROM runs WHERE started >= ?),
    (SELECT sum(saved), count(saved) FROM runs),
    (SELECT count(*) FROM tasks WHERE imported_at IS NOT NULL),
    (SELECT count(*) FROM tasks WHERE {IS_UNPROVEN})"""


class Figure(NamedTuple):
    label: str
    value: float | None  # None: not measured
    unit: str
    sample: int  # how many tasks, tests or runs it rests on
    basis: str  # in words; where it is not measured, what is lacking

    @property
    def text(self) -> str:
        if self.value is None:
            return "not measured"
        if self.unit == SHARE:
            return _percent(self.value)
        if self.unit == SECONDS:
            return _duration(self.value)
        return f"{self.value:.1f} a week" if self.unit == PER_WEEK else f"{self.value:.0f}"


class Closing(NamedTuple):
    at: int
    created: int
    started: int | None
    attempts: int


class Totals(NamedTuple):
    first_created: int = 0
    started: int = 0
    done_not_defects: int = 0
    with_defects: int = 0
    with_dead_ends: int = 0
    repeats: int = 0
    saved: float | None = None
    saving_runs: int = 0
    imported: int = 0
    unproven: int = 0


def measure(root: Path) -> dict[str, Figure]:
    now, closed = time.time(), closings(root)
    totals = next(map(Totals._make, select(root, _TOTALS, recently(now))), Totals())
    attempts = [one.attempts for one in closed if one.attempts]
    run = last_whole_run(root)
    passing = suite_of(root, run).passing if run else set()
    return {
        "throughput": _throughput(closed, totals.first_created, now),
        "lead_time": _median_time("Lead time", lead_times(closed), "from creation to close"),
        "cycle_time": _median_time("Cycle time", cycle_times(closed), "from first start to close"),
        "first_pass_success": _share(
            "First-pass success", attempts.count(1), len(attempts), "done task", "closed on attempt 1"
        ),
        "defect_escape": _share(
            "Defect escape", totals.with_defects, totals.done_not_defects, "done task", "had a defect filed"
        ),
        "dead_end_rate": _share(
            "Dead-end rate", totals.with_dead_ends, totals.started, "started task", "met a dead end"
        ),
        "proven_tests": _share(
            "Proven tests", len(passing & proven_tests(root).keys()), len(passing), "passing test", "shown able to fail"
        ),
        "flaky_tests": _flaky_tests(root, totals.repeats, now),
        "test_time_saved": _time_saved(totals.saved, totals.saving_runs),
        **({"imported_tasks": _imported(totals.imported)} if totals.imported else {}),
        **({"unproven_tasks": _unproven(totals.unproven)} if totals.unproven else {}),
    }


def closings(root: Path) -> list[Closing]:
    return list(map(Closing._make, select(root, _CLOSINGS)))


def lead_times(closed: Iterable[Closing]) -> list[int]:
    return [max(one.at - one.created, 0) for one in closed]


def cycle_times(closed: Iterable[Closing]) -> list[int]:
    return [max(one.at - one.started, 0) for one in closed if one.started is not None]


def median(values: Iterable[float]) -> float | None:
    """Importing `statistics` takes longer than all the queries."""
    ordered = sorted(values)
    return (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2 if ordered else None


def recently(now: float) -> float:
    return now - RECENT_DAYS * DAY


def _throughput(closed: Sequence[Closing], first: int, now: float) -> Figure:
    if not closed:
        return Figure("Throughput", None, PER_WEEK, 0, "no done task yet")
    days = min(max(int(now - first) // DAY + 1, 7), RECENT_DAYS)
    count = sum(one.at >= now - days * DAY for one in closed)
    return Figure("Throughput", count * 7 / days, PER_WEEK, count, f"{counted(count, 'task')} closed in {days} days")


def _median_time(label: str, seconds: Sequence[int], span: str) -> Figure:
    basis = f"median of {counted(len(seconds), 'task')}, {span}" if seconds else "no done task yet"
    return Figure(label, median(seconds), SECONDS, len(seconds), basis)


def _share(label: str, part: int, whole: int, noun: str, what: str) -> Figure:
    if not whole:
        return Figure(label, None, SHARE, 0, f"no {noun} yet")
    return Figure(label, part / whole, SHARE, whole, f"{part} of {counted(whole, noun)} {what}")


def _flaky_tests(root: Path, repeats: int, now: float) -> Figure:
    if not repeats:
        return Figure("Flaky tests", None, TESTS, 0, f"no test ran twice unchanged in {RECENT_DAYS} days")
    count = len(flaky_since(root, recently(now)))
    return Figure(
        "Flaky tests", count, TESTS, repeats, f"from {counted(repeats, 'unchanged rerun')} in {RECENT_DAYS} days"
    )


def _time_saved(seconds: float | None, runs: int) -> Figure:
    basis = f"by reusing results in {counted(runs, 'run')}" if runs else "no run of pytest --tausik yet"
    return Figure("Test time saved", seconds, SECONDS, runs, basis)


def _imported(count: int) -> Figure:
    return Figure("Imported tasks", count, TASKS, count, "closed in the original TAUSIK: counted as done, not proven")


def _unproven(count: int) -> Figure:
    return Figure("Unproven tasks", count, TASKS, count, "done by a state file, with no valid receipt: counted as done")


def _percent(share: float) -> str:
    """Rounding never makes a few look like none, or most like all."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def _duration(seconds: float) -> str:
    for name, length, least in (("days", DAY, 2), ("h", 3600, 1), ("min", 60, 1)):
        if seconds >= least * length:
            return f"{seconds / length:.1f} {name}"
    return f"{seconds:.1f} s"
