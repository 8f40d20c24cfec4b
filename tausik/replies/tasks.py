"""Tasks, in words."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from tausik.replies.reply import Reply, hanging
from tausik.work import tasks
from tausik.work.links import commits_of
from tausik.work.tasks import Shown, Task

_LABELS = {"defect_of": "Defect of", "tracker_refs": "Tickets", "completed_at": "Closed", "started_at": "Started"}
_SHOWN = (
    *("reason", "goal", "story", "role", "stack", "complexity", "defect_of", "tracker_refs", "scope_paths", "scope"),
    *("scope_exclude", "relevant_files", "rollback_plan", "attempts", "started_at", "completed_at"),
    *("started_model", "done_model"),
)


def plain(found: Task) -> dict[str, Any]:
    return {name: value for name, value in found._asdict().items() if name != "id"}


def said(found: Task, verb: str) -> Reply:
    return Reply(plain(found), [f"{verb} {found.slug}"])


def logged(slug: str) -> Reply:
    return Reply({"slug": slug}, [f"Logged to {slug}"])


def started(root: Path, found: Task) -> Reply:
    reply = _with_memory(root, found, {}, [f"Started {found.slug}", *_criteria(found)])
    then = f"When `pytest --tausik` is green, run `tausik task done {found.slug}`."
    return reply._replace(hints=[*reply.hints, then])


def in_full(root: Path, slug: str) -> Reply:
    shown, commits = tasks.show(root, slug), commits_of(root, slug)
    lines = [*_described(shown), *(f"Commit: {commit['id'][:12]} {commit['subject']}" for commit in commits)]
    return _with_memory(root, shown.task, dict(zip(shown._fields[1:], shown[1:], strict=True), commits=commits), lines)


def _with_memory(root: Path, found: Task, more: dict[str, Any], lines: Iterable[str]) -> Reply:
    from tausik.knowledge.relevance import relevant  # most commands on tasks need no memory
    from tausik.replies import records

    bearing, words, warnings = relevant(root, found.declaration)
    tried = "" if bearing else f" nothing matches {', '.join(words) or 'the task, which has no telling word'}"
    memory = [f"Relevant memory ({len(bearing)}):{tried}"]
    memory += (f"  {line}" for line in records.listed(bearing, content=True))
    recalled = {"relevant_memory": {"records": list(map(records.plain, bearing)), "terms": words}}
    return Reply(plain(found) | more | recalled, [*lines, *memory], warnings)


def _described(shown: Shown) -> Iterator[str]:
    found = shown.task
    yield f"{found.slug} [{found.status}] {found.title}"
    values = {name: getattr(found, name) for name in _SHOWN}
    values |= {
        "imported": found.imported_at and "closed in the original TAUSIK, and not proven here",
        "unproven": shown.unproven and "its state file says done, but no valid receipt does",
        "worktree": (found.claimed_by or "").split("/")[0],
        "baseline": shown.baseline,
        "after": shown.depends_on,
    }
    for name, value in values.items():
        if value:
            label = _LABELS.get(name, name.replace("_", " ").capitalize())
            yield from hanging(f"{label}: ", ", ".join(value) if isinstance(value, list) else str(value))
    for heading, lines in (
        ("Criteria", _criteria(found)),
        ("Plan", steps_of(found)),
        ("Journal", journal_of(shown.journal)),
    ):
        yield from [f"{heading}:", *lines] if lines else ()


def _criteria(found: Task) -> list[str]:
    return [line for number, text in enumerate(found.criteria, 1) for line in hanging(f"  AC-{number}: ", text)]


def steps_of(found: Task) -> list[str]:
    return [f"  {number}. [{'x' if one['done'] else ' '}] {one['step']}" for number, one in enumerate(found.plan, 1)]


def journal_of(journal: list[dict[str, str]]) -> list[str]:
    return [line for one in journal for line in hanging(f"  {one['at']} [{one['phase']}] ", one["message"])]
