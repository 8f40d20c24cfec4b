"""With pytest-xdist's socket workers, on loopback."""

import re
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from tausik.proof.runs import last_run

READS = {"MODE": "os.environ.get('MODE')", "TZ": "time.tzname[0] == 'XYZ'"}


@pytest.fixture(autouse=True)
def xdist(project):
    project.plugins = ["xdist.plugin"]


@contextmanager
def worker(project, folder, **variables):
    """Yields the options that send the tests there. The server takes one session after another."""
    command = [project.python, "-u", "-m", "execnet.script.socketserver", "127.0.0.1:0"]
    with subprocess.Popen(
        command, cwd=folder, env=project.variables | variables, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            port = re.search(r"(\d+)\)", server.stdout.readline())[1]
            yield "--dist=load", f"--tx=socket=127.0.0.1:{port}//chdir={folder}"
        finally:
            server.kill()


def synced(project):
    ignored = shutil.ignore_patterns(".*", "__pycache__", "drawings")
    return shutil.copytree(project.root, project.root.with_name("remote"), ignore=ignored, dirs_exist_ok=True)


def test_selection_and_recording_on_workers_with_a_copy_of_their_own(adopted, every_test):
    adopted.write({"drawings/logo.svg": ""})
    with worker(adopted, synced(adopted)) as one, worker(adopted, synced(adopted)) as two:
        assert "[gw1]" in adopted.run(*one, *two).expect(ran=every_test).text
    assert last_run(adopted.root).content
    adopted.spoil("shop/tax.py", 5)
    with worker(adopted, synced(adopted)) as options:
        adopted.run(*options).expect(ran={"test_food"}, failed={"test_food"})
    adopted.run().expect(ran={"test_food"}, failed={"test_food"})


def test_a_copy_that_xdist_makes_itself(shop, every_test, tmp_path):
    shop.configure("addopts = -W ignore::DeprecationWarning")
    (folder := tmp_path / "remote").mkdir()
    with worker(shop, folder) as options:
        shop.run(*options, "--rsyncdir=.", shop.root / "tests").expect(ran=every_test)
    shop.rewrite("shop/tax.py", 5)
    with worker(shop, folder) as options:
        shop.run(*options, "--rsyncdir=.", shop.root / "tests").expect(ran={"test_food"})


def test_a_worker_with_other_code_proves_nothing(adopted):
    folder = synced(adopted)
    adopted.spoil("shop/tax.py", 5)
    with worker(adopted, folder) as options:
        assert "proves no content" in adopted.run(*options).expect().text
    assert last_run(adopted.root).content is None
    adopted.run().expect(failed={"test_food"})


def test_a_worker_that_still_has_an_earlier_sessions_code_proves_nothing(adopted):
    with worker(adopted, synced(adopted)) as options:
        adopted.plain(*options).expect()
        adopted.spoil("shop/tax.py", 5)
        synced(adopted)
        assert "proves no content" in adopted.run(*options).expect().text
    adopted.run().expect(failed={"test_food"})


@pytest.mark.parametrize("variable", ["MODE", "TZ"])
def test_a_result_under_the_workers_variables_is_not_reused_here(shop, variable):
    shop.write({"tests/test_mode.py": f"import os, time\ndef test_mode():\n    assert {READS[variable]}\n"})
    with worker(shop, synced(shop), **{variable: "XYZ3"}) as options:
        shop.run(*options).expect()
    shop.run().expect(failed={"test_mode"})
