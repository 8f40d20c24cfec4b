"""`tausik epic` and `tausik story`."""

import click

from tausik.cli.options import project, together
from tausik.cli.output import emit, hint, json_option, table
from tausik.work import groups


def _commands(entity: str, summary: str) -> click.Group:
    group = json_option(click.Group(entity, help=summary))
    parent = [click.argument("epic")] if entity == "story" else []

    def said(slug: str, verb: str) -> None:
        emit({"slug": slug}, [f"{verb} {entity} {slug}"])

    @group.command(help=f"Add the {entity} SLUG.")
    @together(
        *parent,
        click.argument("slug"),
        click.argument("title"),
        click.option("--description", help="What it is for."),
        json_option,
    )
    def add(slug: str, title: str, description: str | None, epic: str | None = None) -> None:
        groups.add(project(), entity, slug, title, description, epic)
        said(slug, "Added")

    @group.command("list", help="List them all.")
    @together(*([click.option("--epic", help="Only those of this epic.")] if parent else []), json_option)
    def list_(epic: str | None = None) -> None:
        rows = groups.every(project(), entity, epic)
        emit({"rows": rows}, table([row["slug"], row["status"], row["title"]] for row in rows))
        if not rows:
            hint(f"No {entity} yet.")

    @group.command(help="Change its title or description.")
    @together(
        click.argument("slug"),
        click.option("--title", help="A new title."),
        click.option("--description", help="What it is for."),
        json_option,
    )
    def update(slug: str, **texts: str | None) -> None:
        given = {name: text for name, text in texts.items() if text is not None}
        if not given:
            raise click.UsageError("Give --title or --description.")
        groups.update(project(), entity, slug, **given)
        said(slug, "Updated")

    @group.command(help="Mark it done. It is so by itself once all that it holds is.")
    @together(click.argument("slug"), json_option)
    def done(slug: str) -> None:
        groups.finish(project(), entity, slug)
        said(slug, "Finished")

    @group.command(help="Delete it. What it holds is kept.")
    @together(click.argument("slug"), json_option)
    def delete(slug: str) -> None:
        groups.delete(project(), entity, slug)
        said(slug, "Deleted")

    return group


epic = _commands("epic", "Epics, which hold stories.")
story = _commands("story", "Stories, which hold tasks.")
