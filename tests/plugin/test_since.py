"""`--tausik-since`."""

import pytest

from scratch import commit, git, repository

TAXES = {"test_food", "test_other"}


@pytest.fixture
def checkout(shop):
    repository(shop.root, {".gitignore": "__pycache__\n", "rates.csv": "5"})
    return shop


def test_with_no_cache_it_runs_the_files_that_import_the_change(checkout):
    git(checkout.root, "switch", "-c", "topic")
    checkout.spoil("shop/tax.py", 5)
    commit(checkout.root)
    run = checkout.plain("--tausik-since", "main", "--tausik-why").expect(ran=TAXES, failed={"test_food"})
    assert "2 ran, 1 unaffected" in run.summary
    assert "tests/test_tax.py imports shop/tax.py (inferred)" in run.text


def test_with_no_change_it_exits_0(checkout):
    checkout.plain("--tausik-since=HEAD").expect(ran=())


def test_the_files_left_out_do_not_count_as_passed(checkout):
    checkout.spoil("shop/shipping.py", 499)
    commit(checkout.root)
    checkout.rewrite("shop/tax.py", 5)
    checkout.plain("--tausik-since=HEAD").expect(ran=TAXES)
    checkout.run().expect(ran={"test_fee", "test_days"}, failed={"test_fee"})


@pytest.mark.parametrize("file", ["rates.csv", "shop/unimported.py"])
def test_a_file_that_it_cannot_place_runs_everything(checkout, every_test, file):
    checkout.write({file: "7"})
    assert f"{file} changed" in checkout.plain("--tausik-since=HEAD").expect(ran=every_test).summary


def test_a_named_test_runs_although_unaffected(checkout):
    checkout.plain("--tausik-since=HEAD", "tests/test_tax.py::test_food").expect(ran={"test_food"})


def test_a_test_marked_always_runs_although_unaffected(checkout):
    checkout.edit("tests/test_tax.py", "def test_food", "import pytest\n@pytest.mark.tausik_always\ndef test_food")
    commit(checkout.root)
    assert "test_food" in checkout.plain("--tausik-since=HEAD").expect().ran


def test_an_unknown_ref_is_a_usage_error(checkout):
    run = checkout.plain("--tausik-since=absent").expect(ran=(), code=4)
    assert "absent" in run.text
    assert "Traceback" not in run.text


def test_outside_git_it_is_a_usage_error(shop):
    shop.variables["GIT_CEILING_DIRECTORIES"] = str(shop.root.parent)
    assert "Traceback" not in shop.plain("--tausik-since=HEAD").expect(ran=(), code=4).text


def test_under_xdist(checkout):
    checkout.plugins = ["xdist.plugin"]
    checkout.spoil("shop/tax.py", 5)
    run = checkout.plain("--tausik-since=HEAD", "-n2").expect(ran=TAXES, failed={"test_food"})
    assert "2 ran, 1 unaffected" in run.summary
