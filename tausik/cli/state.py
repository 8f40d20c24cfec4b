"""`tausik state`."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tausik.cli.options import project
from tausik.cli.output import emit, hint, json_option
from tausik.reasons import capped, counted
from tausik.store.home import is_sharing
from tausik.sync import sharing
from tausik.sync.automatic import in_step, read_arrivals
from tausik.sync.exporting import Exported
from tausik.sync.shapes import SHAPES

if TYPE_CHECKING:
    from tausik.sync.importing import Imported

_FINDINGS = 1
_confirm = click.option("--confirm", is_flag=True, help="Take deletions and redactions from an unmerged branch too.")


@click.group()
@json_option
def state() -> None:
    """Share tasks and memory through git. After `tausik init --share`, this happens by itself."""


@state.command()
@click.option("--check", is_flag=True, help="Write nothing, and exit with 1 if a file is out of date.")
@click.option("--out", type=click.Path(path_type=Path), metavar="DIR", help="Write a copy of every record there.")
@json_option
def export(check: bool, out: Path | None) -> None:
    """Write one Markdown file for each epic, story, task, decision and memory into .tausik/state."""
    root = project()
    for line in read_arrivals(root):
        hint(line)
    done = sharing.export(root, check=check, out=out)
    emit(_plain(done), _exported_lines(done, "Would write" if check else "Wrote"))
    if check and done.written:
        hint("Run the command again without --check.")
    elif not (check or out or is_sharing(root)):
        hint("Git ignores these files until you run `tausik init --share`.")
    _exit_if(done.problems or (check and done.written))


@state.command("import")
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
@_confirm
@json_option
def import_(dry_run: bool, confirm: bool) -> None:
    """Read the files in .tausik/state into the database."""
    done = sharing.import_(project(), dry_run=dry_run, confirm=confirm)
    emit(_plain(done) | {"dry_run": dry_run}, _imported_lines(done))
    if dry_run:
        hint("Nothing was changed.")
    _exit_if(done.problems)


@state.command()
@_confirm
@json_option
def sync(confirm: bool) -> None:
    """Import, then export."""
    read, wrote = sharing.import_(project(), confirm=confirm), sharing.export(project())
    wrote.problems = [problem for problem in wrote.problems if problem not in read.problems]
    emit({"import": _plain(read), "export": _plain(wrote)}, [*_imported_lines(read), *_exported_lines(wrote, "Wrote")])
    _exit_if(read.problems or wrote.problems)


@state.command("conflicts")
@json_option
def conflicts_() -> None:
    """List the fields that were changed in two places, with both values."""
    from tausik.sync import conflicts

    with in_step(project(), hint):
        found = conflicts.every(project())
    emit({"conflicts": [one._asdict() for one in found]}, (line for one in found for line in one.reason.lines()))
    if not found:
        hint("No conflict.")
    _exit_if(found)


@state.command()
@click.argument("kind", type=click.Choice(list(SHAPES), case_sensitive=False), metavar="KIND")
@click.argument("name")
@click.argument("field")
@click.option("--keep", type=int, default=1, show_default=True, metavar="N", help="Which of the listed values.")
@json_option
def resolve(kind: str, name: str, field: str, keep: int) -> None:
    """Settle a conflict. NAME is a slug, or the number of a memory or decision."""
    from tausik.sync import conflicts

    with in_step(project(), hint):
        settled = conflicts.resolve(project(), kind, name, field, keep)
    emit(settled._asdict(), [f"Settled: {kind} {name} {field}"])


@state.command(hidden=True)
@click.argument("path")
@click.argument("ours", type=click.Path(path_type=Path))
@click.argument("theirs", type=click.Path(path_type=Path))
@json_option
def merge(path: str, ours: Path, theirs: Path) -> None:
    """Git's merge driver for state files."""
    sharing.merge(path, ours, theirs)


def start_sharing(root: Path, lines: list[str]) -> dict[str, Any]:
    """For `init --share`: adds to its lines, and returns what to add to its JSON."""
    done = sharing.share(root)
    lines += ["Tasks and memory are shared through .tausik/state", *_exported_lines(done, "Wrote")]
    return {"shared": _plain(done)}


def _plain(report: "Exported | Imported") -> dict[str, Any]:
    shown = {name: value for name, value in asdict(report).items() if name != "edited"}
    return shown | {"problems": [problem._asdict() for problem in report.problems]}


def _exported_lines(done: Exported, verb: str) -> Iterator[str]:
    elsewhere = f"; {done.elsewhere} left to other branches" if done.elsewhere else ""
    yield f"{verb} {counted(len(done.written), 'file')}; {done.unchanged} unchanged{elsewhere}"
    yield from (f"  {path}" for path in capped(done.written, 10))
    yield from (line for problem in done.problems for line in problem.lines())


def _imported_lines(done: "Imported") -> Iterator[str]:
    yield f"Read {counted(done.read, 'file')}{'' if done.changes else '; nothing is new'}"
    for how, names in done.changes.items():
        shown = capped(names, 10) if how in ("added", "updated") else names
        yield f"  {len(names)} {how}: {', '.join(shown)}"
    yield from (f"  {slug} is done, but unproven: it has no valid receipt" for slug in done.unproven)
    yield from (line for problem in done.problems for line in problem.lines())


def _exit_if(findings: object) -> None:
    if findings:
        click.get_current_context().exit(_FINDINGS)
