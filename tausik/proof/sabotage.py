"""Shows a test able to fail by altering the code that it executes, one function at a time."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from tausik.config.settings import Settings
from tausik.proof.edits import Edits
from tausik.proof.forms import name_in_file
from tausik.proof.suites import PASSED, file_of
from tausik.proof.trial.mutants import LIKELY, ONE_LINE, alterations, targets
from tausik.proof.trial.orders import Orders
from tausik.proof.trial.start import Report, try_guarded
from tausik.reasons import counted
from tausik.selection.syntax.module import FUNCTIONS, functions
from tausik.selection.syntax.statements import binds

SEEN_RED, ON_BASELINE, SABOTAGE = "seen-red", "baseline", "sabotage"
NEVER_RED, COULD_NOT_RUN = "never-red", "could-not-run"
_MOST_TRIES, _MOST_WITH_NO_CHECK = 40, 4
_TIMEOUT = 300
_ASSIGNED = re.compile(r"(?m)^[ \t]*(\w+)[ \t]*[=:]").findall


class Ability(NamedTuple):
    how: str
    detail: str = ""

    @property
    def is_shown(self) -> bool:
        return self.how not in (NEVER_RED, COULD_NOT_RUN)


class Mutant(NamedTuple):
    order: tuple[int, ...]
    says: str
    place: tuple[str, int, int]


def sabotage(test: str, edits: Edits, settings: Settings) -> Ability:
    root = edits.change.root
    chosen = {key: setting.value for key, setting in settings.prove.items()}
    timeout = chosen.pop("timeout", _TIMEOUT)
    orders = Orders(files=[file_of(test)], tests=[test], **chosen)
    sound = try_guarded(root, orders._replace(traces=True), timeout)
    if sound.stopped:
        return Ability(COULD_NOT_RUN, f"the guard stopped it when it tried to {sound.stopped}")
    if sound.failures or PASSED not in sound.outcomes.values():
        cause = [failure.message for failure in sound.failures.values()] or sound.problem or ["it was skipped"]
        return Ability(COULD_NOT_RUN, f"it does not pass alone, with a scratch HOME: {' '.join(cause)}")
    source, name = edits.after(file_of(test)), name_in_file(test)
    has_no_check = name in source and not source.checks(name)  # a helper in another file may have one
    mutants = sorted(_mutants(sound, source.names(name), edits))[: _MOST_WITH_NO_CHECK if has_no_check else _MOST_TRIES]
    stopped = None
    for mutant in mutants:
        report = try_guarded(root, orders._replace(mutant=mutant.place), min(timeout, 3 + 3 * sound.seconds))
        if report.caught(test):
            return Ability(SABOTAGE, f"it fails when {mutant.says}")
        stopped = stopped or report.stopped
    if has_no_check:
        return Ability(NEVER_RED, "it makes no check that can fail")
    if stopped:
        return Ability(COULD_NOT_RUN, f"the guard stopped the altered code when it tried to {stopped}")
    if not mutants:
        return Ability(NEVER_RED, "it executes none of the project's Python code, which is all that can be altered")
    return Ability(
        NEVER_RED, f"no check of it failed under {counted(len(mutants), 'alteration')} of the code that it runs"
    )


def _mutants(sound: Report, named: set[str], edits: Edits) -> Iterator[Mutant]:
    """Of what the test executed, and of the constants that it names. What the task changed comes first."""
    executed: dict[str, list[int]] = {}
    for path, line in sound.executed:
        if path.endswith(".py") and not edits.is_test_code(path):
            executed.setdefault(path, []).append(line)
    first_call = {place: number for number, place in enumerate(sound.executed)}
    for path, lines in executed.items():
        if lines == [0] and not _may_define(edits, path, named):
            continue
        changed_lines = edits.lines(path)
        statements = edits.after(path).statements
        qualified = {function.lineno: name for name, function in functions(statements)}
        for line, target in targets(statements).items():
            name = min(binds(target), default="")
            is_function = isinstance(target, FUNCTIONS)
            if not (line in lines if is_function else name in named and not _is_alias(target)):
                continue
            is_changed = not changed_lines.isdisjoint(range(line, (target.end_lineno or line) + 1))
            for number, (says, rank, at, _) in enumerate(alterations(target)):
                is_promising = rank == LIKELY or (rank == ONE_LINE and at in changed_lines)
                closeness = (not is_changed) * 2 + (name not in named)
                # Every function gets its likeliest tries before any gets its last.
                stage = 0 if is_promising and closeness < 3 else 1 if rank == LIKELY or closeness < 3 else 2
                order = (stage, closeness, rank, not is_function, first_call.get((path, line), 0), number)
                yield Mutant(order, f"{path}::{qualified.get(target.lineno, name)} {says}", (path, line, number))


def _may_define(edits: Edits, path: str, names: set[str]) -> bool:
    """Asked of the text, to spare parsing every module that was only imported."""
    return not names.isdisjoint(_ASSIGNED(edits.after(path).text.decode("utf-8", "replace")))


def _is_alias(statement: ast.stmt) -> bool:
    return getattr(statement, "value", None) is None or isinstance(getattr(statement, "value", None), ast.Name)
