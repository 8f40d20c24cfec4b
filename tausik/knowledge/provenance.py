"""Whether what a memory names as its observation is on record."""

import re
import sqlite3

from tausik.store.blobs import encode, unpack

_TEST = r"([\w./\\-]{1,300}\.py)((?:::\w+)*)|\b(test_\w+)"
_RUN = r"(?i)\b(?:verify|run) ?#(\d{1,18})\b"
_MOST_NAMED = 100
_HAS_RUN = ("passed", "failed", "xfailed", "xpassed")


def is_supported(db: sqlite3.Connection, text: str, task: str | None) -> bool:
    """By a run, by a test that has run, or by a task that has a journal."""
    runs = re.findall(_RUN, text)[:_MOST_NAMED]
    if any(db.execute("SELECT 1 FROM runs WHERE number = ?", (int(number),)).fetchone() for number in runs):
        return True
    # A slug may be an everyday word, so the text has to call it a task.
    slugs = [task, *re.findall(r"(?i:\btask|\bзадач\w{1,2}):? +[`'\"]?([a-z0-9][a-z0-9-]*)", text)[:_MOST_NAMED]]  # noqa: RUF001
    journal = "SELECT 1 FROM journal JOIN tasks ON tasks.id = task WHERE slug = ?"
    if any(db.execute(journal, (slug,)).fetchone() for slug in slugs):
        return True
    named = list(dict.fromkeys(re.findall(_TEST, text)))[:_MOST_NAMED]
    return any(_has_run(db, path.replace("\\", "/").removeprefix("./"), name or bare) for path, name, bare in named)


def _has_run(db: sqlite3.Connection, path: str, name: str) -> bool:
    """A file alone stands for any of its tests, and a name alone for a test of any file."""
    ending = encode(f"/{path}")
    for number, file in db.execute("SELECT id, file FROM sheets ORDER BY id DESC").fetchall():
        if not path or (b"/" + file).endswith(ending):
            (sheet,) = db.execute("SELECT outcomes FROM sheets WHERE id = ?", (number,)).fetchone()
            ran = (test.partition("[")[0] + "::" for test, outcome in unpack(sheet).items() if outcome in _HAS_RUN)
            if any(f"::{name.removeprefix('::')}::" in test or not name for test in ran):
                return True
    return False
