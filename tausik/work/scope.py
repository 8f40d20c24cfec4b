"""The scope gate: a task changes only the paths that it declared."""

from tausik.config.schema import COMMIT, TASK_DONE
from tausik.gates.api import FAILED, NOT_APPLICABLE, PASSED, Change, Gate, Result, hookimpl
from tausik.patterns import matches
from tausik.reasons import capped

SCOPE = "scope"


@hookimpl
def tausik_gates() -> list[Gate]:
    return [Gate(SCOPE, check, trigger=(COMMIT, TASK_DONE))]


def check(change: Change) -> Result:
    if not change.scope:
        return Result(NOT_APPLICABLE)
    outside = [path for path in change.paths if not matches(path, change.scope)]
    return Result(FAILED, capped(outside)) if outside else Result(PASSED)
