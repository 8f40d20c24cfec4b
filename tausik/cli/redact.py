"""`tausik redact`."""

import click

from tausik.cli.options import limit_option, project, together
from tausik.cli.output import emit, hint, json_option, table
from tausik.knowledge.redaction import rewriting
from tausik.reasons import Reason, RefusedError, counted
from tausik.sync.automatic import write_changes

_UNFINISHED = 1


@click.group(invoke_without_command=True, subcommand_metavar="[list]")
@click.option("--pattern", help="The text, in any letter case.")
@click.option("--regex", "is_regex", is_flag=True, help="The pattern is a regular expression, and minds letter case.")
@click.option("--label", help="The class of the text, such as internal-host. The marker shows it.")
@click.option("--reason", help="Why. The trace keeps it.")
@click.option("--apply", is_flag=True, help="Overwrite it, for good. Without this, nothing is changed.")
@json_option
@click.pass_context
def redact(context: click.Context, /, is_regex: bool, apply: bool, **texts: str) -> None:
    """Overwrite a text wherever the project's records have it, and leave a trace."""
    missing = [f"--{name}" for name, text in texts.items() if text is None]
    if context.invoked_subcommand:
        if len(missing) < len(texts) or apply:
            raise click.UsageError("`redact list` redacts nothing, so it takes none of those options.")
        return
    if missing:
        raise click.UsageError(f"Give {' and '.join(missing)}.")
    root = project()
    done = rewriting.redact(root, **texts, is_regex=is_regex, apply=apply, export=lambda: write_changes(root))
    if not done.touched:
        reasons = [Reason("elsewhere", f"{place} {state}", fix) for place, state, fix in done.leftovers]
        wiped = ", and the database is wiped of what was deleted earlier" if done.is_wiped else ""
        fix = "If you expected one, check the pattern: without --regex it is literal text."
        raise RefusedError("no-match", f"no match: no record holds that text{wiped}", fix, reasons)
    total = counted(sum(one.occurrences for one in done.touched), "occurrence")
    lines = [f"{'Redacted' if apply else 'Would redact'} {total}:", *(f"  {line}" for line in table(done.touched))]
    lines += ["Out of reach:"] if done.leftovers else []
    lines += [line for place, state, fix in done.leftovers for line in (f"  {place} {state}", f"    fix: {fix}")]
    listed = {name: [one._asdict() for one in getattr(done, name)] for name in ("touched", "leftovers")}
    emit(done._asdict() | listed, lines)
    if not apply:
        hint("Nothing was changed. --apply cannot be undone, except from a backup of .tausik/tausik.db made first.")
    elif not done.is_wiped:
        hint("Another process is reading the database, so its files keep the old text. Let it end, and run this again.")
        context.exit(_UNFINISHED)


@redact.command("list")
@together(limit_option(50), json_option)
def list_(limit: int) -> None:
    """Show what has been redacted, newest first."""
    rows = rewriting.trace(project(), limit)
    emit({"redactions": rows}, table(list(row.values()) for row in rows))
    if not rows:
        hint("Nothing has been redacted.")
