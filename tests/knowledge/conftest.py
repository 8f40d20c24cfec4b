"""A project under TAUSIK, and its command line run in this process."""

import json
import shlex
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from scratch import repository
from tausik.cli.main import run
from tausik.store.database import database_path
from tausik.work.setup import initialise

SAMPLES = Path(__file__).resolve().parents[3] / "shared" / "samples"
MONEY = '''RATE = 20


def total(prices):
    """Add them up."""
    return sum(prices)


class Cart:
    def size(self):
        return 0
'''


class Terminal:
    """The first argument of each call is split as by a shell. The others are passed as they are."""

    def __init__(self, capsys):
        self._capsys, self.hints = capsys, ""

    def text(self, line, *more, code=0):
        __tracebackhide__ = True
        self._capsys.readouterr()
        ended = run([*shlex.split(line), *map(str, more)])
        printed, self.hints = self._capsys.readouterr()
        assert ended in ((0, 1) if code is None else (code,)), printed + self.hints
        return printed

    def __call__(self, line, *more, code=0):
        return json.loads(self.text(f"--json {line}", *more, code=code))

    def refusal(self, line, *more):
        return self(line, *more, code=1)["error"]["code"]

    def found(self, query, *options):
        return [hit["name"] for hit in self("search", *options, "--", query)["hits"]]

    def sql(self, statement, *values):
        with closing(sqlite3.connect(database_path(Path.cwd()))) as db, db:
            return db.execute(statement, values).fetchall()


@pytest.fixture(autouse=True)
def own_shared_store(monkeypatch):
    monkeypatch.delenv("TAUSIK_HOME", raising=False)


@pytest.fixture(scope="session")
def blank(tmp_path_factory):
    """Made once, and copied for each test."""
    folder = tmp_path_factory.mktemp("blank")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("HOME", "USERPROFILE"):
            patch.setenv(name, str(folder))
        for name in ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"):
            patch.delenv(name, raising=False)
        return initialise(repository(folder / "project", {"pytest.ini": "", "src/money.py": MONEY}), hooks=False).root


@pytest.fixture
def terminal(capsys):
    return Terminal(capsys)


@pytest.fixture
def root(blank, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(blank, tmp_path / "bakery"))
    return tmp_path / "bakery"


@pytest.fixture
def tausik(root, terminal):
    return terminal


@pytest.fixture
def at_work(working, terminal, monkeypatch):
    """The command line, in the shop with the task `job` started."""
    monkeypatch.chdir(working.root)
    for name in ("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "GIT_CONFIG_GLOBAL"):
        monkeypatch.setenv(name, working.variables[name])
    for name in ("PYTEST_XDIST_WORKER", "PYTHONDONTWRITEBYTECODE"):
        monkeypatch.delenv(name, raising=False)
    return terminal


@pytest.fixture
def samples():
    if not SAMPLES.is_dir():
        pytest.skip("the original's sample databases are not beside the repository")
    return SAMPLES
