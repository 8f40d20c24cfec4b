"""What the recorded usage comes to, and how much of it was measured. docs/sessions.md has the rules."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from math import fsum
from pathlib import Path
from typing import NamedTuple

from tausik.config.schema import PRICES
from tausik.config.settings import project_tier
from tausik.errors import TausikError
from tausik.store.database import select
from tausik.store.ledger import require_init
from tausik.work.usage import SESSION_TOTAL, Amounts

_ROWS = f"SELECT at, session, task, source, model, {', '.join(Amounts._fields)} FROM usage ORDER BY at, id"
_COST = Amounts._fields.index("cost_usd")
Prices = Mapping[str, Mapping[str, float]]


class Sum(NamedTuple):
    value: float | None  # None: no record has it
    measured: int  # how many have


class Spent(NamedTuple):
    records: int
    sums: dict[str, Sum]  # by the fields of Amounts


class Cost(NamedTuple):
    total: Spent
    by: dict[str, dict[str | int | None, Spent]]  # model, task and session
    unpriced_models: list[str]


class _Usage(NamedTuple):
    at: str
    session: int | None
    task: str | None
    source: str
    model: str | None
    amounts: Sequence[float | None]


def cost(root: Path, since: str | None = None, until: str | None = None) -> Cost:
    """Each limit is a day or a time, and is included."""
    require_init(root)
    first, last = _moment(since, "00:00:00") if since else "", _moment(until, "23:59:59") if until else "~"
    if first > last:
        raise TausikError("invalid-date", f"{since} is after {until}", "Swap --since and --until.")
    prices: Prices = project_tier(root).values.get(PRICES, {})
    every = [_Usage._make((*row[:5], _priced(Amounts(*row[5:]), row[4], prices))) for row in select(root, _ROWS)]
    counted = [one for one in _without_overlap(every) if first <= one.at <= last]
    unpriced = {one.model for one in counted if one.model and one.amounts[_COST] is None}
    return Cost(
        _spent(counted),
        {
            "model": _grouped(counted, lambda one: one.model),
            "task": _grouped(counted, lambda one: one.task),
            "session": _grouped(counted, lambda one: one.session),
        },
        sorted(model for model in unpriced if model.lower() not in prices),
    )


def _priced(amounts: Amounts, model: str | None, prices: Prices) -> Amounts:
    price = prices.get(model.lower()) if model else None
    if amounts.cost_usd is not None or price is None:
        return amounts
    if amounts.tokens_input is not None and amounts.tokens_output is not None:
        millionths = amounts.tokens_input * price["input"] + amounts.tokens_output * price["output"]
    elif amounts.tokens_total is not None and price["input"] == price["output"]:
        millionths = amounts.tokens_total * price["input"]
    else:
        return amounts
    return amounts._replace(cost_usd=millionths / 1e6)


def _without_overlap(every: Sequence[_Usage]) -> Iterator[_Usage]:
    """A session's newest running total includes its single records, so it counts only for what they leave."""
    totals, singles = {}, defaultdict(list)
    for one in every:
        if one.source == SESSION_TOTAL and one.session is not None:
            totals[one.session, one.model] = one
        else:
            singles[one.session].append(one)
            yield one
    for (session, model), total in sorted(totals.items(), key=lambda entry: entry[0][1] is None):
        within: list[_Usage] = []
        others: list[_Usage] = []
        for one in singles[session]:
            (within if model is None or one.model in (model, None) else others).append(one)
        singles[session] = others
        sums = zip(total.amounts, _spent(within).sums.values(), strict=True)
        yield total._replace(amounts=[whole and max(whole - (part.value or 0), 0) for whole, part in sums])


def _grouped(counted: Sequence[_Usage], key: Callable[[_Usage], str | int | None]) -> dict[str | int | None, Spent]:
    """The dearest first."""
    groups = defaultdict(list)
    for one in counted:
        groups[key(one)].append(one)
    spent = {name: _spent(group) for name, group in groups.items()}
    return dict(sorted(spent.items(), key=lambda entry: -(entry[1].sums["cost_usd"].value or 0)))


def _spent(counted: Sequence[_Usage]) -> Spent:
    sums = {}
    for place, name in enumerate(Amounts._fields):
        values = [value for one in counted if (value := one.amounts[place]) is not None]
        total = round(fsum(values), 12) if place == _COST else sum(values)
        sums[name] = Sum(total if values else None, len(values))
    return Spent(len(counted), sums)


def _moment(text: str, time_of_day: str) -> str:
    with suppress(ValueError):
        return f"{date.fromisoformat(text.strip())}T{time_of_day}Z"
    try:
        moment = datetime.fromisoformat(text.strip().upper())
        in_utc = moment.astimezone(UTC) if moment.tzinfo else moment
    except (ValueError, OverflowError) as error:
        fix = "Write it as 2026-01-31 or 2026-01-31T09:00:00Z."
        raise TausikError("invalid-date", f"{text!r} is not a day or a time", fix) from error
    return f"{in_utc.replace(tzinfo=None).isoformat(timespec='seconds')}Z"
