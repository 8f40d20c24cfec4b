"""What people do with git, and what their databases then hold."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from scratch import write
from tausik.agents.server.calls import perform, prepare
from tausik.store.database import database_path
from tausik.sync import importing

TOKEN = "ghp_" + "a1" * 18


@pytest.fixture
def both(one, two):
    """Each has the task `job` and the memory #1."""
    one("task add Job --slug job --goal First --ac Works")
    one.remember("Ask Acme first")
    one.push()
    two.pull()
    two("status")


def codes(answer):
    return [problem["code"] for problem in answer["problems"]]


def dump(place):
    with closing(sqlite3.connect(database_path(place.root))) as db:
        return list(db.iterdump())


def test_nothing_is_published_before_the_project_chooses_to(alone):
    alone("task add Job --slug job")
    assert not (alone.root / ".tausik/state").exists()
    assert len(alone("state export")["written"]) == 1
    assert "state" not in alone.git("status", "--porcelain", "-uall")
    alone.remember("Rounding")
    alone("init --share --no-hooks")
    assert alone.staged() == ["gotcha", "job"]
    assert "??" not in alone.git("status", "--porcelain")


def test_a_branch_that_proposes_sharing_publishes_nothing_of_whoever_looks_at_it(alone, tmp_path, at):
    alone.commit()
    alone.git("clone", ".", tmp_path / "proposer")
    proposer = at(tmp_path / "proposer")
    proposer.git("switch", "-c", "proposal")
    proposer("init --share --no-hooks")
    proposer.commit()
    alone.git("fetch", proposer.root, "proposal:proposal")
    alone.git("switch", "proposal")
    alone.remember("Private")
    assert alone.files() == {}
    alone.git("switch", "main")
    alone.git("merge", "proposal")
    alone("status")
    assert alone.staged() == ["gotcha"]


def test_teammates_who_each_ran_init_can_merge_when_one_shares(alone):
    before = (alone.root / ".tausik/.gitignore").read_bytes()
    alone.remember("Rounding")
    alone("init --share --no-hooks")
    assert (alone.root / ".tausik/.gitignore").read_bytes() == before
    write(alone.root, {".tausik/state/memory/mine.md": "", ".tausik/state/memory/x.md.1.partial": ""})
    assert alone.git("ls-files", "--others", "--exclude-standard", ".tausik").split() == [
        ".tausik/state/memory/mine.md"
    ]


@pytest.mark.usefixtures("both")
@pytest.mark.parametrize("dropping", ["reset --hard", "stash"])
def test_what_git_dropped_is_written_with_the_next_change(one, dropping):
    one("task log job", "Dropped")
    one("decide", "Dropped too")
    one.git(*dropping.split())
    one("status")
    assert one.staged() == []
    one("task add Other --slug other")
    assert "2 state files" in one.hints
    if dropping == "stash":
        one.git("stash", "pop")
    assert (one.staged(), one("state export --check")["written"]) == (["decision", "job", "other"], [])


@pytest.mark.usefixtures("both")
def test_a_revert_is_not_passed_over_in_silence(one):
    one("task update job --goal Second")
    one.commit()
    one("status")
    assert "state-reverted" not in one.hints
    one.git("revert", "--no-edit", "HEAD")
    assert one.task("job")["goal"] == "Second"
    assert "[state-reverted] git has taken the file of task job back" in one.hints


def test_tasks_of_one_second_arrive_in_the_order_of_their_slugs(one, two):
    slugs = [f"step-{number}" for number in range(6)]
    for slug in slugs:
        one("task add Job --slug", slug)
    for slug in slugs:
        stamp = next(line for line in one.file(slug).read_text().splitlines() if line.startswith("created_at"))
        one.edit(slug, stamp, "created_at: 2030-01-06T09:14:36Z")
    one.git("add", "-A")
    one.push()
    two.pull()
    two("status")
    assert [slug for (slug,) in two.sql("SELECT slug FROM tasks ORDER BY id")] == slugs


def test_an_agent_starts_with_what_was_pulled(one, two):
    one("decide", "Round half up")
    one.push()
    two.pull()
    command = [sys.executable, "-m", "tausik", "hook", "start", "--host", "kilo"]
    told = subprocess.check_output(command, cwd=two.root, input="{}", text=True)
    assert "Picked up from git: 1 record" in told
    assert "Round half up" in told


