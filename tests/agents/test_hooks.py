"""The hooks other than the write gate, and the payloads of real hosts."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from scratch import commit, write
from tausik.hosts.coverage import LIVE
from tausik.store.database import database_path

PAYLOADS = Path(__file__).with_name("payloads")
LEVERS = {"tausik.toml": "output_cap_bytes = 1000\nread_ledger = { enabled = true, window_calls = 3 }\n"}


def context(hook, **fields):
    return json.loads(hook("start", **fields).printed)["hookSpecificOutput"]["additionalContext"]


def test_the_start_gives_the_task_the_handoff_and_the_memory(tausik, hook):
    assert "No task is active" in context(hook)
    tausik("task quick Job --slug job --goal Goal --ac Works --scope-paths src/ --start")
    tausik("session handoff 'Half is done'")
    tausik("decide 'Amounts are in cents'")
    text = context(hook, session_id="one", model="a-model")
    assert all(part in text for part in ("job", "Scope: src/", "AC-1: Works", "Half is done", "Amounts are in cents"))
    assert tausik.sql("SELECT host, model FROM sessions WHERE ended_at IS NULL") == [("claude", "a-model")]
    assert json.loads(hook("start", host="cursor").printed) == {"additional_context": text}
    assert hook("start", host="kilo").printed == text


def test_the_start_keeps_to_4_kb_and_loses_no_section(tausik, hook):
    long = "\N{CYRILLIC SMALL LETTER ZHE}\N{PILE OF POO} " * 60
    tausik("task quick Job --slug job --start --goal", long, *(f"--ac={n} {long}" for n in range(30)))
    tausik("session handoff", json.dumps({"next_steps": [long] * 40}))
    for number in range(5):
        tausik("decide", f"{number} {long}")
        tausik("memory add convention", f"{number} {long}", long)
        tausik("dead-end", f"{number} {long}", long)
    text = context(hook)
    assert 3000 < len(text.encode()) <= 4000
    assert all(part in text for part in ("task show job", "last-handoff", "Decisions", "Conventions", "Dead ends"))


def test_the_start_says_when_it_has_no_context(root, scoped, hook):
    database_path(root).write_bytes(b"rubbish" * 999)
    assert "database-damaged" in context(hook)


def test_starting_a_task_and_stopping_on_it_import_nothing_heavy(root, tausik):
    commit(write(root, {"one.py": ""}))
    tausik("task add Job --slug job --goal Goal --ac Works")
    write(root, {"two.py": ""})
    script = "import sys\nfrom tausik.agents import hook\nfrom tausik.cli.main import run\n"
    script += "assert run(['task', 'start', 'job']) == hook.run(['stop', '--host=claude']) == 0\nprint(*sys.modules)"
    payload = json.dumps({"cwd": str(root), "session_id": "one"})
    printed = subprocess.check_output([sys.executable, "-P", "-c", script], input=payload, text=True)
    assert "is unproven" in printed
    assert {"git", "pluggy", "urllib.request", "tausik.selection.index"}.isdisjoint(printed.split())


def test_the_stop_speaks_once_of_red_or_unproven_content(working, at_work, hook):
    def stop(**fields):
        answer = hook("stop", session_id="one", **fields)
        assert (answer.code, answer.complaint) == (0, "")
        return answer.printed and json.loads(answer.printed)["reason"]

    assert not stop()
    working.spoil("shop/tax.py", 5)
    assert not stop(stop_hook_active=True)
    assert "is unproven" in stop()
    assert not stop()
    working.run().expect(failed={"test_food"})
    assert "is red, with 1 failure: tests/test_tax.py::test_food" in stop()
    assert not stop()
    working.edit("shop/tax.py", "+ 1", "+ 0")
    working.run().expect()
    assert not stop()


def test_the_read_ledger(root, hook):
    def read(session="one", **more):
        return hook("read", session_id=session, tool_name="Read", tool_input={"file_path": "src/money.py", **more})

    assert [read().refusal, read().refusal] == [None, None]
    write(root, LEVERS)
    assert [read().refusal for _ in range(3)] == [None, "already-read", None]
    assert read("another").refusal is read(offset=2).refusal is None
    write(root, {"src/money.py": "changed"})
    assert read().refusal is None
    hook("start", session_id="one", source="compact")
    assert read().refusal is None
    for _ in range(3):
        hook("read", session_id="one", tool_name="Grep", tool_input={})
    assert [read().refusal, read().refusal] == [None, "already-read"]


def test_the_cap_keeps_the_head_the_tail_and_the_whole_in_a_file(root, hook):
    def capped(text):
        return hook("output", host="opencode", tool_name="bash", tool_response=text).printed

    whole = f"head{'€' * 2000}tail"
    assert not capped(whole)
    write(root, LEVERS)
    assert not capped("x" * 1000)
    text = capped(whole)
    assert (text[:5], text[-5:]) == ("head€", "€tail")
    assert len(text.encode()) <= 1000
    assert Path(re.search(r"bytes are in (.*)\]", text)[1]).read_text("utf-8") == whole


@pytest.mark.parametrize("host", ["claude", "codex", "qwen", "kilo", "opencode"])
def test_a_live_hosts_payloads(root, tausik, hook, host):
    """As bench/live/trial.py has recorded them, with the answers on which that host was seen to act."""
    write(root, {**LEVERS, "src/known.py": ""})
    tausik("task quick Live --slug live --goal Goal --ac Works --scope-paths src/ --start")
    write(root, {"src/inside.py": "X = 1\n"})
    text, answers = (PAYLOADS / f"{host}.jsonl").read_text("utf-8"), {}
    assert not re.search("/(tmp|root|Users)/", text.replace("/SCRATCH/tmp/", ""))
    for line in text.replace("/PROJECT", root.as_posix()).splitlines():
        call = json.loads(line)
        answers.setdefault(call["event"], []).append(hook(call["event"], call["payload"], host))
    refusals = ["out-of-scope", None, None, "out-of-scope", "protected-file", None, None]
    assert [answer.refusal for answer in answers["write"]] == refusals
    assert [answer.refusal for answer in answers.get("read", [])] == [None, "already-read"] * (host != "codex")
    assert "active task: live" in answers["start"][0].printed
    assert tausik.sql("SELECT host, model IS 'small' FROM sessions") == [(host, False)]  # which writes the titles
    assert ["is unproven" in answer.printed for answer in answers["stop"]] == [True, False]
    short, long = (answer.printed for answer in answers["output"])
    field = {"claude": '"stdout": "', "qwen": '"llmContent": "', "codex": '"block", "reason": "'}.get(host, "")
    assert not short
    assert "TAUSIK cut the middle" in long.partition(field or "70001")[2]
    assert {"tools", "scope"} <= set(json.loads(LIVE.read_bytes())[host]["rules"])
    if not field:  # the plugins report each message's tokens
        counted = tausik.text("--json metrics cost")
        assert "scripted-model" in counted
        for line in text.replace("/PROJECT", root.as_posix()).splitlines()[-2:]:
            hook("stop", json.loads(line)["payload"], host)
        assert tausik.text("--json metrics cost") == counted
