import json
import subprocess
import sys
from importlib.metadata import version

import pytest

from tausik.cli import demo
from tausik.cli.main import run
from tausik.errors import TausikError


def make_demo_raise(monkeypatch, error):
    def fail():
        raise error

    monkeypatch.setattr(demo.demo, "callback", fail)


def test_the_version_is_the_installed_one(tmp_path):
    printed = subprocess.check_output([sys.executable, "-m", "tausik", "--version"], cwd=tmp_path, text=True)
    assert printed == f"tausik {version('tausik')}\n"


def test_no_subcommand_is_imported_until_it_is_used():
    script = "import sys, tausik.cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"tausik.cli.demo", "tausik.cli.tests", "git", "pytest", "sqlite3"}.isdisjoint(loaded)


def test_bad_usage_is_told_on_stderr(capsys):
    assert run(["dance"]) == 2
    printed = capsys.readouterr()
    assert printed.out == ""
    assert "dance" in printed.err


def test_bad_usage_has_the_shape_of_a_refusal_in_json(capsys):
    assert run(["demo", "--loud", "--json"]) == 2
    error = json.loads(capsys.readouterr().out)["error"]
    assert (error["code"], error["fix"]) == ("usage", "Run `tausik demo --help`.")


def test_a_refusal_gives_its_code_and_fix(monkeypatch, capsys):
    make_demo_raise(monkeypatch, TausikError("odd", "bad \x1b name", "Rename it."))
    assert run(["demo"]) == 1
    assert capsys.readouterr() == ("", "error [odd]: bad \\x1b name\nfix: Rename it.\n")
    assert run(["--json", "demo"]) == 1
    expected = {"error": {"code": "odd", "message": "bad \x1b name", "fix": "Rename it."}}
    assert json.loads(capsys.readouterr().out) == expected


@pytest.mark.parametrize(("error", "code"), [(KeyError("x"), 3), (KeyboardInterrupt(), 130)])
def test_a_bug_and_an_interruption_do_not_look_like_a_refusal(monkeypatch, capsys, error, code):
    make_demo_raise(monkeypatch, error)
    assert run(["demo"]) == code
    assert ("Traceback" in capsys.readouterr().err) == (code == 3)
