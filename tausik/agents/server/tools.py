"""The tools. Each gives its arguments to the function that the command of the same name calls."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from tausik.agents.server.arguments import COUNT, FLAG, OBJECT, TEXTS, Parameter, misuse
from tausik.knowledge import decisions, memory
from tausik.knowledge import search as searching
from tausik.knowledge.records import PROVENANCES, TYPES, one_line
from tausik.reasons import capped
from tausik.replies import receipts, records
from tausik.replies import tasks as told
from tausik.replies.reply import Reply
from tausik.replies.status import handed_off, handoff_lines, summary
from tausik.store.ledger import checked_text
from tausik.work import editing, learning, lifecycle, overview, sessions

if TYPE_CHECKING:
    from tausik.work.verifying import Verified

Handler = Callable[..., Reply]
READS, WRITES, OVERWRITES, RUNS_TESTS = "reads", "writes", "overwrites", "runs tests"
FOLDER = "cwd"
_OUTPUT_LINES = 120
# The original's names for arguments -> those of our functions.
_OWN_NAMES = {
    "acceptance": "criteria",
    "acceptance_criteria": "criteria",
    "task_slug": "task",
    "type": "type_",
    "global": "shared",
}


class Tool(NamedTuple):
    handler: Handler
    parameters: dict[str, Parameter]
    kind: str

    @property
    def description(self) -> str:
        return " ".join((self.handler.__doc__ or "").split())

    def __call__(self, root: Path, arguments: dict[str, Any]) -> Reply:
        return self.handler(root, **{_OWN_NAMES.get(name, name): value for name, value in arguments.items()})


TOOLS: dict[str, Tool] = {}


def _tool(kind: str, /, **given: Parameter) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        parameters = {name.removesuffix("_"): parameter for name, parameter in given.items()}
        TOOLS[f"tausik_{handler.__name__}"] = Tool(handler, parameters | {FOLDER: _TEXT}, kind)
        return handler

    return register


_TEXT, _TEXTS, _REQUIRED = Parameter(), Parameter(TEXTS), Parameter(is_required=True)
_GOAL = Parameter(about="What is true when it is done")
_CRITERIA = Parameter(TEXTS, "Acceptance criteria, each one testable")
_SCOPE = Parameter(TEXTS, "All files, folders or globs that it may change, tests included")
_OWNER = Parameter(about="Default: the active task")
_ABOUT = Parameter(TEXTS, "Code that it is about: PATH or PATH::NAME")
_GLOBAL = Parameter(FLAG, "Store it for all projects instead")
_FIELDS = {
    "title": _TEXT,
    "goal": _GOAL,
    "acceptance_criteria": _CRITERIA,
    "scope_paths": _SCOPE,
    "relevant_files": _TEXTS,
    "complexity": Parameter(choices=("simple", "medium", "complex")),
    **dict.fromkeys(("story", "role", "stack", "defect_of", "scope", "scope_exclude", "rollback_plan"), _TEXT),
    "plan": Parameter(TEXTS, "Steps; all must be done before it closes"),
}


@_tool(READS)
def status(root: Path) -> Reply:
    """Call first: the active task, tasks ready to start, and the last handoff. If you work in another git worktree
    than the one you were started in, give its absolute path as cwd to every tool."""
    reply, handoff = summary(overview.status(root)), sessions.last_handoff(root)
    return reply._replace(lines=[*reply.lines, *(handoff_lines(handoff) if handoff else ())])


@_tool(
    WRITES,
    title=_REQUIRED,
    slug=_TEXT,
    goal=_GOAL,
    acceptance=_CRITERIA,
    scope_paths=_SCOPE,
    story=_TEXT,
    role=_TEXT,
    stack=_TEXT,
    defect_of=Parameter(about="The task whose fault it mends"),
    start=Parameter(FLAG, "Start it at once; needs goal and acceptance"),
)
def task_quick(root: Path, start: bool = False, **fields: Any) -> Reply:
    """Create a task. Edit files only while one is started."""
    if start:
        return told.started(root, lifecycle.add_and_start(root, **fields))
    return told.said(editing.add(root, **fields), "Added")


@_tool(OVERWRITES, slug=_REQUIRED, **{name: field._replace(clears=True) for name, field in _FIELDS.items()})
def task_update(root: Path, slug: str, **fields: Any) -> Reply:
    """Change a task. Give only what changes: a list is replaced whole, and an empty value clears a field."""
    if not fields:
        raise misuse("no field is given", "Give a field to change.")
    return told.said(editing.update(root, slug, **fields), "Updated")


@_tool(WRITES, slug=_REQUIRED)
def task_start(root: Path, slug: str) -> Reply:
    """Start or resume a task, and get the memory that bears on it."""
    return told.started(root, lifecycle.start(root, slug))


@_tool(READS, slug=_REQUIRED)
def task_show(root: Path, slug: str) -> Reply:
    """A task with its criteria, plan, journal and relevant memory."""
    return told.in_full(root, slug)


@_tool(
    WRITES, slug=_REQUIRED, message=_REQUIRED, step=Parameter(COUNT, "Also mark this step of the plan as done, from 1")
)
def task_log(root: Path, slug: str, message: str, step: int = 0) -> Reply:
    """Add a line to a task's journal."""
    checked_text("message", message)  # before the step is marked
    steps = told.steps_of(editing.finish_step(root, slug, step)) if step else []
    editing.log(root, slug, message)
    reply = told.logged(slug)
    return reply._replace(lines=[*reply.lines, *steps])


