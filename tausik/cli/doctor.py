"""`tausik doctor`."""

from collections.abc import Iterator

import click

from tausik.cli.options import project
from tausik.cli.output import emit, json_option
from tausik.reporting.doctor import Diagnosis, diagnose


@click.command()
@json_option
def doctor() -> int:
    """Check the set-up, and list the settings that ask less than the defaults."""
    found = diagnose(project())
    checks = [{"name": name, **result._asdict()} for name, result in found.checks]
    weakenings = None if found.weakenings is None else [one._asdict() for one in found.weakenings]
    emit(found._asdict() | {"healthy": found.is_healthy, "checks": checks, "weakenings": weakenings}, _lines(found))
    return int(not found.is_healthy)


def _lines(found: Diagnosis) -> Iterator[str]:
    for name, (status, detail, fix) in found.checks:
        yield f"{status:9}{name:13}{detail}"
        yield from [f"{'':22}fix: {fix}"] if fix else ()
    yield ""
    yield "Weakened here:" + ("" if found.weakenings else " not examined" if found.weakenings is None else " nothing")
    for scope, text, fix in found.weakenings or ():
        yield from (f"  {scope:16}{text}", f"{'':18}fix: {fix}")
    if found.other_projects:
        yield "Entries of other projects, which do not apply here:"
        yield from (
            f"  {folder}: {'; '.join(texts) or 'no weakening'}" for folder, texts in found.other_projects.items()
        )