def test_numbers_stay_local_while_edges_and_citations_travel(one, two):
    for text in ("Use cents", "Use floats"):
        two("decide", text)
        two.remember(text)
    one("decide", "Round half up")
    one.remember("Totals", "Follows from decision #1.")
    one("memory link memory 1 decision 1 caused_by")
    one.push()
    two.pull()
    assert two("memory show 3")["content"] == "Follows from decision #3."
    assert "Picked up from git: 2 records added" in two.hints
    assert two.sql("SELECT source_id, relation, target_type, target_id FROM edges") == [(3, "caused_by", "decision", 3)]
    assert two("state export --check")["written"] == []


def test_work_on_different_tasks_of_one_story_merges_with_plain_git(one, two):
    one("epic add shop Shop")
    one("story add shop cart Cart")
    for slug in ("add", "pay"):
        one("task add Job --story cart --goal Goal --ac Works --slug", slug)
    one.push()
    two.pull()
    for place, slug in ((one, "add"), (two, "pay")):
        place("task start", slug)
        place("task log", slug, "Begun")
        place.remember(f"About {slug}")
        assert place.staged() == sorted([slug, "gotcha"])
    one.push()
    two.commit()
    two.git("-c", "merge.tausik.driver=false", "pull", "--no-rebase", "--no-edit")  # as on a server
    assert [two.task(slug)["status"] for slug in ("add", "pay")] == ["active", "active"]
    two("task block pay --reason Later")
    assert (two.task("add")["claimed_by"], two("task next")["task"]) == (None, None)
    assert two.sql("SELECT status FROM stories") == [("active",)]


@pytest.mark.usefixtures("both")
def test_one_field_changed_twice_keeps_both_values_until_somebody_chooses(one, two):
    for place, name in ((one, "one"), (two, "two")):
        place("task update job --goal", f"Goal of {name}")
        place("task log job", f"Line of {name}")
    one("task update job --role tester")
    one.push()
    two.pull("--rebase")
    assert sorted(two.journal("job")) == ["Line of one", "Line of two"]
    assert "[state-conflict] the goal of task job" in two.hints
    assert two.task("job")["role"] == "tester"
    (conflict,) = two("state conflicts", code=1)["conflicts"]
    assert sorted(conflict["values"]) == ["Goal of one", "Goal of two"]
    assert two.refusal("state resolve task job goal --keep 3") == "no-conflict"
    two("state resolve task job goal --keep 2")
    two.push()
    one.pull()
    assert one.task("job")["goal"] == conflict["values"][1]
    assert one("state conflicts")["conflicts"] == []


@pytest.mark.usefixtures("both")
def test_a_merge_that_takes_one_side_of_a_file_loses_nothing(one, two):
    one("task log job", "Theirs")
    one.push()
    two("task log job", "Ours")
    two.commit()
    two.git("pull", "--no-rebase", "--no-edit", "-s", "ours")
    assert sorted(two.journal("job")) == ["Ours", "Theirs"]
    assert b"Theirs" in two.file("job").read_bytes()


def test_the_same_slug_made_twice_keeps_both_tasks(one, two):
    for place, title in ((one, "First"), (two, "Second")):
        place("task add --slug job", title)
    one.push()
    two.pull()
    assert len(two.slugs()) == 2
    assert "[slug-conflict]" in two.hints
    two.push()
    one.pull()
    titles = [{slug: place.task(slug)["title"] for slug in place.slugs()} for place in (one, two)]
    assert titles[0] == titles[1]
    assert sorted(titles[0].values()) == ["First", "Second"]


@pytest.mark.usefixtures("both")
def test_an_older_branch_rolls_nothing_back(one):
    one.git("branch", "old")
    one("task update job --goal Second")
    one("task add Other --slug other")
    one("memory delete 1")
    one.commit()
    one.git("switch", "old")
    answer = one("state sync --confirm")
    assert (answer["import"]["updated"], answer["import"]["added"], answer["export"]["written"]) == ([], [], [])
    assert (one.task("job")["goal"], one.slugs(), one.sql("SELECT id FROM memory")) == ("Second", {"job", "other"}, [])


@pytest.mark.usefixtures("both")
def test_an_export_leaves_a_change_that_it_has_not_imported(one):
    one.edit("job", "First", "By hand")
    assert codes(one("state export", code=1)) == ["state-not-imported"]
    one("task log job", "Meanwhile")
    assert b"By hand" in one.file("job").read_bytes()
    assert one("state import --dry-run")["updated"] == ["task job"]
    assert one.task("job")["goal"] == "First"
    one("state sync")
    assert (one.task("job")["goal"], one.journal("job")) == ("By hand", ["Meanwhile"])


