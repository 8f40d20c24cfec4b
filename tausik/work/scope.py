"""The scope gate: a task changes only the paths that it declared."""

import posixpath
from collections.abc import Iterable, Iterator
from contextlib import suppress

from tausik.config.schema import COMMIT, TASK_DONE
from tausik.errors import TausikError
from tausik.gates.api import FAILED, NOT_APPLICABLE, PASSED, Change, Gate, Result, hookimpl
from tausik.gates.parity import HOST_FILES
from tausik.gates.verdicts import SCOPE, Verdict
from tausik.patterns import matches
from tausik.reasons import Reason, capped
from tausik.work.tasks import Task


@hookimpl
def tausik_gates() -> list[Gate]:
    return [Gate(SCOPE, check, trigger=(COMMIT, TASK_DONE), reads_only_changed=True)]


def check(change: Change) -> Result:
    if not change.scope:
        return Result(NOT_APPLICABLE)
    outside = [path for path in change.paths if not matches(path, change.scope) and not _is_inits(change, path)]
    return Result(FAILED, capped(outside)) if outside else Result(PASSED)


def breach(task: Task, verdicts: Iterable[Verdict]) -> Iterator[Reason]:
    for verdict in verdicts:
        if verdict.blocks and verdict.gate == SCOPE:
            fix = f"Undo those changes, or widen the scope: `tausik task update {task.slug} --scope-paths ...`."
            message = f"files changed outside the scope, {' '.join(task.scope_paths)}"
            yield Reason("out-of-scope", message, fix, verdict.details)


def _is_inits(change: Change, path: str) -> bool:
    """The first task may start before the hooks and the hosts' files that `tausik init` added are committed."""
    if matches(path, HOST_FILES):
        from tausik.hosts.deployment import is_generated  # brings in a TOML editor

        return is_generated(change.root, path, change.baseline.committed_text(path) or b"")
    if posixpath.basename(path) != ".pre-commit-config.yaml" or not (change.root / path).is_file():
        return False
    from tausik.config.hooks import without_ours  # brings in a YAML parser

    before, after = change.baseline.committed_text(path) or b"", (change.root / path).read_bytes()
    with suppress(TausikError):
        return without_ours(after).split() == before.split()
    return False
