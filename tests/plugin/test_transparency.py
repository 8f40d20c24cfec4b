"""Tests behave under the recorder as they do without it, and what they call meanwhile is still recorded."""

import re

import pytest

HEADER = """\
import cProfile, os, pstats, sys, time
from unittest import mock

import pytest

from shop.tax import food


def test_probe():
"""
PROBES = {
    "open": """
    with mock.patch("builtins.open", mock.mock_open(read_data="x")) as opened, mock.patch("io.open", opened):
        assert food() == 5
        assert open("absent").read() == "x"
    opened.assert_called_once_with("absent")
    """,
    "os.stat": """
    with mock.patch("os.stat", side_effect=OSError) as stat, mock.patch("os.lstat", stat):
        assert food() == 5
        open("pytest.ini").close()
    stat.assert_not_called()
    """,
    "os.getcwd": """
    with mock.patch("os.getcwd", side_effect=FileNotFoundError) as getcwd:
        assert food() == 5
        open("pytest.ini").close()
        assert os.path.exists("pytest.ini")
    getcwd.assert_not_called()
    """,
    "time": """
    clock = mock.Mock(side_effect=[1, 2])
    with mock.patch.multiple(time, time=clock, time_ns=clock, perf_counter=clock, monotonic=clock):
        assert time.time() == 1
        assert food() == 5
        open("pytest.ini").close()
        assert time.time() == 2
    """,
    "recursion": """
    def dive():
        try:
            return dive()
        except RecursionError:
            os.path.exists("pytest.ini")
            return food()
    assert dive() == 5
    """,
    "cProfile": """
    with cProfile.Profile() as profile:
        assert food() == 5
    assert [row[0] for key, row in pstats.Stats(profile).stats.items() if key[2] == "food"] == [1]
    """,
    "sys.settrace": """
    calls, before = [], sys.gettrace()
    sys.settrace(lambda frame, event, argument: calls.append(frame.f_code.co_name))
    try:
        rate = food()
    finally:
        sys.settrace(before)
    assert (rate, calls) == (5, ["food"])
    """,
    "sys.setprofile": """
    calls, before = [], sys.getprofile()
    sys.setprofile(lambda frame, event, argument: event == "call" and calls.append(frame.f_code.co_name))
    try:
        rate = food()
    finally:
        sys.setprofile(before)
    assert (rate, calls) == (5, ["food"])
    """,
}


@pytest.mark.parametrize("body", PROBES.values(), ids=PROBES)
def test_a_test_that_meddles_with_the_interpreter(shop, body):
    shop.write({"tests/test_probe.py": HEADER + body})
    shop.plain().expect()
    assert "fault" not in shop.run().expect().summary
    shop.spoil("shop/tax.py", 5)
    shop.spoil("shop/shipping.py", 499)
    shop.run().expect(failed={"test_probe", "test_food", "test_fee"})


def test_a_warning_given_at_import_names_the_importer(project):
    warn = "import warnings\nwarnings.warn('{}', stacklevel=2)\n"
    project.write(
        {
            "old.py": warn.format("by statement"),
            "older.py": warn.format("by name"),
            "oldest.py": warn.format("in a test"),
            "test_a.py": "import old\n__import__('older')\ndef test_a():\n    import oldest\n",
        }
    )
    without, under = (re.findall(r"(\S+): UserWarning: (.*)", run().text) for run in (project.plain, project.run))
    assert [place[-11:] for place, _ in without] == ["test_a.py:1", "test_a.py:2", "test_a.py:4"]
    assert under == without


def test_a_test_can_copy_stale_bytecode(project):
    project.write(
        {
            "sample/a.py": "",
            "test_a.py": "import compileall, os, shutil\n"
            "def test_copy(tmp_path):\n"
            "    compileall.compile_dir('sample')\n"
            "    os.utime('sample/a.py')\n"
            "    assert list(shutil.copytree('sample', tmp_path / 'copy').glob('__pycache__/*.pyc'))\n",
        }
    )
    project.run().expect(ran={"test_copy"})


def test_a_failure_is_shown_without_our_frames(project):
    project.write(
        {
            "test_a.py": "import os\n"
            "def test_stat():\n    os.stat('absent')\n"
            "def test_variable():\n    os.environ['ABSENT']\n"
            "def test_import():\n    import absent\n"
        }
    )
    without, under = (
        re.findall(r"^\S+:\d+: in .*|^E .*", run("--tb=short").text, re.MULTILINE)
        for run in (project.plain, project.run)
    )
    assert len(without) >= 6
    assert under == without


LEFT_OPEN = {
    "a file": "held = open('left.txt', 'w')\nheld.write('done')\n",
    "__del__": "class Held:\n    def __del__(self, open=open):\n        open('left.txt', 'w').write('done')\n"
    "held = Held()\n",
    "a generator": "def hold(open=open):\n    try:\n        yield\n    finally:\n"
    "        open('left.txt', 'w').write('done')\nheld = hold()\nnext(held)\n",
}


@pytest.mark.parametrize("text", LEFT_OPEN.values(), ids=LEFT_OPEN)
def test_what_a_module_leaves_open_is_finalized_at_exit(project, text):
    project.write(
        {
            "journal.py": text + "def helper():\n    pass\n",
            "conftest.py": "from journal import helper\n",
            "test_a.py": "def test_a():\n    pass\n",
        }
    )
    left = project.root / "left.txt"
    for run, ran in ((project.plain, {"test_a"}), (project.run, {"test_a"}), (project.run, ())):
        left.write_text("")
        run().expect(ran=ran)
        assert left.read_text() == "done"


def test_a_cycle_of_a_plugin_that_was_loaded_before_recording_is_finalized_too(project):
    project.write(
        {"journal.py": LEFT_OPEN["__del__"] + "held.itself = held\n", "test_a.py": "def test_a():\n    pass\n"}
    )
    project.variables["PYTHONPATH"] = str(project.root)
    project.run("-p", "journal").expect(ran={"test_a"})
    assert (project.root / "left.txt").read_text() == "done"