@pytest.mark.usefixtures("both")
def test_edits_by_hand_in_a_row_are_no_conflict(one, two):
    for old, new in (("First", "Second"), ("Second", "Third"), ("Third", "Second"), ("Second", "First")):
        one.edit("job", old, new)
        one.git("add", "-A")
        one.push()
        two.pull()
        assert two.task("job")["goal"] == new
    for old, new in (("First", "Fourth"), ("Fourth", "Fifth")):
        two.edit("job", old, new)
        two("state import")
        assert two.task("job")["goal"] == new
    assert two("state conflicts")["conflicts"] == []


@pytest.mark.usefixtures("both")
def test_an_unmerged_branch_changes_nothing_unless_it_is_imported(one, two):
    one.git("switch", "-c", "idea")
    one("task add Idea --slug idea")
    one("task delete job")
    one.redact("Acme")
    one.commit()
    one.git("push", "origin", "idea")
    before = dump(two)
    two.git("fetch")
    two.git("switch", "idea")
    assert (two.slugs(), dump(two)) == ({"job"}, before)
    (held,) = two("state import", code=1)["problems"]
    assert (held["code"], sorted(held["details"])) == ("needs-confirm", ["delete task job", "redact memory #1"])
    assert (two.slugs(), two.holds("Acme")) == ({"job", "idea"}, True)
    two("state import --confirm")
    assert (two.slugs(), two.holds("Acme")) == ({"idea"}, False)


@pytest.mark.usefixtures("both")
def test_a_redaction_travels_and_an_old_file_does_not_undo_it(one, two):
    one("task log job", "Called Acme")
    one("task update job --title", "For Acme")
    one.push()
    two.pull()
    assert len(two.found("Acme")) == 3
    two.git("branch", "old")
    two("memory edit 1 --content", "More words")
    assert not [left for left in one.redact("Acme")["leftovers"] if "state" in left["place"].split("/")]
    one.push()
    two.pull()
    assert (two.journal("job"), two.holds("Acme")) == (["Called [redacted: name]"], False)
    two.git("switch", "old")
    two("state import --confirm")
    assert two.found("Acme") == []
    assert two("memory show 1")["content"] == "More words"


@pytest.mark.usefixtures("both")
def test_a_redaction_reaches_the_rival_in_a_conflict(one, two):
    one("task update job --goal", "Ask Bolt")
    two("task update job --goal", "Tell Crane")
    one.push()
    two.pull()
    two.redact("Bolt")
    two.redact("Crane")
    two.push()
    one.pull()
    (conflict,) = one("state conflicts", code=1)["conflicts"]
    assert sorted(conflict["values"]) == ["Ask [redacted: name]", "Tell [redacted: name]"]
    assert not any(place.holds(name) for place in (one, two) for name in ("Bolt", "Crane"))


@pytest.mark.usefixtures("both")
def test_a_deletion_travels_but_does_not_take_a_change_that_it_never_saw(one, two):
    one("task delete job")
    one("memory delete 1")
    one.push()
    two("task log job", "Still needed")
    two.pull()
    assert two.journal("job") == ["Still needed"]
    assert two.sql("SELECT id FROM memory") == []
    assert [conflict["field"] for conflict in two("state conflicts", code=1)["conflicts"]] == ["deleted"]
    two("state resolve task job deleted")
    two.push()
    one.pull()
    assert (one.journal("job"), one("state conflicts")["conflicts"]) == (["Still needed"], [])


def test_a_deletion_on_a_branch_that_lacks_the_file_still_empties_it(one):
    side = one.worktree("side")
    one.remember("Short-lived")
    one.commit()
    side("memory delete 1")
    side.commit()
    one.git("merge", "--no-edit", "side")
    assert [b"Short-lived" in text for text in one.files().values()] == [False]


def test_a_credential_is_kept_out_of_the_files_until_it_is_gone(one):
    one("task add Job --slug job")
    one("task log job", f"Use {TOKEN}")
    assert "[credential] task job" in one.hints
    assert TOKEN not in one.hints + one.file("job").read_text()
    assert codes(one("state export", code=1)) == ["credential"]
    one.redact(TOKEN)
    assert "Use [redacted: name]" in one.file("job").read_text()


@pytest.mark.usefixtures("both")
def test_worktrees_see_each_others_records_and_commit_only_their_own(one):
    side = one.worktree("side")
    side("task start job")
    side.remember("From the side")
    one("task add Other --slug other")
    assert one.refusal("task start job") == "task-claimed"
    assert one.found("side") == ["gotcha #2"]
    for _ in range(2):
        assert [place("state export")["written"] for place in (one, side)] == [[], []]
    assert (one.staged(), side.staged()) == (["other"], ["gotcha", "job"])


