import sqlite3
import time
from contextlib import closing

import pytest

from tausik.proof.runs import flaky_since
from tausik.reporting.metrics import DAY, SECONDS, SHARE, Figure, measure
from tausik.reporting.trends import trends
from tausik.store import database
from tausik.store.copies import copy_path
from tausik.store.database import select, writing
from tausik.store.ledger import timestamp
from tausik.store.migrations import MIGRATIONS
from tausik.work.records import book

MONDAY_NOON = 1_767_614_400
# The toss is where no fingerprint reaches: in a link's target, outside the project.
TOSS = """\
import os

import pytest


def heads():
    return os.readlink("../toss") == "heads"


def test_toss():
    assert heads()


@pytest.mark.tausik_always
def test_always():
    assert heads()
"""
RERUN = """\
import pytest


@pytest.mark.flaky(reruns=1)
def test_second_time(request):
    assert request.node.execution_count == 2
"""


def add(root, slug, status, *days_ago, now=None, **fields):
    """`days_ago` are of its creation, its start and its close."""
    times = [timestamp((now or time.time()) - days * DAY) for days in days_ago]
    history = dict(zip(("created_at", "started_at", "completed_at"), times, strict=False))
    with book(root) as records:
        records.insert("task", slug, title=slug, status=status, **history, **fields)


def values(root):
    return {name: figure.value for name, figure in measure(root).items()}


def toss(project, side):
    link = project.root.with_name("toss")
    link.unlink(missing_ok=True)
    link.symlink_to(side)


def flaky(project):
    return {test.nodeid.partition("::")[2]: test.flips for test in flaky_since(project.root, 0)}


def test_with_no_data_nothing_is_measured_and_nothing_is_written(project, terminal, monkeypatch):
    monkeypatch.chdir(project.root)
    assert [figure["value"] for figure in terminal("metrics").values()] == [None] * 9
    assert terminal.text("metrics").count("not measured") == 9
    assert project.files() == {"pytest.ini"}


def test_the_figures_of_tasks(adopted, terminal, monkeypatch):
    root = adopted.root
    add(root, "old", "done", 50, 41, 40, attempts=1)
    add(root, "quick", "done", 10, 9, 8, attempts=1)
    add(root, "hard", "done", 9, 8, 3, attempts=3)
    add(root, "fix", "done", 4, 4, 1, attempts=1, defect_of="quick")
    add(root, "same-defect", "planning", 1, defect_of="quick")
    add(root, "no-defect", "obsolete", 1, defect_of="old")
    add(root, "under-way", "active", 2, 1, attempts=1)
    monkeypatch.chdir(root)
    for approach in ("Floats", "Locks"):
        terminal("dead-end --task hard", approach, "It failed")
    assert values(root) == pytest.approx(
        {
            "throughput": 3 / 4,
            "lead_time": 4.5 * DAY,
            "cycle_time": 2 * DAY,
            "first_pass_success": 3 / 4,
            "defect_escape": 1 / 3,
            "dead_end_rate": 1 / 5,
            "unproven_tasks": 4,  # these rows have no receipts
            **dict.fromkeys(("proven_tests", "flaky_tests", "test_time_saved")),
        }
    )
    assert "First-pass success 75% 3 of 4 done tasks" in " ".join(terminal.text("metrics").split())


def test_a_measured_nought_is_a_nought_and_a_first_day_counts_as_a_week(adopted):
    add(adopted.root, "today", "done", 0, 0, 0, attempts=2)
    found = values(adopted.root)
    assert [found[name] for name in ("throughput", "first_pass_success", "defect_escape")] == [1, 0, 0]


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (0.999, SHARE, ">99%"),
        (0.001, SHARE, "<1%"),
        (0, SHARE, "0%"),
        (90, SECONDS, "1.5 min"),
        (DAY, SECONDS, "24.0 h"),
    ],
)
def test_a_figure_in_words(value, unit, text):
    assert Figure("", value, unit, 1, "").text == text


