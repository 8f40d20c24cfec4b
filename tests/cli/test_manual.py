"""Shell completion, and the pages of the manual that have to follow the code."""

import os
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
