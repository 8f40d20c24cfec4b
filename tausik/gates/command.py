"""Any program as a gate."""

import os
import shlex
from collections.abc import Sequence

from tausik import processes
from tausik.gates.api import COULD_NOT_RUN, FAILED, NOT_APPLICABLE, PASSED, Change, Gate, Result
from tausik.gates.verdicts import INSIDE_GATE

FILES = "{files}"

_SHELL_OPERATORS = frozenset({"&&", "||", ";", "|", "&", ">", ">>", "<", "2>", "2>&1"})


def words_of(command: str | Sequence[str]) -> list[str]:
    """Raises ValueError where only a shell could make sense of it."""
    if not isinstance(command, str):
        return list(command)
    lexer = shlex.shlex(command, posix=False, punctuation_chars=";&|")
    lexer.whitespace_split, lexer.commenters = True, ""
    words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
    # `mypy . && false` would pass "&&" to mypy, and `true; false` would pass.
    if operators := _SHELL_OPERATORS.intersection(words) or {word[-1] for word in lexer if word[-1] in ";&|"}:
        raise ValueError(f"no shell reads it, so {min(operators)} means nothing; use a script or two gates")
    return words


def run_command(gate: Gate, change: Change) -> Result:
    name, *arguments = words_of(gate.command)
    program = processes.find_program(name, change.root)
    if program is None:
        return Result(COULD_NOT_RUN, [f"the program {name} was not found"])
    if FILES in arguments:
        if not change.existing:
            return Result(NOT_APPLICABLE)
        files = [f"./{path}" if path.startswith(("-", "@")) else path for path in change.existing]
        arguments = [word for argument in arguments for word in (files if argument == FILES else [argument])]
    variables = os.environ | {"PATH": processes.search_path(), INSIDE_GATE: "1"}
    done = processes.run([program, *arguments], change.root, variables, gate.timeout)
    if done.code is None:
        return Result(COULD_NOT_RUN, [f"it took longer than {gate.timeout:g} seconds", *done.tail()])
    if done.code < 0:
        return Result(COULD_NOT_RUN, [f"it was killed by signal {-done.code}", *done.tail()])
    return Result(FAILED, [*done.tail(), f"{name} exited with {done.code}"]) if done.code else Result(PASSED)
