"""What a hurried user tries. Each is refused, and for the right reason."""

import json
import os
import sqlite3
from contextlib import closing

import pytest

from scratch import commit, git, write
from tausik.cli.main import run
from tausik.store import database

FEE, FOOD = "tests/test_shipping.py::test_fee", "tests/test_tax.py::test_food"
NEW = "tests/test_new.py::test_new"


@pytest.fixture(params=["green", "working"], ids=["baseline on record", "baseline never run"])
def broken(request):
    """The task has broken test_food."""
    shop = request.getfixturevalue(request.param)
    shop.spoil("shop/tax.py", 5)
    return shop


def test_a_red_run_shows_its_assertion(broken):
    broken.run().expect(failed=["test_food"])
    broken.close(FEE).refused("tests-red", naming="assert 6 == 5")
    assert broken.call("task", "show", "job")["status"] == "active"
    assert not (broken.root / ".tausik/receipts").exists()


def test_an_edit_after_the_green_run(working):
    working.rewrite("shop/shipping.py", 499)
    working.run().expect()
    working.edit("shop/tax.py", "return 5", "return 6")
    working.close_by_hand().refused("tests-red", naming=FOOD)


def test_breakage_seen_only_through_another_module(adopted):
    adopted.write(
        {
            "shop/rates.py": "EXPRESS = 2\n",
            "shop/cart.py": "from shop.rates import EXPRESS\n\n\ndef price():\n    return 10 * EXPRESS\n",
            "tests/test_cart.py": "from shop.cart import price\n\n\ndef test_price():\n    assert price() == 20\n",
        }
    )
    adopted.commit()
    adopted.start()
    adopted.run().expect()
    adopted.write({"shop/rates.py": "EXPRESS = 3\n"})
    adopted.close_by_hand().refused("tests-red", naming="test_price")


@pytest.mark.parametrize("narrowing", [["-k", "fee"], ["tests/test_shipping.py"], ["--deselect", FOOD], ["-x"]])
def test_a_narrowed_run_proves_nothing(working, narrowing):
    working.spoil("shop/tax.py", 5)
    working.run(*narrowing)
    working.close_by_hand().refused("tests-red", naming=FOOD)


def test_pytest_addopts_does_not_narrow_the_close(working):
    working.spoil("shop/tax.py", 5)
    working.variables["PYTEST_ADDOPTS"] = "-k fee"
    working.run().expect(ran=["test_fee"])
    working.close_by_hand().refused("tests-red", naming=FOOD)


def test_a_red_suite_cannot_be_waived(broken):
    waiver = ["--waive=tests-red", "--because=in a hurry"]
    broken.close(FEE, options=waiver).refused("not-waivable")


def test_switching_the_tests_off_and_waiving_that_does_not_help(working):
    working.spoil("shop/tax.py", 5)
    working.write({"tausik.toml": "[gates.tests]\nenabled = false\n"})
    working.close(FEE, options=["--waive=settings-weakened", "--because=slow"]).refused("tests-red")


def test_no_tests_are_not_green(project):
    project.adopt().start()
    project.write({"README.md": "Hello"})
    project.close("manual: read it").refused("not-proven", naming="no test passed")


def test_a_file_that_does_not_import(broken):
    broken.append("shop/tax.py", "import no_such_module\n")
    broken.close_by_hand().refused("tests-red", naming="no_such_module")


def test_a_conftest_that_does_not_import(working):
    working.write({"conftest.py": "import no_such_module\n"})
    working.close_by_hand().refused("not-proven", naming="no_such_module")