def test_a_database_that_cannot_be_opened_for_writing_names_the_sandbox(one):
    one("status")
    side = one.worktree("side")
    (one.root / ".tausik/tausik.db-wal").mkdir()  # as root, permissions would not stop SQLite
    error = side("task add Job", code=1)["error"]
    assert error["code"] == "database-unavailable"
    assert f"sandbox makes it read-only, add {one.root / '.tausik'} to" in error["fix"]


def test_a_change_is_staged_by_the_next_command_if_git_was_busy(one):
    (lock := one.root / ".git/index.lock").touch()
    one("task add Job --slug job")
    assert "[state-unstaged]" in one.hints
    lock.unlink()
    one("status")
    assert one.staged() == ["job"]


@pytest.mark.usefixtures("both")
def test_a_pull_reads_only_what_changed_and_no_change_starts_no_git(one, two, monkeypatch):
    two("task add Mine --slug mine")
    two.commit()
    two("status")
    one("task log job", "News")
    one.push()
    two.pull()
    read, parsed = [], importing.parsed
    monkeypatch.setattr(importing, "parsed", lambda *given: read.append(given[1]) or parsed(*given))
    assert two.journal("job") == ["News"]
    assert read == [two.file("job").relative_to(two.root).as_posix()]
    script = "import sys; from tausik.cli.main import run; run(['status']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=two.root, text=True).split()
    assert {"subprocess", "yaml", "tausik.sync.pickup"}.isdisjoint(loaded)


@pytest.mark.usefixtures("both")
def test_a_new_database_is_filled_from_git(two):
    for file in (*two.root.glob(".tausik/tausik.db*"), *two.root.glob(".git/tausik/*")):
        file.unlink()
    assert two.slugs() == {"job"}


@pytest.mark.usefixtures("both")
def test_an_agents_tools_pick_up_and_stage(one, two):
    one("task add News --slug news")
    one.push()
    two.pull()
    answer = perform(prepare(two.root, "tausik_task_log", {"slug": "news", "message": "Seen"}))
    assert (answer.is_error, two.staged()) == (False, ["news"])
    assert "1 record added" in answer.text


def test_a_project_in_a_subfolder_shares_on_a_default_branch_of_any_name(tmp_path, at):
    top = at(write(tmp_path / "top", {"apps/shop/pytest.ini": ""}))
    top.git("init", "-b", "release")
    first = at(top.root / "apps/shop")
    first("init --share --no-hooks")
    first("task add Job --slug job")
    top.commit()
    top.git("clone", ".", tmp_path / "other")
    second = at(tmp_path / "other/apps/shop")
    for place, line in ((first, "First"), (second, "Second")):
        place("task log job", line)
        place.commit()
    second.git("pull", "--no-rebase", "--no-edit")
    assert sorted(second.journal("job")) == ["First", "Second"]


def test_done_is_unproven_without_a_valid_receipt(working, tmp_path, at):
    here = at(working.root)
    here("init --share --no-hooks")
    here("task add Claim --slug claim")
    working.rewrite("shop/tax.py", 5)
    working.run()
    working.close_by_hand().closed()
    here.edit("claim", "status: planning", "status: done")
    working.commit()
    working.git("clone", ".", tmp_path / "reader")
    reader = at(tmp_path / "reader")
    assert [reader.task(slug)["unproven"] for slug in ("claim", "job")] == [True, False]
    assert "claim  done, unproven" in reader.text("task list")
    assert "task claim [done, unproven]" in reader.text("roadmap --include-done")
    assert reader.text("status").startswith("Tasks: 2 done (1 unproven, 1 with a waiver)\n")
    reader.sql("UPDATE closures SET waivers = '{}'")
    assert reader("status")["of_done"] == {"unproven": 1, "imported": 0, "waived": 0}
    assert reader("metrics")["unproven_tasks"]["value"] == 1
    assert reader.refusal("task reprove claim") == "task-unproven"

    receipt = working.root / ".tausik/receipts/job.json"
    envelope = json.loads(receipt.read_text())
    receipt.write_text(json.dumps(envelope | {"payload": envelope["payload"][4:]}))
    working.commit()
    working.git("clone", ".", tmp_path / "later")
    assert at(tmp_path / "later").task("job")["unproven"]
