import pytest

from scratch import write

FOOD = "tests/test_tax.py::test_food"


def edit(root, old, new):
    text = (root / "src/money.py").read_text()
    assert old in text
    (root / "src/money.py").write_text(text.replace(old, new))


def test_a_place_is_stored_from_the_root_however_it_was_typed(root, tausik, monkeypatch):
    monkeypatch.chdir(root / "src")
    spellings = ("money.py::Cart::size[1]", "src/money.py::Cart.size", f"{root}/src/money.py::Cart.size")
    for place in (*spellings, r".\src\money.py::Cart.size"):
        assert tausik("memory add gotcha a b --about", place)["about"] == {"src/money.py::Cart.size": None}
    assert tausik("decide a --about . --about money.py::RATE")["about"] == {"src": None, "src/money.py::RATE": None}
    for place in ("lost.py", "money.py::totl", "../..", "::total", "pytest.ini::name"):
        assert tausik.refusal("memory add gotcha a b --about", place) == "invalid-anchor"
    assert len(tausik("memory list")["memories"]) == 4


@pytest.mark.parametrize(
    ("place", "old", "new", "state"),
    [
        ("::total", "Add them up.", "Another docstring.", None),
        ("::total", "sum(prices)", "sum(  prices )  # all", None),
        ("::total", "\n", "\r\n", None),
        ("::total", "return 0", "return 1", None),
        ("::total", "sum(prices)", "max(prices)", "rewritten"),
        ("::total", "def total", "def subtotal", "gone"),
        ("::total", "def total", "def (", "rewritten"),
        ("::RATE", "20", "21", "rewritten"),
        ("", "return 0", "return 1", None),
        ("", "e", "a", "rewritten"),
    ],
)
def test_a_record_is_possibly_stale_once_its_code_is_rewritten(root, tausik, place, old, new, state):
    tausik(f"memory add convention Sums Careful --about src/money.py{place}")
    edit(root, old, new)
    assert list(tausik("memory show 1")["about"].values()) == [state]
    for line in ("memory show 1", "memory list", "search sums", "memory block"):
        assert ("possibly stale" in tausik.text(line)) == bool(state)


def test_anchoring_anew_clears_the_doubt(root, tausik):
    tausik("memory add gotcha a b --about src/money.py::total")
    edit(root, "sum(", "max(")
    assert tausik("memory edit 1 --about src/money.py::total")["about"] == {"src/money.py::total": None}
    (root / "src/money.py").unlink()
    assert tausik("memory show 1")["about"] == {"src/money.py::total": "gone"}
    assert tausik("memory edit 1 --about ''")["about"] == {}


def test_a_record_made_during_a_task_follows_what_the_task_changes(root, tausik):
    tausik("task add Job --goal g --ac c --start")
    tausik("memory add gotcha Early Text")
    tausik("memory add gotcha Named Text --about pytest.ini")
    edit(root, "sum(", "max(")
    assert tausik("dead-end 'Take the largest' 'It is no sum'")["about"] == {"src/money.py::total": None}
    assert tausik("memory show 1")["about"] == {"src/money.py::total": None}
    edit(root, "max(", "sum(")
    edit(root, "return 0", "return 1")
    write(root, {"rates.csv": "20\n"})
    tausik("task block job --reason Waiting")
    last = dict.fromkeys(["rates.csv", "src/money.py::Cart.size"])
    about = [one["about"] for one in tausik("memory list")["memories"]]
    assert about == [last | {"src/money.py::total": None}, {"pytest.ini": None}, last]


def test_a_red_test_recalls_what_is_known_about_it(working, at_work):
    def said(*options):
        return [line for line in working.run(*options).said if " #" in line or "closed task" in line]

    at_work("memory add gotcha 'Food is reduced' 'Five percent'")
    working.rewrite("shop/tax.py", 5)
    working.close(FOOD).closed()
    working.commit()
    for type_, title, place in (
        ("gotcha", "Other function", "shop/tax.py::other"),
        ("gotcha", "Changed, and not run by it", "shop/shipping.py"),
        ("pattern", "No warning", FOOD),
        ("gotcha", "The test", FOOD),
    ):
        at_work(f"memory add {type_} '{title}' Text --about {place}")
    working.rewrite("shop/shipping.py", 4)
    working.edit("shop/tax.py", "5 + 0", "6")
    expected = [
        f"tausik: {FOOD} proves a criterion of the closed task job",
        f"tausik: gotcha #5, about {FOOD}: The test",
        "tausik: gotcha #1, about shop/tax.py::food: Food is reduced",
    ]
    assert said() == expected
    for number in (6, 7):
        at_work(f"memory add gotcha 'File {number}' Text --about shop/tax.py")
    working.plugins.append("xdist.plugin")
    assert said("-n1") == [*expected, "tausik: gotcha #7, about shop/tax.py: File 7"]


def test_a_red_test_recalls_the_open_tasks_gotcha_and_a_green_run_loads_nothing(working, at_work):
    spy = "import sys\n\n\ndef pytest_unconfigure():\n    print('loaded:', *sys.modules)\n"
    working.write({"conftest.py": spy})
    at_work("memory add gotcha 'Mind the rate' Text")
    assert "tausik.knowledge" not in working.run().text
    working.spoil("shop/tax.py", 5)
    red = working.run()
    assert "tausik: gotcha #1, about shop/tax.py::food: Mind the rate" in red.said
    assert {"git", "click", "Stemmer", "rapidfuzz"}.isdisjoint(red.text.partition("loaded:")[2].split())
