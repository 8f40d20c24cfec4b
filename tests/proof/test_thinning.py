"""Old runs lose their outcomes, unless something rests on them."""

import pytest

from reds import red_history
from tausik.git.content import of_work_tree
from tausik.proof import runs, thinning
from tausik.proof.runs import Red, Run, last_run, last_whole_run, outcomes, runs_on
from tausik.proof.suites import is_clean, suite_on
from tausik.store.database import select, writing
from tausik.store.upkeep import restore
from tausik.work import lifecycle

RUN = Run(100.0, 2.5, 0, "select", False, "inputs", "environment", {}, 0, {}, (), {}, True, None, [], 7.0)
TABLES = ("runs", "blobs", "sheets", "manifests")


@pytest.fixture(autouse=True)
def few_runs(monkeypatch):
    monkeypatch.setattr(thinning, "RUNS_KEPT", 3)
    monkeypatch.setattr(runs, "THINNED_EVERY", 10)


def record(root, content, outcome="passed", **fields):
    """Each content has a test of its own name."""
    sheet = {f"t.py::{content}": outcome}
    run = RUN._replace(content=content, ran=sheet, sheets={"t.py": content + outcome}, **fields)
    runs.record_run(root, run, lambda _: sheet)
    return last_run(root).id


def go_on(root, name="later", **fields):
    for number in range(20):
        record(root, f"{name}{number}", **fields)


def test_the_outcomes_stop_growing_and_the_figures_stay(tmp_path):
    sizes = []
    for name in "ab":
        go_on(tmp_path, name)
        sizes.append([select(tmp_path, f"SELECT count(*) FROM {table}")[0][0] for table in TABLES])
    assert sizes == [[20, 3, 3, 4], [40, 3, 3, 4]]
    assert select(tmp_path, "SELECT sum(saved), sum(seconds), sum(ran) FROM runs") == [(280, 100, 40)]
    assert [is_clean(tmp_path, content) for content in ("b16", "b17")] == [False, True]
    assert outcomes(tmp_path, last_run(tmp_path).id) == {"t.py::b19": ("passed", True)}


def test_baselines_closes_and_red_history_stay_and_the_copy_follows(adopted):
    root, kept = adopted.root, []

    def commit(name):
        adopted.write({name: ""})
        adopted.commit()
        record(root, content := of_work_tree(root).id)
        return content

    passed_by = commit("passed by")
    kept.append(commit("start"))
    adopted.start()
    lifecycle.block(root, "job", "waits")
    kept.append(commit("branch"))
    adopted.git("checkout", "--detach")
    kept.append(commit("head"))
    record(root, "closed")
    with writing(root) as db:
        db.execute("INSERT INTO closures VALUES (1, 'closed', '[]', '{}', '')")
    record(root, "red", "failed", reds=[Red("t.py::red", "call", "AssertionError", True, b"its text")])
    go_on(root)
    for _ in ("the database", "its copy"):
        for content in (*kept, "closed"):
            assert suite_on(root, content).outcomes == {f"t.py::{content}": "passed"}
        assert runs_on(root, passed_by) == runs_on(root, "red") == []
        assert [red.source for red in red_history(root, "t.py::red")] == [b"its text"]
        (root / ".tausik/tausik.db").unlink()
        restore(root)


def test_a_green_run_does_not_outlast_the_red_one_that_overruled_it(tmp_path):
    whole = record(tmp_path, "flaky")
    record(tmp_path, "flaky", "failed", narrowed=True, exit_code=1)
    go_on(tmp_path, narrowed=True)
    assert last_whole_run(tmp_path).id == whole
    assert not is_clean(tmp_path, "flaky")


def test_what_passed_since_the_active_task_started_stays(working):
    before, since = (record(working.root, name, started=at) for name, at in (("before", 100), ("since", 1e10)))
    go_on(working.root)
    assert (outcomes(working.root, before), list(outcomes(working.root, since))) == ({}, ["t.py::since"])
