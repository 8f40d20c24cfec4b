import pytest


def listed(tausik, options=""):
    return [one["id"] for one in tausik(f"decisions {options}")["decisions"]]


def test_decisions_with_their_filters(tausik):
    tausik("task add Storage --slug storage")
    rejected = ("--rejected", "Flat files :: no locking", "--rejected", "std::map :: not persistent")
    made = tausik("decide 'Keep orders in SQLite' --task storage --rationale 'One file'", *rejected)
    assert (made["decision"], made["rationale"]) == ("Keep orders in SQLite", "One file")
    assert made["rejected"] == [rejected[1], rejected[3]]
    tausik("decide 'Keep orders in Postgres' --supersedes 1 --because 'Two servers write'")
    tausik("decide 'Log in UTC'")
    assert listed(tausik) == listed(tausik, "--status all") == [3, 2, 1]
    assert listed(tausik, "--limit 1") == [3]
    assert (listed(tausik, "--status active"), listed(tausik, "--status superseded")) == ([3, 2], [1])
    assert listed(tausik, "--task storage") == [1]
    for query, found in {"'flat file'": [1], "locks": [1], "::map": [1], "Postgres": [], "%": []}.items():
        assert listed(tausik, f"--rejected {query}") == found
    assert "Superseded by: decision #2, because Two servers write" in tausik.text("decisions --status superseded")
    assert "[superseded by decision #2]" in tausik.text("search sqlite")
    tausik("memory unlink 1")
    assert listed(tausik, "--status active") == [3, 2, 1]


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ("--supersedes 1", "invalid-supersession"),
        ("--because why", "invalid-supersession"),
        ("--supersedes 1 --because ' '", "invalid-text"),
        ("--supersedes 2 --because why", "unknown-decision"),
        ("--rejected Redis", "invalid-rejected"),
        ("--task nothing", "unknown-task"),
    ],
)
def test_a_refused_decision_leaves_nothing(tausik, options, code):
    tausik("decide First")
    assert tausik.refusal(f"decide Second {options}") == code
    assert listed(tausik) == [1]
