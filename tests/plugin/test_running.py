"""What a run says, how it exits, and what it leaves pending."""

import re

import pytest


def test_one_line_counts_what_ran_what_was_reused_and_the_time_saved(shop):
    assert shop.run().said == ["tausik: 4 ran, 0 reused (nothing is recorded yet)"]
    shop.rewrite("shop/tax.py", 5)
    (line,) = shop.run().expect(ran={"test_food"}).said
    assert re.fullmatch(r"tausik: 1 ran, 3 reused, \d+\.\ds saved", line)


def test_with_nothing_to_run_it_says_so_and_exits_0(recorded):
    for arguments in ([], ["-qq"], ["tests/test_tax.py"]):
        assert "(nothing to run)" in recorded.run(*arguments).expect(ran=()).summary


@pytest.mark.parametrize("files", [{}, {"tests/test_empty.py": "VALUE = 1\n"}], ids=["no files", "an empty file"])
def test_a_project_with_no_tests_exits_5(project, files):
    project.write(files)
    assert [project.run().code, project.run().code] == [5, 5]


def test_a_project_whose_tests_were_deleted_exits_5(recorded):
    for file in (recorded.root / "tests").glob("*.py"):
        file.unlink()
    assert recorded.run().code == 5


def test_a_keyword_that_matches_nothing_exits_5(recorded):
    assert [recorded.run("-k", "absent").code for _ in range(2)] == [5, 5]


def test_a_test_named_by_node_id_always_runs(recorded):
    for _ in range(2):
        recorded.run("tests/test_tax.py::test_food").expect(ran={"test_food"})
    assert "test_other" in recorded.run("test_tax.py::test_other", "test_shipping.py", folder="tests").expect().ran
    recorded.run("tests/test_tax.py::test_absent").expect(code=4)
    recorded.run().expect(ran=())


def test_a_node_id_may_name_a_class_or_the_cases_of_a_test(project):
    project.write(
        {
            "test_a.py": "import pytest\n"
            "class TestA:\n    def test_one(self): pass\n"
            "@pytest.mark.parametrize('n', [1, 2])\ndef test_n(n): pass\n"
        }
    )
    project.run().expect()
    project.run("test_a.py::TestA", "test_a.py::test_n[2]").expect(ran={"TestA::test_one", "test_n[2]"})
    project.run("test_a.py::test_n").expect(ran={"test_n[1]", "test_n[2]"})


@pytest.mark.parametrize(
    "conftest", ["", "def pytest_collection_modifyitems(items):\n    items.reverse()\n"], ids=["as is", "reversed"]
)
def test_the_order_stays_pytests(shop, conftest):
    shop.write({"conftest.py": conftest})
    order = shop.plain().order
    assert shop.run().order == order
    shop.spoil("shop/tax.py", 20)
    shop.run().expect(ran={"test_other"}, failed={"test_other"})
    shop.rewrite("shop/tax.py", 5)
    shop.rewrite("shop/shipping.py", 499)
    assert shop.run().order == [name for name in order if name != "test_days"]


@pytest.mark.parametrize("arguments", [[], ["tests/test_shipping.py", "tests/test_tax.py"]], ids=["found", "named"])
def test_an_unaffected_file_is_not_imported(shop, arguments):
    shop.edit("tests/test_shipping.py", "def test_fee", "print('shipping', 'imported')\ndef test_fee")
    assert "shipping imported" in shop.run("-s", *arguments).text
    shop.rewrite("shop/tax.py", 5)
    run = shop.run("-s", *arguments)
    assert "1 ran, 3 reused" in run.summary
    assert "shipping imported" not in run.text


@pytest.mark.parametrize("stop", ["raise KeyboardInterrupt", "pytest.exit('enough', 0)"])
def test_an_interrupted_run_leaves_the_rest_pending(shop, stop):
    # The trigger is kept from the recorder, like a user's Ctrl-C.
    body = f"if sys.stdin.read():\n        {stop}\n    assert days() == 4"
    shop.edit("tests/test_shipping.py", "assert days() == 4", body)
    shop.edit("tests/test_shipping.py", "from shop", "import sys\nimport pytest\nfrom shop")
    assert shop.run("-s", stdin="stop").code == (0 if "0" in stop else 2)
    shop.run("-s").expect(ran={"test_days", "test_food", "test_other"})
    shop.edit("shop/shipping.py", "return 4\n", "return 2 + 2\n")
    shop.spoil("shop/tax.py", 5)
    shop.run("-s", stdin="stop")
    shop.run("-s").expect(ran={"test_days", "test_food"}, failed={"test_food"})


def test_an_interrupt_during_collection_leaves_everything_pending(shop, every_test):
    shop.edit(
        "tests/test_tax.py", "from shop", "import sys\nif sys.stdin.read():\n    raise KeyboardInterrupt\nfrom shop"
    )
    assert shop.run("-s", stdin="stop").code == 2
    shop.run("-s").expect(ran=every_test)


