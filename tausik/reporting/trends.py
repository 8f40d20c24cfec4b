"""The figures over time: by the day while a project is young, and then by the week."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from tausik.reporting.metrics import DAY, WEEK, Closing, closings, cycle_times, lead_times, median
from tausik.store.database import select
from tausik.store.ledger import timestamp

_MOST_PERIODS, _FEWEST_PERIODS = 26, 7
_FIRST_MONDAY = 4 * DAY
_RUNS = """SELECT CAST((started - ?) / ? AS INTEGER), sum(exit_code IN (0, 5)), sum(exit_code NOT IN (0, 5)),
    sum(seconds), sum(saved) FROM runs WHERE started >= ? GROUP BY 1"""


class Period(NamedTuple):
    start: str
    first_pass: int
    retried: int
    lead_time: float | None
    cycle_time: float | None
    green_runs: int = 0
    red_runs: int = 0
    seconds_run: float | None = None
    seconds_saved: float | None = None


class Trends(NamedTuple):
    unit: str  # day or week
    periods: list[Period]


def trends(root: Path, now: float) -> Trends:
    """In UTC. Weeks start on Monday."""
    closed = closings(root)
    first_run = [started for (started,) in select(root, "SELECT started FROM runs ORDER BY started LIMIT 1")]
    first = min([*first_run, *(one.at for one in closed), now])
    unit, length = ("day", DAY) if now - first < (_MOST_PERIODS - 1) * DAY else ("week", WEEK)
    latest = now - (now - _FIRST_MONDAY) % length
    count = min(max(1 - int((first - latest) // length), _FEWEST_PERIODS), _MOST_PERIODS)
    start = round(latest) - (count - 1) * length
    runs = {number: sums for number, *sums in select(root, _RUNS, start, length, start)}
    by_period: dict[int, list[Closing]] = defaultdict(list)
    for one in closed:
        by_period[(one.at - start) // length].append(one)
    periods = []
    for number in range(count):
        own = by_period[number]
        retried = sum(one.attempts > 1 for one in own)
        times = median(lead_times(own)), median(cycle_times(own))
        day = timestamp(start + number * length).partition("T")[0]
        periods.append(Period(day, len(own) - retried, retried, *times, *runs.get(number, ())))
    return Trends(unit, periods)
