"""`tausik check --run`: proves the head's content here, and runs the cited tests again."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tausik.errors import TausikError
from tausik.gates.api import Change
from tausik.git.content import of_work_tree
from tausik.git.ranges import Range
from tausik.proof import receipts
from tausik.proof.launch import run_pending
from tausik.proof.runs import last_run, outcomes
from tausik.proof.suites import FAILED, PASSED, Suite, by_function, file_of, function_of, is_live
from tausik.reasons import capped
from tausik.store.home import write_whole
from tausik.store.ledger import now
from tausik.work import rules
from tausik.work.committed import CommitInquiry
from tausik.work.findings import ERROR, NOTICE, WARNING, Finding, Receipt
from tausik.work.statement import environment

_GONE = "gone"


class Rerun:
    def __init__(self, change: Change, span: Range, found: Sequence[Receipt], key: Ed25519PrivateKey | None) -> None:
        self._span, self._key = span, key
        self._inquiry = inquiry = CommitInquiry(change)
        suite, reasons = inquiry.suite, [*rules.proof(inquiry), *inquiry.left_out()]
        self.is_proven = not reasons
        self.suite = dict(Counter(outcome or "pending" for outcome in suite.outcomes.values()))
        self.lost = inquiry.losses.lost if suite.is_complete and not inquiry.past.problem else None
        cited = list(dict.fromkeys(test for receipt in found for test in receipt.cited))
        again = _run_again(change.root, cited, suite) if suite.is_complete else {}
        self.receipts = [one._replace(rerun={test: again[test] for test in one.cited if again}) for one in found]
        self.findings = [*(Finding(ERROR, *reason) for reason in reasons), *self._of_citations()]
        if inquiry.old_reds:
            message = "these tests are red at the range's start too"
            self.findings.append(Finding(NOTICE, "red-at-baseline", message, details=capped(inquiry.old_reds)))
        for verdict in (verdict for verdict in inquiry.verdicts if not verdict.is_fine and not verdict.blocks):
            message = f"the gate {verdict.gate}, which only warns: {verdict.outcome}"
            self.findings.append(Finding(WARNING, "gate-warned", message, details=verdict.details))

    def sign(self) -> str | None:
        """It says what was run here, and nothing that it only read in a receipt."""
        if self._key is None:
            return None
        inquiry, content = self._inquiry, self._inquiry.change.content
        statement = {
            "signedAt": now(),
            "range": {"base": self._span.base, "head": self._span.end},
            "receipts": {one.blob: {"task": one.slug, "tests": one.rerun} for one in self.receipts},
            "suite": self.suite,
            "gates": [dict(zip(("name", "severity", "outcome"), one, strict=False)) for one in inquiry.verdicts],
            "environment": environment(),
        }
        file = receipts.receipt_path(content.root, f"checks/{content.id[:16]}")
        write_whole(file, receipts.sign(content.id, statement, self._key, receipts.CHECK))
        return os.path.relpath(file, content.root).replace(os.sep, "/")

    def _of_citations(self) -> Iterator[Finding]:
        for receipt in self.receipts:
            for test, outcome in receipt.rerun.items():
                if outcome != PASSED:
                    is_excused = outcome != FAILED and self._is_answered(test, receipt)
                    message = (
                        f"{test}, which {receipt.slug} cites, {'failed' if outcome == FAILED else f'is {outcome}'}"
                    )
                    fix = f"Make it pass, or run `tausik task reprove {receipt.slug}` with other evidence."
                    yield Finding(WARNING if is_excused else ERROR, "bad-citation", message, fix, file=file_of(test))

    def _is_answered(self, test: str, citing: Receipt) -> bool:
        """A trusted close answers for the tests that it renamed or left out: of this content, or of the test's file."""
        last, path = self.receipts[-1], file_of(test)
        now = receipts.own_files(self._inquiry.change.content, [path]).items()
        later = self.receipts[self.receipts.index(citing) + 1 :]
        trusted = (one.closure for one in later if one.closure and one.status != receipts.UNKNOWN_SIGNER)
        is_answered = last.status == receipts.VALID or any(now <= closure["files"].items() for closure in trusted)
        return is_answered and citing.status != receipts.UNKNOWN_SIGNER


def rerun(change: Change, span: Range, found: Sequence[Receipt], key: Ed25519PrivateKey | None) -> Rerun:
    root, head = change.root, change.content
    if unlike := [
        path for path in of_work_tree(root).differences(head) if path in head.files and not (root / path).is_dir()
    ]:
        message = f"--run needs the range's end checked out, and these differ: {', '.join(capped(unlike, 5))}"
        raise TausikError(
            "not-checked-out", message, f"Commit or stash your edits, or run `git checkout {span.end[:12]}`."
        )
    return Rerun(change, span, found, key)


def _run_again(root: Path, cited: Sequence[str], suite: Suite) -> dict[str, str]:
    """A test that is named runs, whatever the cache holds."""
    functions = by_function(suite.outcomes)
    known = dict.fromkeys(
        name for name in map(function_of, cited) if any(map(is_live, functions.get(name, {}).values()))
    )
    if known:
        earlier, done = last_run(root), run_pending(root, *(f"./{name}" for name in known))
        run = last_run(root)
        if run is None or run == earlier:
            raise TausikError(
                "not-proven", f"the cited tests did not run: {' '.join(done.tail(3))}", "Run `tausik verify`."
            )
        fresh = by_function({test: one.outcome for test, one in outcomes(root, run.id).items() if one.ran})
        functions |= {name: fresh.get(name, {name: FAILED}) for name in known}

    def outcome_of(test: str) -> str:
        cases = functions.get(function_of(test), {})
        found = {str(outcome) for case, outcome in cases.items() if test in (case, function_of(case))}
        return next((one for one in (FAILED, PASSED) if one in found), min(found, default=_GONE))

    return {test: outcome_of(test) for test in cited}
