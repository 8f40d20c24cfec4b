"""Gates, as `pytest --tausik` runs them."""

import json
import sys

import pytest

from scratch import write
from tausik.gates import ruff
from tausik.processes import find_program
from tausik.work.baselines import change_of

UNDEFINED = "\n\ndef later():\n    return missing\n"
PLUGIN = """\
import time
from tausik.gates.api import FAILED, PASSED, Gate, Result, hookimpl

def no_todo(change):
    print("looking")
    found = [path for path in change.existing if "TODO" in (change.root / path).read_text()]
    return Result(FAILED, found) if found else Result(PASSED)

@hookimpl
def tausik_gates():
    return [
        Gate("no-todo", no_todo, files=["*.md"]),
        Gate("crashes", lambda change: 1 / 0, enabled=False),
        Gate("silent", lambda change: None, enabled=False),
        Gate("hangs", lambda change: time.sleep(600), timeout=0.2, enabled=False),
    ]
"""


def gate(project, name, **settings):
    lines = "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
    project.write({"tausik.toml": f"[gates.{name}]\n{lines}"})


def outcomes(project):
    return {one["gate"]: one["outcome"] for one in project.call("verify")["gates"]}


def install(project, folder, module):
    metadata = "Metadata-Version: 2.1\nName: house-rules\nVersion: 1\n"
    points = f"[tausik]\nhouse = {module}\n"
    files = {"house_rules-1.dist-info/METADATA": metadata, "house_rules-1.dist-info/entry_points.txt": points}
    project.variables["PYTHONPATH"] = str(write(folder, {"house_rules.py": PLUGIN, **files}))


def test_no_gate_runs_before_init(shop):
    shop.git("init")
    shop.append("shop/tax.py", UNDEFINED)
    assert "tausik: gate" not in shop.run().expect().text


def test_a_blocking_gate_fails_the_run_but_the_tests_are_still_reused(adopted, every_test):
    adopted.append("shop/tax.py", UNDEFINED)
    assert "shop/tax.py:10: F821" in adopted.run().expect(ran=every_test, code=1).text
    adopted.run().expect(ran=[], code=1)
    assert adopted.tausik("verify").returncode == 1
    gate(adopted, "ruff", severity="warn")
    assert "only warns" in adopted.run().expect(ran=[]).text
    assert "0 ran, 4 reused" in adopted.tausik("verify").stdout


def test_gates_run_once_under_xdist(adopted):
    adopted.plugins = ["xdist.plugin"]
    adopted.append("shop/tax.py", UNDEFINED)
    assert adopted.run("-n2").expect(code=1).text.count("F821") == 1


def test_ruff_without_settings_asks_only_for_syntax_and_names(adopted):
    adopted.write({"tool.py": "import os\n"})
    assert outcomes(adopted) == {"ruff": "passed"}
    adopted.write({"tool.py": "def (\n"})
    assert outcomes(adopted) == {"ruff": "failed"}


@pytest.mark.skipif(sys.platform == "win32", reason="the older ruff is a shell script")
def test_a_ruff_that_is_older_than_python_is_given_a_target_that_it_knows(adopted, tmp_path, monkeypatch):
    older, refusal = tmp_path / "ruff", 'case "$*" in *py31[1-9]*) exit 2;; esac'
    older.write_text(f"#!/bin/sh\n{refusal}\n'{find_program('ruff', tmp_path)}' \"$@\" | sed 's/py31[1-9]//g'\n")
    older.chmod(0o755)
    assert ruff._target(str(older)) == "py310"
    monkeypatch.setattr(ruff, "find_program", lambda *_: str(older))
    adopted.write({"tool.py": "print(unknown)\n"})
    assert ruff.check(change_of(adopted.root, None)) == ("failed", ("tool.py:1: F821 Undefined name `unknown`",))


def test_ruff_blocks_only_on_new_findings_under_the_projects_settings(shop):
    settings = "fix = true\nexclude = ['made.py']\n[lint]\nselect = ['F']\n"
    shop.write({"ruff.toml": settings, "old.py": "from os import sep\n", "other.py": "import re\n"})
    shop.adopt().start()
    shop.write({"old.py": "\n\nfrom os import getcwd, sep\n\ngetcwd()\n", "made.py": "import sys\n"})
    shop.git("mv", "other.py", "moved.py")
    assert outcomes(shop) == {"ruff": "passed"}
    shop.append("old.py", "import sys\n")
    shop.commit()  # the baseline is the task's, not HEAD
    assert shop.call("verify")["gates"][0]["details"] == ["old.py:6: F401 `sys` imported but unused"]
    assert "import sys" in (shop.root / "old.py").read_text()


