import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing

import pytest

from scratch import git, repository, write
from tausik.errors import TausikError
from tausik.store import database
from tausik.store.blobs import store_blob
from tausik.store.database import APPLICATION_ID, database_path, reading, uri_of, writing
from tausik.store.home import ensure_home
from tausik.store.migrations import MIGRATIONS
from tausik.store.upkeep import prune

WRITER = """
import pathlib, sys
from tausik.store.blobs import store_blob
from tausik.store.database import writing
print(flush=True)
sys.stdin.read()
for turn in range(5):
    with writing(pathlib.Path(sys.argv[1])) as db:
        store_blob(db, f"{sys.argv[2]} {turn}".encode())
"""
KILLED_MIGRATION = """
import os, pathlib, sys
from tausik.store import copies, database
left, execute = int(sys.argv[2]), copies.Recording.execute
def step(*arguments):
    global left
    left -= 1
    return execute(*arguments) if left >= 0 else os._exit(9)
copies.Recording.execute = step
database.MIGRATIONS += tuple((f"CREATE TABLE later_{n} (c)", f"CREATE TABLE later_{n}_too (c)") for n in (1, 2))
database.select(pathlib.Path(sys.argv[1]), "SELECT 1")
"""
CRASHED_STRANGER = """
import os, sqlite3, sys
db = sqlite3.connect(sys.argv[1])
db.executescript("PRAGMA journal_mode = WAL; CREATE TABLE tasks (slug)")
os._exit(0)
"""


def store(root, content=b"content"):
    with writing(root) as db:
        store_blob(db, content)


def count_blobs(root):
    with reading(root) as db:
        return db.execute("SELECT count(*) FROM blobs").fetchone()[0]


def execute(root, script):
    with closing(sqlite3.connect(ensure_home(root) / "tausik.db")) as db:
        db.executescript(script)


def assert_refused_untouched(root, code):
    before = database_path(root).read_bytes()
    for use in (store, count_blobs):
        with pytest.raises(TausikError) as refusal:
            use(root)
        assert refusal.value.code == code
    assert database_path(root).read_bytes() == before


def test_a_new_database_is_marked_as_ours(tmp_path):
    with writing(tmp_path) as db:
        marks = [db.execute(f"PRAGMA {name}").fetchone()[0] for name in ("application_id", "user_version")]
        assert marks == [APPLICATION_ID, len(MIGRATIONS)]
        assert db.execute("PRAGMA journal_mode").fetchone() == ("wal",)
    assert sorted(path.name for path in (tmp_path / ".tausik").iterdir()) == [".gitignore", "tausik.db"]


def test_reading_creates_nothing(tmp_path):
    with reading(tmp_path) as db:
        assert db is None
    assert not any(tmp_path.iterdir())


def test_a_failed_transaction_leaves_nothing(tmp_path):
    with pytest.raises(ZeroDivisionError), writing(tmp_path) as db:
        store_blob(db, b"content")
        raise ZeroDivisionError
    assert count_blobs(tmp_path) == 0


def test_a_later_migration_keeps_the_data(tmp_path, monkeypatch):
    store(tmp_path)
    monkeypatch.setattr(database, "MIGRATIONS", (*MIGRATIONS, ("ALTER TABLE blobs ADD note DEFAULT 'new'",)))
    with reading(tmp_path) as db:
        assert db.execute("SELECT note FROM blobs").fetchall() == [("new",)]


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_a_foreign_database_is_refused(tmp_path, journal):
    execute(tmp_path, f"PRAGMA journal_mode = {journal}; CREATE TABLE tasks (slug)")
    assert_refused_untouched(tmp_path, "database-foreign")


def test_a_foreign_databases_leftover_log_is_not_folded_in(tmp_path):
    subprocess.run([sys.executable, "-c", CRASHED_STRANGER, ensure_home(tmp_path) / "tausik.db"], check=True)
    assert_refused_untouched(tmp_path, "database-foreign")


