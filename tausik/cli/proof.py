"""`tausik verify`, `prove` and `receipt`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tausik.cli.options import project
from tausik.cli.output import emit, emit_json, hint, json_option, table, wants_json
from tausik.errors import TausikError
from tausik.replies.receipts import described
from tausik.work.findings import prose

if TYPE_CHECKING:
    from tausik.proof.receipts import Checked

_FINDINGS = 1


@click.command()
@click.option("--task", "slug", metavar="SLUG", help="Refuse unless this is the worktree's active task.")
@json_option
def verify(slug: str | None) -> int:
    """Run `pytest --tausik` on the whole suite: the pending tests, and the gates."""
    from tausik.work import verifying

    verified = verifying.verify(project(), slug, captured=wants_json())
    if wants_json():
        emit_json(verified._asdict())
    elif verified.run:
        hint(f"This was verify #{verified.run}.")
    return 0 if verified.passed else _FINDINGS


@click.command()
@click.argument("nodeids", nargs=-1, metavar="[NODEID]...")
@json_option
def prove(nodeids: tuple[str, ...]) -> int:
    """Show tests able to fail. With no NODEID, those that were added or changed since the baseline."""
    from tausik.work import evidence, proving

    root = project()
    folder = Path(os.path.relpath(Path.cwd(), root)).as_posix()
    names = [evidence.rooted(name, folder) if os.path.exists(name.partition("::")[0]) else name for name in nodeids]
    found = proving.prove(root, names)
    rows = [{"id": test, **ability._asdict()} for test, ability in found.items()]
    emit({"tests": rows}, table([row["how"], row["id"], row["detail"]] for row in rows))
    if not found:
        hint("No passing test was added or changed. Name one.")
    return 0 if all(ability.is_shown for ability in found.values()) else _FINDINGS


@click.group()
@json_option
def receipt() -> None:
    """Read and check receipts. Neither needs the database."""


@receipt.command()
@click.argument("which", required=False, metavar="[SLUG|FILE]")
@click.option("--task", "slug", metavar="SLUG", help="That task's receipt.")
@json_option
def show(which: str | None, slug: str | None) -> int:
    """Show what a receipt says, and whether that holds. With no argument, the newest."""
    from tausik.proof import receipts

    checked = _checked(which or slug)
    lines = [_status(checked)]
    if closure := checked.closure:
        task = closure["task"]
        lines += [f"{task['slug']}: {prose(task['title'])}", f"Goal: {prose(task['goal'])}", *described(closure)]
        lines += [
            f"Files: {', '.join(closure['files']) or 'none'}",
            f"Signed: {closure['signedAt']} by {checked.signer}",
        ]
    emit(checked._asdict(), lines)
    return 0 if checked.status in (receipts.VALID, receipts.OTHER_CONTENT) else _FINDINGS


@receipt.command("verify")
@click.argument("which", metavar="FILE|SLUG")
@click.option("--at", "ref", metavar="COMMIT", help="Compare with this commit, and not with the work tree.")
@json_option
def verify_receipt(which: str, ref: str | None) -> int:
    """Say whether a receipt is valid, altered, by an unknown signer, or for other content."""
    from tausik.proof import receipts

    checked = _checked(which, ref)
    emit(checked._asdict(), [_status(checked)])
    return 0 if checked.status == receipts.VALID else _FINDINGS


def _checked(which: str | None, ref: str | None = None) -> "Checked":
    from tausik.proof.receipts import check_named
    from tausik.work.tasks import refuse_if_imported

    try:
        return check_named(project(), which, ref)
    except TausikError as error:
        if which and error.code == "no-receipt":
            refuse_if_imported(project(), which)
        raise


def _status(checked: "Checked") -> str:
    return f"{checked.status}: {checked.message}"
