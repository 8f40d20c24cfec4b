"""Shell completion, and the pages of the manual that have to follow the code."""

import os
import re
import runpy
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from tausik.work import editing, lifecycle

ROOT = Path(__file__).parents[2]


def test_the_command_reference_is_current():
    reference = runpy.run_path(str(ROOT / "docs/reference.py"))
    assert reference["PAGE"].read_text("utf-8") == reference["page"](), "Run `make docs`."


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_bash_completes_commands_options_and_tasks(adopted):
    for slug in ("round", "refund", "rename"):
        editing.add(adopted.root, "A job", slug)
    lifecycle.make_obsolete(adopted.root, "rename", "not wanted")
    script = """
        eval "$(tausik completion bash)"
        offer() {
            COMP_WORDS=(tausik "$@") COMP_CWORD=$# COMPREPLY=()
            _tausik_completion tausik
            echo "${COMPREPLY[@]}"
        }
        offer tas; offer task done --wa; offer task start ""; offer task show ren
    """
    variables = adopted.variables | {"PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])}
    said = subprocess.check_output(["bash", "-c", script], cwd=adopted.root, env=variables, text=True)
    assert [set(line.split()) for line in said.splitlines()] == [{"task"}, {"--waive"}, {"round", "refund"}, {"rename"}]


def test_every_option_is_explained():
    assert re.findall(r"^\| (`--.*`) \| +\|$", (ROOT / "docs/cli.md").read_text("utf-8"), re.MULTILINE) == []


def test_every_code_of_refusal_is_in_the_manual():
    sources = [file for name in ("tausik", "pytest_tausik", "precommit_hooks") for file in (ROOT / name).rglob("*.py")]
    raising = re.compile(r'\b(?:TausikError|RefusedError|Reason)\(\s*"([\w-]+)"')
    raised = {code for file in sources for code in raising.findall(file.read_text("utf-8"))}
    tables = "".join((ROOT / "docs" / page).read_text("utf-8") for page in ("errors.md", "proof.md"))
    assert {"usage", "close-refused", "tests-red"} <= raised
    assert raised - set(re.findall(r"`([\w-]+)`", tables)) == set()
