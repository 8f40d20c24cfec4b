"""What every call of a tool goes through: its arguments, its project, and its result or refusal in words."""

import os
import traceback
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from tausik.agents.server import arguments
from tausik.agents.server.tools import FOLDER, TOOLS
from tausik.config.root import find_root
from tausik.errors import TausikError, describe
from tausik.git.worktrees import find_worktree, prefix_of
from tausik.reasons import refusal_lines
from tausik.selection.edges import printable
from tausik.store.home import is_initialised
from tausik.sync.automatic import in_step

LONGEST_ANSWER = 16_000
_LONGEST_LINE = 1_000  # in an answer that has to be cut


class Call(NamedTuple):
    tool: str
    root: Path
    arguments: dict[str, Any]


class Answer(NamedTuple):
    text: str
    is_error: bool


def prepare(home: Path, tool: str, given: Mapping[str, Any]) -> Call:
    """`home` is the folder that the server was started in."""
    if tool not in TOOLS:
        raise arguments.misuse(f"there is no tool {tool!r}", f"Choose from: {', '.join(TOOLS)}.")
    read = arguments.read(TOOLS[tool].parameters, given)
    return Call(tool, _root(home, read.pop(FOLDER, None)), read)


def perform(call: Call) -> Answer:
    """The one place where a tool is run, in the server or in a job's process."""
    notes: list[str] = []
    try:
        with in_step(call.root, notes.append):
            reply = TOOLS[call.tool](call.root, call.arguments)
        return _answer([*reply.lines, *reply.hints, *notes], reply.is_failure)
    except Exception as error:
        return failure(error, notes)


def failure(error: Exception, notes: Iterable[str] = ()) -> Answer:
    if not isinstance(error, TausikError):
        traceback.print_exception(error)
        error = TausikError("internal", describe(error), "This is a bug in TAUSIK. Report it with the server's log.")
    return _answer([*refusal_lines(error), *notes], True)


def located(answer: Answer, call: Call, given: Mapping[str, Any]) -> Answer:
    """No host tells its server that the agent has moved, so where it could have, the answer says where it was made."""
    worktree = find_worktree(call.root)
    if given.get(FOLDER) or worktree is None or not any(Path(worktree.common).glob("worktrees/*")):
        return answer
    note = printable(f"This was in {call.root}. If you work in another worktree, give its path as {FOLDER}.")
    return answer._replace(text=f"{answer.text}\n{note}")


def _root(home: Path, folder: str | None) -> Path:
    own = find_root(home)
    if folder is None:
        return own
    fix = f"Give as {FOLDER} the absolute path of the worktree that you work in."
    place = Path(os.path.realpath(home / folder))
    if not os.path.isdir(place):
        raise TausikError("invalid-folder", f"{place} is not a folder", fix)
    here, there = find_worktree(home), find_worktree(place)
    if here and there and here.common == there.common:
        # From the top, since a worktree that lies inside the main one would otherwise find that one's root.
        found, twin = find_root(place), Path(there.top, prefix_of(own, here))
        return found if found.is_relative_to(there.top) and is_initialised(found) else twin
    if not place.is_relative_to(home):
        raise TausikError("invalid-folder", f"{place} is outside the repository that the server was started in", fix)
    return find_root(place)


def _answer(lines: Iterable[str], is_error: bool) -> Answer:
    shown = list(map(printable, lines))
    if sum(len(line) + 1 for line in shown) > LONGEST_ANSWER:
        shown = [line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]} [cut]" for line in shown]
    if sum(len(line) + 1 for line in shown) > LONGEST_ANSWER:
        head, tail = list(_half(shown)), list(_half(reversed(shown)))[::-1]
        gap = f"[{len(shown) - len(head) - len(tail)} lines left out. The `tausik` command prints them all.]"
        shown = [*head, gap, *tail]
    return Answer("\n".join(shown), is_error)


def _half(lines: Iterable[str]) -> Iterator[str]:
    room = LONGEST_ANSWER // 2 - 100
    for line in lines:
        if (room := room - len(line) - 1) < 0:
            return
        yield line
