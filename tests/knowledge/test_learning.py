"""Dead ends, explorations, and the rule that a task which failed says what it learned."""

import pytest

from scratch import git
from tausik.work import tasks
from tausik.work.learning import unexplained_failure

START = "--goal g --ac c --start"


def is_asked(root):
    shown = tasks.show(root, "job")
    return bool(list(unexplained_failure(root, shown.task, [line["message"] for line in shown.journal])))


def test_a_dead_end_names_its_task(root, tausik, tmp_path, monkeypatch):
    assert tausik.refusal("dead-end Threads Slower") == tausik.refusal("memory add dead_end a b") == "no-task"
    tausik(f"task add One {START}")
    made = tausik("dead-end Threads 'The lock made it slower' --tags speed locks")
    assert (made["type"], made["task"], made["tags"]) == ("dead_end", "one", ["speed", "locks"])
    git(root, "worktree", "add", tmp_path / "topic")
    with monkeypatch.context() as patch:
        patch.chdir(tmp_path / "topic")
        assert tausik.refusal("dead-end a b") == "no-task"
    tausik("task unclaim one")
    assert tausik("dead-end a b")["task"] == "one"
    tausik(f"task add Two {START}")
    tausik("task unclaim two")
    assert tausik.refusal("dead-end a b") == "no-task"
    assert tausik("dead-end a b --task two")["task"] == "two"


@pytest.mark.parametrize(
    ("failure", "answer"),
    [
        (["block job --reason Stuck", "unblock job", "start job"], "dead-end Threads Slower"),
        (["start job", "unclaim job", "start job"], "task log job 'NO-DEAD-END: only handed over'"),
    ],
)
def test_a_task_that_failed_closes_only_once_it_says_what_it_learned(root, tausik, failure, answer):
    tausik("task add Job --goal g --ac c")
    assert not is_asked(root)
    for line in failure:
        tausik(f"task {line}")
    for line in ("memory add gotcha a b", "task log job 'NO-DEAD-END: too short'"):
        tausik(line)
        assert is_asked(root)
    tausik(answer)
    assert not is_asked(root)


def test_a_new_task_does_not_answer_for_a_deleted_one_of_its_name(root, tausik):
    for line in ("add Job", "block job --reason Stuck", "delete job", f"add Job {START}"):
        tausik(f"task {line}")
    assert not is_asked(root)


def test_a_green_test_that_fails_under_verify_counts_and_test_first_work_does_not(working, at_work):
    working.write({"tests/test_new.py": "def test_new():\n    assert 1 == 2\n"})
    assert at_work("verify", code=1)["run"] == 1
    (working.root / "tests/test_new.py").unlink()
    working.spoil("shop/tax.py", 5)
    working.run().expect(failed=["test_food"])
    assert not is_asked(working.root)
    at_work.text("verify", code=1)
    working.edit("shop/tax.py", " + 1", "")
    working.close("manual: read it").refused("no-dead-end", naming="tausik verify")
    at_work("dead-end 'Raise the rate' 'The law sets it'")
    working.close("manual: read it").closed()


def test_with_no_run_on_record_the_baseline_tells_that_a_test_was_green(working, at_work):
    working.spoil("shop/tax.py", 5)
    at_work("verify", code=1)
    assert is_asked(working.root)


def test_an_exploration_from_start_to_task(tausik):
    assert tausik("explore current") == {"exploration": None}
    assert tausik.refusal("explore end") == "no-exploration"
    assert tausik("explore start 'Why so slow'")["exploration"]["time_limit"] == 30
    assert tausik.refusal("explore start Other") == "exploration-active"
    assert tausik("explore end")["exploration"]["task"] is None
    tausik("explore start 'Find the leak' --time-limit 5")
    tausik.sql("UPDATE explorations SET started_at = strftime('%Y-%m-%dT%H:%M:%SZ', 'now', '-7 minutes')")
    assert "7 of 5 minutes, over the limit" in tausik.text("explore current")
    ended = tausik("explore end --summary 'Close the cursor' --create-task")["exploration"]
    assert tausik(f"task show {ended['task']}")["goal"] == "Close the cursor"
    assert tausik("explore current") == {"exploration": None}


def test_undoing_a_dead_end_does_not_make_it_stale(working, at_work):
    working.spoil("shop/tax.py", 5)
    at_work("dead-end 'Add one' 'It is too much'")
    working.git("checkout", "shop")
    assert at_work("memory show 1")["about"] == {"shop/tax.py::food": None}