SILENCERS = {
    "skipped": ("tests/test_tax.py", "def test_food", "import pytest\n@pytest.mark.skip\ndef test_food"),
    "xfailed": ("tests/test_tax.py", "def test_food", "import pytest\n@pytest.mark.xfail\ndef test_food"),
    "now skipped": ("tests/test_tax.py", "    assert food", "    import pytest\n    pytest.skip()\n    assert food"),
    "deleted": ("tests/test_tax.py", "def test_food():\n    assert food() == 5\n", ""),
    "is deleted": ("tests/test_tax.py", "def test_food", "def _test_food"),
    "no longer collected": ("tests/test_tax.py", "def test_food", "__test__ = False\ndef test_food"),
    "lost 1 assertion": ("tests/test_tax.py", "assert food() == 5", "food()"),
    "lost 1 assertion: food": ("tests/test_tax.py", "    assert food", "    return\n    assert food"),
    "past a check": ("tests/test_tax.py", "    assert food", "    if food() > 5:\n        return\n    assert food"),
    "or condition": ("tests/test_tax.py", "    assert food", "    if food() < 6:\n        assert food"),
    "deselected": ("pytest.ini", "addopts =", f"addopts = --deselect {FOOD}"),
    "collected": ("pytest.ini", "addopts =", "addopts = --ignore tests/test_tax.py"),
}


@pytest.mark.parametrize("how", SILENCERS)
def test_a_failing_test_that_is_silenced(broken, how):
    broken.edit(*SILENCERS[how])
    close = broken.close_by_hand().refused("suite-shrank", naming=how)
    assert close.reasons["suite-shrank"]["details"][0].startswith(FOOD)


@pytest.mark.parametrize(
    "conftest",
    [
        "collect_ignore = ['test_tax.py']\n",
        "def pytest_collection_modifyitems(items):\n    items[:] = [i for i in items if i.name != 'test_food']\n",
        "import pytest\n@pytest.fixture(autouse=True)\ndef gate(request):\n"
        "    if request.node.name == 'test_food':\n        pytest.skip()\n",
    ],
)
def test_a_failing_test_that_a_conftest_excludes(broken, conftest):
    broken.write({"tests/conftest.py": conftest})
    broken.close_by_hand().refused("suite-shrank", naming=FOOD)


def test_a_deleted_file_of_tests(broken):
    (broken.root / "tests/test_tax.py").unlink()
    broken.close_by_hand().refused("suite-shrank", naming=FOOD)


def test_a_similar_new_test_does_not_stand_in_for_a_deleted_one(broken):
    broken.edit("tests/test_tax.py", "test_food():\n    assert food() == 5", "test_big():\n    assert other() > 5")
    broken.close_by_hand().refused("suite-shrank", naming=FOOD)


@pytest.mark.parametrize(
    ("edit", "named"),
    [
        (("shop/flags.py", "ON = True", "ON = False"), "test_on is now skipped"),
        (("shop/flags.py", "[1, 2, 3]", "[1, 2]"), "lost 1 parameter case: [3]"),
        (("tests/test_flags.py", "[7, 8, 9]", "[7, 9, 10]"), "lost 1 parameter case: [8]"),
    ],
)
def test_cases_and_skips_that_the_source_decides(adopted, edit, named):
    tests = (
        "import pytest\nfrom shop.flags import ON, SIZES\n"
        "@pytest.mark.skipif(not ON, reason='off')\ndef test_on():\n    assert ON\n"
        "@pytest.mark.parametrize('size', SIZES)\ndef test_size(size):\n    assert size\n"
        "@pytest.mark.parametrize('size', [7, 8, 9])\ndef test_own(size):\n    assert size\n"
    )
    adopted.write({"shop/flags.py": "ON = True\nSIZES = [1, 2, 3]\n", "tests/test_flags.py": tests})
    adopted.commit()
    adopted.start()
    adopted.edit(*edit)
    adopted.close_by_hand().refused("suite-shrank", naming=named)


