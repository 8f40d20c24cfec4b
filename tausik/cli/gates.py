"""`tausik gates`."""

from collections.abc import Iterator

import click

from tausik.cli.options import project
from tausik.cli.output import emit, json_option, table
from tausik.config.settings import load_settings
from tausik.gates.registry import SETTABLE, InForce, declared, in_force
from tausik.work import scope


@click.group()
@json_option
def gates() -> None:
    """The checks that run beside the tests and at a close."""


@gates.command("list")
@json_option
def list_() -> None:
    """Show the gates, and where each setting comes from."""
    found = in_force(declared(scope), load_settings(project())).values()
    rows = [
        {"name": gate.name, "source": source, "problem": problem, "origins": origins}
        | {key: getattr(gate, key) for key in SETTABLE}
        for gate, source, origins, problem in found
    ]
    emit({"gates": rows}, (line for one in found for line in _described(one)))


gates.add_command(click.Command("status", callback=list_.callback, params=list_.params, hidden=True))


def _described(one: InForce) -> Iterator[str]:
    yield f"{one.gate.name} ({one.source})" + (f": BLOCKS, since {one.problem}" if one.problem else "")
    values = {key: getattr(one.gate, key) for key in SETTABLE if one.gate.check or one.gate.command or key != "timeout"}
    shown = {key: " ".join(value) if isinstance(value, tuple | list) else str(value) for key, value in values.items()}
    yield from (
        f"  {line}" for line in table([key, text, f"[{one.origins[key]}]"] for key, text in shown.items() if text)
    )
