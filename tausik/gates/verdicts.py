"""What came of a gate. The pytest process imports this, so it stays light."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tausik.config.schema import BLOCK
from tausik.reasons import Reason

PASSED, FAILED, NOT_APPLICABLE, COULD_NOT_RUN = OUTCOMES = ("passed", "failed", "not-applicable", "could-not-run")
TESTS = "tests"  # pytest itself is this gate's check
SCOPE = "scope"  # this gate has a reason of its own, which can be waived
INSIDE_GATE = "TAUSIK_INSIDE_GATE"  # a command that starts `pytest --tausik` must not start the gates again
PROVES_NOTHING = "tausik: this run proves no content, since "  # pytest says it, and whoever started pytest passes it on


class Verdict(NamedTuple):
    gate: str
    severity: str
    outcome: str
    details: Sequence[str] = ()
    reused: bool = False

    @property
    def is_fine(self) -> bool:
        return self.outcome in (PASSED, NOT_APPLICABLE)

    @property
    def blocks(self) -> bool:
        return self.severity == BLOCK and not self.is_fine


def blocked_by(verdicts: Iterable[Verdict]) -> Iterator[Reason]:
    for verdict in verdicts:
        if verdict.blocks and verdict.gate != SCOPE:
            fix = "Put that right. `tausik gates list` shows how the gate is set."
            yield Reason("gate-blocked", f"the gate {verdict.gate}: {verdict.outcome}", fix, verdict.details)
