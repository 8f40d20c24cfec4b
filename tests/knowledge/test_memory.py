import subprocess
import sys

import pytest

ROUNDING = "Round once at the end, since rounding each line and then the sum loses a cent on long invoices."


def ids(answer):
    return [one["id"] for one in answer["memories"]]


def test_a_memory_from_its_making_to_its_deletion(tausik):
    tausik("task add Invoices --slug invoices")
    made = tausik("memory add gotcha Rounding", ROUNDING, "--tags", "money", "tax,vat", "--task", "invoices")
    assert (made["tags"], made["task"], made["provenance"]) == (["money", "tax", "vat"], "invoices", "inferred")
    for type_ in ("pattern", "convention", "context"):
        tausik(f"memory add {type_} Title Text --provenance told")
    assert ids(tausik("memory list")) == [4, 3, 2, 1]
    assert ids(tausik("memory list --limit 2")) == [4, 3]
    assert ids(tausik("memory list --type gotcha")) == [1]
    assert ROUNDING in tausik.text("memory show 1")

    tausik("memory edit 1 --title Truncation --content 'Floor it'")
    edited = tausik("memory show 1")
    assert (edited["title"], edited["content"]) == ("Truncation", "Floor it")
    assert all(edited[name] == made[name] for name in ("id", "uid", "slug", "created_at", "tags"))
    assert tausik.sql("SELECT revision, branch FROM memory WHERE id = 1") == [(2, "main")]
    assert (tausik.found("rounding"), tausik.found("truncation")) == ([], ["gotcha #1"])

    tausik("memory delete 4")
    assert tausik.refusal("memory show 4") == "unknown-memory"
    assert tausik("memory add context Another Text")["id"] == 5
    tausik("task delete invoices")
    assert tausik("memory show 1")["task"] is None


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("memory add rumour a b", "invalid-type"),
        ("memory add gotcha ' ' b", "invalid-text"),
        (f"memory add gotcha a {'b' * 100_001}", "invalid-text"),
        ("memory add gotcha a \udcff", "invalid-text"),
        ("memory add gotcha a b --task nothing", "unknown-task"),
        ("memory add gotcha a b --provenance guessed", "invalid-provenance"),
        ("memory edit 9 --title a", "unknown-memory"),
        ("memory dedupe --threshold nan", "invalid-threshold"),
        *((f"memory archive --before={age}", "invalid-duration") for age in ("90", "d", "1.5d", "-1d", "3h", "²d")),
    ],
    ids=lambda value: ascii(value[:40]),
)
def test_bad_input_is_refused_and_leaves_nothing(tausik, line, code):
    assert tausik.refusal(line) == code
    assert tausik("memory list") == {"memories": []}


def test_text_stays_text_on_a_terminal(tausik):
    tausik("memory add gotcha", "red \x1b[31m'; DROP TABLE memory; --", "bell \a\nsecond")
    for line in ("memory list", "memory show 1", "search red"):
        printed = tausik.text(line)
        assert "\\x1b[31m'; DROP" in printed
        assert "\x1b" not in printed and "\a" not in printed


def test_archiving_is_a_preview_until_it_is_confirmed(tausik):
    for title in ("Ancient", "Recent"):
        tausik(f"memory add convention {title} 'Sort the imports'")
    tausik.sql("UPDATE memory SET created_at = strftime('%Y-%m-%dT%H:%M:%SZ', 'now', '-100 days') WHERE id = 1")
    for age, old in {"90d": [1], "12w": [1], "15W": [], "3m": [1], "4m": [], "1y": [], "999999999y": []}.items():
        assert ids(tausik(f"memory archive --before {age}")) == old
    assert ids(tausik("memory list")) == [2, 1]
    assert ids(tausik("memory archive --before 90d --confirm")) == [1]
    assert ids(tausik("memory archive --before 90d --confirm")) == []
    assert (ids(tausik("memory list")), ids(tausik("memory list --include-archived"))) == ([2], [2, 1])
    assert [len(tausik(f"memory search imports {flag}")["hits"]) for flag in ("", "--include-archived")] == [1, 2]
    assert tausik("memory show 1")["archived_at"]
    assert "Ancient" not in tausik.text("memory block")
    tausik("memory unarchive 1")
    assert tausik.found("ancient") == ["convention #1"]


