"""`tausik init`."""

from collections.abc import Sequence

import click

from tausik.cli.hosts import edit_lines, edit_rows, hint_conditions
from tausik.cli.options import project
from tausik.cli.output import emit, hint, json_option
from tausik.cli.state import start_sharing
from tausik.config.hooks import CONFIG
from tausik.hosts import deployment
from tausik.hosts.declaration import HOSTS
from tausik.work.hooking import Hooked
from tausik.work.setup import initialise, remove_hooks


def _host_names(_context: click.Context, _option: click.Parameter, given: Sequence[str]) -> list[str]:
    names = [name.strip().lower() for text in given for name in text.split(",")]
    if unknown := [name for name in names if name not in (*HOSTS, "all")]:
        raise click.BadParameter(f"{unknown[0]!r} is not one of {', '.join(HOSTS)}, all.")
    return [name for name in HOSTS if name in names or "all" in names]


@click.command()
@click.option("--no-hooks", is_flag=True, help="Leave the git hooks as they are.")
@click.option(
    "--ide",
    multiple=True,
    metavar="HOST",
    callback=_host_names,
    help=f"Connect an agent's host too: {', '.join(HOSTS)} or all. May be repeated.",
)
@click.option("--dry-run", is_flag=True, help="With --ide: show the changes to the hosts' files, and write nothing.")
@click.option(
    "--remove", is_flag=True, help="Take out the git hooks, or with --ide those hosts. Tasks, keys and receipts stay."
)
@click.option("--share", is_flag=True, help="Publish tasks and memory, through git, to whoever reads the repository.")
@json_option
def init(no_hooks: bool, share: bool, ide: list[str], dry_run: bool, remove: bool) -> None:
    """Set this project up for tasks, gates and receipts, and install the git hooks."""
    if remove and no_hooks and not ide:
        raise click.UsageError("--remove takes out the hooks, and --no-hooks leaves them.")
    if dry_run and not ide:
        raise click.UsageError("--dry-run goes with --ide.")
    if share and (remove or dry_run):
        raise click.UsageError("--share goes with neither --remove nor --dry-run.")
    root = project()
    if remove and not ide:
        removed = remove_hooks(root)
        was_there = removed.changed_config or removed.stages
        emit(removed._asdict(), ["Removed the hooks from the whole repository" if was_there else "No hook to remove"])
        _hint_staging(removed)
        return
    edits = deployment.plan(root, ide, remove=remove) if ide else []
    files = {"hosts": ide, "files": edit_rows(edits)} if ide else {}
    if dry_run or remove:
        if not dry_run:
            deployment.apply(root, edits)
        emit(files | {"dry_run": dry_run}, edit_lines(edits, is_dry=dry_run))
        return
    done = initialise(root, hooks=not no_hooks)
    deployment.apply(root, edits)
    state = "was set up already" if done.was_already else "is set up"
    lines = [f"TAUSIK {state} in {done.root}", f"Your public key, {done.key_id}, is in .tausik/keys"]
    if hooks := done.hooks:
        lines.append(f"The git hooks are {f'NOT installed: {hooks.problem}' if hooks.problem else 'installed'}")
    lines += edit_lines(edits, is_dry=False) if ide else ()
    shared = start_sharing(root, lines) if share else {}
    emit(done._asdict() | {"hooks": hooks and hooks._asdict()} | files | shared, lines)
    if hooks:
        _hint_staging(hooks)
    if ide:
        hint_conditions(ide)
    hint('Next: commit what is staged, then: tausik task quick "TITLE" --goal "GOAL" --ac "CRITERION" --start')


def _hint_staging(hooks: Hooked) -> None:
    if hooks.unstaged:
        hint(f"{CONFIG} has edits of yours too, so it is not staged. Run `git add {CONFIG}`.")
