"""The commands of `tausik memory` that work on its graph."""

from typing import Any

import click

from tausik.cli.options import COUNT, limit_option, project, together
from tausik.cli.output import emit, hint, json_option, table
from tausik.knowledge import graph as edges
from tausik.knowledge.graph import Edge
from tausik.knowledge.mermaid import flowchart
from tausik.knowledge.records import KINDS, RELATIONS, one_line

_invalid = click.option("--include-invalid", "invalid", is_flag=True, help="Also edges that were unlinked.")


@click.command()
@together(click.argument("source_type"), click.argument("source_id", type=COUNT))
@together(click.argument("target_type"), click.argument("target_id", type=COUNT), click.argument("relation"))
@click.option("--confidence", type=float, default=1.0, help="From 0 to 1.")
@together(click.option("--created-by", metavar="AGENT", help="Who says so."), json_option)
def link(source_type: str, source_id: int, target_type: str, target_id: int, **more: Any) -> None:
    """Link two records. A type is memory or decision; RELATION is supersedes, caused_by, relates_to or contradicts."""
    edge = edges.link(project(), (source_type, source_id), (target_type, target_id), **more)
    emit(edge._asdict(), [f"Added edge #{edge.id}: {_said(edge)}"])


@click.command()
@click.argument("number", metavar="EDGE_ID", type=COUNT)
@together(
    click.option("--replacement", type=COUNT, metavar="EDGE_ID", help="The edge that takes its place."), json_option
)
def unlink(number: int, replacement: int | None) -> None:
    """Mark an edge as no longer valid. It is kept."""
    edge = edges.unlink(project(), number, replacement)
    emit(edge._asdict(), [f"Unlinked edge #{edge.id}: {_said(edge)}"])


@click.command()
@together(click.argument("node_type"), click.argument("node_id", type=COUNT))
@together(
    click.option("--hops", type=click.IntRange(1), default=1, show_default=True, help="How many edges to follow."),
    _invalid,
    json_option,
)
def related(node_type: str, node_id: int, hops: int, invalid: bool) -> None:
    """List the records within some hops of this one, nearest first."""
    found = edges.related(project(), (node_type, node_id), hops, invalid=invalid)
    rows = ([one.hops, f"{one.kind} #{one.id}: {_title(one.title)}", _said(one.edge)] for one in found)
    emit({"related": [one._asdict() | {"edge": one.edge._asdict()} for one in found]}, table(rows))
    if not found:
        hint("Nothing is linked to it.")


@click.command()
@click.option("--type", "kind", metavar="|".join(KINDS), help="Only edges with such an end.")
@click.option("--id", "number", type=COUNT, metavar="N", help="Only this record's; a memory unless --type says.")
@click.option("--relation", metavar="|".join(RELATIONS), help="Only edges of this kind.")
@click.option(
    "--format",
    "notation",
    type=click.Choice(["table", "mermaid"], case_sensitive=False),
    default="table",
    help="How to draw it.",
)
@together(_invalid, limit_option(50), json_option)
def graph(notation: str, **filters: Any) -> None:
    """List edges, newest first, or draw them."""
    found = edges.every(project(), **filters)
    result: dict[str, Any] = {"edges": [edge._asdict() for edge in found]}
    if notation == "mermaid":
        lines = flowchart(found)
        result["mermaid"] = "\n".join(lines)
    else:
        lines = table(
            [f"#{edge.id}", _said(edge), f"{edge.confidence:g}", " -> ".join(map(_title, edge.ends.values()))]
            for edge in found
        )
    emit(result, lines)
    if not found:
        hint("No edges.")


def _said(edge: Edge) -> str:
    replaced = f" for #{edge.invalidated_by}" if edge.invalidated_by else ""
    source, target = (f"{kind} #{number}" for kind, number in edge.ends)
    return f"{source} {edge.relation} {target}{f' [unlinked{replaced}]' if edge.valid_to else ''}"


def _title(title: str | None) -> str:
    return one_line(title or "(deleted)", 50)
