"""What the terminal says about a run."""

from __future__ import annotations

from tausik.gates.verdicts import PASSED, PROVES_NOTHING
from tausik.proof.sessions import SessionRecord
from tausik.selection.edges import printable, render


def line(record: SessionRecord) -> str:
    ran = len(record.started_tests)
    reused, saved = record.spared
    if record.fault:
        return printable(f"tausik: {ran} ran, and nothing is stored, after a fault in tausik itself: {record.fault}")
    note = ""
    if record.mode == "all":
        counts, missed = f"{ran} ran", len(record.misses)
        note = f"selection would have missed {missed} of the failures" if missed else "selection missed nothing"
        note = f"no result to audit: {record.first_cause}" if record.plan.everything else note
    elif record.everything or (record.plan.everything and record.mode == "select"):
        counts, note = f"{ran} ran, 0 reused", record.everything or record.first_cause
    elif record.mode == "since":
        counts = f"{ran} ran, {len(record.spared_files)} unaffected test files left out"
    else:
        counts = f"{ran} ran, {reused} reused, {saved:.1f}s saved"
        note = "nothing to run" if reused and not ran and not record.failed else ""
    if record.blind_spot:
        note = f"some tests will run after any change, since recording them failed; {record.blind_spot}"
    if record.shard:
        counts += f", {record.for_other_shards} left to other shards"
    return printable(f"tausik: {counts} ({note})" if note else f"tausik: {counts}")


def details(record: SessionRecord, *, explain: bool) -> list[str]:
    lines = []
    for chain, tests in record.reasons.items() if explain else ():
        lines += [printable(f"tausik: why {nodeid} ran") for nodeid in tests]
        lines += [f"  {edge}" for edge in render(chain)]
    lines += [printable(f"tausik: MISSED by selection, and always run from now on: {name}") for name in record.misses]
    return lines


def gates(record: SessionRecord) -> list[str]:
    if record.judged is None:
        return []
    _, verdicts, moved, outdated = record.judged
    lines = []
    for verdict in verdicts:
        if not verdict.is_fine:
            lines.append(
                f"tausik: gate {verdict.gate}: {verdict.outcome}, which {'BLOCKS' if verdict.blocks else 'only warns'}"
            )
            lines += [f"  {detail}" for detail in verdict.details]
    if passed := [verdict.gate for verdict in verdicts if verdict.outcome == PASSED]:
        lines.append(f"tausik: gates passed: {', '.join(passed)}")
    if twin := next((name for name in moved if name in record.twins), None):
        where = f"{twin} was imported from {record.twins[twin]}, where it differs"
        lines.append(f"{PROVES_NOTHING}{where}. Give this checkout an environment of its own")
    elif outdated:
        lines.append(PROVES_NOTHING + outdated)
    elif moved:
        how = (
            "changed during it, or differ on a worker"
            if any(one.is_remote for one in record.reports)
            else "changed during it"
        )
        lines.append(f"{PROVES_NOTHING}files {how}: {', '.join(moved[:5])}")
    return list(map(printable, lines))