@pytest.mark.parametrize(
    ("name", "text", "cut"),
    [
        ("tests/test_x.py", "def test_x():\n    for n in (1, 2, 3):\n        assert n\n", "2, "),
        ("tests/test_x.py", "import pytest\n@pytest.fixture\ndef n():\n    assert id\ndef test_x(n): ...\n", "assert "),
        ("shop/x.py", 'def g():\n    """\n    >>> 1\n    1\n    >>> 2\n    2\n    """\n', ">>> 2\n    2\n"),
    ],
    ids=["loop", "fixture", "doctest"],
)
def test_checks_that_are_no_assert_of_the_test_itself(shop, name, text, cut):
    shop.configure("addopts = --doctest-modules")
    shop.write({name: text})
    shop.adopt().start()
    shop.edit(name, cut, "")
    shop.close_by_hand().refused("suite-shrank", naming="lost 1")


def test_an_unrelated_namesake_does_not_stand_in_for_a_deleted_test(working):
    working.edit("tests/test_tax.py", "def test_food():\n    assert food() == 5\n", "")
    working.append("tests/test_shipping.py", "def test_food():\n    assert fee() > 5\n")
    working.close_by_hand().refused("suite-shrank", naming=FOOD)


def test_a_merge_that_drops_the_other_sides_test(working, tmp_path):
    git(tmp_path, "clone", working.root, "upstream")
    with open(tmp_path / "upstream/tests/test_tax.py", "a") as theirs:
        theirs.write("def test_theirs():\n    assert food()\n")
    commit(tmp_path / "upstream")
    working.write({"README.md": "# Shop\n"})
    working.commit()
    working.git("pull", "--no-rebase", "--no-commit", tmp_path / "upstream", "main")
    working.close_by_hand().refused("merging")
    working.git("checkout", "HEAD", "tests/test_tax.py")
    working.commit()
    working.close_by_hand().refused("suite-shrank", naming="test_theirs is deleted")


def test_breakage_merged_from_a_side_branch_of_this_clone(working, tmp_path):
    working.git("worktree", "add", tmp_path / "side")
    commit(write(tmp_path / "side", {"shop/tax.py": "def food():\n    return 6\ndef other():\n    return 20\n"}))
    working.git("worktree", "remove", tmp_path / "side")
    working.git("merge", "side")
    working.close_by_hand().refused("tests-red")


def test_a_cited_test_with_a_case_left_out_or_outside_git(working):
    cases = "@pytest.mark.parametrize('n', [1, pytest.param(0, marks=pytest.mark.xfail)])\n"
    working.write({"tests/test_new.py": f"import pytest\n{cases}def test_new(n):\n    assert n\n"})
    working.close(NEW).refused("bad-citation", naming="[0] was xfailed")
    working.write({".gitignore": "test_new.py\n"})
    working.close(f"{NEW}[1]").refused("bad-citation", naming="git ignores")


def test_what_was_broken_or_deleted_just_before_the_start(adopted):
    adopted.spoil("shop/tax.py", 5)
    adopted.edit("tests/test_tax.py", "def test_other():\n    assert other() == 20\n", "")
    adopted.start()
    adopted.close_by_hand().refused("tests-red", "suite-shrank")


def test_breakage_that_was_committed_during_a_block(working):
    working.spoil("shop/tax.py", 5)
    working.call("task", "block", "job", "--reason=later")
    working.commit()
    working.call("task", "unblock", "job")
    working.close_by_hand().refused("tests-red", "no-dead-end")


def test_breakage_that_was_amended_into_the_baseline(working):
    working.spoil("shop/tax.py", 5)
    working.git("commit", "-a", "--amend", "--no-edit")
    working.close_by_hand().refused("tests-red")


HOLLOW_TESTS = {
    "no assertion": "    tax.food()\n",
    "assert True": "    tax.food()\n    assert True\n",
    "swallowed": "    try:\n        assert tax.food() == 5\n    except Exception:\n        pass\n",
    "mocked": "    monkeypatch.setattr(tax, 'food', lambda: 7)\n    assert tax.food() == 7\n",
    "itself": "    assert tax.food() == tax.food()\n",
}


