"""The links that lead from a change to a test."""

from collections.abc import Sequence
from typing import NamedTuple


class Edge(NamedTuple):
    text: str
    observed: bool  # False: inferred from the source, without running it


def render(chain: Sequence[Edge]) -> list[str]:
    """One line for each edge."""
    return [f"{printable(edge.text)} ({'observed' if edge.observed else 'inferred'})" for edge in chain]


def printable(text: str) -> str:
    """Escape what a terminal would obey or could not encode: file names and node ids may hold anything."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode("ascii") for char in text)
