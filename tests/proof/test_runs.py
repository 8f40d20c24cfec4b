import pytest

from reds import red_history
from scratch import git, repository
from tausik.errors import TausikError
from tausik.proof.runs import Red, Run, flaky_since, last_run, outcomes, record_run
from tausik.store.database import database_path

RUN = Run(100.0, 2.5, 0, "select", False, "inputs", "environment", {}, 0, {}, (), {}, True, None, None)
RED = Red("t.py::a", "call", "AssertionError", True, b"def a(): assert False\n")


def record(root, contents=None, **fields):
    record_run(root, RUN._replace(**fields), (contents or {}).__getitem__)
    return last_run(root).id


def test_an_empty_record_has_no_answers(tmp_path):
    assert last_run(tmp_path) is None
    assert red_history(tmp_path, "t.py::a") == []
    with pytest.raises(TausikError, match="no run has the id"):
        outcomes(tmp_path, "missing")


def test_a_run_tells_what_ran_from_what_was_reused_or_is_pending(tmp_path):
    sheet = {"t.py::a": "failed", "t.py::b": "passed", "t.py::c": None}
    fields = {"exit_code": pytest.ExitCode.TESTS_FAILED, "narrowed": True, "ran": {"t.py::a": "failed"}, "reused": 1}
    run_id = record(tmp_path, {"t.py": sheet}, sheets={"t.py": "1"}, **fields)
    assert last_run(tmp_path) == (
        run_id,
        100.0,
        2.5,
        1,
        "select",
        True,
        "inputs",
        "environment",
        1,
        1,
        True,
        None,
        None,
    )
    assert outcomes(tmp_path, run_id) == {
        "t.py::a": ("failed", True),
        "t.py::b": ("passed", False),
        "t.py::c": (None, False),
    }


def test_only_new_sheets_are_read_and_old_runs_keep_theirs(tmp_path):
    contents = {"a.py": {"a.py::x": "passed"}, "b.py": {"b.py::x": "passed"}}
    first = record(tmp_path, contents, sheets={"a.py": "1", "b.py": "1"})
    second = record(tmp_path, {"b.py": {"b.py::x": "skipped"}}, sheets={"a.py": "1", "b.py": "2"})
    assert outcomes(tmp_path, first) == {"a.py::x": ("passed", False), "b.py::x": ("passed", False)}
    assert outcomes(tmp_path, second) == {"a.py::x": ("passed", False), "b.py::x": ("skipped", False)}


def test_a_run_that_reuses_a_large_suite_takes_a_few_bytes(tmp_path):
    contents = {f"t{file}.py": {f"t{file}.py::t{n}": "passed" for n in range(25)} for file in range(2000)}
    sheets = dict.fromkeys(contents, "digest")
    record(tmp_path, contents, sheets=sheets)
    before = database_path(tmp_path).stat().st_size
    runs = [record(tmp_path, sheets=sheets, reused=50_000) for _ in range(50)]
    assert database_path(tmp_path).stat().st_size - before <= 50 * 300
    assert len(set(runs)) == 50
    assert len(outcomes(tmp_path, runs[-1])) == 50_000


def test_repeats_of_a_failure_are_counted_in_one_record(tmp_path):
    runs = [record(tmp_path, reds=[RED, RED]) for _ in range(3)]
    (tmp_path / "t.py").write_bytes(RED.source)
    blob_id = git(tmp_path, "hash-object", "--no-filters", "t.py").strip()
    assert red_history(tmp_path, RED.nodeid) == [
        (blob_id, RED.source, "call", "AssertionError", True, runs[0], runs[2], 3)
    ]


def test_another_form_or_another_way_of_failing_gets_its_own_record(tmp_path):
    reds = [RED, RED._replace(source=b""), RED._replace(error="OSError", by_check=False)]
    reds.append(Red(RED.nodeid, "collect", None, False, None))
    for red in reds * 2:
        record(tmp_path, reds=[red])
    history = red_history(tmp_path, RED.nodeid)
    assert [Red(RED.nodeid, seen.phase, seen.error, seen.by_check, seen.source) for seen in history] == reds
    assert [seen.runs for seen in history] == [2, 2, 2, 2]


@pytest.mark.parametrize("odd", ["\0", "\udcff", "\ud83d\ude00", "налог\n"], ids=ascii)
def test_any_text_survives_as_a_node_id(tmp_path, odd):
    file, nodeid = f"t{odd}.py", f"t.py::a[{odd}]"
    fields = {"sheets": {file: "1"}, "ran": {nodeid: "failed"}, "reds": [RED._replace(nodeid=nodeid)]}
    run_id = record(tmp_path, {file: {nodeid: "failed"}}, **fields)
    assert outcomes(tmp_path, run_id) == {nodeid: ("failed", True)}
    assert len(red_history(tmp_path, nodeid)) == 1
    assert red_history(tmp_path, "t.py::a[") == []


@pytest.mark.parametrize(
    ("then", "flips"),
    [
        ({}, 1),
        ({"ran": {"t.py::a": "skipped"}}, 0),
        ({"ran": {"t.py::b": "passed"}}, 0),
        ({"content": "edited"}, 0),
        ({"inputs": "another variable"}, 0),
        ({"content": "edited", "earlier": {"t.py::a": "failed"}}, 1),
    ],
    ids=str,
)
def test_a_flip_is_red_and_green_with_nothing_changed(tmp_path, then, flips):
    record(tmp_path, content="same", ran={"t.py::a": "failed"})
    record(tmp_path, **{"content": "same", "ran": {"t.py::a": "passed"}} | then)
    assert flaky_since(tmp_path, RUN.started) == [("t.py::a", 1, RUN.started)] * flips
    assert flaky_since(tmp_path, RUN.started + 1) == []


def test_worktrees_share_red_history_but_not_their_last_run(tmp_path):
    main = repository(tmp_path / "main", {"t.py": ""})
    git(main, "worktree", "add", tmp_path / "topic")
    own = record(main)
    other = record(tmp_path / "topic", reds=[RED])
    assert last_run(main).id == own
    assert red_history(main, RED.nodeid)[0].last_run == other
