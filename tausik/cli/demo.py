"""`tausik demo`: the main job, played for real in a scratch project."""

import difflib
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import click

from tausik.cli.demo_shop import FILES
from tausik.cli.output import emit_json, json_option, wants_json


class Edit(NamedTuple):
    file: str
    old: str
    new: str


class Step(NamedTuple):
    title: str
    options: tuple[str, ...] = ()
    edit: Edit | None = None
    exit_code: int = 0


STEPS = (
    Step("The first run runs every test, and records what each one touches."),
    Step("Nothing has changed, so nothing runs."),
    Step(
        "After an edit, only the tests that executed that function run.",
        options=("--tausik-why",),
        edit=Edit(
            "shop/shipping.py",
            "    if cents >= 5000:\n        return 0\n    return 499\n",
            "    return 0 if cents >= 5000 else 499\n",
        ),
    ),
    Step(
        "An edit that breaks something is caught.",
        options=("--tb=short",),
        edit=Edit("shop/shipping.py", "cents >= 5000", "cents > 5000"),
        exit_code=1,
    ),
)


@click.command()
@json_option
def demo() -> None:
    """Watch test selection at work in a scratch project."""
    played = []
    with tempfile.TemporaryDirectory(prefix="tausik-demo-") as scratch:
        root = Path(scratch)
        for name, text in FILES.items():
            (root / name).parent.mkdir(exist_ok=True)
            (root / name).write_text(text, encoding="utf-8")
        for number, step in enumerate(STEPS, start=1):
            played.append(_play(root, number, step))
    if wants_json():
        emit_json({"steps": played})
    _narrate("Now run `pytest --tausik` in a project of your own. It needs no set-up.", bold=True)


def _play(root: Path, number: int, step: Step) -> dict[str, object]:
    _narrate(f"{number}. {step.title}\n", bold=True)
    diff = _apply(root, step.edit) if step.edit else None
    if diff:
        _narrate(diff)
    command = ["pytest", "--tausik", *step.options]
    _narrate(f"$ {' '.join(command)}", bold=True)
    # The user's own pytest options and plugins have no business in this project.
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("PYTEST_", "DJANGO_"))}
    environment |= {
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PYTEST_ADDOPTS": "-p pytest_tausik.plugin --no-header",
        "PYTHONIOENCODING": "utf-8",
    }
    done = subprocess.run(
        [sys.executable, "-m", *command],
        cwd=root,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        check=False,
    )
    _narrate(done.stdout)
    if done.returncode != step.exit_code:
        raise RuntimeError(f"step {number} exited with {done.returncode}, not {step.exit_code}:\n{done.stdout}")
    return {"title": step.title, "diff": diff, "command": command, "exit_code": done.returncode, "output": done.stdout}


def _apply(root: Path, edit: Edit) -> str:
    before = (root / edit.file).read_text(encoding="utf-8")
    after = before.replace(edit.old, edit.new)
    (root / edit.file).write_text(after, encoding="utf-8")
    return "".join(difflib.unified_diff(before.splitlines(True), after.splitlines(True), edit.file, edit.file, n=1))


def _narrate(text: str, *, bold: bool = False) -> None:
    if not wants_json():
        click.secho(text, bold=bold or None)
