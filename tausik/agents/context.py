"""What an agent is told when its session starts: the task, the last handoff and the memory, within a budget."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from tausik.agents import notes
from tausik.agents.calls import Call
from tausik.errors import TausikError
from tausik.hosts.declaration import READ
from tausik.knowledge.summaries import block
from tausik.selection.edges import printable
from tausik.work import sessions, tasks

BUDGET = 4_000  # bytes
_TASK_SHARE, _HANDOFF_SHARE, _LONGEST_LINE = 1_400, 1_100, 320


def begin(root: Path, call: Call) -> str:
    notes.sweep(root, READ)  # after a compaction the agent no longer has what it read
    with suppress(TausikError):  # a database that can only be read still gives the context
        sessions.start(root, host=call.host.name, host_session=call.session, model=call.text("model"))
    try:
        return context(root)
    except TausikError as error:
        return _fitted([f"TAUSIK cannot give its context [{error.code}]: {error.message}", error.fix], BUDGET, "")


def context(root: Path) -> str:
    task, handoff = tasks.active(root), sessions.last_handoff(root)
    text = "## TAUSIK\nNo task is active. Start one before you edit: tausik_task_quick.\n"
    if task:
        text = _fitted(_task_lines(task), _TASK_SHARE, f"tausik task show {task.slug}")
    if handoff:
        heading = f"## Last handoff, {handoff.at}{', from another worktree' * handoff.is_from_elsewhere}"
        text += _fitted([heading, *handoff.lines()], _HANDOFF_SHARE, "tausik session last-handoff")
    return text + _memory(root, BUDGET - len(text.encode()))


def _task_lines(task: tasks.Task) -> Iterator[str]:
    yield f"## TAUSIK's active task: {task.slug}"
    yield task.title
    yield f"Goal: {task.goal}"
    yield f"Scope: {' '.join(task.scope_paths) or 'the whole project'}"
    steps = (
        f"Next, step {n} of {len(task.plan)}: {one['step']}" for n, one in enumerate(task.plan, 1) if not one["done"]
    )
    yield from filter(None, [next(steps, None)])
    yield from (f"AC-{number}: {criterion}" for number, criterion in enumerate(task.criteria, 1))


def _memory(root: Path, room: int) -> str:
    """The longest section gives up its oldest, so that the last one is not lost whole."""
    sections: list[list[str]] = []
    for line in block(root):
        if line.startswith("#"):
            sections.append([])
        sections[-1].append(_shortened(line))
    while len((text := "".join(map("".join, sections))).encode()) > room:
        max(sections, key=len).pop()
    return text


def _fitted(lines: Iterable[str], room: int, command: str) -> str:
    text, more = "", f"(The rest: `{command}`)\n"
    for line in map(_shortened, lines):
        if len((text + line + more).encode()) > room:
            return text + more
        text += line
    return text


def _shortened(line: str) -> str:
    data = printable(line[: _LONGEST_LINE + 1].replace("\n", " ")).encode()
    return data[:_LONGEST_LINE].decode(errors="ignore") + ("...\n" if len(data) > _LONGEST_LINE else "\n")