def test_the_proven_share_follows_the_tests_present_form_whatever_the_cache_holds(proven, terminal):
    def share():
        return terminal("metrics")["proven_tests"]["value"]

    assert share() == share() == 1 / 4
    assert len(terminal("tests never-red")["tests"]) == 3
    file = proven / "tests/test_shipping.py"
    text = file.read_text()
    file.write_text(text.replace("== 599", "!= 0"))
    assert share() == 0
    file.write_text(f"# A comment changes no form.\n{text}")
    for damage in ("{", "[1]"):
        (proven / ".tausik/cache/proven.json").write_text(damage)
        assert share() == 1 / 4


def test_a_test_that_was_put_right_is_not_flaky(proven_once):
    assert select(proven_once, "SELECT count(*) FROM reds") == [(1,)]
    assert flaky_since(proven_once, 0) == []
    assert values(proven_once)["flaky_tests"] is None


def test_flaky_tests_and_saved_time_come_from_real_runs(adopted):
    adopted.write({"tests/test_toss.py": TOSS, "tests/test_rerun.py": RERUN})
    adopted.plugins = ["pytest_rerunfailures"]
    toss(adopted, "tails")
    adopted.run().expect(failed={"test_toss", "test_always"})
    assert flaky(adopted) == {"test_second_time": 1}
    assert values(adopted.root)["test_time_saved"] == 0
    toss(adopted, "heads")
    adopted.rewrite("shop/tax.py", 5)  # not among the fingerprints of `test_toss`
    adopted.run().expect(ran={"test_toss", "test_always", "test_food"})
    assert flaky(adopted) == {"test_second_time": 1, "test_toss": 1}
    toss(adopted, "tails")
    adopted.run().expect(ran={"test_always"}, failed={"test_always"})
    found = values(adopted.root)
    assert found["flaky_tests"] == 3
    assert found["test_time_saved"] > 0


def test_a_shard_and_its_merge_count_once(shop, terminal, monkeypatch):
    shop.write({"tests/test_toss.py": TOSS})
    toss(shop, "tails")
    shop.run().expect(failed={"test_toss", "test_always"})
    toss(shop, "heads")
    shop.plain("--tausik-shard=1/1").expect()
    monkeypatch.chdir(shop.root)
    terminal("cache merge .tausik/cache")
    assert flaky(shop) == {"test_toss": 1}
    saved = terminal("metrics")["test_time_saved"]
    assert (saved["sample"], saved["value"] > 0) == (2, True)


def test_runs_from_before_the_figures_measure_nothing_and_the_copy_follows_the_migration(project, monkeypatch):
    project.git("init")
    with monkeypatch.context() as patch:
        patch.setattr(database, "MIGRATIONS", MIGRATIONS[:2])
        patch.setattr(database, "own_changes", lambda root, db: None)  # its table comes later
        with writing(project.root, precious=True) as db:
            db.execute("INSERT INTO manifests VALUES (1, '', '')")
            columns = "1, 'id', '', ?, 2, 0, 'select', 1, '', '', 0, 9, NULL, 1, NULL, 0, NULL, NULL"
            db.execute(f"INSERT INTO runs VALUES ({columns})", (time.time(),))
    assert set(values(project.root).values()) == {None}
    with writing(project.root) as db:
        db.execute("UPDATE runs SET saved = 7")
    with closing(sqlite3.connect(copy_path(project.root))) as copy:
        assert copy.execute("SELECT saved FROM runs").fetchall() == [(7,)]


def test_trends_go_by_the_day_and_later_by_the_week_and_leave_gaps_unmeasured(adopted):
    add(adopted.root, "sunday", "done", 3, 2, 1, now=MONDAY_NOON, attempts=2)
    add(adopted.root, "monday", "done", 1, 1, 0, now=MONDAY_NOON, attempts=1)
    unit, periods = trends(adopted.root, MONDAY_NOON)
    assert (unit, len(periods)) == ("day", 7)
    assert [period[:5] for period in periods[-3:]] == [
        ("2026-01-03", 0, 0, None, None),
        ("2026-01-04", 0, 1, 2 * DAY, DAY),
        ("2026-01-05", 1, 0, DAY, DAY),
    ]
    unit, periods = trends(adopted.root, MONDAY_NOON + 60 * DAY)
    assert (unit, [period[:3] for period in periods[:2]]) == ("week", [("2025-12-29", 0, 1), ("2026-01-05", 1, 0)])
    assert len(trends(adopted.root, MONDAY_NOON + 900 * DAY).periods) == 26
