import pytest

from scratch import repository, write
from tausik.selection.edges import render
from tausik.selection.since import Reach, changed_since

SHOP = {
    "app/__init__.py": "",
    "app/tax.py": "",
    "app/cart.py": "from app import tax",
    "app/names.py": "",
    "tests/test_cart.py": "import app.cart",
    "tests/text/names_test.py": "import app.names",
}
BOTH = ["tests/test_cart.py", "tests/text/names_test.py"]


@pytest.fixture
def root(tmp_path):
    return write(tmp_path, SHOP)


def test_what_test_runs_leave_behind_is_no_change(tmp_path):
    root = repository(tmp_path, SHOP)
    write(root, {"app/tax.py": "RATE = 2", ".tausik/state/a.json": "", "app/__pycache__/tax.pyc": ""})
    assert changed_since(root, "main") == ["app/tax.py"]


def test_the_chain_leads_from_the_change_to_the_test(root):
    reach = Reach(root, ["app/tax.py"])
    assert reach.everything is None
    assert reach.test_files() == ["tests/test_cart.py"]
    assert reach.chain("tests/text/names_test.py") is None
    assert render(reach.chain("tests/test_cart.py")) == [
        "app/tax.py changed (observed)",
        "app/cart.py imports app/tax.py (inferred)",
        "tests/test_cart.py imports app/cart.py (inferred)",
    ]


def test_no_change_affects_nothing(root):
    reach = Reach(root, [])
    assert (reach.everything, reach.test_files(), reach.chain("README.rst")) == (None, [], None)


def test_a_changed_test_affects_itself_and_a_deleted_one_nothing(root):
    reach = Reach(root, ["tests/test_cart.py", "tests/test_gone.py"])
    assert (reach.everything, reach.test_files()) == (None, ["tests/test_cart.py"])


def test_a_deleted_module_affects_those_that_still_import_it(root):
    (root / "app/tax.py").unlink()
    reach = Reach(root, ["app/tax.py"])
    assert (reach.everything, reach.test_files()) == (None, ["tests/test_cart.py"])


def test_a_conftest_passes_changes_to_the_tests_below_it(root):
    write(root, {"tests/text/conftest.py": "import app.words", "app/words.py": ""})
    for changed in ("app/words.py", "tests/text/conftest.py"):
        reach = Reach(root, [changed])
        assert (reach.everything, reach.test_files()) == (None, ["tests/text/names_test.py"])


@pytest.mark.parametrize(
    ("files", "plugins"),
    [
        ({}, ["app/words.py"]),
        ({"tests/text/test_other.py": "pytest_plugins = 'app.words'"}, []),
        ({"tests/text/conftest.py": "import app.words\ndef pytest_collection_modifyitems(items): pass"}, []),
    ],
)
def test_a_plugin_affects_every_test(root, files, plugins):
    reach = Reach(write(root, {"app/words.py": "", **files}), ["app/words.py"], plugins)
    assert reach.everything is None
    assert reach.chain("tests/test_cart.py")[-1].text.endswith("applies to every test")


@pytest.mark.parametrize(
    ("changed", "reason"),
    [
        ("data/rates.json", "not a Python file"),
        ("../library/tax.py", "outside the project"),
        ("setup.py", "what is installed"),
        ("app/admin.py", "no test is seen to import it"),
        ("json.py", "standard library"),
    ],
)
def test_a_file_that_cannot_be_placed_runs_everything(tmp_path, changed, reason):
    # Neither a guess nor a child process shows who else loads app/admin.py.
    doubtful = "import json, subprocess, app.cart\nsubprocess.run(['admin'])"
    root = write(tmp_path / "shop", {**SHOP, "tests/test_cart.py": doubtful, changed: ""})
    reach = Reach(root, ["app/tax.py", changed])
    assert reach.everything.startswith(f"{changed} changed")
    assert reason in reach.everything
    assert reach.test_files() == BOTH


def test_a_file_that_does_not_parse_counts_as_changed(root):
    reach = Reach(write(root, {"app/names.py": "def broken(:"}), ["app/tax.py"])
    assert reach.test_files() == BOTH
    assert reach.chain("tests/text/names_test.py")[0].text == "app/names.py does not parse"


def test_a_test_file_outside_the_graph_is_affected_by_any_change(root):
    assert Reach(root, ["app/tax.py"]).chain("docs/guide.rst")[0].text == "app/tax.py changed"