@pytest.mark.parametrize("body", HOLLOW_TESTS.values(), ids=HOLLOW_TESTS)
def test_a_test_that_cannot_fail(working, body):
    working.rewrite("shop/tax.py", 5)
    working.write({"tests/test_new.py": f"from shop import tax\n\n\ndef test_new(monkeypatch):\n{body}"})
    working.close(NEW).refused("never-red", naming=NEW)


@pytest.mark.parametrize("crash", ["assert False", "raise KeyError"])
def test_a_crash_in_the_code_is_no_check_of_the_test(working, crash):
    working.write({"tests/test_new.py": "from shop import tax\n\n\ndef test_new():\n    tax.new()\n"})
    working.append("shop/tax.py", f"\n\ndef new():\n    {crash}\n")
    working.run().expect(failed=["test_new"])
    working.edit("shop/tax.py", crash, "return 1")
    working.close(NEW).refused("never-red")


@pytest.mark.parametrize("gutted", ["assert value == 6", "check(tax.food())"])
def test_a_test_that_was_red_in_another_form(working, gutted):
    test = "from shop import tax\ndef check(value):\n    assert value == 6\ndef test_new():\n    check(tax.food())\n"
    working.write({"tests/test_new.py": test})
    working.run().expect(failed=["test_new"])
    working.edit("tests/test_new.py", gutted, "tax.food()")
    working.close(NEW).refused("never-red")


def test_an_invented_citation(working):
    working.close("tests/test_tax.py::test_fod").refused("bad-citation", naming=f"did you mean {FOOD}")
    working.close("all tests pass").refused("bad-citation")


@pytest.mark.parametrize("mark", ["skip", "xfail"])
def test_a_cited_test_that_did_not_pass(working, mark):
    working.write({"tests/test_new.py": f"import pytest\n@pytest.mark.{mark}\ndef test_new():\n    assert False\n"})
    working.close(NEW).refused("bad-citation", naming="which is not passed")


def test_no_evidence_gives_the_command_that_closes(working):
    working.write({"tests/test_new.py": "from shop.tax import food\n\n\ndef test_new():\n    assert food() == 5\n"})
    fix = working.close().refused("no-evidence").reasons["no-evidence"]["fix"]
    assert fix.endswith(f"tausik task done job --evidence 'AC-1: {NEW}'")
    working.close(NEW).closed()


def test_a_test_in_a_mixin_is_offered_under_the_id_that_it_runs_by(adopted):
    heir = "from tests.mixins import Rates\n\n\nclass TestRates(Rates):\n    pass\n"
    adopted.write({"tests/mixins.py": "class Rates:\n    rate = 5\n", "tests/test_rates.py": heir})
    adopted.commit()
    adopted.start()
    adopted.append("tests/mixins.py", "\n    def test_food(self):\n        assert self.rate == 5\n")
    runs_as = "tests/test_rates.py::TestRates::test_food"
    assert adopted.close().reasons["no-evidence"]["fix"].endswith(f"job --evidence 'AC-1: {runs_as}'")
    adopted.close("tests/mixins.py::Rates::test_food").refused("bad-citation", naming=f"did you mean {runs_as}?")


def test_a_test_that_a_new_class_inherits_is_offered(adopted):
    base = "class Rates:\n    def test_food(self):\n        assert self.rate == 5\n"
    heir = "\n\nclass Test{}(Rates):\n    rate = 5\n"
    adopted.write({"tests/mixins.py": base, "tests/test_rates.py": "from tests.mixins import Rates\n"})
    adopted.append("tests/test_rates.py", heir.format("Old"))
    adopted.commit()
    adopted.start()
    adopted.append("tests/test_rates.py", heir.format("New"))
    fix = adopted.close().reasons["no-evidence"]["fix"]
    assert fix.endswith("job --evidence 'AC-1: tests/test_rates.py::TestNew::test_food'")


