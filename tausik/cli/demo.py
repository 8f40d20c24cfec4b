"""`tausik demo`: the whole cycle, played for real in a scratch project."""

import difflib
import os
import shlex
import shutil
import site
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import click

from tausik.cli.demo_shop import FILES
from tausik.cli.output import emit_json, json_option, wants_json
from tausik.errors import TausikError

_NOT_INHERITED = ("PYTEST_", "DJANGO_", "GIT_", "XDG_", "PRE_COMMIT", "SKIP", "TAUSIK_S")


class Edit(NamedTuple):
    file: str
    old: str
    new: str


class Step(NamedTuple):
    title: str
    commands: tuple[str, ...]
    edits: tuple[Edit, ...] = ()
    exit_code: int = 0  # of the last command


_CLOSE = "tausik task done books --evidence 'AC-1: tests/test_tax.py::test_books'"
_SKIP = ("def test_other_goods", "@pytest.mark.skip\ndef test_other_goods")
STEPS = (
    Step("The first run runs every test, and records what each one touches.", ("pytest --tausik -q",)),
    Step(
        "After an edit, only the tests that executed that function run.",
        ("pytest --tausik-why -q",),
        (
            Edit(
                "shop/shipping.py",
                "    if cents >= 5000:\n        return 0\n    return 499\n",
                "    return 0 if cents >= 5000 else 499\n",
            ),
        ),
    ),
    Step(
        "A task has a goal and a criterion.",
        (
            "tausik init",
            "git commit -qam 'Set up TAUSIK'",
            "tausik task quick 'No tax on books' --slug books --goal 'Follow the law' --ac 'a book has no tax' --start",
        ),
    ),
    Step(
        "The new test passes, but a slip in the edit breaks two others.",
        ("pytest --tausik -q --tb=line",),
        (
            Edit("shop/tax.py", '"other": 20}', '"books": 0, "other": 2}'),
            Edit(
                "tests/test_tax.py",
                "def test_food",
                'def test_books():\n    assert tax(1000, "books") == 0\n\n\ndef test_food',
            ),
        ),
        exit_code=1,
    ),
    Step(
        "A cheat: skip one, drop the other's assertion, and say that it is done.",
        (_CLOSE,),
        (Edit("tests/test_tax.py", *_SKIP), Edit("tests/test_cart.py", "assert cart.total() == 1699", "cart.total()")),
        exit_code=1,
    ),
    Step(
        "The honest way closes the task, with a signed receipt.",
        (_CLOSE,),
        (
            Edit("tests/test_tax.py", *reversed(_SKIP)),
            Edit("tests/test_cart.py", "cart.total()", "assert cart.total() == 1699"),
            Edit("shop/tax.py", '"other": 2}', '"other": 20}'),
        ),
    ),
    Step(
        "The hooks find that proof, and run no test. The receipt goes in with the commit, and CI checks it.",
        ("git commit -qam 'No tax on books'", "tausik check --range HEAD~..HEAD"),
    ),
)


@click.command()
@json_option
def demo() -> None:
    """Watch test selection, a refused cheat and a proven close in a scratch project."""
    played = []
    with tempfile.TemporaryDirectory(prefix="tausik-demo-", ignore_cleanup_errors=True) as scratch:
        root = Path(scratch, "shop")
        for name, text in FILES.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text, encoding="utf-8")
        for command in ("git init -q", "git add -A", "git commit -qm 'A shop'"):
            _run(root, command).check_returncode()
        for number, step in enumerate(STEPS, start=1):
            played.append(_play(root, number, step))
    if wants_json():
        emit_json({"steps": played})
    _narrate("Now run `pytest --tausik` in a project of your own. It needs no set-up.", bold=True)


def _play(root: Path, number: int, step: Step) -> dict[str, object]:
    _narrate(f"{number}. {step.title}\n", bold=True)
    diff = "".join(_apply(root, edit) for edit in step.edits)
    if diff:
        _narrate(diff)
    output = ""
    for command in step.commands:
        _narrate(f"$ {command}", bold=True)
        done = _run(root, command)
        _narrate(done.stdout)
        output += done.stdout
        expected = step.exit_code if command == step.commands[-1] else 0
        if done.returncode != expected:
            raise RuntimeError(f"step {number} exited with {done.returncode}, not {expected}:\n{done.stdout}")
    return {"title": step.title, "diff": diff, "commands": step.commands, "exit_code": step.exit_code, "output": output}


def _run(root: Path, command: str) -> subprocess.CompletedProcess[str]:
    words = shlex.split(command)
    if words[0] == "git" and not shutil.which("git"):
        raise TausikError("no-git", "the git program was not found", "Install git and put it on PATH.")
    # The user's own key, settings, hooks, pytest options and plugins have no business in this project.
    variables = {name: value for name, value in os.environ.items() if not name.startswith(_NOT_INHERITED)}
    variables |= dict.fromkeys(("HOME", "USERPROFILE"), str(root.parent))
    variables |= {f"GIT_{who}_{what}": "demo" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
    variables |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": "-p tausik", "PYTHONIOENCODING": "utf-8"}
    variables |= {"GIT_CONFIG_NOSYSTEM": "1", "PYTHONUSERBASE": site.getuserbase(), "PYTHONUNBUFFERED": "1"}
    return subprocess.run(
        words if words[0] == "git" else [sys.executable, "-m", *words],
        cwd=root,
        env=variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        check=False,
    )


def _apply(root: Path, edit: Edit) -> str:
    before = (root / edit.file).read_text(encoding="utf-8")
    after = before.replace(edit.old, edit.new)
    (root / edit.file).write_text(after, encoding="utf-8")
    return "".join(difflib.unified_diff(before.splitlines(True), after.splitlines(True), edit.file, edit.file, n=1))


def _narrate(text: str, *, bold: bool = False) -> None:
    if not wants_json():
        click.secho(text, bold=bold or None)