@_tool(WRITES, slug=_REQUIRED, reason=_REQUIRED)
def task_block(root: Path, slug: str, reason: str) -> Reply:
    """Put aside a task that cannot go on. tausik_task_start resumes it."""
    return told.said(lifecycle.block(root, slug, reason), "Blocked")


@_tool(RUNS_TESTS, task_slug=Parameter(about="Refuse unless this is the active task"))
def verify(root: Path, task: str | None = None) -> Reply:
    """Run the tests that the changes can affect, and the gates. On still-running, repeat the same call."""
    from tausik.work import verifying  # only a job's process needs it

    verified = verifying.verify(root, task, captured=True)
    return Reply(None, list(_verdict(verified)), is_failure=not verified.passed)


@_tool(
    RUNS_TESTS,
    slug=_REQUIRED,
    evidence=Parameter(TEXTS, 'For each criterion: "AC-1: tests/test_x.py::test_y", or "AC-2: manual: WHAT YOU DID"'),
    waive=Parameter(TEXTS, "Codes of refusal to let pass; the receipt shows them"),
    because=Parameter(TEXTS, "Why, one for each waive"),
    evidence_json=Parameter(OBJECT, is_listed=False),
    ac_verified=Parameter(FLAG, is_listed=False),
)
def task_done(
    root: Path,
    slug: str,
    evidence: Sequence[str] = (),
    waive: Sequence[str] = (),
    because: Sequence[str] = (),
    evidence_json: str | None = None,
    ac_verified: bool = False,  # a claim, where we want proof
) -> Reply:
    """Close a task and sign its receipt, if every cited test passes and is able to fail. Otherwise gives each reason
    with its fix. On still-running, repeat the same call."""
    from tausik.work import closing  # only a job's process needs it
    from tausik.work.evidence import from_json

    if len(waive) != len(because):
        raise misuse("waive and because differ in length", "Give one because for each waive.")
    cited = [*evidence, *(from_json(evidence_json) if evidence_json else ())]
    return receipts.closed("Closed", closing.close(root, slug, cited, dict(zip(waive, because, strict=True))), root)


@_tool(
    READS,
    query=_REQUIRED,
    scope=Parameter(choices=tuple(searching.SCOPES)),
    limit=Parameter(COUNT),
    full=Parameter(FLAG, "Give memories and decisions whole"),
)
def search(root: Path, query: str, scope: str = "all", limit: int = 0, full: bool = False) -> Reply:
    """Search tasks, journals, memory and decisions. Do so before you choose an approach."""
    return records.found(searching.search(root, query, scope, limit or 10), whole_from=root if full else None)


@_tool(
    WRITES,
    type=Parameter(about=", ".join(TYPES), is_required=True),
    title=_REQUIRED,
    content=_REQUIRED,
    tags=_TEXTS,
    about=_ABOUT,
    provenance=Parameter(about=", ".join(PROVENANCES)),
    task_slug=_OWNER,
    global_=_GLOBAL,
)
def memory_add(root: Path, **given: Any) -> Reply:
    """Record what later work should know and the code does not say."""
    return records.written("Recorded", memory.add(root, **given))


@_tool(
    WRITES,
    decision=_REQUIRED,
    rationale=_TEXT,
    rejected=Parameter(TEXTS, 'Each "OPTION :: WHY NOT"'),
    supersedes=Parameter(COUNT, "The decision that it replaces; needs because"),
    because=_TEXT,
    about=_ABOUT,
    task_slug=_OWNER,
    global_=_GLOBAL,
)
def decide(root: Path, decision: str, supersedes: int = 0, **given: Any) -> Reply:
    """Record a decision."""
    return records.written("Recorded", decisions.decide(root, decision, supersedes=supersedes or None, **given))


@_tool(WRITES, approach=_REQUIRED, reason=_REQUIRED, tags=_TEXTS, about=_ABOUT, task_slug=_OWNER)
def dead_end(root: Path, **given: Any) -> Reply:
    """Record an approach that failed, and why, before you undo it."""
    return records.written("Recorded", learning.dead_end(root, **given))


@_tool(
    OVERWRITES,
    handoff=Parameter(OBJECT, 'Such as {"completed": [], "next_steps": [], "warnings": []}', is_required=True),
)
def session_handoff(root: Path, handoff: str) -> Reply:
    """Before you stop, leave what the next session needs. Replaces this session's earlier handoff."""
    return handed_off(sessions.hand_off(root, handoff))


def _verdict(verified: "Verified") -> Iterator[str]:
    """pytest's own output is of use only where something failed."""
    counts = ", ".join(f"{count} {outcome}" for outcome, count in sorted((verified.tests or {}).items()))
    run = f" (verify #{verified.run}): {counts or 'no tests'}" if verified.run else ": no run was recorded"
    yield f"{'Passed' if verified.passed else 'Failed'}{run}"
    if verified.gates:
        yield "Gates: " + ", ".join(f"{gate['gate']} {gate['outcome']}" for gate in verified.gates)
    yield from capped([f"Red: {test}: {one_line(why, 200)}" for test, why in (verified.failures or {}).items()])
    output = [line.expandtabs() for line in (verified.output or "").splitlines() if line.strip()]
    if verified.passed:
        yield from (line for line in output if line.startswith("tausik:"))
    else:
        yield from ("The end of pytest's output:", *output[-_OUTPUT_LINES:])
