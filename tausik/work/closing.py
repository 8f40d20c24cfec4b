"""Closing a task, and signing its receipt."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tausik.credentials import credential_in
from tausik.errors import TausikError
from tausik.gates.api import Change
from tausik.git.commands import stage
from tausik.git.content import of_work_tree
from tausik.git.history import is_merging
from tausik.proof import keys, receipts
from tausik.proof.ability import show_able_to_fail
from tausik.proof.installed import installed_sources
from tausik.proof.suites import file_of, function_of
from tausik.reasons import Reason, RefusedError, capped, counted
from tausik.selection.hindsight import unexecuted
from tausik.store.database import select
from tausik.store.home import share_home, write_whole
from tausik.work import baselines, editing, evidence, learning, rules, sessions, tasks
from tausik.work.evidence import Citation
from tausik.work.inquiry import Inquiry
from tausik.work.lifecycle import require_unclaimed_elsewhere, set_status
from tausik.work.records import book, checked_text, now
from tausik.work.statement import closure_of
from tausik.work.tasks import DONE, OBSOLETE, Task

_CLOSED = "Closed"
_OFTEN_MEANT = ("suite-shrank", "out-of-scope", "settings-weakened")  # a waiver is suggested only for these


class Closed(NamedTuple):
    receipt: Path
    closure: dict[str, Any]
    warnings: list[str]


def close(root: Path, slug: str, cited: Sequence[str], waivers: Mapping[str, str]) -> Closed:
    given = evidence.parse(cited)
    with book(root) as records:  # a database that cannot be written is found out before any test runs
        task = tasks.named(root, records.db, slug)
        waits_for = tasks.waits_for(records.db, task)
    if task.status in (DONE, OBSOLETE):
        tasks.refuse_if_imported(root, slug)
        fix = f"Run `tausik task reopen {slug}`, or `tausik task reprove {slug}` to sign it again."
        raise TausikError("wrong-status", f"{slug} is {task.status} already", fix)
    require_unclaimed_elsewhere(root, task)
    journal = tasks.show(root, slug).journal
    # What was cited before a reopening spoke for the work as it was then.
    closes = [place + 1 for place, line in enumerate(journal) if line["message"].startswith(f"{_CLOSED}\n")]
    logged = evidence.in_journal(line["message"] for line in journal[max(closes, default=0) :])
    unexplained = learning.unexplained_failure(root, task, [line["message"] for line in journal])
    return _prove(root, task, [*rules.readiness(task, waits_for), *unexplained], given, logged, waivers)


def reprove(root: Path, slug: str, cited: Sequence[str], waivers: Mapping[str, str]) -> Closed:
    """Judge a done task again, on the present content, with the evidence and waivers of its close."""
    task = tasks.show(root, slug).task
    tasks.refuse_if_imported(root, slug)
    for old_evidence, old_waivers in select(root, "SELECT evidence, waivers FROM closures WHERE task = ?", task.id):
        logged = evidence.parse(json.loads(old_evidence))
        return _prove(root, task, [], evidence.parse(cited), logged, json.loads(old_waivers) | dict(waivers))
    if task.status == DONE:
        fix = f"Run `tausik task reopen {slug}`, and close it here."
        raise TausikError("task-unproven", f"{slug} is done by its state file alone, with no valid receipt", fix)
    raise TausikError("wrong-status", f"{slug} has not been closed", f"Run `tausik task done {slug}`.")


def _prove(
    root: Path,
    task: Task,
    reasons: list[Reason],
    given: list[Citation],
    logged: list[Citation],
    waivers: Mapping[str, str],
) -> Closed:
    _check_request(task, given, waivers)
    if is_merging(root):
        raise TausikError("merging", "a merge is under way", "Commit it first, so that it counts as not the task's.")
    key = keys.signing_key()
    inquiry = Inquiry(root, task, names_tests=not all(citation.manual for citation in (*given, *logged)))
    supports = evidence.weigh(len(task.criteria), given, logged, inquiry.suite, inquiry.objection)
    cited = list(dict.fromkeys(function_of(test) for support in supports for test in support.tests))
    abilities = show_able_to_fail(cited, inquiry.edits, inquiry.settings)
    reasons += [*rules.proof(inquiry), *rules.citations(task, supports, inquiry), *rules.abilities(abilities)]
    reasons += [*rules.shrinkage(inquiry), *rules.bounds(task, inquiry)]
    if standing := [reason for reason in reasons if reason.code not in waivers]:
        raise _refusal(root, task, standing)
    waived = [(reason, waivers[reason.code]) for reason in reasons]
    closure = closure_of(task, inquiry, supports, abilities, waived)
    _refuse_credentials(closure)
    content = inquiry.change.content
    if moved := of_work_tree(root).differences(content):
        raise _refusal(root, task, [Reason("not-proven", "files changed meanwhile", "Try again.", capped(moved))])
    lines = [
        str(Citation(number, text))
        for number, support in enumerate(supports, 1)
        for text in (*support.tests, *(f"manual: {text}" for text in support.manual))
    ]
    used = {reason.code: because for reason, because in waived}
    file = _record(task, inquiry.change, lines, used, receipts.sign(content.id, closure, key))
    warnings = [*_warnings(inquiry), *(f"the waiver of {code} was not needed" for code in waivers.keys() - used)]
    try:
        stage(root, [file, keys.publish(root, key.public_key()), share_home(root)])
    except TausikError as error:
        warnings.append(f"the receipt is written, but not staged: {error.message}")
    return Closed(file, closure, warnings)


def _check_request(task: Task, given: Sequence[Citation], waivers: Mapping[str, str]) -> None:
    for code, because in waivers.items():
        checked_text("reason for the waiver", because)
        if code not in rules.WAIVABLE:
            raise TausikError("not-waivable", f"{code} cannot be waived", f"These can: {', '.join(rules.WAIVABLE)}.")
    for citation in given if task.criteria else ():
        if not 1 <= citation.criterion <= len(task.criteria):
            fix = f"Run `tausik task show {task.slug}`."
            raise TausikError("invalid-evidence", f"{task.slug} has no criterion AC-{citation.criterion}", fix)


def _refusal(root: Path, task: Task, reasons: list[Reason]) -> RefusedError:
    codes = list(dict.fromkeys(reason.code for reason in reasons))
    with book(root) as records:
        records.event("task", task.slug, "close_refused", reasons=codes)
    fix = "Put each right, and run the command again."
    if waivable := [code for code in codes if code in _OFTEN_MEANT]:
        fix += f" Where one is meant, `--waive {waivable[-1]} --because TEXT` lets it pass, and the receipt shows that."
    return RefusedError(
        "close-refused", f"{task.slug} is not proven, for {counted(len(reasons), 'reason')}", fix, reasons
    )


def _refuse_credentials(value: object, where: str = "") -> None:
    if isinstance(value, Mapping):
        for name, inner in value.items():
            _refuse_credentials(inner, f"{where}.{name}".lstrip("."))
    elif isinstance(value, list | tuple):
        for number, inner in enumerate(value, 1):
            _refuse_credentials(inner, f"{where}[{number}]")
    elif isinstance(value, str) and (kind := credential_in(value)):
        fix = "Reword it, with `tausik task update` or in this command. A receipt goes into git."
        raise TausikError("credential", f"{where} holds what looks like {kind}", fix)


def _record(task: Task, change: Change, lines: list[str], waivers: dict[str, str], receipt: bytes) -> Path:
    root, content = change.root, change.content.id
    start, file = baselines.with_own_commits(root, task), receipts.receipt_path(root, task.slug)
    with book(root) as records:
        if tasks.named(root, records.db, task.slug).revision != task.revision:
            raise TausikError("task-changed", f"{task.slug} was changed while it was being judged", "Try again.")
        values = (task.id, content, json.dumps(lines), json.dumps(waivers), receipt.decode())
        records.db.execute("INSERT OR REPLACE INTO closures VALUES (?, ?, ?, ?, ?)", values)
        if task.status == DONE:
            records.change("task", task.slug, "reproved")
        else:
            if start:
                baselines.save(records.db, task, start)
            learning.settle(records, task, change)
            waived = (f"Waived {code}: {because}" for code, because in waivers.items())
            editing.append(records, task, "\n".join([_CLOSED, *lines, *waived]), "done")
            set_status(records, task, DONE, completed_at=now(), done_model=sessions.model_in(root, records.db))
        # Before the commit: a kill then leaves an open task with a true receipt, and never a done one with none.
        write_whole(file, receipt)
    return file


def _warnings(inquiry: Inquiry) -> Iterator[str]:
    for verdict in inquiry.verdicts:
        if not verdict.is_fine and not verdict.blocks:
            yield f"the gate {verdict.gate}, which only warns: {verdict.outcome}"
    copied = installed_sources(inquiry.root)  # what runs of an installed copy is not recorded
    if changed := [function for function in inquiry.edits.functions if file_of(function) not in copied]:
        untested = unexecuted(inquiry.root, inquiry.suite.run.inputs, changed)
        if untested is None:
            yield "which changed functions the tests execute was not measured: the cache has no record of the run"
        yield from (f"no test executes {function}" for function in capped(untested or []))
