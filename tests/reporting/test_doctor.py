"""`tausik doctor`."""

import json
import os
import sqlite3
from contextlib import closing

import pytest

from scratch import write
from tausik.cli.main import run
from tausik.work.setup import initialise


@pytest.fixture
def doctor(shop, monkeypatch, capsys):
    monkeypatch.chdir(shop.root)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    for name in ("SKIP", "TAUSIK_SKIP_HOOKS", "TAUSIK_HOME"):
        monkeypatch.delenv(name, raising=False)
    shop.configure("addopts = -p tausik")

    def call():
        capsys.readouterr()
        code = run(["doctor", "--json"])
        found = json.loads(capsys.readouterr().out)
        faults = {one["name"]: one for one in found["checks"] if one["status"] != "ok"}
        assert all(one["fix"] for one in faults.values())
        assert code == any(one["status"] == "problem" for one in faults.values())
        return faults, found

    return call


def test_before_init_it_only_warns_and_writes_nothing(shop, doctor, home):
    before = shop.files()
    faults, found = doctor()
    assert (sorted(faults), found["healthy"]) == (["hooks", "key"], True)
    assert shop.files() == before
    assert not any(home.iterdir())


def test_each_fault_is_named_and_the_others_are_still_checked(shop, doctor, home):
    shop.git("init")
    initialise(shop.root, hooks=True)
    assert shop.tausik("verify").returncode == 0
    assert doctor()[0] == {}
    (shop.root / ".git/hooks/commit-msg").unlink()
    (home / ".tausik/keys/signing.pem").chmod(0o644)
    shop.write({"tausik.toml": '[gates.types]\ncommand = "no-such-checker ."\n'})
    shop.configure("")
    (cache,) = (shop.root / ".tausik/cache").iterdir()
    cache.write_bytes(cache.read_bytes().replace(b"test_food", b"test_fool"))
    with closing(sqlite3.connect(shop.root / ".tausik/tausik.db")) as db, db:
        db.executescript(
            "PRAGMA writable_schema = ON;"
            "UPDATE sqlite_master SET sql = replace(sql, '(content)', '(mode)') WHERE name = 'runs_by_content'"
        )
    words = {"plugin": "does not load", "settings": "no-such-checker", "hooks": "commit-msg", "database": "damaged"}
    words |= {"cache": "damaged"} | ({} if os.name == "nt" else {"key": "other users"})
    faults, _ = doctor()
    assert {name: word for name, word in words.items() if word in faults[name]["detail"]} == words


def test_weakenings_are_labelled_and_other_projects_stand_apart(shop, doctor, home):
    shop.write({"tausik.toml": "[gates.scope]\nenabled = false\n"})
    off, warns = {"gates": {"tests": {"enabled": False}}}, {"gates": {"ruff": {"severity": "warn"}}}
    neighbour = str(home / "neighbour")
    write(home, {".tausik/config.json": json.dumps(warns | {"projects": {neighbour: off}})})
    found = doctor()[1]
    assert {one["text"].split()[2]: one["scope"] for one in found["weakenings"]} == {
        "ruff": "MACHINE-WIDE",
        "scope": "project-scoped",
    }
    assert "the gate tests is switched off" in found["other_projects"][neighbour][0]
    write(home, {".tausik/config.json": "{"})
    faults, found = doctor()
    assert (faults["settings"]["status"], found["weakenings"]) == ("problem", None)
