"""`--tausik-all`."""

import shutil

import pytest

from tausik.proof.misses import known_misses

# Standard input stands for a dependency that the recorder cannot see.
BLIND = "import sys\n\n\ndef test_blind():\n    assert sys.stdin.read() == ''\n"


@pytest.fixture
def blind(shop):
    shop.write({"tests/test_blind.py": BLIND})
    shop.run("-s").expect()
    return shop


def test_it_runs_everything_and_records(shop, every_test):
    for remark in ("no result to audit", "selection missed nothing"):
        assert remark in shop.plain("--tausik-all").expect(ran=every_test).summary
    shop.run().expect(ran=())


def test_a_failure_that_selection_would_have_found_is_no_miss(recorded, every_test):
    recorded.spoil("shop/tax.py", 5)
    for _ in range(2):
        run = recorded.plain("--tausik-all").expect(ran=every_test, failed={"test_food"})
        assert "selection missed nothing" in run.summary
    assert known_misses(recorded.root) == set()


def test_a_miss_is_reported_and_that_test_then_always_runs(blind):
    run = blind.plain("--tausik-all", "-s", stdin="unseen")
    assert run.code == 1
    assert "missed 1 of the failures)" in run.summary
    assert [line.split()[-1] for line in run.said if "MISSED" in line] == ["tests/test_blind.py::test_blind"]
    for _ in range(2):
        blind.run("-s").expect(ran={"test_blind"})
    shutil.rmtree(blind.root / ".tausik/cache")
    blind.run("-s").expect()
    assert "once missed" in blind.run("-s", "--tausik-why").expect(ran={"test_blind"}).text


def test_an_undo_does_not_bring_back_a_result_that_proved_false(blind):
    blind.rewrite("shop/tax.py", 5)
    assert blind.plain("--tausik-all", "-s", stdin="unseen").code == 1
    blind.edit("shop/tax.py", " + 0", "")
    assert "test_blind" in blind.run("-s", stdin="unseen").failed
