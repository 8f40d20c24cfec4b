"""What is on disk may differ from what ran."""

import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

# Stands for an editor that saves while the tests run.
EDITOR = """\
import os

import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_logfinish(nodeid):
    if nodeid.endswith({after!r}) and os.path.exists("../saved"):
        os.replace("../saved", {file!r})
"""


@pytest.mark.parametrize("after", ["test_fee", "test_other"], ids=["before its test", "after its test"])
def test_a_module_edited_during_the_run_is_not_taken_for_tested(shop, after):
    saved = (shop.root / "shop/tax.py").read_text().replace("return 5", "return 55")
    shop.write({"conftest.py": EDITOR.format(after=after, file="shop/tax.py"), "../saved": saved})
    shop.run().expect()
    shop.run().expect(failed={"test_food"})


def test_a_data_file_edited_during_the_run_is_not_taken_for_tested(project):
    project.write(
        {
            "conftest.py": EDITOR.format(after="test_rate", file="rate.txt"),
            "test_a.py": "import pathlib\ndef test_rate():\n    assert pathlib.Path('rate.txt').read_text() == '5'\n",
            "rate.txt": "5",
            "../saved": "7",
        }
    )
    project.run().expect()
    project.run().expect(failed={"test_rate"})


READERS = """\
import pathlib

def test_first():
    assert pathlib.Path("rate.txt").read_text()

def test_second():
    assert pathlib.Path("rate.txt").read_text() == "7"
"""
# Stands for `git stash` and `git stash pop` in another terminal, which the run does not hear of.
STASHER = """\
import ctypes

def pytest_runtest_logfinish(nodeid):
    ctypes.CDLL(None).system(b"test -e ../stashing && printf %d > rate.txt" % (7 if "first" in nodeid else 5))
"""


def test_a_data_file_edited_between_two_reads_and_put_back_is_not_taken_for_tested(project):
    project.write({"conftest.py": STASHER, "test_a.py": READERS, "rate.txt": "5", "../stashing": ""})
    project.run().expect()
    (project.root / "../stashing").unlink()
    project.run().expect(failed={"test_second"})


def test_a_data_file_that_the_tests_edit_and_put_back_leaves_their_results_standing(project):
    setting = "@pytest.fixture\ndef seven():\n    FILE.write_text('7')\n    yield\n    FILE.write_text('5')\n"
    text = f"import pathlib, pytest\nFILE = pathlib.Path('rate.txt')\n{setting}{READERS}"
    project.write({"test_a.py": text.replace("second()", "second(seven)"), "rate.txt": "5"})
    project.run().expect()
    project.run().expect(ran=())


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [("shop/tax.py", "return 5", "return 6"), ("tests/test_tax.py", "== 5", "== 6")],
    ids=["module", "test file"],
)
def test_an_edit_of_the_same_size_and_time_is_seen_and_is_what_runs(recorded, file, old, new):
    before = (recorded.root / file).stat()
    assert list((recorded.root / file).parent.glob("__pycache__/*.pyc"))
    recorded.edit(file, old, new)
    os.utime(recorded.root / file, ns=(before.st_atime_ns, before.st_mtime_ns))
    recorded.run().expect(ran={"test_food"}, failed={"test_food"})


MEETING = """\
import os
import time


def pytest_sessionfinish():
    os.makedirs(f"../meeting/{os.getpid()}")
    deadline = time.monotonic() + 60
    while len(os.listdir("../meeting")) % 2 and time.monotonic() < deadline:
        time.sleep(0.001)
"""


def test_two_runs_that_store_at_once(shop):
    def twice():
        with ThreadPoolExecutor(2) as pool:
            return list(pool.map(shop.run, ["-ktax", "-kshipping"]))

    shop.write({"conftest.py": MEETING})
    assert [len(run.expect().said) for run in twice()] == [1, 1]
    shop.spoil("shop/tax.py", 5)
    shop.spoil("shop/shipping.py", 499)
    assert [(run.failed, len(run.said)) for run in twice()] == [({"test_food"}, 1), ({"test_fee"}, 1)]
    with closing(sqlite3.connect(shop.root / ".tausik/tausik.db")) as db:
        assert db.execute("SELECT count(*) FROM runs").fetchone() == (4,)
    (shop.root / "conftest.py").unlink()
    shop.run().expect(failed={"test_food", "test_fee"})
