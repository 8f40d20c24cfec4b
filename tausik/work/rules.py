"""The reasons for which a close is refused."""

import shlex
from collections.abc import Iterator, Mapping, Sequence

from tausik.gates.verdicts import blocked_by
from tausik.proof.sabotage import COULD_NOT_RUN, NEVER_RED, Ability
from tausik.proof.suites import PASSED
from tausik.reasons import Reason, capped, counted
from tausik.work import scope
from tausik.work.evidence import Support
from tausik.work.inquiry import Inquiry
from tausik.work.tasks import ACTIVE, BLOCKED, Task

WAIVABLE = (
    *("no-evidence", "bad-citation", "manual-only", NEVER_RED, COULD_NOT_RUN),
    *("suite-shrank", "out-of-scope", "settings-weakened"),
)
_REDS_SHOWN = 10
_BY_HAND = "break the code yourself, see an assertion of the test fail under `pytest --tausik`, and undo the break"


def readiness(task: Task, waits_for: Sequence[str]) -> Iterator[Reason]:
    slug = task.slug
    if task.status == BLOCKED:
        yield Reason("not-started", f"the task is blocked: {task.reason}", f"Run `tausik task unblock {slug}`.")
    elif task.status != ACTIVE or task.claimed_by is None:
        state = "is claimed by no worktree" if task.status == ACTIVE else "was never started"
        yield Reason("not-started", f"the task {state}", f"Run `tausik task start {slug}`.")
    if steps := [f"{number}. {step['step']}" for number, step in enumerate(task.plan, 1) if not step["done"]]:
        fix = f"Do each, and run `tausik task step {slug} NUMBER`."
        yield Reason("plan-unfinished", f"the plan has {counted(len(steps), 'open step')}", fix, steps)
    if waits_for:
        yield Reason("dependency-unfinished", f"the task waits for {', '.join(waits_for)}", "Close those first.")


def proof(inquiry: Inquiry) -> Iterator[Reason]:
    if inquiry.needs_tests:
        yield from tests(inquiry)
    yield from blocked_by(inquiry.verdicts)


def citations(task: Task, supports: Sequence[Support], inquiry: Inquiry) -> Iterator[Reason]:
    numbered = list(enumerate(supports, 1))
    if bare := [number for number, support in numbered if not any(support)]:
        details = [f"AC-{number}: {task.criteria[number - 1]}" for number in bare]
        written = inquiry.edits.tests
        details += [f"The task added or changed: {', '.join(capped(written, 10))}"] if written else []
        command = _ready_command(task, supports, written)
        yield Reason("no-evidence", "a criterion cites nothing", f"Check the pairing, and run: {command}", details)
    # With no complete run, every citation would look bad.
    problems = [f"AC-{number}: {problem}" for number, support in numbered for problem in support.problems]
    if problems and (inquiry.suite.is_complete or not inquiry.needs_tests):
        fix = "Cite a test that passes. `pytest --collect-only -q` lists the ids."
        yield Reason("bad-citation", "a cited test did not pass on this content", fix, problems)
    is_manual_only = any(one.manual for one in supports) and not any(one.tests or one.problems for one in supports)
    if is_manual_only and (code := inquiry.edits.source_code):
        fix = "Write a test, and cite it for at least one criterion."
        yield Reason("manual-only", "source code changed, and all the evidence is manual", fix, capped(code))


def abilities(found: Mapping[str, Ability]) -> Iterator[Reason]:
    def lines(how: str) -> list[str]:
        return [f"{test}: {ability.detail}" for test, ability in found.items() if ability.how == how]

    if lines(NEVER_RED):
        fix = f"Make it check a result of the real code. If it does: {_BY_HAND}."
        yield Reason(NEVER_RED, "a cited test has not been shown able to fail", fix, lines(NEVER_RED))
    if lines(COULD_NOT_RUN):
        fix = f"Allow what it needs as `programs` or `addresses` in [tool.tausik.prove], or {_BY_HAND}."
        yield Reason(COULD_NOT_RUN, "a cited test could not be sabotaged safely", fix, lines(COULD_NOT_RUN))


def shrinkage(inquiry: Inquiry) -> Iterator[Reason]:
    if inquiry.suite.is_complete:
        fix = "Put back what was lost."
        if lost := inquiry.losses.lost:
            yield Reason("suite-shrank", "the suite has shrunk since the baseline", fix, capped(lost))
        elif problem := inquiry.past.problem:
            message = "the suite may have shrunk: pytest did not run on the baseline"
            yield Reason("suite-shrank", message, "Check that no test was lost.", problem)


def bounds(task: Task, inquiry: Inquiry) -> Iterator[Reason]:
    yield from scope.breach(task, inquiry.verdicts)
    if weakened := inquiry.weakened_meanwhile:
        yield Reason("settings-weakened", "TAUSIK's settings were weakened during the task", "Put them back.", weakened)


def tests(inquiry: Inquiry) -> Iterator[Reason]:
    suite, old = inquiry.suite, set(inquiry.old_reds)
    reds = [(test, failure) for test, failure in suite.failures.items() if test not in old]
    if reds:
        details = []
        for test, failure in reds[:_REDS_SHOWN]:
            details += [test, *(f"  {line}" for line in (failure.message or failure.error or "").splitlines()[:8])]
        details += [f"... and {len(reds) - _REDS_SHOWN} more"] if reds[_REDS_SHOWN:] else []
        fix = "Make `pytest --tausik` pass."
        if rebuilt := inquiry.past.rebuilt:
            fix += f" If it failed before {rebuilt[0]} changed, show that: build the baseline, and run it there."
        yield Reason("tests-red", f"{counted(len(reds), 'test')} failed", fix, details)
    elif inquiry.restless:
        fix = "Have git ignore the files that the tests write, and do not edit during a run."
        yield Reason("not-proven", "files changed while the tests ran", fix, capped(inquiry.restless))
    elif inquiry.unproven:
        cause, _, fix = inquiry.unproven.partition(". ")
        yield Reason("not-proven", "the tests did not run on this content", f"{fix or 'Try again'}.", [cause])
    elif not suite.is_complete:
        fix = "Put right what these lines say. `tausik verify` shows all of pytest's output."
        yield Reason("not-proven", "pytest gave no result for the whole suite on this content", fix, inquiry.output)
    elif inquiry.needs_a_pass and not suite.count(PASSED):
        yield Reason("not-proven", "no test passed, and that is not green", "Write a test.")


def _ready_command(task: Task, supports: Sequence[Support], written: Sequence[str]) -> str:
    """The task's tests are dealt to the criteria in order. The last criterion takes what is left."""
    cited = {test for support in supports for test in support.tests}
    spare = [test for test in written if test not in cited]
    last_bare = max(number for number, support in enumerate(supports, 1) if not any(support))
    words = ["tausik", "task", "done", task.slug]
    for number, support in enumerate(supports, 1):
        texts = [*support.tests, *(f"manual: {text}" for text in support.manual)]
        if not texts:
            taken = 5 if number == last_bare else 1
            texts, spare = spare[:taken] or [*written[-1:]] or ["NODEID"], spare[taken:]
        words += [word for text in texts for word in ("--evidence", f"AC-{number}: {text}")]
    return shlex.join(words)