@pytest.mark.parametrize(("ignored", "codes"), [("[]", []), ("['S101']", ["F401"])])
def test_ruff_asks_no_style_of_tests_that_the_project_does_not_lint(shop, ignored, codes):
    def found():
        return [line.split()[1] for line in shop.call("verify")["gates"][0]["details"]]

    settings = f"[lint]\nselect = ['F', 'S101']\nper-file-ignores = {{'tests/*' = {ignored}}}\n"
    shop.write({"ruff.toml": settings, "tests/test_third.py": "def test_third():\n    assert 1 + 1\n"})
    shop.adopt().write({"tests/test_new.py": "import os\n\n\ndef test_new():\n    assert 1 + 1\n"})
    assert found() == codes
    shop.append("tests/test_new.py", UNDEFINED)
    shop.append("shop/tax.py", "assert food()\n")
    assert sorted(found()) == sorted([*codes, "F821", "S101"])


def test_a_command_is_given_its_files_and_reused_by_content(adopted, tmp_path):
    log = tmp_path / "log"
    script = f"import sys; open({str(log)!r}, 'a').write(' '.join(sys.argv[1:]) + ';')"
    gate(adopted, "spell", command=["python", "-c", script, "{files}"], files=["*.md"])
    assert outcomes(adopted)["spell"] == "not-applicable"
    adopted.write({"a $(b).md": "", "-c.md": ""})
    assert outcomes(adopted)["spell"] == outcomes(adopted)["spell"] == "passed"
    assert log.read_text() == "./-c.md a $(b).md;"
    adopted.write({"words.txt": "the tool may read this"})
    outcomes(adopted)
    assert log.read_text().count(";") == 2


@pytest.mark.parametrize(
    ("name", "settings", "said"),
    [
        ("own", {"command": "python -c 'raise SystemExit(\"no good\")'"}, "no good"),
        ("own", {"severity": "warn"}, "neither an implementation nor a command"),
        ("own", {"command": "no-such-program"}, "no-such-program was not found"),
        ("own", {"command": "python -c 'import time; time.sleep(600)'", "timeout": 0.3}, "longer than 0.3"),
        ("own", {"command": "python -V; false"}, "rejected"),
        ("own", {"command": "python -V && false"}, "rejected"),
        ("own", {"command": "python 'open"}, "rejected"),
        ("ruff", {"command": "python -V"}, "override of `command` is rejected"),
        ("tests", {"command": "python -V"}, "override of `command` is rejected"),
    ],
)
def test_a_gate_that_did_not_pass_blocks(adopted, name, settings, said):
    gate(adopted, name, **settings)
    assert said in adopted.run().expect(code=1).text


def test_a_gate_of_the_close_runs_only_then(working):
    gate(working, "own", command="python -c 'raise SystemExit(1)'", trigger="task-done")
    working.run().expect()
    working.close("manual: read it").refused("gate-blocked", naming="own")


def test_a_command_may_itself_run_pytest(adopted):
    gate(adopted, "again", command="python -m pytest -p tausik --tausik -k fee")
    assert outcomes(adopted)["again"] == "passed"


def test_a_package_adds_gates_by_entry_point(adopted, tmp_path):
    install(adopted, tmp_path / "site", "house_rules")
    adopted.write(
        {
            "README.md": "TODO",
            "tausik.toml": "".join(f"gates.{n}.enabled = true\n" for n in ("crashes", "silent", "hangs")),
        }
    )
    broken = dict.fromkeys(("crashes", "silent", "hangs"), "could-not-run")
    assert outcomes(adopted) == {"no-todo": "failed", "ruff": "not-applicable", **broken}
    assert "no-todo (package house-rules)" in adopted.tausik("gates", "list").stdout


def test_a_plugin_that_does_not_load_blocks(adopted, tmp_path):
    install(adopted, tmp_path / "site", "no_such_module")
    assert "no_such_module" in adopted.run().expect(code=1).text


def test_the_users_tier_says_where_it_is_from_and_stays_in_its_project(adopted, home, tmp_path):
    settings = {
        "gates": {"ruff": {"timeout": 9}},
        "projects": {
            str(adopted.root) + "/": {"gates": {"scope": {"severity": "warn"}}},
            str(tmp_path): {"gates": {"ruff": {"enabled": False}}},
            str(adopted.root) + "-other": {"gates": {"ruff": {"enabled": False}}},
        },
    }
    (home / ".tausik/config.json").write_text(json.dumps(settings), encoding="utf-8-sig")
    gate(adopted, "ruff", trigger=["verify", "commit", "task-done"])
    _, ruff, _, scope = adopted.call("gates", "list")["gates"]
    assert ruff["enabled"]
    assert [ruff["origins"][key] for key in ("enabled", "trigger", "timeout")] == [
        "default",
        "project",
        "user, machine-wide",
    ]
    assert (scope["severity"], scope["origins"]["severity"]) == ("warn", "user, this project")
    adopted.start()
    weakened = adopted.close("manual: read it").closed().closure["weakened"]
    assert weakened == ["the gate scope only warns (user, this project)"]


def test_a_mistake_in_the_users_settings_blocks_and_is_named(adopted, home):
    (home / ".tausik/config.json").write_text('{"gates": {"ruff": {"enabled": "no"}}}')
    assert "config.json: gates.ruff.enabled must be true or false" in adopted.run().expect(code=1).text
