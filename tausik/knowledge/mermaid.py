"""The graph as a Mermaid flowchart."""

from collections.abc import Sequence

from tausik.knowledge.graph import Edge
from tausik.knowledge.records import one_line


def flowchart(edges: Sequence[Edge]) -> list[str]:
    titles = {node: title for edge in edges for node, title in edge.ends.items()}
    lines = ["flowchart LR"]
    for (kind, number), title in sorted(titles.items()):
        label = _escaped(f"{kind} {number} - {one_line(title or '(deleted)', 80)}")
        lines.append(f'    {kind}{number}["{label}"]')
    for edge in sorted(edges):
        arrow = "-.->" if edge.valid_to else "-->"
        source, target = (f"{kind}{number}" for kind, number in edge.ends)
        lines.append(f'    {source} {arrow}|"{edge.relation}"| {target}')
    return lines


def _escaped(text: str) -> str:
    """Mermaid reads Markdown, HTML and directives inside quotes too, so all but plain text becomes an entity."""
    text = "".join(one if one.isalnum() or one in " ,.-" else f"#{ord(one)};" for one in text)
    return text.replace("direction ", "direction#32;")  # a line with "direction TB" anywhere in it is a statement
