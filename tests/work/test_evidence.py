import random

import pytest

from tausik.credentials import credential_in
from tausik.errors import TausikError
from tausik.patterns import matches
from tausik.proof.suites import Suite
from tausik.work import evidence

TESTS = ["tests/t.py::a", "tests/t.py::T::b[1, x]", "tests/t.py::T::b[2]", "my tests/u.py::c"]
SUITE = Suite(None, dict.fromkeys(TESTS, "passed"), {})


@pytest.mark.parametrize(
    ("text", "tests"),
    [
        ("AC-1: tests/t.py::a", TESTS[:1]),
        ("ac1:tests/t.py::a\r\n", TESTS[:1]),
        ("AC-1:tests/t.py::T::b[1, x]", TESTS[1:2]),
        ("1. ✓ `./tests/t.py::a` passes.", TESTS[:1]),
        ("AC-1: tests\\t.py::a.", TESTS[:1]),
        ("AC-1: t.py::a", TESTS[:1]),
        ("AC-1: tests/t.py::a, tests/t.py::T::b[1, x]; tests/t.py::T::b[2]", TESTS[:3]),
        ("AC-1: tests/t.py::a AC-1: my tests/u.py::c", [TESTS[0], TESTS[3]]),
        ("AC-1: tests/t.py::T::b", ["tests/t.py::T::b"]),
    ],
)
def test_citations_as_people_type_them(text, tests):
    assert evidence.weigh(1, evidence.parse([text]), [], SUITE) == [(tests, [], [])]


@pytest.mark.parametrize("text", ["tests/t.py::T", "tests/t.py", "tests/t.py::T::b[3]", "tests/t.py::a, t.py::z"])
def test_what_is_no_test_is_a_problem(text):
    assert evidence.weigh(1, evidence.parse([f"AC-1: {text}"]), [], SUITE)[0].problems


@pytest.mark.parametrize("text", ["", "done", "AC-1:", "AC-1: manual: ", "tests/t.py::a"])
def test_what_is_no_citation_is_refused(text):
    with pytest.raises(TausikError):
        evidence.parse([text])


def test_no_text_crashes_the_reader_or_cites_a_test_that_is_not_there():
    chance, pieces = random.Random(5), [*"[]:,. \n\0`", "::", "AC-1:", "manual:", "✓", "tests/t.py", "a", "b", "T"]
    cited = set()
    for _ in range(3000):
        text = "AC-1: " + "".join(chance.choices([*pieces, *TESTS], k=chance.randrange(8)))
        cited.update(evidence.weigh(1, [], evidence.in_journal([text]), SUITE)[0].tests)
    assert set(TESTS) <= cited <= {*TESTS, "tests/t.py::T::b"}


@pytest.mark.parametrize(
    "text",
    ["AKIA" + "A1" * 8, "sk-" + "a1" * 15, "postgres://app:hunter@db/x", "password=hunter22", "Bearer " + "a1" * 12],
)
def test_credentials_are_spotted(text):
    assert credential_in(f"logged in with {text} today")


@pytest.mark.parametrize(
    "text",
    [
        "a wrong password: refused",
        "token=$TOKEN2024",
        "tests/test_token.py::TestToken::test_expires_in_3600",
        "postgres://app:${PASSWORD}@db/x",
        "the task-scheduler-runs-twice-in-2-hours bug",
        "Bearer authentication-is-required",
    ],
)
def test_prose_about_credentials_is_not_one(text):
    assert credential_in(text) is None


@pytest.mark.parametrize(
    ("pattern", "inside", "outside"),
    [
        ("src", "src/a/b.py", "src2/b.py"),
        ("Src/", "src/B.py", "a/src/b.py"),
        ("src/**/*.py", "src/b.py", "src/b.txt"),
        ("*.md", "docs/a.md", "a.mdx"),
        ("app/[id].js", "app/[id].js", "app/x.js"),
        (".", "a.py", "../a.py"),
    ],
)
def test_scope_patterns(pattern, inside, outside):
    assert (matches(inside, [pattern]), matches(outside, [pattern])) == (True, False)
