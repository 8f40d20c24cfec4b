"""`tausik check`: holds a range of commits to its receipts. Unless it runs the tests, it needs git alone."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from tausik.config.settings import merge, project_tier
from tausik.errors import TausikError
from tausik.gates.api import Change
from tausik.gates.registry import declared
from tausik.gates.weakening import weakenings
from tausik.git import messages, ranges
from tausik.git.content import Content, blobs, of_commit
from tausik.git.ranges import Range
from tausik.proof import keys, receipts
from tausik.proof.losses import lost_by_reading
from tausik.proof.receipts import ALTERED, OTHER_CONTENT, UNKNOWN_SIGNER, VALID, Checked
from tausik.proof.signings import LARGEST, changed_receipts
from tausik.reasons import capped, counted
from tausik.store.home import HOME_NAME, KEYS, RECEIPTS
from tausik.work import scope
from tausik.work.findings import ERROR, NOTICE, WARNING, Finding, Receipt, notes_on
from tausik.work.links import DONE
from tausik.work.rerunning import Rerun, rerun

_FOLDER = f"{HOME_NAME}/{RECEIPTS}"
_OR_RUN = "Add --run, or run `tausik task reprove SLUG` and commit the new receipt."


class Report(NamedTuple):
    passed: bool
    base: str | None
    head: str
    content: str
    proven_by: str | None  # a receipt's file, or "--run"
    receipts: list[Receipt]  # oldest first
    changed_after_receipt: list[str] | None  # None if the range has no receipt
    findings: list[Finding]
    suite: dict[str, int] | None  # by outcome, under --run
    signed: str | None  # the file that holds this check's own signature


def check(root: Path, text: str, *, run: bool) -> Report:
    key = keys.take_from_environment()  # before any code of the project runs
    span = ranges.parse(root, text)
    start, base, head = (of_commit(root, commit) for commit in span)
    change, trusted = Change(head, base, head.differences(base)), keys.trusted_in(start)
    carriers = ranges.touching(root, span, root / _FOLDER)
    shared = head.shared_in(RECEIPTS)
    fresh, redacted = changed_receipts(head, base)
    fresh |= {name: redacted[name] for name, one in _checked(redacted, head, trusted).items() if one.status == ALTERED}
    checked = _checked(fresh, head, trusted)
    if not any(one.status == VALID for one in checked.values()):  # an older receipt may be for just this content
        older = _checked({name: blob for name, blob in shared.items() if name not in fresh}, head, trusted)
        checked |= {name: one for name, one in older.items() if one.status == VALID}
    found = _receipts({name: one for name, one in checked.items() if name in fresh}, shared, carriers)
    ran = rerun(change, span, found, key) if run else None
    found = ran.receipts if ran else found
    vouched = {blob for one in checked.values() if one.status == VALID and one.check for blob in one.check["receipts"]}
    changed, proof = _changed_after(found, head, carriers), _proof(checked, found)
    if ran:
        against, proof = ran.findings, "--run" if ran.is_proven else None
    else:
        against = [*([] if proof else [_unproven(found, changed)]), *([] if vouched else _new_reds(found, base))]
        proof = None if against else proof
    findings = [
        *_of_receipts(found, vouched, was_run=run),
        *_missing_receipts(root, span, base, head),
        *against,
        *_of_keys(base, head, trusted),
        *_of_change(change, ran),
        *(note for receipt in found for note in notes_on(receipt)),
    ]
    passed = not any(finding.level == ERROR for finding in findings)
    signed = ran.sign() if ran and passed else None
    findings.sort(key=lambda finding: (ERROR, WARNING, NOTICE).index(finding.level))
    return Report(
        passed, span.base, span.end, head.id, proof, found, changed, findings, ran.suite if ran else None, signed
    )


def _checked(files: dict[str, str], head: Content, trusted: keys.Trusted) -> dict[str, Checked]:
    wanted = {name: blob for name, blob in files.items() if name.endswith(".json")}
    texts = blobs(head.root, wanted.values(), LARGEST)
    return {name: receipts.judge(texts[blob], head, trusted) for name, blob in wanted.items()}


def _receipts(checked: dict[str, Checked], shared: dict[str, str], carriers: dict[str, str]) -> list[Receipt]:
    found = []
    for name, one in checked.items():
        slug = name.removesuffix(".json")
        if one.closure and one.closure["task"]["slug"] != slug:
            one = Checked(ALTERED, f"it is the receipt of {one.closure['task']['slug']}, under another name")
        if not one.check:
            found.append(Receipt(slug, f"{_FOLDER}/{name}", shared[name], *one[:5], {}))
    age = {commit: place for place, commit in enumerate(dict.fromkeys(carriers.values()))}

    def order(receipt: Receipt) -> Any:
        signed_at = receipt.closure["signedAt"] if receipt.closure else ""
        return -age.get(carriers.get(receipt.file, ""), 0), signed_at, receipt.status == VALID

    return sorted(found, key=order)


def _proof(checked: dict[str, Checked], found: list[Receipt]) -> str | None:
    """An earlier receipt cannot stand in for the last one, whose work may not have been committed."""
    last = next((receipt.file for receipt in reversed(found) if receipt.closure), None)
    valid = {f"{_FOLDER}/{name}": one for name, one in checked.items() if one.status == VALID}
    return next((file for file, one in valid.items() if one.check or last in (None, file)), None)


def _new_reds(found: list[Receipt], base: Content) -> list[Finding]:
    """A close excuses what was red when its task began, which a commit earlier in the range may have broken."""
    closures = [one.closure for one in found if one.closure and one.status != UNKNOWN_SIGNER]
    old = {test for one in closures if one["baseline"]["content"] == base.id for test in one["redAtBaseline"]}
    if reds := [test for one in closures[-1:] for test in one["redAtBaseline"] if test not in old]:
        message = "the last receipt has red tests, and none shows that they were red at the range's start"
        return [Finding(ERROR, "tests-red", message, "Make them pass, or add --run.", reds)]
    return []


def _changed_after(found: list[Receipt], head: Content, carriers: dict[str, str]) -> list[str] | None:
    """As far as can be told: after a rebase, the content that the receipt names is in no commit."""
    last = next((receipt for receipt in reversed(found) if receipt.closure), None)
    if last is None or last.closure is None or last.content == head.id:
        return last and []
    carrier = of_commit(head.root, carriers[last.file]) if last.file in carriers else head
    return sorted({*head.differences(carrier), *receipts.edited_since(last.closure, head)})


def _of_receipts(found: Iterable[Receipt], vouched: set[str], *, was_run: bool) -> Iterator[Finding]:
    for receipt in found:
        slug, file = receipt.slug, receipt.file
        if receipt.status == ALTERED:
            fix = f"Restore it from git, or run `tausik task reprove {slug}`."
            yield Finding(
                ERROR, "receipt-altered", f"the receipt of {slug} is altered: {receipt.message}", fix, file=file
            )
        elif receipt.status == UNKNOWN_SIGNER:
            level = WARNING if was_run or receipt.blob in vouched else ERROR
            message = (
                f"the receipt of {slug} is signed by {receipt.signer}, a key that the range's start does not trust"
            )
            yield Finding(
                level, "unknown-signer", message, "Until that key is merged, --run stands in for it.", file=file
            )
        elif receipt.status == OTHER_CONTENT:
            yield Finding(
                NOTICE, "other-content", f"the receipt of {slug} is for other content: {receipt.message}", file=file
            )


def _missing_receipts(root: Path, span: Range, base: Content, head: Content) -> Iterator[Finding]:
    marked = {f"{slug}.json" for *_, slugs in messages.with_trailer(root, DONE, *span.limits) for slug in slugs}
    marked.update(
        base.shared_in(RECEIPTS),
        (file.removeprefix(f"{_FOLDER}/") for file in ranges.touching(root, span, root / _FOLDER)),
    )
    reverted = ranges.touching(root, span, root / _FOLDER, "--diff-filter=D", "--grep=^This reverts commit")
    for name in sorted(
        name for name in marked - head.shared_in(RECEIPTS).keys() if name.endswith(".json") and "/" not in name
    ):
        slug = name.removesuffix(".json")
        if f"{_FOLDER}/{name}" in reverted:
            yield Finding(NOTICE, "task-reverted", f"{slug} was reverted, and its receipt with it")
        else:
            fix = f"Commit {_FOLDER}/{name}. `tausik task reprove {slug}` writes it again."
            yield Finding(ERROR, "no-receipt", f"{slug} is marked done, and has no receipt", fix)


def _unproven(found: list[Receipt], changed: list[str] | None) -> Finding:
    if changed is None:
        fix = "Add --run, or close a task on it and commit the receipt."
        return Finding(ERROR, "not-proven", "no receipt proves the head's content", fix)
    last = next(receipt for receipt in reversed(found) if receipt.closure)
    if last.status == UNKNOWN_SIGNER and not changed:
        return Finding(ERROR, "not-proven", "no trusted receipt proves the head's content", "Add --run.")
    how = f"{counted(len(changed), 'file')} changed after" if changed else "the code moved around"
    message = f"no receipt proves the head's content: {how} the last receipt, that of {last.slug}"
    return Finding(ERROR, "not-proven", message, _OR_RUN.replace("SLUG", last.slug), capped(changed))


def _of_keys(base: Content, head: Content, trusted: keys.Trusted) -> Iterator[Finding]:
    before, after = keys.trusted_in(base), keys.trusted_in(head)
    for raw, name in after.items():
        if raw not in before and raw not in trusted:
            message = f"the range adds the key {name}, which is trusted once it is merged"
            yield Finding(WARNING, "key-added", message, "Check whose it is.", file=f"{HOME_NAME}/{KEYS}/{name}")
    yield from (
        Finding(NOTICE, "key-removed", f"the range removes the key {before[raw]}") for raw in before.keys() - after
    )


def _of_change(change: Change, ran: Rerun | None) -> Iterator[Finding]:
    if lost := lost_by_reading(change) if ran is None or ran.lost is None else ran.lost:
        yield Finding(WARNING, "tests-lost", "the suite has shrunk in this range", details=capped(lost))
    with suppress(TausikError):  # settings that cannot be read fail every run, and every close
        before, after = (
            merge([project_tier(change.root, one.committed_text)]) for one in (change.baseline, change.content)
        )
        if weakened := before != after and list(weakenings(declared(scope), before, after)):
            yield Finding(WARNING, "settings-weakened", "the range weakens TAUSIK's settings", details=weakened)
