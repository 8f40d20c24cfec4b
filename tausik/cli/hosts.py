"""`tausik hosts`, `tausik hook`, and the part of `tausik init` that is about hosts."""

from collections.abc import Collection, Iterator, Sequence
from difflib import unified_diff
from importlib.util import find_spec

import click

from tausik.cli.options import project
from tausik.cli.output import emit, hint, json_option, table
from tausik.hosts.coverage import CONDITIONAL, MISSING, NO_SERVER, RULES, YES, Cell, matrix
from tausik.hosts.declaration import HOSTS
from tausik.hosts.deployment import Edit, text_of


@click.command()
@json_option
def hosts() -> None:
    """Show which rule holds on which agent's host, by what is deployed here."""
    found = matrix(project())
    there = {name: cells for name, cells in found.items() if cells}
    rows = {name: {rule: one._asdict() for rule, one in cells.items()} for name, cells in there.items()}
    emit({"hosts": dict.fromkeys(found) | rows}, _matrix_lines(there) if there else ["No host is connected"])
    if absent := [name for name in found if name not in there]:
        hint(f"To connect one: tausik init --ide {'|'.join(absent)}")


def _matrix_lines(found: dict[str, dict[str, Cell]]) -> Iterator[str]:
    def shown(cell: Cell) -> str:
        return cell.state + (f" ({'live' if cell.proven_on else 'docs'})" if cell.state in (YES, CONDITIONAL) else "")

    rows = ([rule, *(shown(cells[rule]) for cells in found.values())] for rule in RULES)
    yield from table([["rule", *found], *rows])
    yield from ("", "A close or a commit without proof is refused by TAUSIK itself, whatever the host.")
    yield "live: seen to hold on the real host. docs: taken from its documentation."
    for name, cells in found.items():
        if version := next((cell.proven_on for cell in cells.values() if cell.proven_on), None):
            yield f"{name}: live on version {version}"
        for state, why in dict.fromkeys(cell[:2] for cell in cells.values() if cell.why):
            yield f"{name}: {state}: {why}"
        if any(cell.state == MISSING for cell in cells.values()):
            yield f"{name}: fix: tausik init --ide {name}"


@click.command(add_help_option=False, context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def hook(arguments: Sequence[str]) -> int:
    """Answer an agent's host. `tausik init --ide` sets the calls up."""
    from tausik.agents.hook import run

    return run(arguments)


def edit_rows(edits: Collection[Edit]) -> list[dict[str, str]]:
    return [{"path": edit.path, "action": edit.action} for edit in edits]


def edit_lines(edits: Collection[Edit], *, is_dry: bool) -> Iterator[str]:
    for edit in edits:
        yield f"Would {edit.action} {edit.path}" if is_dry else f"{edit.action.capitalize()}d {edit.path}"
        if is_dry and edit.action == "update":  # with no context, which may hold a token
            lines = unified_diff(text_of(edit.old).splitlines(), text_of(edit.new).splitlines(), n=0, lineterm="")
            yield from (f"  {line.expandtabs(2)}" for line in list(lines)[2:])
    if not edits:
        yield "No file of a host needs a change"


def hint_conditions(names: Collection[str]) -> None:
    if not find_spec("mcp"):
        hint(f"warning: {NO_SERVER}")
    for host in (HOSTS[name] for name in names if HOSTS[name].condition):
        hint(f"{host.title} runs the hooks {host.condition}.")
    hint("Commit the hosts' files, and restart the host. `tausik hosts` shows what each enforces.")
