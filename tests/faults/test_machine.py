"""A machine that lets us down: no space, no home, a C locale, a signal, a damaged file."""

import errno
import json
import os
import select
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from threading import Thread
from types import SimpleNamespace

import pytest

from precommit_hooks import hooks
from precommit_hooks.main import _guarded
from scratch import git
from tausik.agents.server.calls import failure
from tausik.git.content import of_work_tree
from tausik.knowledge.redaction import rewriting
from tausik.proof.suites import is_clean
from tausik.store.copies import copy_path
from tausik.store.database import database_path
from tausik.work import overview

posix = pytest.mark.skipif(os.name == "nt", reason="needs signals, limits and locales")
C_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
WAITING = """
import os, pathlib, sys
from tausik import processes
child = "import time; pipe = open('alive', 'w'); time.sleep(60)"
processes.run([sys.executable, "-c", child], pathlib.Path.cwd(), os.environ)
"""


def command(*words, variables=(), **options):
    line = [sys.executable, "-P", "-m", "tausik", "--json", *words]
    done = subprocess.run(line, env=os.environ | dict(variables), stdout=subprocess.PIPE, check=False, **options)
    return json.loads(done.stdout)


def no_space():
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))


@posix
def test_where_nothing_can_be_written_the_records_can_still_be_read(tausik):
    tausik("task add Rounding --slug job")
    tausik("memory add gotcha Rounding shared --global")
    hits = command("search", "rounding", preexec_fn=no_space)["hits"]
    assert {hit["name"] for hit in hits} == {"task job", "shared gotcha #1"}
    assert command("task", "log", "job", "more", preexec_fn=no_space)["error"]["code"] == "database-unavailable"
    assert tausik.sql("SELECT count(*) FROM journal") == [(0,)]


@pytest.mark.parametrize(
    ("error", "said"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), "[system-refused]: the system refused: No space left"),
        (OSError(errno.EACCES, "Permission denied", "a.txt"), "[system-refused]: the system refused for a.txt: Perm"),
        (MemoryError(), "[out-of-memory]"),
        (OSError(errno.ENOENT, "No such file", "ours.txt"), "[internal]"),
    ],
)
def test_every_front_end_tells_the_systems_refusal_from_a_bug(root, tausik, monkeypatch, capsys, error, said):
    def fail(*_):
        raise error

    monkeypatch.setattr(overview, "status", fail)
    monkeypatch.setattr(hooks, "run", fail)
    code = 3 if said == "[internal]" else 1
    tausik.text("status", code=code)
    assert _guarded(SimpleNamespace(hook="verify", project=root, message=None)) == code
    for text in (tausik.hints, capsys.readouterr().err, failure(error).text):
        assert said in text


def test_with_no_home_the_private_key_is_not_put_into_the_project(root, tausik, monkeypatch):
    monkeypatch.setattr(os.path, "expanduser", lambda path: path)  # as for a user whom the system does not know
    assert tausik.refusal("init --no-hooks") == "no-home"
    tausik("gates list")
    assert not (root / "~").exists()


@posix
def test_in_a_c_locale_arguments_and_paths_are_read_as_utf_8(tausik):
    command("memory", "add", "gotcha", "Налог", "ставка", variables=C_LOCALE)
    assert tausik.sql("SELECT title FROM memory") == [("Налог",)]
    tausik("task quick Job --goal Goal --ac Works --start")
    edit = json.dumps({"tool_name": "Write", "tool_input": {"file_path": "src/налог.py"}}).encode()
    line = [sys.executable, "-P", "-m", "tausik", "hook", "write", "--host=claude"]
    assert subprocess.run(line, env=os.environ | C_LOCALE, input=edit, check=False).returncode == 0


@posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_program_that_we_started_ends_with_us(tmp_path, name):
    os.mkfifo(tmp_path / "alive")
    number = signal.Signals[name]
    options = {"stderr": subprocess.DEVNULL, "preexec_fn": lambda: signal.signal(number, signal.SIG_DFL)}
    line = [sys.executable, "-c", WAITING]
    with subprocess.Popen(line, cwd=tmp_path, **options) as ours, open(tmp_path / "alive", "rb") as pipe:
        ours.send_signal(number)
        assert select.select([pipe], [], [], 30)[0]  # at its end, once the child is gone


def spoil_a_page(file):
    with closing(sqlite3.connect(file)) as db:
        query = "SELECT rootpage, page_size FROM sqlite_master, pragma_page_size WHERE name = 'memory'"
        page, size = db.execute(query).fetchone()
    with open(file, "r+b") as stream:
        stream.seek((page - 1) * size)
        stream.write(bytes(size))


def test_a_damaged_database_does_not_replace_its_copy(root, tausik):
    tausik("memory add gotcha Kept text")
    tausik.sql("UPDATE state SET token = 'behind'")  # as after a write that could not reach the copy
    spoil_a_page(database_path(root))
    tausik("session start")
    assert tausik.refusal("memory list") == "database-damaged"
    tausik("db restore")
    assert tausik.sql("SELECT title FROM memory") == [("Kept",)]


@pytest.mark.parametrize("size", [0, 50, 9000])
def test_a_truncated_copy_restores_nothing(root, tausik, size):
    os.truncate(database_path(root), 9000)
    os.truncate(copy_path(root), size)
    assert tausik.refusal("db restore") == "no-copy"
    assert database_path(root).stat().st_size == 9000


def test_a_redaction_that_was_cut_short_is_finished_in_gits_index_too(working, at_work, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    working.close_by_hand().closed()
    line = "redact --pattern 'a goal' --label plan --reason private --apply"
    with monkeypatch.context() as patch:
        patch.setattr(rewriting, "wipe", interrupt)
        at_work.text(line, code=130)
    assert at_work.refusal(line) == "no-match"
    assert "a goal" not in git(working.root, "show", ":.tausik/receipts/job.json")


@posix
@pytest.mark.parametrize("padding", [0, 2 << 20], ids=["small", "large"])
def test_a_data_file_that_is_edited_and_put_back_during_a_run_proves_nothing(adopted, padding):
    test = """import pathlib
def test_rate():
    pathlib.Path("../editor").read_bytes()
    rate = pathlib.Path("rate.txt").read_text().strip()
    pathlib.Path("../undo").read_bytes()
    assert rate == "7"
"""

    def edit():
        for pipe, rate in (("editor", "7"), ("undo", "5")):
            with open(adopted.root.parent / pipe, "wb"):  # the test waits until this is closed
                adopted.write({"rate.txt": rate + " " * padding})

    adopted.write({"test_rate.py": test, "rate.txt": "5" + " " * padding})
    for pipe in ("editor", "undo"):
        os.mkfifo(adopted.root.parent / pipe)
    Thread(target=edit, daemon=True).start()
    assert "proves no content, since files changed during it: rate.txt" in adopted.run().expect().text
    assert not is_clean(adopted.root, of_work_tree(adopted.root).id)
