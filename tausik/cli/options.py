"""Arguments that several commands share."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from tausik.cli.output import emit, hint, json_option, table
from tausik.config.root import find_root
from tausik.errors import TausikError

if TYPE_CHECKING:
    from tausik.work.listing import Listing

Handler = TypeVar("Handler", bound=Callable[..., Any])
_TAKE_MANY = ("--scope-paths", "--relevant-files", "--tags")


class ListsCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """`--scope-paths a b` means `--scope-paths a --scope-paths b`."""
        spelled: list[str] = []
        for argument in args:
            continues = len(spelled) > 1 and spelled[-2] in _TAKE_MANY and not argument.startswith("-")
            spelled += [spelled[-2], argument] if continues else [argument]
        return super().parse_args(ctx, spelled)


def project() -> Path:
    return find_root(Path.cwd())


def task_slugs(_context: click.Context, _parameter: click.Parameter, start: str) -> list[str]:
    from tausik.work.tasks import slugs_from

    try:
        return slugs_from(project(), start)
    except TausikError:  # the command itself will say why
        return []


def together(*decorators: Callable[[Any], Any]) -> Callable[[Handler], Handler]:
    def apply(handler: Handler) -> Handler:
        for decorator in reversed(decorators):
            handler = decorator(handler)
        return handler

    return apply


class _Count(click.types.IntParamType):
    """What SQLite can take. click's own range would print its bounds in the help."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        return int(click.IntRange(0, 1 << 62).convert(value, param, ctx))


COUNT = _Count()
view_options = together(
    click.option("--limit", type=COUNT, metavar="N", help="Only the newest N."),
    click.option("--full", is_flag=True, help="Print every row, even above 25."),
    click.option("--top-n", type=COUNT, metavar="N", help="Of a roll-up, only the N largest groups."),
    click.option("--max-lines", type=COUNT, metavar="N", help="Of a roll-up, at most N lines of groups."),
    json_option,
)


def emit_listing(found: "Listing", noun: str, cells: Callable[[dict[str, Any]], Sequence[object]]) -> None:
    def lines() -> Iterator[str]:
        if found.groups is None:
            yield from table(map(cells, found.rows or ()))
            return
        yield f"{found.total} {noun}:"
        yield from (f"  {line}" for line in table(list(group.values()) for group in found.groups))
        if found.hidden_groups:
            yield f"  ... and {found.hidden_groups} more groups"

    emit(found._asdict(), lines())
    if found.groups is not None or not found.total:
        hint("Add --full for every row." if found.total else f"No {noun}.")


def limit_option(default: int) -> Callable[[Handler], Handler]:
    return click.option(
        "--limit", type=COUNT, default=default, show_default=True, metavar="N", help="The most to show."
    )
