"""`--tausik-why`, and `tausik tests` on the cache that the plugin wrote."""

import re

from scratch import repository

FOOD, OTHER = "tests/test_tax.py::test_food", "tests/test_tax.py::test_other"


def chain_of(run, nodeid):
    lines = re.search(rf"why {re.escape(nodeid)} ran\n(?:tausik: why .*\n)*((?:  .*\n)+)", run.text)[1].splitlines()
    assert all(line.endswith((" (observed)", " (inferred)")) for line in lines)
    return [line.strip() for line in lines]


def test_the_chain_leads_from_an_edited_function_to_the_test(recorded):
    recorded.rewrite("shop/tax.py", 5)
    run = recorded.plain("--tausik-why").expect(ran={"test_food"})
    first, *_, last = chain_of(run, FOOD)
    assert "shop/tax.py" in first
    assert re.fullmatch(r"the test executed .*food.* \(observed\)", last)
    assert f"why {OTHER}" not in run.text


def test_the_chain_through_a_constant_has_an_inferred_edge(shop):
    shop.write({"shop/rates.py": "FOOD = 5\n"})
    shop.edit("shop/tax.py", "def food():\n    return 5", "from shop.rates import FOOD\ndef food():\n    return FOOD")
    shop.run().expect()
    shop.write({"shop/rates.py": "FOOD = 2 + 3\n"})
    chain = chain_of(shop.plain("--tausik-why").expect(ran={"test_food"}), FOOD)
    assert "shop/rates.py" in chain[0]
    assert any("FOOD" in edge and edge.endswith("(inferred)") for edge in chain)


def test_new_red_and_named_tests_have_a_reason_too(recorded):
    recorded.write({"tests/test_new.py": "def test_new():\n    assert False\n"})
    assert "is new" in chain_of(recorded.plain("--tausik-why"), "tests/test_new.py::test_new")[0]
    assert "failed" in chain_of(recorded.plain("--tausik-why"), "tests/test_new.py::test_new")[0]
    assert "named" in chain_of(recorded.plain("--tausik-why", FOOD), FOOD)[0]


def test_the_command_foretells_what_the_run_does(recorded):
    recorded.spoil("shop/tax.py", 5)
    assert recorded.ask("affected") == {"everything": None, "tests": [FOOD], "files": []}
    foretold = recorded.ask("why", FOOD)
    assert (foretold["runs"], recorded.ask("why", OTHER)["runs"]) == (True, False)
    run = recorded.plain("--tausik-why").expect(ran={"test_food"}, failed={"test_food"})
    assert [line.rpartition(" (")[0] for line in chain_of(run, FOOD)] == [edge["text"] for edge in foretold["chain"]]
    assert recorded.ask("affected")["tests"] == [FOOD]


def test_asking_about_a_path_changes_nothing(recorded):
    assert recorded.ask("affected", "tax.py", folder="shop")["tests"] == [FOOD, OTHER]
    assert len(recorded.ask("affected", "shop")["tests"]) == 4
    assert recorded.ask("affected", "README.md") == {"everything": None, "tests": [], "files": []}
    recorded.run().expect(ran=())


def test_affected_names_a_new_test_file(recorded):
    recorded.write({"tests/test_new.py": "def test_new():\n    pass\n"})
    assert recorded.ask("affected") == {"everything": None, "tests": [], "files": ["tests/test_new.py"]}


def test_with_no_cache_the_import_graph_answers_and_nothing_is_written(shop):
    repository(shop.root, {})
    before = shop.files()
    assert shop.ask("affected", "tax.py", folder="shop")["files"] == ["tests/test_tax.py"]
    assert "nothing is recorded" in shop.ask("affected")["everything"]
    assert "Every test would run" in shop.tausik("tests", "affected").stderr
    assert shop.ask("why", "test_tax.py::test_food", folder="tests")["runs"]
    assert shop.files() == before


def test_a_damaged_cache_is_refused_with_a_fix(recorded):
    for file in (recorded.root / ".tausik/cache").iterdir():
        file.write_bytes(b"garbage" * 1000)
    done = recorded.tausik("tests", "affected")
    assert (done.returncode, done.stdout) == (1, "")
    assert "pytest --tausik" in done.stderr