def test_a_newer_database_is_refused(tmp_path):
    store(tmp_path)
    execute(tmp_path, f"PRAGMA user_version = {len(MIGRATIONS) + 1}")
    assert_refused_untouched(tmp_path, "database-newer")


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"<<<<<<< HEAD", lambda data: data[:8192], lambda data: data[:4096].ljust(len(data), b"\xff")],
    ids=["text", "truncated", "overwritten"],
)
def test_a_damaged_database_is_refused(tmp_path, damage):
    store(tmp_path)
    path = database_path(tmp_path)
    path.write_bytes(damage(path.read_bytes()))
    assert_refused_untouched(tmp_path, "database-damaged")


def test_a_held_lock_is_a_refusal(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "LOCK_TIMEOUT_SECONDS", 0.05)
    with writing(tmp_path), pytest.raises(TausikError) as refusal:
        store(tmp_path)
    assert refusal.value.code == "database-locked"


def test_a_file_in_place_of_the_folder_is_a_refusal(tmp_path):
    with pytest.raises(TausikError) as refusal:
        store(write(tmp_path, {".tausik": ""}))
    assert refusal.value.code == "database-unavailable"


def test_sixteen_first_writers_lose_nothing(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with ExitStack() as stack:
        commands = [[sys.executable, "-c", WRITER, tmp_path, str(number)] for number in range(16)]
        writers = [stack.enter_context(subprocess.Popen(command, **pipes)) for command in commands]
        for writer in writers:
            writer.stdout.readline()
        for writer in writers:  # all are ready: let them go together
            writer.stdin.close()
    assert [writer.returncode for writer in writers] == [0] * 16
    assert count_blobs(tmp_path) == 16 * 5


def test_linked_worktrees_share_the_database_of_a_project_in_a_subdirectory(tmp_path):
    main = repository(tmp_path / "main", {"backend/a.py": ""})
    git(main, "worktree", "add", tmp_path / "topic")
    store(tmp_path / "topic/backend")
    assert count_blobs(main / "backend") == 1
    assert git(main, "status", "--porcelain") == ""


def test_a_kill_at_any_step_of_a_migration_leaves_a_whole_database(tmp_path):
    store(tmp_path)
    versions = set()
    for steps in range(100):
        code = subprocess.call([sys.executable, "-c", KILLED_MIGRATION, tmp_path, str(steps)])
        with closing(sqlite3.connect(database_path(tmp_path))) as db:
            (version,) = db.execute("PRAGMA user_version").fetchone()
            added = db.execute("SELECT count(*) FROM sqlite_master WHERE name LIKE 'later%'").fetchone()[0]
            assert added == 2 * (version - len(MIGRATIONS))
            assert db.execute("SELECT count(*) FROM blobs").fetchone() == (1,)
        versions.add(version - len(MIGRATIONS))
        if code == 0:
            break
    assert (code, versions) == (0, {0, 1, 2})
    backups = sorted(tmp_path.glob(".tausik/*.bak.v*"))
    with closing(sqlite3.connect(backups[0])) as db:
        assert db.execute("SELECT user_version, count(*) FROM pragma_user_version, blobs").fetchone() == (
            len(MIGRATIONS),
            1,
        )
    assert prune(tmp_path, keep=1) == backups[:1]
    assert list(tmp_path.glob(".tausik/*.bak.v*")) == backups[1:]


@pytest.mark.parametrize("folder", ["50%41 #1", "é ж", *(["a?b", "\udcff"] if sys.platform == "linux" else [])])
def test_a_uri_leads_to_its_file_whatever_the_folder_is_called(tmp_path, folder):
    (file := tmp_path / folder / "one.db").parent.mkdir()
    with closing(sqlite3.connect(file)) as db:
        db.execute("PRAGMA user_version = 7")
    with closing(sqlite3.connect(uri_of(file, "mode=ro"), uri=True)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (7,)
        with pytest.raises(sqlite3.OperationalError, match="readonly"):
            db.execute("PRAGMA user_version = 8")
