"""`tausik tests`: questions about tests, answered without running anything."""

import os
from pathlib import Path

import click

from tausik.cli.options import project
from tausik.cli.output import emit, emit_json, hint, json_option, wants_json
from tausik.selection import answers
from tausik.selection.edges import printable, render


@click.group()
@json_option
def tests() -> None:
    """Ask which tests would run, why, and which have never been red."""


@tests.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@json_option
def affected(paths: tuple[str, ...]) -> None:
    """List the tests that are pending now, or that would run if each PATH changed."""
    root = project()
    answer = answers.affected(root, [_from_root(root, path) for path in paths])
    if wants_json():
        emit_json(answer._asdict())
        return
    if names := [*answer.files, *answer.tests]:
        click.echo("\n".join(map(printable, names)))
    if answer.everything:
        hint(f"Every test would run: {answer.everything}")
    elif not names:
        hint("No test would run.")


@tests.command()
@click.argument("nodeid")
@json_option
def why(nodeid: str) -> None:
    """Show the chain from a change to the test NODEID."""
    root = project()
    file, separator, name = nodeid.partition("::")
    # pytest prints node ids relative to the current folder, and `tests affected` relative to the root.
    if os.path.exists(file):
        file = _from_root(root, file)
    answer = answers.why(root, file + separator + name)
    if wants_json():
        emit_json({**answer._asdict(), "chain": [edge._asdict() for edge in answer.chain]})
        return
    if answer.last_run:
        verdict = "is up to date. It ran in the last run because:"
    elif answer.runs:
        verdict = "will run because:"
    else:
        verdict = "is reused: nothing that it depends on has changed."
    click.echo(f"{printable(answer.nodeid)} {verdict}")
    for line in render(answer.chain):
        click.echo(f"  {line}")


@tests.command("never-red")
@json_option
def never_red() -> None:
    """List the passing tests that have not been shown able to fail."""
    from tausik.work.proving import never_red  # it brings in the gates, which the other questions do without

    unproven = never_red(project())
    emit({"tests": unproven}, unproven)
    hint("`tausik prove NODEID` tries to show it." if unproven else "Every passing test has been shown able to fail.")


def _from_root(root: Path, path: str) -> str:
    folder, name = os.path.split(os.path.abspath(path))
    try:
        # The folder is resolved, since the shell may have reached the project through a link.
        return Path(os.path.relpath(os.path.join(os.path.realpath(folder), name), os.path.realpath(root))).as_posix()
    except ValueError as error:  # on Windows
        raise click.BadParameter(f"{path} is not on the project's drive") from error
