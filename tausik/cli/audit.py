"""`tausik audit`."""

from collections import Counter
from collections.abc import Iterator

import click

from tausik.cli.options import project
from tausik.cli.output import emit, json_option
from tausik.coherence.audit import INTACT, Audit
from tausik.coherence.audit import audit as audit_citations
from tausik.reasons import capped, counted


@click.group()
@json_option
def audit() -> None:
    """Check what is on record again."""


@audit.command()
@click.option("--no-git", is_flag=True, help="Do not look into git's history.")
@json_option
def evidence(no_git: bool) -> int:
    """Say what has become of the tests that closed tasks cite."""
    found = audit_citations(project(), uses_git=not no_git)
    emit(found._asdict() | {"citations": [one._asdict() for one in found.citations]}, _lines(found))
    return int(not all(one.holds for one in found.citations))


def _lines(found: Audit) -> Iterator[str]:
    for one in (one for one in found.citations if one.status != INTACT or one.detail):
        yield f"{one.status}: {one.task} AC-{one.criterion}: {one.test}"
        yield from (f"    {line}" for line in (one.now and f"it is now {one.now}", one.detail) if line)
    counts = ", ".join(f"{count} {status}" for status, count in Counter(one.status for one in found.citations).items())
    total = f"{counted(len(found.citations), 'citation')} of {counted(found.tasks, 'closed task')}"
    yield f"{total}: {counts}" if counts else total
    yield from (f"Not examined: {line}" for line in capped(found.not_examined, 10))
