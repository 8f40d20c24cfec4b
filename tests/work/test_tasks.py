"""Epics, stories and tasks, through the command line. In this process, since none of these runs a test."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from scratch import git, repository
from tausik.cli.main import run
from tausik.work.editing import split_criteria

DEFINED = ("--goal=a goal", "--ac=a criterion")
LOGGER = """
import sys
from tausik.cli.main import run
name = sys.argv[1]
sys.exit(run(["task", "add", name]) or any(run(["task", "log", "shared", f"{name} {turn}"]) for turn in range(5)))
"""


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.chdir(repository(tmp_path / "main", {"pytest.ini": "", "src/a.py": ""}))
    return tmp_path / "main"


@pytest.fixture
def tausik(root, capsys):
    def call(*arguments, text=False):
        code = run([*map(str, arguments), *([] if text else ["--json"])])
        printed = capsys.readouterr().out
        answer = printed if text else json.loads(printed)
        assert (code != 0) == (not text and "error" in answer)
        return answer["error"]["code"] if code else answer

    call("init", "--no-hooks")
    return call


def test_nothing_works_before_init_and_init_needs_git(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert [run(words) for words in (["status"], ["task", "add", "x"], ["init"])] == [1, 1, 1]
    assert [line.split("]")[0] for line in capsys.readouterr().err.splitlines()[::2]] == [
        *["error [not-initialised"] * 2,
        "error [no-repository",
    ]
    assert not any(tmp_path.iterdir())


def test_init_stages_only_what_is_shared_and_is_safe_to_repeat(root, tausik, home):
    key = tausik("key", "show")
    assert tausik("init", "--no-hooks")["was_already"]
    staged = ["A  .tausik/.gitignore", f"A  .tausik/keys/{key['key_id']}.pub"]
    assert git(root, "status", "--porcelain").splitlines() == staged
    assert (root / f".tausik/keys/{key['key_id']}.pub").read_text() == key["public_key"]
    assert sys.platform == "win32" or (home / ".tausik/keys/signing.pem").stat().st_mode & 0o077 == 0


def test_the_database_stays_out_of_git_on_a_branch_from_before_init(root, tausik):
    git(root, "commit", "-m", "init")
    git(root, "switch", "--detach", "HEAD~")
    assert (root / ".tausik/tausik.db").exists()
    assert git(root, "status", "--porcelain") == ""


def test_a_task_in_one_line_from_a_subfolder(root, tausik, monkeypatch):
    tausik("task", "add", "Cause", "--slug=cause")
    monkeypatch.chdir(root / "src")
    more = ("--scope-paths", "./src", root / "tests", "--role=qa", "--defect-of=cause", "--ticket=github#7")
    tausik("task", "quick", "Café: round half-up!", "--goal=g", "--ac=2.675 is 2.68", "--ac=two", *more, "--start")
    task = tausik("task", "show", "cafe-round-half-up")
    assert task["criteria"] == ["2.675 is 2.68", "two"]
    assert task["scope_paths"] == ["src", "tests"]
    assert [task[key] for key in ("status", "role", "defect_of", "tracker_refs")] == [
        "active",
        "qa",
        "cause",
        ["github#7"],
    ]
    assert task["baseline"] == git(root, "rev-parse", "HEAD").strip()
    assert tausik("status")["active"]["slug"] == task["slug"]


def test_slugs_are_made_unique_and_checked(tausik):
    titles = {"Налог на пальто": "nalog-na-palto", "Größe café": "grosse-cafe", "?": "task", "!": "task-2"}
    assert {title: tausik("task", "add", title)["slug"] for title in titles} == titles
    assert tausik("task", "add", "x", "--slug=task") == "slug-taken"
    assert {tausik("task", "add", "x", f"--slug={slug}") for slug in ("A", "../a", "a" * 65, "nul", "a\n", "")} == {
        "invalid-slug"
    }


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ([" "], "invalid-text"),
        (["\udcff"], "invalid-text"),
        (["x" * 100_001], "invalid-text"),
        (["x", "--story=none"], "unknown-story"),
        (["x", "--defect-of=none"], "unknown-task"),
        (["x", "--ticket=#7"], "invalid-ticket"),
        (["x", "--goal=g", "--start"], "task-undefined"),
        (["x", "--ac=c", "--start"], "task-undefined"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_refused_task_is_not_made(tausik, arguments, code):
    assert tausik("task", "quick", *arguments) == code
    assert tausik("task", "list")["total"] == 0


@pytest.mark.parametrize(
    ("text", "criteria"),
    [
        ("2.675 rounds to 2.68", ["2.675 rounds to 2.68"]),
        ("adding 1. and 2. works", ["adding 1. and 2. works"]),
        ("1. one\r\n\r\n2. two, as in 5. above", ["one", "two, as in 5. above"]),
        ("AC-1: one AC-2: two", ["one", "two"]),
        ("- one\n- two", ["one", "two"]),
    ],
)
def test_criteria_may_come_as_a_list(text, criteria):
    assert split_criteria(text) == criteria


def test_users_text_stays_text(tausik):
    title = "'); DROP TABLE tasks; -- \x1b[2J\n$(x)"
    tausik("task", "add", title, "--slug=odd")
    assert tausik("task", "show", "odd")["title"] == title
    assert all(
        "\x1b" not in tausik(*words, text=True) for words in (["task", "list"], ["roadmap"], ["task", "show", "odd"])
    )


def test_the_life_of_a_task(tausik):
    def after(*words):
        task = tausik("task", words[0], "a", *words[1:])
        return task if isinstance(task, str) else (task["status"], task["claimed_by"], task["attempts"])

    tausik("task", "add", "a")
    assert after("start") == "task-undefined"
    tausik("task", "update", "a", *DEFINED)
    assert after("start") == after("start") == ("active", "main", 1)
    assert tausik("task", "quick", "b", *DEFINED, "--start") == "task-active"
    assert after("block", "--reason=no data") == ("blocked", None, 1)
    assert tausik("status")["blocked"] == [{"slug": "a", "reason": "no data"}]
    assert after("unblock") == ("active", "main", 2)
    assert after("unclaim") == ("active", None, 2)
    assert after("obsolete", "--reason=dropped") == ("obsolete", None, 2)
    assert after("start") == after("done") == "wrong-status"
    assert after("reopen") == ("planning", None, 2)
    said = [line["message"] for line in tausik("task", "logs", "a")["journal"]]
    assert said == ["Blocked: no data", "Unblocked", "Obsolete: dropped", "Reopened"]
    tausik("task", "delete", "a")
    assert tausik("task", "show", "a") == "unknown-task"
    assert tausik("events", "--entity=task", "--id=a")["rows"][-1]["action"] == "deleted"


def test_the_journal_is_append_only(root, tausik):
    tausik("task", "add", "a")
    tausik("task", "log", "a", "first")
    with closing(sqlite3.connect(root / ".tausik/tausik.db")) as db:
        for statement in ("UPDATE journal SET message = ''", "DELETE FROM journal"):
            with pytest.raises(sqlite3.IntegrityError, match="append-only"):
                db.execute(statement)


def test_next_follows_dependencies_and_a_cycle_is_refused(tausik):
    for slug in "abc":
        tausik("task", "add", slug)
    tausik("task", "depends", "a", "--after=b")
    tausik("task", "depends", "b", "--after=c")
    assert (
        tausik("task", "depends", "c", "--after=a") == tausik("task", "depends", "c", "--after=c") == "dependency-cycle"
    )
    assert tausik("task", "next")["task"]["slug"] == "c"
    tausik("task", "obsolete", "c", "--reason=dropped")
    assert tausik("task", "next")["task"]["slug"] == "b"
    tausik("task", "depends", "a", "--after=b", "--remove")
    assert tausik("task", "next")["task"]["slug"] == "a"


def test_a_new_plan_keeps_the_steps_that_are_done(tausik):
    tausik("task", "add", "a")
    tausik("task", "plan", "a", "one", "two")
    tausik("task", "step", "a", 2)
    assert tausik("task", "step", "a", 3) == tausik("task", "step", "a", 0) == "unknown-step"
    assert [step["done"] for step in tausik("task", "plan", "a", "two", "three")["plan"]] == [True, False]


def test_stories_and_epics_follow_their_tasks(tausik):
    tausik("epic", "add", "e", "Epic")
    tausik("story", "add", "e", "s", "Story")
    tausik("task", "quick", "a", *DEFINED, "--story=s", "--start")
    tausik("task", "add", "loose")
    tree = "epic e [active] Epic\n  story s [active] Story\n    task a [active] a\ntask loose [planning] loose\n"
    assert tausik("roadmap", text=True) == tree
    assert [row["slug"] for row in tausik("task", "list", "--epic=e")["rows"]] == ["a"]
    assert tausik("story", "done", "s") == "unfinished"
    tausik("task", "obsolete", "a", "--reason=dropped")
    assert tausik("roadmap")["epics"] == []
    assert tausik("roadmap", "--include-done")["epics"][0]["stories"][0]["status"] == "done"
    tausik("task", "update", "loose", "--story=s")
    assert tausik("epic", "list")["rows"][0]["status"] == "active"
    tausik("epic", "delete", "e")
    tausik("story", "delete", "s")
    assert [row["story"] for row in tausik("task", "list")["rows"]] == [None, None]


def test_long_lists_roll_up(tausik):
    for number in range(25):
        tausik("task", "add", f"t{number}", f"--role={'qa' if number % 5 else 'dev'}")
    assert len(tausik("task", "list")["rows"]) == len(tausik("events")["rows"]) == 25
    tausik("task", "quick", "last", *DEFINED, "--start")
    counts = [("planning", "qa", 20), ("planning", "dev", 5), ("active", None, 1)]
    assert [tuple(group.values()) for group in tausik("task", "list")["groups"]] == counts
    assert tausik("task", "list", "--top-n=1", text=True).splitlines()[1:] == [
        "  planning  qa  20",
        "  ... and 2 more groups",
    ]
    assert tausik("events", "--max-lines=1")["groups"] == [{"entity": "task", "action": "created", "count": 26}]
    assert len(tausik("task", "list", "--full")["rows"]) == 26
    assert [row["slug"] for row in tausik("task", "list", "--limit=2")["rows"]] == ["t24", "last"]
    assert tausik("task", "list", "--status=active,blocked")["total"] == 1


@pytest.mark.parametrize("removal", ["by git", "by hand", "and made again"])
def test_a_claim_belongs_to_a_worktree_and_lapses_with_it(root, tausik, monkeypatch, removal):
    topic = root.parent / "topic"
    git(root, "worktree", "add", topic)
    monkeypatch.chdir(topic)
    tausik("task", "quick", "a", *DEFINED, "--start")
    monkeypatch.chdir(root)
    assert tausik("status")["active"] is None
    assert tausik("task", "start", "a") == tausik("task", "done", "a") == "task-claimed"
    if removal == "by hand":
        shutil.rmtree(topic)
    else:
        git(root, "worktree", "remove", "--force", topic)
    if removal == "and made again":
        git(root, "worktree", "add", topic, "topic")
    assert tausik("task", "start", "a")["claimed_by"] == "main"


def test_git_clean_costs_no_task(root, tausik):
    tausik("task", "add", "a")
    tausik("task", "log", "a", "kept \0 whole")
    before = tausik("task", "show", "a")
    assert tausik("db", "restore") == "database-present"
    git(root, "clean", "-xdf")
    assert tausik("status") == tausik("task", "add", "b") == tausik("init") == "database-missing"
    tausik("db", "restore")
    assert tausik("task", "show", "a") == before


def test_a_damaged_database_is_put_aside_by_a_restore(root, tausik):
    tausik("task", "add", "a")
    (root / ".tausik/tausik.db").write_bytes(b"rubbish")
    assert tausik("status") == "database-damaged"
    with open(tausik("db", "restore")["damaged"], "rb") as aside:
        assert aside.read() == b"rubbish"
    assert tausik("task", "list")["total"] == 1


def test_a_copy_that_is_damaged_or_behind_is_made_anew(root, tausik):
    copy = root / ".git/tausik/tausik.db"
    for slug, spoiled in (("a", copy.read_bytes()), ("b", b"rubbish")):
        tausik("task", "add", slug)
        copy.write_bytes(spoiled)
        tausik("task", "log", slug, "more")
    git(root, "clean", "-xdf")
    tausik("db", "restore")
    assert [len(tausik("task", "logs", slug)["journal"]) for slug in "ab"] == [1, 1]


def test_sixteen_writers_lose_nothing_nor_does_the_copy(root, tausik):
    tausik("task", "add", "shared")
    commands = ([sys.executable, "-P", "-c", LOGGER, f"w{number}"] for number in range(16))
    writers = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for command in commands]
    assert [writer.wait() for writer in writers] == [0] * 16
    journal = tausik("task", "logs", "shared")["journal"]
    assert (len(journal), tausik("task", "list")["total"]) == (80, 17)
    git(root, "clean", "-xdf")
    tausik("db", "restore")
    assert tausik("task", "logs", "shared")["journal"] == journal


def test_reading_imports_nothing_heavy(tausik):
    tausik("task", "add", "a")
    script = "import sys\nfrom tausik.cli.main import run\n"
    script += (
        "for words in 'status', 'task list', 'task show a':\n    assert run(words.split()) == 0\nprint(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-P", "-c", script], text=True).split()
    assert {"git", "pluggy", "cryptography", "tomllib", "subprocess"}.isdisjoint(loaded)
