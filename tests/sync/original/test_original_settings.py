import json

import pytest

from tausik.config.settings import project_tier, publication

MYPY = {"enabled": True, "command": "mypy {files}", "trigger": ["commit", "review"], "file_extensions": [".py"]}
CARRIED = {"enabled": True, "command": "mypy {files}", "trigger": ("commit",), "files": ("*.py",)}


def bring(tausik, old, config, encoding="utf-8"):
    old.with_name("config.json").write_text(config if isinstance(config, str) else json.dumps(config), encoding)
    return {one["what"].removeprefix("config.json: ") for one in tausik("import", old)["left_behind"]}


def test_gates_come_over_and_the_rest_is_named(tausik, old, root):
    gates = {"mypy": MYPY, "ruff": {"severity": "warn", "command": "ruff check {files}"}}
    stay = {
        "pytest": {"enabled": False},
        "filesize": {"max_lines": 400},
        "tsc": {"command": "tsc", "stacks": ["typescript"]},
        "unit": {"command": "nose {test_files_for_files}"},
        "both": {"command": "a && b"},
        "late": {"command": "a", "trigger": ["review"]},
        "slow": {"command": "a", "timeout": "long"},
        "scan": {"command": "scan --password=hunter22"},
        "odd": 3,
    }
    left = bring(tausik, old, {"gates": gates | stay, "task_done": {"auto_verify": True}}, "utf-8-sig")
    assert left >= {"task_done", "gates.ruff.command", *(f"gates.{name}" for name in stay)}
    assert project_tier(root).values == {"gates": {"mypy": CARRIED, "ruff": {"severity": "warn"}}}
    assert tausik("import", old)["settings"] == {}


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "own",
    [
        "# Mine\n[tool.tausik.gates.ruff]\ntimeout = 5\n\n[tool.other]\na = 1\n\n[tool.tausik.prove]\ntimeout = 9\n",
        "# Mine\n[tool.tausik]\ngates = { ruff = { timeout = 5 } }\n",
        "# Mine\n[tool.tausik]\ngates.ruff.timeout = 5\n",
    ],
)
def test_the_projects_own_settings_stay(tausik, old, root, own, ending):
    (root / "pyproject.toml").write_text(own, newline=ending)
    assert "gates.ruff" in bring(tausik, old, {"gates": {"mypy": MYPY, "ruff": {"timeout": 60}}})
    assert project_tier(root).values["gates"] == {"mypy": CARRIED, "ruff": {"timeout": 5}}
    written = (root / "pyproject.toml").read_bytes().decode()
    assert (written.startswith("# Mine"), written.count(ending)) == (True, written.count("\n"))


def test_private_names_stay_out_of_the_projects_files(tausik, old, root):
    bring(tausik, old, {"publication": {"project_names": ["Тайна"]}})
    assert (publication(root, "project_names"), project_tier(root).values) == ([("Тайна",)], {})


@pytest.mark.parametrize("config", ["{", "[]", "[" * 100_000])
def test_broken_settings_do_not_hold_the_records_back(tausik, old, config):
    assert "config.json" in bring(tausik, old, config)
    assert tausik("task list")["total"] == 4