def test_a_near_duplicate_is_added_with_a_hint(tausik):
    tausik("memory add gotcha Rounding", ROUNDING)
    tausik("memory add gotcha Rounding", "Long invoices have a line for each cent of the sum, once rounding is done.")
    assert tausik.hints == ""
    tausik("memory add pattern Rounding", ROUNDING)
    assert tausik.hints == ""
    tausik("memory add gotcha Rounding", ROUNDING.replace("invoices", "receipts"))
    assert "like gotcha #1" in tausik.hints and "memory delete 4" in tausik.hints


def test_observed_has_to_name_something_on_record(working, at_work):
    def provenance(text, *options):
        stored = at_work("memory add gotcha Title --provenance observed", text, *options)["provenance"]
        assert ("Stored as inferred" in at_work.hints) == (stored == "inferred")
        return stored

    named = ("tests/test_tax.py::test_food fails", "see test_food", "in test_tax.py", "verify #1", "in task job")
    assert {provenance(text) for text in named} | {provenance("I saw it", "--task=job")} == {"inferred"}
    working.run()
    at_work("task log job 'Saw it happen'")
    assert {provenance(text) for text in named} | {provenance("I saw it", "--task=job")} == {"observed"}
    unfounded = ("a good job", "verify #2", "tests/test_tax.py::test_fee", "test_foo", "shop/tax.py", "task other")
    assert {provenance(text) for text in unfounded} == {"inferred"}
    number = at_work("memory add gotcha Title test_food --provenance observed --task job")["id"]
    assert at_work(f"memory edit {number} --title Other")["provenance"] == "observed"


def test_the_block_has_what_is_in_force_within_its_limits(tausik):
    assert tausik.text("memory block") == ""
    tausik("task add Job --slug job")
    for number in range(1, 4):
        tausik(f"decide 'Decision {number}'")
        tausik(f"memory add convention 'Convention {number}'", "<!-- one\n# two [link](x)")
        tausik(f"dead-end 'Attempt {number}' Failed --task job")
    tausik("decide Replacement --supersedes 3 --because Cheaper")
    text = tausik.text("memory block --max-decisions 2 --max-conventions 1 --max-deadends 1")
    assert text.splitlines() == [
        *("## Project memory", "### Decisions", "- #4 Replacement", "- #2 Decision 2"),
        *(
            "### Conventions",
            r"- #5 Convention 3: \<!-- one # two [link]\(x)",
            "### Dead ends",
            "- #6 Attempt 3: Failed",
        ),
    ]
    lines = tausik.text("memory block --max-lines 7").splitlines()
    assert (len(lines), lines[-1]) == (7, "- #6 Attempt 3: Failed")


def test_compact_sums_up_the_end_of_the_journal(tausik):
    tausik("task add Job --slug job")
    for line in ("Parser parser", "Rounding in src/money.py", "Rounded the total in src/money.py --phase=testing"):
        tausik("task log job", *line.replace(" --", "|--").split("|"))
    assert tausik("memory compact --last 2") == {
        "lines": 2,
        "tasks": {"job": 2},
        "phases": {"testing": 1, "planning": 1},
        "words": {"rounded": 2},
        "files": {"src/money.py": 2},
    }


def test_the_everyday_commands_import_nothing_heavy(tausik):
    tausik("task add Rounding --goal g --ac c --start")
    tausik("memory add gotcha Rounding Cents --about src/money.py::total")
    script = "import sys\nfrom tausik.cli.main import run\n"
    script += "assert run(['task', 'log', 'rounding', 'a']) == 0 and 'Stemmer' not in sys.modules\n"
    script += "for words in 'memory add gotcha a b', 'memory search cent', 'task show rounding':\n"
    script += "    assert run(words.split()) == 0\nprint(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-P", "-c", script], text=True).split()
    assert {"git", "rapidfuzz", "yaml", "hashlib", "subprocess", "urllib.request", "tausik.credentials"}.isdisjoint(
        loaded
    )