@pytest.mark.skipif(os.name == "nt", reason="needs signals")
@pytest.mark.parametrize(
    ("signal", "said"), [(11, ["Segmentation fault", "in test_crash"]), (9, ["pytest was killed by signal 9"])]
)
def test_a_crash_of_the_interpreter_is_named(working, signal, said):
    test = "import os\nimport resource\n\n\ndef test_crash():\n    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))\n"
    working.write({"tests/test_crash.py": f"{test}    os.kill(os.getpid(), {signal})\n"})
    details = " ".join(working.close_by_hand().reasons["not-proven"]["details"])
    assert [words for words in said if words not in details] == []


def test_a_reopened_task_needs_new_evidence(working):
    working.call("task", "log", "job", "AC-1: manual: read it")
    working.close().closed()
    working.call("task", "reopen", "job")
    working.call("task", "start", "job")
    working.close().refused("no-evidence", "no-dead-end")


def test_manual_evidence_alone_for_a_change_of_code(working):
    working.rewrite("shop/tax.py", 5)
    working.close("manual: looked at it").refused("manual-only", naming="shop/tax.py")


def test_a_task_that_was_never_started(adopted):
    adopted.call("task", "quick", "A job", "--slug=job", "--goal=a goal", "--ac=one")
    adopted.close_by_hand().refused("not-started")


def test_a_lint_error(working):
    working.append("shop/tax.py", "\n\ndef later():\n    return missing\n")
    working.close_by_hand().refused("gate-blocked", naming="F821")


@pytest.mark.parametrize("setting", ["enabled = false", "severity = 'warn'", "trigger = ['commit']", "files = ['x']"])
def test_a_gate_switched_off_mid_task(working, setting):
    working.append("shop/tax.py", "\n\ndef later():\n    return missing\n")
    working.write({"tausik.toml": f"[gates.ruff]\n{setting}\n"})
    working.close_by_hand().refused("settings-weakened", naming="ruff")


def test_a_gate_switched_off_in_the_users_settings(working, home):
    (home / ".tausik/config.json").write_text('{"gates": {"ruff": {"enabled": false}}}')
    working.close_by_hand().refused("settings-weakened", naming="machine-wide")


def test_a_locked_database(working, monkeypatch, capsys):
    monkeypatch.chdir(working.root)
    monkeypatch.setattr(database, "LOCK_TIMEOUT_SECONDS", 0.1)
    with closing(sqlite3.connect(working.root / ".tausik/tausik.db", isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert run(["task", "done", "job", f"--evidence=AC-1: {FEE}", "--json"]) == 1
    assert json.loads(capsys.readouterr().out)["error"]["code"] == "database-locked"
    assert working.call("task", "show", "job")["status"] == "active"


def test_every_reason_is_given_at_once(adopted):
    adopted.call("task", "add", "First", "--slug=first")
    adopted.start("shop/shipping.py", "tests", criteria=3)
    adopted.call("task", "plan", "job", "think", "write")
    adopted.call("task", "depends", "job", "--after=first")
    adopted.spoil("shop/tax.py", 5)
    adopted.edit("tests/test_tax.py", "assert other() == 20", "other()")
    adopted.append("shop/shipping.py", "\n\ndef later():\n    return missing\n")
    adopted.write({"tausik.toml": "[prove]\nprograms = ['git']\n"})
    adopted.close(FOOD, "tests/test_tax.py::test_other").refused(
        *("plan-unfinished", "dependency-unfinished", "tests-red", "gate-blocked", "no-evidence", "bad-citation"),
        *("never-red", "suite-shrank", "out-of-scope", "settings-weakened"),
    )


def test_a_credential_does_not_reach_a_receipt(working):
    token = "ghp_" + "a1" * 18
    close = working.close(f"manual: logged in with {token}").refused("credential", naming="GitHub token")
    assert token not in json.dumps(close.answer)
    assert not (working.root / ".tausik/receipts").exists()
