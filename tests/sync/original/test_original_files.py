import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import originals
from scratch import git, write
from tausik.store.database import database_path
from tausik.sync.original import activity

KILLED = """
import os, sqlite3, sys
db = sqlite3.connect(sys.argv[1], isolation_level=None)
db.execute("INSERT INTO tasks (slug, title, status) VALUES ('late', 'Only in the log', 'planning')")
os._exit(0)
"""
# Dies at the Nth step that changes a file of the database.
DYING = """
import os, sys
from tausik.cli.main import run
left = int(sys.argv[1])
def count(event, arguments):
    global left
    if event in ("os.rename", "os.remove") and "tausik.db" in str(arguments[0]) and os.path.exists(arguments[0]):
        left -= 1
        if left < 0:
            os._exit(9)
sys.addaudithook(count)
sys.exit(run(["import"]))
"""


def files(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file() and file.suffix != ".db-shm"}


def leave_a_log(file):
    subprocess.run([sys.executable, "-c", KILLED, file], check=True)


def test_every_other_command_points_to_the_import_and_touches_nothing(in_place, terminal):
    write(in_place.parent, {"keys/project.key": "ed25519:00", "keys/project.pub": "ed25519:01"})
    leave_a_log(in_place)
    before = files(in_place.parent)
    for line in (
        "init",
        "status",
        "task add A",
        "memory list",
        "search a",
        "metrics",
        "report --html r",
        "audit evidence",
    ):
        error = terminal(line, code=1)["error"]
        assert (error["code"], "`tausik import`" in error["fix"]) == ("database-original", True)
    assert "`tausik import`" in terminal.text("doctor", code=1)
    assert files(in_place.parent) == before | {".gitignore": b"*\n"}


def test_in_place_the_file_is_kept_and_the_project_set_up(in_place, terminal):
    before = in_place.read_bytes()
    backup = Path(terminal("import")["backup"])
    assert backup.read_bytes() == before
    assert terminal("task list")["total"] == 4
    again = terminal("import")
    assert (again["backup"], any(count["added"] for count in again["tables"].values())) == (None, False)
    assert sorted(files(in_place.parent)) == [".gitignore", "tausik.db", backup.name]
    in_place.unlink()
    terminal("db restore")
    assert terminal("task list")["total"] == 4


def test_a_file_put_over_ours_costs_none_of_our_records(tausik, root, old):
    tausik("task add Mine")
    for slugs in (["second"], []):
        shutil.copyfile(old, database_path(root))
        tausik("import")
        originals.add(old, "tasks", *({"slug": slug, "title": slug} for slug in slugs))
    assert tausik("task list")["total"] == 6
    assert len(list(root.glob(".tausik/tausik.db.original*"))) == 2


@pytest.mark.parametrize("rules", [{}, {".gitignore": ".tausik/\n"}, {".tausik/.gitignore": "*.db\n"}])
def test_the_originals_private_key_stays_out_of_git(in_place, terminal, rules):
    write(Path.cwd(), {".tausik/keys/project.key": "ed25519:00", ".tausik/keys/project.pub": "ed25519:01", **rules})
    assert terminal("import")["needs_init"]
    git(Path.cwd(), "add", "-A")
    ours = f".tausik/keys/{terminal('key show')['key_id']}.pub"
    assert git(Path.cwd(), "ls-files", ".tausik").split() == [".tausik/.gitignore", ours]


def test_a_source_that_is_open_elsewhere_is_read_with_its_log(tausik, old):
    with closing(sqlite3.connect(old, isolation_level=None)) as db:
        db.execute("INSERT INTO tasks (slug, title) VALUES ('late', 'Only in the log')")
        before = files(old.parent)
        assert tausik("import", old)["tables"]["tasks"]["added"] == 5
        assert files(old.parent) == before


def test_a_file_that_is_open_elsewhere_is_not_replaced(in_place, terminal):
    holding = KILLED.replace("os._exit(0)", "print(flush=True); input()")
    with subprocess.Popen([sys.executable, "-c", holding, in_place], stdin=-1, stdout=-1) as holder:
        holder.stdout.readline()
        before = files(in_place.parent)
        assert terminal.refusal("import") == "source-in-use"
        assert files(in_place.parent) == before | {".gitignore": b"*\n"}
        holder.communicate(b"\n")
    assert terminal("import")["tables"]["tasks"]["added"] == 5


