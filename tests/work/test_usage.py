"""Recording usage, and what it costs."""

import random

import pytest

from tausik.reporting.cost import cost
from tausik.work import sessions, usage

PRICES = '[llm_pricing_usd_per_million]\n"Big-4.1" = {input = 3, output = 15}\nflat = 2\nlocal = 0\n'


@pytest.fixture
def priced(tausik, root):
    (root / "tausik.toml").write_text(PRICES)
    return tausik


def total(tausik, options=""):
    return tausik(f"metrics cost {options}")["total"]


@pytest.mark.parametrize(
    ("given", "dollars", "tokens"),
    [
        ("--model big-4.1 --tokens-input 1000000 --tokens-output 100000", 4.5, 1_100_000),
        ("--model big-4.1 --tokens-input 0 --tokens-output 0", 0, 0),
        ("--model big-4.1 --tokens-input 1000000", None, None),
        ("--model big-4.1 --tokens-total 1000000", None, 1_000_000),
        ("--model big-4.1 --tokens-input 5 --tokens-output 5 --cost-usd 0.25", 0.25, 10),
        ("--model big-4.1-mini --tokens-input 5 --tokens-output 5", None, 10),
        ("--model flat --tokens-total 500000", 1, 500_000),
        ("--model local --tokens-input 5 --tokens-output 5", 0, 10),
        ("--tool-calls 3", None, None),
    ],
)
def test_what_is_not_known_is_absent_and_zero_is_zero(priced, given, dollars, tokens):
    priced(f"metrics log-usage {given}")
    assert (total(priced)["cost_usd"], total(priced)["tokens_total"]) == (dollars, tokens)
    assert ("not measured" in priced.text("metrics cost").splitlines()[0]) == (dollars is None)


def test_a_total_says_how_much_of_it_was_measured(priced, monkeypatch):
    assert total(priced)["cost_usd"] is None
    monkeypatch.setenv("TAUSIK_AGENT_MODEL", "flat")
    priced("metrics log-usage --tokens-total 1")
    priced("task quick Job --goal g --ac c --start")
    priced("metrics log-usage --tokens-total 9 --model other")
    priced("metrics log-usage --tool-calls 1")
    assert " ".join(priced.text("metrics cost").split()).startswith("Cost <$0.0001 1 of 3 records")
    found = priced("metrics cost")
    assert found["unpriced_models"] == ["other"]
    assert [(one["task"], one["tokens_total"], one["measured"]["tokens_total"]) for one in found["by_task"]] == [
        (None, 1, 1),
        ("job", 9, 1),
    ]


def test_the_same_usage_counts_once(priced):
    assert [priced("metrics log-usage --tokens-total 10")["is_new"] for _ in range(2)] == [True, False]
    for key, tokens in (("a", 10), ("b", 10), ("b", 12)):
        priced(f"metrics log-usage --id {key} --tokens-total {tokens}")
    assert total(priced)["tokens_total"] == 32
    priced("session start")
    assert priced("metrics log-usage --tokens-total 10")["is_new"]
    assert not priced("metrics log-usage --id a --tokens-total 10")["is_new"]


def test_a_running_total_is_not_added_to_its_parts(priced, root):
    assert priced.refusal("metrics record-session --tokens-total 1") == "no-session"
    chance, spent = random.Random(3), 0
    for number in range(4):
        sessions.start(root, host="codex", host_session=str(number), model="flat")
        running = 0
        for step in range(5):
            running += (tokens := chance.randrange(1000))
            if chance.random() < 0.6:
                usage.record(root, usage.Amounts(tokens_total=tokens), key=f"{number}.{step}")
            usage.record(root, usage.Amounts(tokens_total=running), source=usage.SESSION_TOTAL)
        spent += running
    sums = cost(root).total.sums
    assert (sums["tokens_total"].value, sums["cost_usd"].value) == (spent, pytest.approx(spent * 2e-6))


def test_both_limits_are_included(priced):
    for tokens, at in ((1, "2026-03-01T23:59:59Z"), (10, "2026-03-02T00:00:00Z"), (100, "2026-03-02T23:59:59Z")):
        priced(f"metrics log-usage --tokens-total {tokens}")
        priced.sql("UPDATE usage SET at = ? WHERE tokens_total = ?", at, tokens)
    assert total(priced, "--since 2026-03-02 --until 2026-03-02")["tokens_total"] == 110
    assert total(priced, "--until 2026-03-02T03:00:00+03:00")["tokens_total"] == 11
    assert priced.refusal("metrics cost --since yesterday") == "invalid-date"
    assert priced.refusal("metrics cost --since 2026-03-02 --until 2026-03-01") == "invalid-date"


@pytest.mark.parametrize(
    ("given", "code"),
    [
        ("--cost-usd nan", "invalid-usage"),
        ("--cost-usd -1", "invalid-usage"),
        ("--tokens-input 5 --tokens-output 5 --tokens-total 9", "invalid-usage"),
        ("--tokens-input 5 --task nobody", "unknown-task"),
    ],
)
def test_bad_usage_is_not_recorded(priced, given, code):
    assert priced.refusal(f"metrics log-usage {given}") == code
    assert total(priced)["records"] == 0


@pytest.mark.parametrize("line", ["a = {input = 3}", "a = -1", "a = nan", "a = true", 'a = "3"', "a-4.1 = 3"])
def test_a_bad_price_is_named(tausik, root, line):
    (root / "tausik.toml").write_text(f"[llm_pricing_usd_per_million]\n{line}\n")
    assert 'llm_pricing_usd_per_million."a' in tausik("metrics cost", code=1)["error"]["message"]
