"""Beside pytest's own options."""

import json
from xml.etree import ElementTree

import pytest


def junit_names(file):
    return {case.get("name") for case in ElementTree.parse(file).iter("testcase")}


def test_pdb_opens_at_the_failure_and_quitting_leaves_the_rest_pending(shop):
    shop.configure("addopts =")
    shop.run().expect()
    shop.spoil("shop/shipping.py", 499)
    shop.rewrite("shop/tax.py", 5)
    assert "(Pdb) 1000" in shop.run("--pdb", stdin="p fee() * 2\nquit\n").text
    shop.run().expect(ran={"test_fee", "test_food"}, failed={"test_fee"})


def test_a_run_with_nothing_to_do_loads_no_debugger(shop):
    shop.configure("addopts = --pdb")
    shop.write({"conftest.py": "import sys\n\n\ndef pytest_unconfigure():\n    print('pdb:', 'pdb' in sys.modules)\n"})
    assert "pdb: True" in shop.run().expect().text
    assert "pdb: False" in shop.run().expect(ran=()).text


def test_a_breakpoint_stops_in_the_test_and_what_runs_after_it_is_recorded(shop):
    shop.configure("addopts =")
    shop.edit("tests/test_shipping.py", "    assert fee()", "    mark = 21\n    breakpoint()\n    assert fee()")
    commands = "p mark * 2\ncontinue\n"
    run = shop.run(stdin=commands)
    assert run.code == 0
    assert "(Pdb) 42" in run.text
    shop.spoil("shop/shipping.py", 499)
    shop.spoil("shop/tax.py", 5)
    assert "2 failed" in shop.run(stdin=commands).text


@pytest.mark.parametrize("stop", ["breakpoint()", "__import__('pytest').set_trace()"])
def test_a_short_run_loads_the_debugger_only_when_a_test_stops(shop, stop):
    shop.configure("addopts =")
    shop.write({"conftest.py": "import sys\n\n\ndef pytest_unconfigure():\n    print('pdb:', 'pdb' in sys.modules)\n"})
    shop.run().expect()
    shop.rewrite("shop/tax.py", 5)
    assert "pdb: False" in shop.run().expect(ran={"test_food"}).text
    shop.edit("tests/test_shipping.py", "    assert fee()", f"    mark = 21\n    {stop}\n    assert fee()")
    run = shop.run(stdin="p mark * 2\ncontinue\n")
    assert (run.code, "(Pdb) 42" in run.text) == (0, True)


def test_a_short_run_adds_to_the_tests_that_new_first_knows(shop):
    shop.run().expect()
    known = shop.root / ".pytest_cache/v/cache/nodeids"
    before = json.loads(known.read_text())
    shop.append("tests/test_tax.py", "\n\ndef test_new():\n    pass\n")
    shop.run().expect(ran={"test_new"})
    shop.run().expect(ran=())
    assert json.loads(known.read_text()) == sorted([*before, "tests/test_tax.py::test_new"])


def test_last_failed_runs_the_failures_and_leaves_the_rest_pending(recorded):
    recorded.spoil("shop/tax.py", 5)
    recorded.run().expect(failed={"test_food"})
    recorded.edit("shop/tax.py", "5 + 1", "4 + 1")
    recorded.spoil("shop/tax.py", 20)
    recorded.spoil("shop/shipping.py", 499)
    recorded.run("--lf").expect(ran={"test_food"})
    recorded.run().expect(ran={"test_fee", "test_other"}, failed={"test_fee", "test_other"})


def test_last_failed_with_no_failures_still_selects(recorded):
    recorded.run("--lf").expect(ran=())
    recorded.spoil("shop/tax.py", 5)
    recorded.run("--lf").expect(ran={"test_food"}, failed={"test_food"})


def test_stepwise_resumes_and_what_it_skips_stays_pending(shop):
    shop.spoil("shop/tax.py", 5)
    shop.run("--sw").expect(ran={"test_fee", "test_days", "test_food"}, failed={"test_food"}, code=2)
    shop.edit("shop/tax.py", "5 + 1", "4 + 1")
    shop.spoil("shop/shipping.py", 499)
    shop.run("--sw").expect(ran={"test_food", "test_other"})
    shop.run().expect(ran={"test_fee"}, failed={"test_fee"})


def test_junitxml_holds_the_tests_that_ran(shop, every_test):
    report = shop.root / "report.xml"
    shop.run("--junitxml=report.xml").expect()
    assert junit_names(report) == every_test
    shop.run("--junitxml=report.xml").expect(ran=())
    assert junit_names(report) == set()
    shop.spoil("shop/tax.py", 5)
    shop.run("--junitxml=report.xml").expect(failed={"test_food"})
    assert junit_names(report) == {"test_food"}


def test_collect_only_lists_what_would_run_and_leaves_it_pending(recorded):
    recorded.spoil("shop/tax.py", 5)
    listed = recorded.run("--collect-only", "-q", verbose=False).expect()
    assert [line for line in listed.text.splitlines() if "::" in line] == ["tests/test_tax.py::test_food"]
    recorded.run().expect(ran={"test_food"}, failed={"test_food"})


@pytest.mark.parametrize("option", ["--setup-only", "--setup-plan", "--fixtures-per-test"])
def test_an_option_that_calls_no_test_makes_none_pass(shop, every_test, option):
    shop.spoil("shop/tax.py", 5)
    assert shop.run(option).code == 0
    shop.run().expect(ran=every_test, failed={"test_food"})


def test_without_the_cache_provider(shop, every_test):
    shop.plugins = ["no:cacheprovider"]
    shop.run().expect(ran=every_test)
    shop.spoil("shop/tax.py", 5)
    shop.run().expect(ran={"test_food"}, failed={"test_food"})


def test_without_the_terminal(shop, every_test):
    def run():
        done = shop.run("--junitxml=../report.xml", verbose=False)
        return done.code, done.text, junit_names(shop.root.parent / "report.xml")

    shop.plugins = ["no:terminal"]
    assert run() == (0, "", every_test)
    assert run() == (0, "", set())
    shop.spoil("shop/tax.py", 5)
    assert run() == (1, "", {"test_food"})


def test_we_cause_no_warning(shop):
    shop.configure("filterwarnings = error")
    shop.variables |= {"PYTHONDEVMODE": "1", "PYTHONWARNDEFAULTENCODING": "1"}
    runs = [shop.run(), shop.run()]
    shop.rewrite("shop/tax.py", 5)
    runs += [shop.run("--tausik-why"), shop.plain("--tausik-all")]
    assert [len(run.expect().ran) for run in runs] == [4, 0, 1, 4]
    assert not [line for run in runs for line in run.text.splitlines() if "Warning" in line]
