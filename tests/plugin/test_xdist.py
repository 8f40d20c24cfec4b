"""Beside pytest-xdist."""

import pytest

from reds import red_history


@pytest.fixture(autouse=True)
def xdist(project):
    project.plugins = ["xdist.plugin"]
    project.variables["PYTEST_XDIST_AUTO_NUM_WORKERS"] = "2"


def test_workers_and_serial_runs_share_their_results(shop, every_test):
    assert "[gw1]" in shop.run("-n2").expect(ran=every_test).text
    shop.rewrite("shop/tax.py", 5)
    shop.run().expect(ran={"test_food"})
    shop.spoil("shop/shipping.py", 499)
    run = shop.run("-n2", "--tausik-why").expect(ran={"test_fee"}, failed={"test_fee"})
    assert "1 ran, 3 reused" in run.summary
    assert "shop/shipping.py" in run.text.partition("tausik: why")[2]
    assert [red.error for red in red_history(shop.root, "tests/test_shipping.py::test_fee")] == ["AssertionError"]


def test_auto_starts_workers_for_a_first_run_and_none_for_a_small_job(shop, every_test):
    assert "[gw0]" in shop.run("-nauto").expect(ran=every_test).text
    assert "workers" not in shop.run("-nauto").expect(ran=()).text.replace(str(shop.root), "")
    shop.spoil("shop/tax.py", 5)
    assert "[gw0]" not in shop.run("-nauto").expect(ran={"test_food"}, failed={"test_food"}).text


@pytest.mark.parametrize("mode", ["loadgroup", "loadfile"])
def test_a_distribution_mode(shop, every_test, mode):
    shop.edit("tests/test_tax.py", "from shop", "import pytest\npytestmark = pytest.mark.xdist_group('tax')\nfrom shop")
    shop.run("-n2", "--dist", mode).expect(ran=every_test)
    shop.spoil("shop/tax.py", 5)
    shop.run("-n2", "--dist", mode).expect(ran={"test_food"}, failed={"test_food"})
    assert red_history(shop.root, "tests/test_tax.py::test_food")
    shop.run().expect(ran={"test_food"}, failed={"test_food"})


def test_a_test_that_crashes_its_worker_stays_red(recorded):
    recorded.edit("shop/tax.py", "return 5", "import os; os._exit(1)")
    recorded.spoil("shop/shipping.py", 499)
    for _ in range(2):
        recorded.run("-n1").expect(failed={"test_food", "test_fee"})
    recorded.edit("shop/tax.py", "import os; os._exit(1)", "return 2 + 3")
    recorded.run().expect(ran={"test_food", "test_fee"}, failed={"test_fee"})