def test_a_write_during_the_import_is_not_lost(in_place, terminal, monkeypatch):
    monkeypatch.setattr(activity, "bring", lambda _: leave_a_log(in_place))
    assert terminal.refusal("import") == "source-in-use"


def test_a_kill_at_any_step_leaves_the_old_state_or_the_new(in_place, terminal, tmp_path, monkeypatch):
    leave_a_log(in_place)
    seen = set()
    for step in range(9):
        monkeypatch.chdir(shutil.copytree(in_place.parents[1], tmp_path / str(step)))
        code = subprocess.run([sys.executable, "-c", DYING, str(step)], capture_output=True, check=False).returncode
        with closing(sqlite3.connect(f"file:{database_path(Path.cwd()).as_posix()}?mode=ro", uri=True)) as db:
            assert db.execute("SELECT count(*) FROM tasks").fetchone() == (5,)
            seen.add((code, bool(db.execute("PRAGMA application_id").fetchone()[0])))
        terminal("import")
        assert terminal("task list")["total"] == 5
        assert not list(Path(".tausik").glob("*importing*"))
        if code == 0:
            break
    assert seen >= {(9, False), (0, True)}


def test_a_failure_midway_adds_nothing(tausik, old, monkeypatch):
    monkeypatch.setattr(activity, "bring", lambda _: 1 / 0)
    tausik("import", old, code=3)
    assert tausik.sql("SELECT (SELECT count(*) FROM tasks), count(*) FROM imported") == [(0, 0)]


def test_a_read_only_source_is_enough(tausik, old):
    before = files(old.parent)
    old.chmod(0o444)
    old.parent.chmod(0o555)
    assert tausik("import", old)["tables"]["tasks"]["added"] == 4
    old.parent.chmod(0o755)
    assert (files(old.parent), os.listdir(old.parent)) == (before, [old.name])


@pytest.mark.parametrize(
    ("spoil", "code"),
    [
        (lambda data: b"", "source-foreign"),
        (lambda data: b"not a database, " * 99, "source-foreign"),
        (lambda data: data.replace(b"stories", b"storiez"), "source-foreign"),
        (lambda data: data[: len(data) // 2], "source-damaged"),
        (lambda data: data[:-16384] + b"\xff" * 16384, "source-damaged"),
    ],
)
def test_a_file_that_is_damaged_or_anothers_is_refused(tausik, old, spoil, code):
    old.write_bytes(spoil(old.read_bytes()))
    assert tausik.refusal("import", old) == code
    assert tausik("task list")["total"] == 0


def test_with_nothing_to_import_it_says_so(tausik):
    assert (tausik.refusal("import"), tausik.refusal("import nowhere")) == ("source-foreign", "source-missing")


@pytest.mark.parametrize("is_adopted", [False, True])
def test_pytest_selects_and_runs_meanwhile(shop, every_test, old, is_adopted):
    if is_adopted:  # as when a teammate's `init` has been pulled
        shop.adopt()
    (shop.root / ".tausik").mkdir(exist_ok=True)
    file = shutil.copyfile(old, database_path(shop.root))
    shop.run().expect(ran=every_test, code=0)
    shop.edit("shop/tax.py", "return 5", "return 2 + 4")
    run = shop.run().expect(ran={"test_food"}, failed={"test_food"})
    assert "`tausik import`" in run.text
    assert file.read_bytes() == old.read_bytes()


@pytest.mark.parametrize("hook", ["verify", "gates", "trailer", "coherence"])
def test_a_hook_points_to_the_import(adopted, old, hook):
    file = shutil.copyfile(old, database_path(adopted.root))
    adopted.edit("shop/tax.py", "return 5", "return 2 + 3")
    adopted.git("add", "-A")
    command = [sys.executable, "-m", "precommit_hooks", hook]
    done = subprocess.run(command, cwd=adopted.root, env=adopted.variables, capture_output=True, text=True, check=False)
    assert (done.returncode, "`tausik import`" in done.stderr) == (1, True), done
    assert file.read_bytes() == old.read_bytes()
