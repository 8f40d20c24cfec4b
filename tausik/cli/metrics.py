"""`tausik metrics`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from tausik.cli.options import COUNT, limit_option, project, together
from tausik.cli.output import emit, hint, json_option, table
from tausik.reasons import counted

if TYPE_CHECKING:
    from tausik.reporting.cost import Spent

_LABELS = {
    "cost_usd": "Cost",
    "tokens_input": "Input tokens",
    "tokens_output": "Output tokens",
    "tokens_total": "All tokens",
    "tool_calls": "Tool calls",
}


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def metrics(context: click.Context) -> None:
    """Show how fast tasks get done, how well that holds, and what the tests prove and save."""
    if context.invoked_subcommand is None:
        from tausik.reporting.metrics import measure

        figures = measure(project())
        rows = ([figure.label, figure.text, figure.basis] for figure in figures.values())
        emit({name: figure._asdict() for name, figure in figures.items()}, table(rows))


_amounts = together(
    *(
        click.option(f"--tokens-{kind}", type=COUNT, metavar="N", help="Leave it out if it was not measured.")
        for kind in ("input", "output", "total")
    ),
    click.option("--cost-usd", type=float, help="As it was billed. By default it is worked out from the prices."),
    click.option("--tool-calls", type=COUNT, metavar="N", help="Leave it out if it was not measured."),
    click.option("--model", help="By default, the one at work."),
    json_option,
)


@metrics.command("log-usage")
@click.option("--task", "--task-slug", metavar="SLUG", help="By default, the one that this worktree is working on.")
@click.option("--id", "key", help="Names this usage. Without it, the same amounts count as the same usage.")
@_amounts
def log_usage(task: str | None, key: str | None, model: str | None, **amounts: Any) -> None:
    """Record tokens that were used. Leave out what was not measured."""
    _record(amounts, task=task, key=key, model=model)


@metrics.command("record-session")
@_amounts
def record_session(model: str | None, **amounts: Any) -> None:
    """Record the open session's running total, in place of its last one."""
    from tausik.work.usage import SESSION_TOTAL

    _record(amounts, model=model, source=SESSION_TOTAL)


@metrics.command()
@together(*(click.option(name, metavar="DAY|TIME", help="In UTC, and included.") for name in ("--since", "--until")))
@together(limit_option(10), json_option)
def cost(since: str | None, until: str | None, limit: int) -> None:
    """Add up tokens and cost, by model, task and session, and say how much of it was measured."""
    from tausik.config.schema import PRICES
    from tausik.reporting import cost as costs

    found = costs.cost(project(), since, until)

    def lines() -> Iterator[str]:
        yield from table(
            [label, _amount(found.total, name), _basis(found.total, name)] for name, label in _LABELS.items()
        )
        for kind, groups in found.by.items() if found.total.records else ():
            rows = [
                [
                    "(none)" if name is None else name,
                    _amount(spent, "cost_usd"),
                    _basis(spent, "cost_usd"),
                    f"tokens: {_amount(spent, 'tokens_total')}",
                    _basis(spent, "tokens_total"),
                ]
                for name, spent in list(groups.items())[:limit]
            ]
            yield from (f"By {kind}:", *(f"  {line}" for line in table(rows)))
            yield from [f"  ... and {len(groups) - limit} more"] if len(groups) > limit else ()

    by = {
        f"by_{kind}": [{kind: name, **_plain(spent)} for name, spent in groups.items()]
        for kind, groups in found.by.items()
    }
    emit({"total": _plain(found.total), **by, "unpriced_models": found.unpriced_models}, lines())
    if found.unpriced_models:
        hint(f"No price is set for {', '.join(found.unpriced_models)}. Add it to {PRICES} in the project's settings.")
    elif not found.total.records:
        hint(
            "No usage is on record for that time." if since or until else "Record some with `tausik metrics log-usage`."
        )


def _record(amounts: dict[str, Any], **where: Any) -> None:
    from tausik.work import usage

    if all(value is None for value in amounts.values()):
        raise click.UsageError("Give an amount, such as --tokens-input.")
    done = usage.record(project(), usage.Amounts(**amounts), **where)
    said = "Recorded" if done.is_new else "Recorded before, and counted once:"
    what = f"usage of {done.model or 'an unknown model'}{f' for the task {done.task}' if done.task else ''}"
    emit(done._asdict() | {"amounts": done.amounts._asdict()}, [f"{said} {what}"])


def _plain(spent: "Spent") -> dict[str, Any]:
    measured = {name: one.measured for name, one in spent.sums.items()}
    return {name: one.value for name, one in spent.sums.items()} | {"records": spent.records, "measured": measured}


def _amount(spent: "Spent", name: str) -> str:
    value = spent.sums[name].value
    if value is None:
        return "not measured"
    return f"{value:,}" if name != "cost_usd" else "<$0.0001" if 0 < value < 0.0001 else f"${value:,.4f}"


def _basis(spent: "Spent", name: str) -> str:
    return f"{spent.sums[name].measured} of {counted(spent.records, 'record')}"