def test_stopping_at_the_first_failure_leaves_the_rest_pending(recorded):
    recorded.spoil("shop/shipping.py", 499)
    recorded.spoil("shop/tax.py", 20)
    recorded.run("-x").expect(ran={"test_fee"}, failed={"test_fee"})
    recorded.edit("shop/shipping.py", "499 + 1", "498 + 1")
    recorded.run().expect(ran={"test_fee", "test_other"}, failed={"test_other"})


def test_a_marker_expression_in_addopts_leaves_selection_on(shop):
    shop.configure('addopts = -m "not slow"\nmarkers = slow')
    shop.edit("tests/test_tax.py", "def test_other", "import pytest\n@pytest.mark.slow\ndef test_other")
    shop.run().expect(ran={"test_fee", "test_days", "test_food"})
    assert "0 ran, 3 reused" in shop.run().expect(ran=()).summary
    shop.rewrite("shop/tax.py", 5)
    shop.spoil("shop/tax.py", 20)
    shop.run().expect(ran={"test_food"})
    shop.run("-m", "slow").expect(ran={"test_other"}, failed={"test_other"})
    shop.run().expect(ran=())


def test_the_flag_may_come_from_addopts(shop, every_test):
    shop.configure("addopts = --tausik")
    shop.plain().expect(ran=every_test)
    shop.plain().expect(ran=())


def test_a_session_that_a_hook_fails_does_not_turn_green(shop):
    shop.write(
        {"conftest.py": "def pytest_sessionfinish(session):\n    session.exitstatus = session.exitstatus or 1\n"}
    )
    assert [shop.run().code, shop.run().code] == [1, 1]


def test_a_test_marked_always_runs_every_time(shop):
    shop.edit("tests/test_tax.py", "def test_food", "import pytest\n@pytest.mark.tausik_always\ndef test_food")
    shop.plain("--strict-markers", "-W", "error").expect()
    shop.run().expect()
    assert "tausik_always" in shop.run("--tausik-why").expect(ran={"test_food"}).text
    shop.edit("tests/test_tax.py", "@pytest.mark.tausik_always\n", "")
    shop.run().expect()
    shop.run().expect(ran=())


def test_the_inputs_setting_adds_files_and_variables(shop):
    taxes = {"test_food", "test_other"}
    shop.write({"pyproject.toml": '[tool.tausik.inputs]\n"tests/*_tax.py" = ["rates/**/*.csv", "$REGION"]\n'})
    shop.write({"rates/eu/a.csv": "5"})
    shop.run().expect()
    shop.write({"rates/eu/notes.txt": "no input"})
    shop.run().expect(ran=())
    shop.write({"rates/eu/a.csv": "7"})
    shop.run().expect(ran=taxes)
    shop.write({"rates/us/b.csv": "0"})
    shop.run().expect(ran=taxes)
    shop.variables["REGION"] = "north"
    shop.run().expect(ran=taxes)


def test_an_input_declared_after_the_first_run_counts(recorded):
    recorded.write({"tausik.toml": '[inputs]\n"tests/test_tax.py" = ["rates.csv"]\n', "rates.csv": "5"})
    recorded.run().expect()
    recorded.write({"rates.csv": "7"})
    recorded.run().expect(ran={"test_food", "test_other"})


def test_a_bad_setting_is_refused_but_only_under_the_flag(shop, every_test):
    shop.write({"tausik.toml": "imputs = 1\n"})
    assert "imputs is not a known key" in shop.run().expect(ran=(), code=4).text
    shop.plain().expect(ran=every_test)


def test_the_many_cases_of_an_unaffected_function_are_not_built(project):
    project.write(
        {
            "rates.py": "def low():\n    return 1\n\ndef high():\n    return 2\n",
            "conftest.py": "def pytest_generate_tests(metafunc):\n    print('built', metafunc.function.__name__)\n",
            "test_a.py": "import pytest, rates\n"
            "@pytest.mark.parametrize('n', range(60))\ndef test_many(n): assert rates.low() == 1 or n\n"
            "def test_one(): assert rates.high()\n",
        }
    )
    assert "built test_many" in project.run("-s").expect().text
    project.edit("rates.py", "return 2", "return 3")
    run = project.run("-s").expect(ran={"test_one"})
    assert "built test_many" not in run.text
    assert "1 ran, 60 reused" in run.summary
    assert "0 ran, 61 reused" in project.run("-s").summary
    project.edit("rates.py", "return 1", "return 4")
    assert project.run("-s").failed == {"test_many[0]"}


def test_only_the_first_file_that_fails_to_collect_is_tried_twice(project):
    spared = "def test_it(): pass\n"
    user = "import os\nos.write(2, b'importing\\n')\nimport rates\n" + spared
    project.write({"rates.py": "", **{f"test_{name}.py": user if name in "bdf" else spared for name in "abcdef"}})
    project.run("-s").expect()
    project.write({"rates.py": "1 / 0\n"})
    run = project.run("-s")
    assert (run.code, run.text.splitlines().count("importing")) == (2, 4)
