"""A file's word that a task is done proves nothing. The task is proven here once a trusted receipt says so too."""

import json
import re
import sqlite3
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tausik.errors import TausikError
from tausik.git.content import Content
from tausik.knowledge.redaction import scope
from tausik.knowledge.redaction.markers import MARKER
from tausik.sync.masks import UNKNOWN
from tausik.sync.sources import Source
from tausik.work import tasks
from tausik.work.tasks import Task

if TYPE_CHECKING:
    from tausik.proof.keys import Trusted
    from tausik.proof.receipts import Checked

_CLOSED = """SELECT uid, slug, task IS NOT NULL FROM tasks LEFT JOIN closures ON task = id
    WHERE status = 'done' AND imported_at IS NULL"""
_REOPENED = "SELECT 1 FROM journal WHERE task = ? AND at > ? AND (message = 'Reopened' OR message GLOB 'Reopened: *')"


def settle(root: Path, db: sqlite3.Connection, source: Source, changed: Collection[str]) -> list[str]:
    """`changed` has the uids of the records that the import has changed. Returns those of them that are unproven."""
    for uid in changed:
        for table in ("starts", "closures"):  # as a reopening does
            reopened = "SELECT id FROM tasks JOIN closures ON task = id WHERE uid = ? AND status != 'done'"
            db.execute(f"DELETE FROM {table} WHERE task IN ({reopened})", (uid,))
    doubtful = [
        slug
        for uid, slug, is_proven in db.execute(_CLOSED)
        if not is_proven or uid in changed or source.may_be_resigned(slug)
    ]
    if not doubtful:
        return []
    texts, trusted, unproven = source.receipts(doubtful), source.trusted(), []
    for task in (tasks.named(root, db, slug) for slug in doubtful):
        row = db.execute("SELECT receipt FROM closures WHERE task = ?", (task.id,)).fetchone()
        kept, offered = row and row[0].encode(), texts.get(task.slug)
        if offered in (kept, None, b"") and task.uid not in changed:
            continue
        # The one that is kept was trusted when it came.
        found = (_proof(root, db, task, kept, None), _proof(root, db, task, offered, trusted))
        if proofs := [proof for proof in found if proof]:
            text, checked = max(proofs, key=lambda proof: _rank(*proof))
            _keep(db, task, text, checked, is_new=text != kept)
        else:
            db.execute("DELETE FROM closures WHERE task = ?", (task.id,))
            unproven += [task.slug] * (task.uid in changed)
    return unproven


def _proof(
    root: Path, db: sqlite3.Connection, task: Task, text: bytes | None, trusted: "Trusted | None"
) -> "tuple[bytes, Checked] | None":
    from tausik.proof import receipts  # brings in cryptography

    try:
        checked = receipts.judge(text, Content(root, {}), trusted or {})
    except TausikError:
        return None
    closure = checked.closure
    if not text or not closure or (trusted is not None and checked.status == receipts.UNKNOWN_SIGNER):
        return None
    signed = [criterion["text"] for criterion in closure["criteria"]]
    fits = (
        closure["task"].get("id") == task.uid
        and len(signed) == len(task.criteria)
        and all(
            was is None or MARKER.search(now) or _is_same(was, now)
            for was, now in zip(signed, task.criteria, strict=True)
        )
        and task.completed_at
        and not db.execute(_REOPENED, (task.id, closure["signedAt"])).fetchone()
    )
    return (text, checked) if fits else None


def _rank(text: bytes, checked: "Checked") -> tuple[str, int]:
    """The newest; of two copies of one, that from which more prose has been taken."""
    return (checked.closure or {})["signedAt"], -len(json.loads(text)["prose"])


def _keep(db: sqlite3.Connection, task: Task, text: bytes, checked: "Checked", *, is_new: bool) -> None:
    closure: dict[str, Any] = checked.closure or {}
    signed = [closure["task"]["title"], closure["task"]["goal"], *(one["text"] for one in closure["criteria"])]
    present = [task.title, task.goal or "", *task.criteria]
    redacted = {was for was, now in zip(signed, present, strict=True) if was != now and MARKER.search(now)}
    receipt = scope.receipt(
        json.dumps(json.loads(text), indent=2, ensure_ascii=False) + "\n",
        lambda prose: "" if prose in redacted else prose,
    )
    if not is_new:
        db.execute("UPDATE closures SET receipt = ? WHERE task = ?", (receipt, task.id))
        return
    evidence = [
        f"AC-{number}: {cited}"
        for number, one in enumerate(closure["criteria"], 1)
        for cited in (*(test["id"] for test in one["tests"]), *(f"manual: {said or UNKNOWN}" for said in one["manual"]))
    ]
    waivers = {one["code"]: one["because"] or UNKNOWN for one in closure["waivers"]}
    values = (task.id, checked.content, json.dumps(evidence), json.dumps(waivers), receipt)
    db.execute("INSERT OR REPLACE INTO closures VALUES (?, ?, ?, ?, ?)", values)


def _is_same(signed: str, present: str) -> bool:
    """But for the numbers of cited records, which differ between clones."""
    return len({re.sub(r"#[0-9]+|@[0-9a-f]{12}", "", text) for text in (signed, present)}) == 1
