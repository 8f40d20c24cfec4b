"""When an agent stops: records the usage that its host reports, and says once if the task is red or unproven."""

from pathlib import Path
from typing import TYPE_CHECKING

from tausik.agents import notes
from tausik.agents.calls import Call
from tausik.hosts.declaration import PLUGIN, STOP
from tausik.reasons import capped, counted
from tausik.work import tasks, usage

if TYPE_CHECKING:
    from tausik.gates.change import Change
    from tausik.proof.suites import Suite


def notice(root: Path, call: Call) -> str | None:
    if call.host.style == PLUGIN:
        _record_usage(root, call)
    is_aborted = call.payload.get("status", "completed") != "completed"
    if is_aborted or call.payload.get("stop_hook_active") or call.payload.get("loop_count"):
        return None
    task = tasks.active(root)
    if task is None:
        return None
    content, problem = _problem(root, task)
    if not problem or notes.load(root, STOP, call.session) == (note := {content: problem}):
        return None
    notes.save(root, STOP, call.session, note)
    return f"TAUSIK: the task {task.slug} {problem} If you stop here, tell the user so. This is said once."


def _problem(root: Path, task: tasks.Task) -> tuple[str, str | None]:
    """The content's id, and what keeps it from being proven, by the record alone: nothing is run."""
    from tausik.config.settings import load_settings
    from tausik.gates.verdicts import TESTS
    from tausik.proof.suites import suite_on
    from tausik.selection.edges import printable
    from tausik.work.baselines import change_of

    change = change_of(root, task)
    suite, switch = suite_on(root, change.content.id), load_settings(root).gates.get(TESTS, {}).get("enabled")
    if not change.paths or (not suite and switch and not switch.value):
        return change.content.id, None
    if not suite or not (suite.is_complete or suite.failures):
        return change.content.id, "is unproven: the suite has not run on its present content. Run tausik_verify."
    reds = _newly_red(change, suite) if suite.failures else []
    reds += [f"the gate {verdict.gate}" for verdict in suite.run.gates or () if verdict.blocks]
    names = ", ".join(printable(name[:200]) for name in capped(reds, 5))
    return change.content.id, f"is red, with {counted(len(reds), 'failure')}: {names}." if reds else None


def _newly_red(change: "Change", suite: "Suite") -> list[str]:
    from tausik.proof.edits import Edits  # these bring in the parser and the selector
    from tausik.proof.past import recorded_past

    edits = Edits(change, suite)
    past = recorded_past(edits)
    return [test for test, failure in suite.failures.items() if not (past and past.excuses(test, failure, edits))]


def _record_usage(root: Path, call: Call) -> None:
    """Only the plugins are given each message's tokens. These hosts write zeros where the provider gave no count."""
    for message in call.payload.get("usage") or ():
        tokens = message.get("tokens") or {}
        cached = sum((tokens.get("cache") or {}).values())
        read, written = tokens.get("input", 0) + cached, tokens.get("output", 0) + tokens.get("reasoning", 0)
        if read or written:
            amounts = usage.Amounts(read, written)
            usage.record(root, amounts, key=message["id"], source=call.host.name, model=message.get("model"))
