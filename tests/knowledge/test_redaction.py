import json
import sqlite3
import subprocess
import sys
import zlib
from base64 import b64encode
from contextlib import contextmanager
from unicodedata import normalize

import pytest

from scratch import commit, write
from tausik.knowledge import expressions
from tausik.store import upkeep
from tausik.store.copies import back_up
from tausik.store.database import database_path
from tausik.store.shared import shared_path

SECRET = "zq7hunter"
REDACT = "redact --label internal-host --reason 'not for a public repository'"
MARKER = "[redacted: internal-host]"
HOLDER = """
import sqlite3, sys
db = sqlite3.connect(sys.argv[1], isolation_level=None)
db.executescript(sys.argv[2])
db.execute("SELECT count(*) FROM memory").fetchall()
print(flush=True)
sys.stdin.read()
"""


@contextmanager
def held_open(root, script=""):
    command = [sys.executable, "-c", HOLDER, database_path(root), script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        yield


def holders(root):
    files = (file for folder in (".tausik", ".git/tausik") for file in (root / folder).rglob("*") if file.is_file())
    return {str(file) for file in files if SECRET.encode() in file.read_bytes().lower()}


def places(answer):
    return {one["place"] for one in answer["leftovers"]}


def test_a_dry_run_changes_nothing_and_apply_leaves_a_marker_and_a_trace(root, tausik):
    tausik("memory add gotcha Host 'Use db.example.com, not DB.Example.com or dbxexample.com'")
    before = database_path(root).read_bytes()
    assert "Would redact 2 occurrences" in tausik.text(f"{REDACT} --pattern db.example.com")
    assert "backup" in tausik.hints and database_path(root).read_bytes() == before
    assert tausik("redact list") == {"redactions": []}
    tausik(f"{REDACT} --pattern db.example.com --apply")
    assert tausik("memory show 1")["content"] == f"Use {MARKER}, not {MARKER} or dbxexample.com"
    tausik(f"{REDACT} --regex --pattern 'Use|Host|redacted|y*' --apply".replace("repository", "place"))
    assert tausik("memory show 1")["content"] == f"{MARKER} {MARKER}, not {MARKER} or dbxexample.com"
    *_, first = tausik("redact list --limit 50")["redactions"]
    assert list(first.values())[1:] == ["memory", "1", "content", "internal-host", 2, "not for a public repository"]
    assert len(tausik("redact list --limit 1")["redactions"]) == 1
    for statement in ("UPDATE redactions SET label = ''", "DELETE FROM redactions"):
        with pytest.raises(sqlite3.IntegrityError):
            tausik.sql(statement)


def test_a_bad_pattern_no_match_and_endless_backtracking_are_told_apart(tausik, monkeypatch):
    tausik("memory add gotcha Title", "x" * 60 + "!")
    error = tausik(f"{REDACT} --regex --pattern", r"\d\d(", code=1)["error"]
    assert error["code"] == "invalid-pattern"
    assert error["message"].startswith(r"\d\d( is not") and "at position 4" in error["message"]
    assert tausik.refusal(f"{REDACT} --pattern", r"\d\d(") == "no-match"
    assert tausik.refusal(f"{REDACT} --pattern public") == "trace-quotes-text"
    assert tausik.refusal("redact --pattern x --reason r --label a]b") == "invalid-label"
    assert tausik("redact --pattern x", code=2)["error"]["code"] == "usage"
    monkeypatch.setattr(expressions, "SECONDS_ALLOWED", 0.5)
    assert tausik.refusal(f"{REDACT} --regex --pattern '(x+)+$' --apply") == "pattern-too-slow"
    assert tausik("redact list") == {"redactions": []}


def test_the_text_is_in_no_byte_afterwards_although_another_process_has_the_database_open(
    working, at_work, monkeypatch
):
    root, tausik = working.root, at_work
    with held_open(root):
        fields = ("title", "goal", "ac", "scope", "scope-exclude", "rollback-plan", "role", "relevant-files")
        tausik("task update job", *(f"--{name}=on {SECRET}" for name in fields), f"--ticket=https://{SECRET}/1")
        for line in (
            *("epic add e {0} --description {0}", "story add e s {0} --description {0}", "task plan job {0}"),
            *("task step job 1", "task log job {0}", "task block job --reason {0}", "task unblock job"),
            *("dead-end {0} {0} --tags {0}", "decide {0} --rationale {0} --rejected '{0} :: {0}'"),
            *("decide New --supersedes 1 --because {0}", "explore start {0}", "explore end --summary {0}"),
            *("memory add gotcha Deleted {0}", "memory delete 2", "search {0}"),
        ):
            tausik(line.format(SECRET))
        tausik("memory add context Long", f"{SECRET.upper()} and more " * 900)
        working.write({"tests/test_leak.py": f"def test_leak():\n    assert not '{SECRET}'\n"})
        working.run().expect(failed=["test_leak"])
        for file in root.rglob("test_leak*"):
            file.unlink()
        working.rewrite("shop/tax.py", 5)
        working.close(f"manual: {SECRET}", options=["--waive=manual-only", f"--because={SECRET}"]).closed()
        assert len(holders(root)) >= 3

        done = tausik(f"{REDACT} --pattern {SECRET} --apply")
        assert places(done) == {str(root / ".tausik/cache"), "git's objects"}
        assert [file for file in holders(root) if "cache" not in file] == []
    assert not any(SECRET.encode() in zlib.decompress(data) for (data,) in tausik.sql("SELECT data FROM blobs"))
    assert tausik.sql("PRAGMA foreign_key_check") == []
    assert tausik.found(SECRET) == [] and "journal job" in tausik.found("redacted")
    receipt = tausik("receipt show job")
    assert (receipt["status"], receipt["closure"]["task"]["title"]) == ("valid", None)
    assert SECRET not in working.git("show", ":.tausik/receipts/job.json")
    assert MARKER in working.tausik("task", "reprove", "job").stdout
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        tausik.sql("UPDATE journal SET message = '', revision = revision + 1 WHERE revision > 1")


def test_a_reader_that_keeps_the_old_pages_is_told_of_and_a_second_run_ends_the_job(root, tausik, monkeypatch):
    monkeypatch.setattr(upkeep, "READER_TIMEOUT_SECONDS", 0.05)
    tausik(f"memory add gotcha Title {SECRET}")
    with held_open(root, "BEGIN"):
        done = tausik(f"{REDACT} --pattern {SECRET} --apply", code=1)
        assert done["is_wiped"] is False
        assert places(done) >= holders(root) != set()
    assert tausik.refusal(f"{REDACT} --pattern {SECRET} --apply") == "no-match"
    assert holders(root) == set()


@pytest.mark.parametrize("pattern", [f"--pattern {SECRET}", r"--regex --pattern 'zq\dhunter'"])
def test_what_cannot_be_rewritten_is_named(root, tausik, pattern):
    backup = root / ".tausik/tausik.db.bak.v1"
    tausik(f"task add 'Move to {SECRET}'")
    tausik(f"memory add gotcha Title {SECRET} --global")
    back_up(database_path(root), backup)
    commit(write(root, {"notes.txt": SECRET, ".tausik/receipts/broken.json": f"<<<<<<< {SECRET}"}))
    expected = {backup, shared_path(), root / ".tausik/receipts/broken.json", "git's history", "the work tree"}
    assert places(tausik(f"{REDACT} {pattern}")) == set(map(str, expected))
    done = tausik(f"{REDACT} {pattern} --apply")
    assert places(done) == {*map(str, expected), *holders(root)}
    assert str(database_path(root)) not in places(done)
    assert tausik("task show", done["touched"][0]["name"])["title"] == f"Move to {MARKER}"


def test_slugs_that_spell_the_text_are_replaced_even_in_the_events_of_what_is_deleted(root, tausik):
    tausik("epic add db-acme-com-exit Exit")
    tausik("story add db-acme-com-exit leave Leave")
    tausik("task add 'Move off db.acme.com' --story leave")
    tausik("task add 'Ask db.acme.com'")
    tausik("task delete ask-db-acme-com")
    tausik("task log move-off-db-acme-com", "- a first point")
    tausik(f"{REDACT} --pattern db.acme.com --apply")
    files = [*(root / ".tausik").glob("tausik.db*"), *(root / ".git/tausik").glob("tausik.db*")]
    assert [file for file in files if b"acme" in file.read_bytes()] == []
    ((task,),) = (story["tasks"] for epic in tausik("roadmap")["epics"] for story in epic["stories"])
    assert tausik("task show", task["slug"])["journal"][0]["message"] == "- a first point"


def test_the_slug_of_a_closed_task_is_named_and_what_pytest_shortened_goes(working, at_work):
    long = "job-A1b2C3d4E5f6G7h8I9j0K1l2M3n4O5p6Q7r8"
    at_work("task log job", f"assert '{long[:12]}...{long[-13:]}' == 'no', in the job...")
    at_work(f"{REDACT} --pattern {long} --apply")
    assert at_work("task show job")["journal"][0]["message"] == f"assert '{MARKER}...{MARKER}' == 'no', in the job..."
    at_work("task unclaim job")
    working.start(slug="off-db-acme-com")
    working.close("manual: left db.acme.com", slug="off-db-acme-com").closed()
    assert "the slug of the closed task off-db-acme-com" in places(at_work(f"{REDACT} --pattern db.acme.com --apply"))
    assert "acme" not in str(at_work("redact list"))


def test_a_text_that_json_escapes_is_found_too(tausik):
    text = 'Пароль "a\\b"'
    tausik("task add Job")
    tausik("task update job --ac", f"Use {text}")
    done = tausik(f"{REDACT} --apply --pattern", text)
    assert ([one["field"] for one in done["touched"]], done["leftovers"]) == (["criteria", "details"], [])
    assert tausik("task show job")["criteria"] == [f"Use {MARKER}"]


@pytest.mark.parametrize(
    ("pattern", "stored"),
    [("kelvins", "\u212aELVIN\u017f"), ("\u212aelvin\u017f", "KELVINS"), ("пароль", "ПАРОЛЬ"), ("a\tb", "A\tB")],
)
def test_any_letter_case_is_found_in_plain_text_in_json_and_in_what_a_receipt_signs(root, tausik, pattern, stored):
    tausik("task add Job")
    tausik("task update job --goal", f"Use {stored}", "--ac", f"Use {stored}")
    payload = b64encode(json.dumps({"test": stored}).encode()).decode()
    write(root, {".tausik/receipts/old.json": json.dumps({"prose": {}, "payloadType": "t", "payload": payload})})
    done = tausik(f"{REDACT} --pattern", pattern)
    assert {"goal", "criteria"} <= {one["field"] for one in done["touched"]}
    assert places(done) == {str(root / ".tausik/receipts/old.json")}


@pytest.mark.parametrize("text", ["--output=O.o", "-Oa(b|c)[d]", "cafe\u0301 noir"])
def test_a_text_is_only_text_to_git(root, tausik, text):
    tausik("memory add gotcha Title --", text)
    commit(write(root, {"notes.txt": text}))
    assert places(tausik(REDACT, f"--pattern={normalize('NFC', text)}")) == {"git's history", "the work tree"}
