"""Every task with its receipt, verified here and now, and with what a reviewer should look at."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from tausik.coherence.audit import (
    HISTORY_UNKNOWN,
    INTACT,
    NEVER_EXISTED,
    ROTTED,
    SKIPPED,
    WEAKENED,
    Citation,
    citations_in,
)
from tausik.errors import TausikError
from tausik.git.content import Content
from tausik.proof import receipts
from tausik.proof.keys import trusted_here
from tausik.proof.receipts import ALTERED, UNKNOWN_SIGNER, Checked
from tausik.proof.sabotage import Ability
from tausik.proof.suites import FAILED, PASSED, Suite, by_function, function_of
from tausik.store.database import reading, select
from tausik.work import tasks
from tausik.work.findings import Receipt, notes_on, prose
from tausik.work.tasks import DONE

Card = dict[str, Any]
_Results = Mapping[str, Mapping[str, str | None]]
_SHOWN = (
    *("slug", "title", "status", "story", "goal", "criteria", "plan", "role", "defect_of", "tracker_refs", "reason"),
    *("attempts", "created_at", "started_at", "completed_at", "imported_at"),
)
_JOURNAL = "SELECT slug, at, message FROM journal JOIN tasks ON tasks.id = task ORDER BY journal.id"
_AFTER = (
    "SELECT own.slug, other.slug FROM dependencies JOIN tasks own ON own.id = task JOIN tasks other ON other.id = after"
)
_KEPT_RECEIPTS = "SELECT slug, receipt FROM closures JOIN tasks ON tasks.id = task"
_ABSENT = "absent"
_AUDIT_FLAGS = {WEAKENED: "evidence-weakened", SKIPPED: "evidence-idle"} | dict.fromkeys(
    (ROTTED, NEVER_EXISTED, HISTORY_UNKNOWN), "evidence-gone"
)


def cards(root: Path, content: Content, suite: Suite | None) -> list[Card]:
    """A receipt stands for its task where the database lacks that, as in a fresh clone."""
    found = {card["slug"]: card for card in _recorded(root)}
    results = by_function(suite.outcomes) if suite and suite.is_complete else None
    audited: dict[str, dict[str, Citation]] = defaultdict(dict)
    verified = list(_verified(root, content))
    reopened = {slug for slug, card in found.items() if card["status"] != DONE}
    closures = ((slug, checked.closure) for slug, checked in verified if checked.closure and slug not in reopened)
    for citation in citations_in(root, closures):
        audited[citation.task][citation.test] = citation
    for slug, checked in verified:
        if slug not in found:
            found[slug] = _from_receipt(slug, checked.closure)
        # A reopened task keeps its file, which speaks for the work as it was.
        if found[slug]["status"] == DONE and not found[slug].get("imported_at"):
            receipt = _receipt(checked, results, audited[slug])
            found[slug] |= {"receipt": receipt, "flags": sorted(set(_flags(slug, checked, receipt)))}
    for card in found.values():
        card.setdefault(
            "flags", ["imported" if card.get("imported_at") else "no-receipt"] if card["status"] == DONE else []
        )
    return list(found.values())


def _recorded(root: Path) -> Iterator[Card]:
    journals, after = defaultdict(list), defaultdict(list)
    with reading(root) as db:
        if db is None:
            return
        for slug, *line in db.execute(_JOURNAL):
            journals[slug].append(line)
        for slug, other in db.execute(_AFTER):
            after[slug].append(other)
        for (slug,) in db.execute("SELECT slug FROM tasks ORDER BY id").fetchall():
            task = tasks.named(root, db, slug)
            yield {name: getattr(task, name) for name in _SHOWN} | {"journal": journals[slug], "after": after[slug]}


def _verified(root: Path, content: Content) -> Iterator[tuple[str, Checked]]:
    trusted = trusted_here(root)
    files = {file.stem: file for file in sorted(receipts.receipt_path(root, "").parent.glob("*.json"))}
    kept = dict(select(root, _KEPT_RECEIPTS))
    for slug in files | kept:
        try:
            if slug in files:
                checked = receipts.check(files[slug], content, trusted)
            else:
                checked = receipts.judge(kept[slug].encode(), content, trusted)
                note = "; this is the database's copy, since the work tree has no file of it"
                checked = checked._replace(message=checked.message + note)
        except TausikError as error:
            checked = Checked(ALTERED, error.message)
        if checked.closure and (named := checked.closure["task"]["slug"]) != slug:
            yield slug, Checked(ALTERED, f"it was signed for another task, {named}")
        elif checked.check is None:  # what CI signs is of no task
            yield slug, checked


def _from_receipt(slug: str, closure: Mapping[str, Any] | None) -> Card:
    card = {"slug": slug, "title": slug, "status": DONE}
    if closure:
        texts = {name: prose(closure["task"][name]) for name in ("title", "goal")}
        card |= texts | {"completed_at": str(closure.get("closedAt", closure["signedAt"]))}
    return card


def _receipt(checked: Checked, results: _Results | None, audited: Mapping[str, Citation]) -> dict[str, Any]:
    """Only the fields whose shape has been checked, or else as text: anybody can sign a receipt."""
    shown: dict[str, Any] = {"status": checked.status, "message": checked.message}
    if (closure := checked.closure) is None:
        return shown
    criteria = [
        {
            "text": prose(criterion["text"]),
            "manual": list(map(prose, criterion["manual"])),
            "tests": [
                {"id": test["id"], "how": test["ableToFail"], "detail": test["detail"]}
                | _since(test["id"], results, audited.get(test["id"]))
                for test in criterion["tests"]
            ],
        }
        for criterion in closure["criteria"]
    ]
    return shown | {
        "signer": checked.signer,
        "content": checked.content,
        "criteria": criteria,
        "waivers": [[one["code"], prose(one["because"]), one["covers"]] for one in closure["waivers"]],
        "gates": [[gate["name"], gate["outcome"]] for gate in closure["gates"]],
        "suite": [f"{count} {outcome}" for outcome, count in closure["suite"].items()],
        "files": list(closure["files"]),
        **{name: closure[name] for name in ("signedAt", "scope", "scopeChanged", "redAtBaseline", "rewritten")},
        "weakened": closure["weakened"],
    }


def _since(test: str, results: _Results | None, citation: Citation | None) -> dict[str, Any]:
    """What has become of a cited test. One that has moved is looked for where it is now."""
    since: dict[str, Any] = {"now": _outcome_now((citation and citation.now) or test, results)}
    if citation and (citation.status != INTACT or citation.detail):
        since["audit"] = {"status": citation.status, "detail": citation.detail, "movedTo": citation.now}
    return since


def _outcome_now(test: str, results: _Results | None) -> str | None:
    """An id without parameters stands for all of its cases."""
    if results is None:
        return None
    cases = results.get(function_of(test), {})
    outcomes = {outcome for case, outcome in cases.items() if test in (case, function_of(case))}
    return next((one for one in (FAILED, PASSED, *sorted(filter(None, outcomes))) if one in outcomes), _ABSENT)


def _flags(slug: str, checked: Checked, receipt: Mapping[str, Any]) -> Iterator[str]:
    if checked.status in (ALTERED, UNKNOWN_SIGNER):
        yield checked.status
    yield from (note.code for note in notes_on(Receipt(slug, "", "", *checked[:5], {})))
    for test in (test for criterion in receipt.get("criteria", ()) for test in criterion["tests"]):
        if flag := _AUDIT_FLAGS.get(test.get("audit", {}).get("status")):
            yield flag
        elif test["now"] not in (None, PASSED):
            yield "evidence-red" if test["now"] == FAILED else "evidence-idle"
        if not Ability(test["how"]).is_shown:
            yield "never-red"
