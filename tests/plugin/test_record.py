"""What a run leaves in `.tausik/tausik.db`."""

from reds import red_history
from tausik.proof.runs import last_run, outcomes

FOOD = "tests/test_tax.py::test_food"


def by_name(project):
    found = outcomes(project.root, last_run(project.root).id)
    return {nodeid.partition("::")[2]: tuple(outcome) for nodeid, outcome in found.items()}


def test_each_run_is_recorded_with_what_ran_and_what_was_reused(recorded, every_test):
    first = last_run(recorded.root)
    assert (first.ran, first.reused, first.exit_code, first.mode, first.narrowed) == (4, 0, 0, "select", False)
    recorded.run()
    idle = last_run(recorded.root)
    assert (idle.ran, idle.reused, idle.exit_code, idle.inputs) == (0, 4, 0, first.inputs)
    assert by_name(recorded) == dict.fromkeys(every_test, ("passed", False))
    recorded.spoil("shop/tax.py", 5)
    recorded.run()
    red = last_run(recorded.root)
    assert (red.ran, red.reused, red.exit_code, red.environment) == (1, 3, 1, first.environment)
    assert red.inputs != first.inputs
    assert by_name(recorded) == dict.fromkeys(every_test, ("passed", False)) | {"test_food": ("failed", True)}


def test_only_what_is_typed_narrows_a_run(shop):
    shop.configure('addopts = -k "not days"')
    shop.run()
    assert not last_run(shop.root).narrowed
    assert by_name(shop)["test_days"] == ("deselected", False)
    for options in (["-k", "food"], ["--runxfail"], ["-o", "addopts="]):
        shop.run(*options)
        assert last_run(shop.root).narrowed


def test_the_red_history_tells_a_failed_check_from_a_crash_and_outlasts_the_fix(shop):
    shop.spoil("shop/tax.py", 5)
    shop.run()
    shop.run()
    shop.edit("shop/tax.py", "5 + 1", "5 / 0.0")
    shop.run()
    shop.edit("shop/tax.py", "5 / 0.0", "5")
    shop.run().expect()
    history = red_history(shop.root, FOOD)
    assert [(red.phase, red.error, red.by_check, red.runs) for red in history] == [
        ("call", "AssertionError", True, 2),
        ("call", "ZeroDivisionError", False, 1),
    ]
    assert {red.source for red in history} == {(shop.root / "tests/test_tax.py").read_bytes()}
    assert red_history(shop.root, "tests/test_tax.py::test_other") == []


KINDS = """\
import unittest

import pytest


@pytest.fixture
def leaky():
    yield
    raise OSError


def test_teardown(leaky): pass
@pytest.mark.skip
def test_skip(): pass
@pytest.mark.xfail
def test_xfail(): assert False
@pytest.mark.xfail
def test_xpass(): pass
@pytest.mark.xfail(strict=True)
def test_strict(): pass


class TestSub(unittest.TestCase):
    def test_sub(self):
        with self.subTest():
            self.fail()
"""


def test_every_kind_of_outcome_is_recorded_and_only_the_red_ones_run_again(project):
    project.write({"test_kinds.py": KINDS})
    assert [project.run().code, project.run().code] == [1, 1]
    assert by_name(project) == {
        "test_teardown": ("failed", True),
        "test_skip": ("skipped", False),
        "test_xfail": ("xfailed", False),
        "test_xpass": ("xpassed", False),
        "test_strict": ("failed", True),
        "TestSub::test_sub": ("failed", True),
    }
    assert [red.phase for red in red_history(project.root, "test_kinds.py::test_teardown")] == ["teardown"]


def test_a_collection_error_is_recorded_against_its_file(shop):
    shop.edit("tests/test_tax.py", "import food", "import absent, food")
    assert [shop.run().code, shop.run().code] == [2, 2]
    (red,) = red_history(shop.root, "tests/test_tax.py")
    assert (red.phase, red.error, red.by_check, red.runs) == ("collect", "ImportError", False, 2)
