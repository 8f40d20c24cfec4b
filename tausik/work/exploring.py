"""Ends an exploration, and makes a task of what it found."""

from pathlib import Path

from tausik.knowledge import explorations
from tausik.knowledge.explorations import Exploration
from tausik.work import editing
from tausik.work.records import book, checked_text


def end(root: Path, summary: str | None = None, *, create_task: bool = False) -> Exploration:
    """The task takes the exploration's title, and the summary as its goal."""
    summary = checked_text("summary", summary) if summary else None
    with book(root) as records:
        title = explorations.require_open(records).title
        task = editing.insert(records, title, None, {"goal": summary}) if create_task else None
        return explorations.end(records, summary, task.slug if task else None)
