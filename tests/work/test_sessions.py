"""Sessions, handoffs, and the model at work."""

import json
import random

import pytest

from scratch import git
from tausik.errors import TausikError
from tausik.work import sessions


def test_a_session_is_started_once_and_ended(tausik):
    assert tausik("session current") == {"session": None}
    first = tausik("session start")["session"]
    assert tausik("session start")["session"] == tausik("session current")["session"] == first
    assert tausik("session end --summary", "Rounded totals")["session"]["summary"] == "Rounded totals"
    assert tausik.refusal("session end") == "no-session"
    tausik("session start")
    assert [(one["id"], one["summary"]) for one in tausik("session list")["sessions"]] == [
        (2, None),
        (1, "Rounded totals"),
    ]


def test_a_hosts_session_is_taken_up_again_and_ends_the_one_before(root):
    first = sessions.start(root, host="claude", host_session="a", model="big")
    assert sessions.start(root, host="claude", host_session="a") == first
    second = sessions.start(root, host="codex", host_session="b")
    assert (second.model, sessions.current(root)) == (None, second)
    assert sessions.start(root, host="claude", host_session="a", model="small") == first._replace(model="small")
    assert [one.id for one in sessions.every(root, 9) if not one.ended_at] == [first.id]


@pytest.mark.parametrize(
    ("variables", "host", "reported", "model"),
    [
        ({"TAUSIK_AGENT_MODEL": "named", "ANTHROPIC_MODEL": "set"}, "claude", "reported", "named"),
        ({"TAUSIK_AGENT_MODEL": " ", "ANTHROPIC_MODEL": "set"}, "claude", "reported", "reported"),
        ({"ANTHROPIC_MODEL": "glm-4.6"}, "claude", None, "glm-4.6"),
        ({"ANTHROPIC_MODEL": "another host's"}, "codex", None, None),
        ({"OPENAI_MODEL": "second", "CLAUDE_MODEL": "first"}, None, None, "first"),
        ({}, "claude", None, None),
    ],
)
def test_the_model_comes_down_a_chain(tausik, root, monkeypatch, variables, host, reported, model):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert sessions.start(root, host=host, host_session="a", model=reported).model == model
    assert tausik("task quick Job --goal g --ac c --start")["started_model"] == model


def test_a_task_records_its_model_at_start_and_close(working, at_work, monkeypatch):
    at_work("task obsolete job --reason unwanted")
    sessions.start(working.root, host="claude", host_session="a", model="first")
    at_work("task quick Other --goal g --ac c --start")
    monkeypatch.setenv("TAUSIK_AGENT_MODEL", "second")
    working.rewrite("shop/tax.py", 5)
    at_work("task done other --waive manual-only --because untestable --evidence", "AC-1: manual: tried it")
    assert "Started model: first\nDone model: second\n" in at_work.text("task show other")
    assert at_work("task reopen other")["done_model"] is None


def test_a_handoff_needs_no_session_and_outlives_it(tausik):
    assert tausik("session last-handoff") == {"handoff": None}
    tausik("session handoff", "First thoughts")
    assert tausik("session last-handoff")["handoff"]["content"] == {"summary": "First thoughts"}
    tausik("session handoff", '\ufeff{"next": ["round\\nhalf up", "\\u001b[2J"],\r\n\r\n"left": 0, "warnings": []}')
    tausik("session end")
    shown = tausik.text("session start").splitlines()
    assert shown[2:] == ["  next:", "    - round", "      half up", "    - \\x1b[2J", "  left: 0"]


def test_a_worktree_gets_its_own_handoff_first(root):
    linked = root.with_name("linked")
    git(root, "worktree", "add", str(linked))
    sessions.hand_off(root, "from main")
    assert sessions.last_handoff(linked)[2:] == ({"summary": "from main"}, True)
    sessions.hand_off(linked, "from linked")
    assert sessions.last_handoff(root)[2:] == ({"summary": "from main"}, False)
    assert sessions.current(root).id != sessions.current(linked).id


@pytest.mark.parametrize(
    "text",
    ['{"a": ', "{}", '{"a": []}', '{"a": NaN}', '{"a":' * 30 + "1" + "}" * 30, '{"a":' + "[" * 90_000],
    ids=range(6),
)
def test_a_bad_handoff_leaves_the_last_one(tausik, text):
    tausik("session handoff kept")
    assert tausik.refusal("session handoff", text) == "invalid-handoff"
    assert tausik("session last-handoff")["handoff"]["content"] == {"summary": "kept"}


def test_any_handoff_is_kept_whole_or_refused(root):
    chance, whole = random.Random(7), json.dumps({"done": ["é", {"n": 1.5}], "next": "x\ny"})
    kept = 0
    for _ in range(40):
        at = chance.randrange(1, len(whole))
        text = whole[:at] + chance.choice(['"', "}", "7", " ", "\\ud800", "\\u0000"]) + whole[at:]
        try:
            sessions.hand_off(root, text)
        except TausikError as error:
            assert error.code in ("invalid-handoff", "invalid-text")
        else:
            kept += 1
            assert sessions.last_handoff(root).content == json.loads(text)
    assert 0 < kept < 40


def test_redaction_reaches_summaries_and_all_of_a_handoff(tausik, root):
    tausik("session handoff", json.dumps({"status": "ask zebra1", "zebra1": ["one"], "zebra2": "two"}))
    tausik("session end --summary", "met zebra2")
    tausik("redact --pattern 'zebra[12]' --regex --label name --reason private --apply")
    mark = "[redacted: name]"
    assert sessions.last_handoff(root).content == {"status": f"ask {mark}", mark: ["one"], f"{mark}'": "two"}
    assert not [file for file in root.rglob("tausik.db*") if b"zebra" in file.read_bytes()]
