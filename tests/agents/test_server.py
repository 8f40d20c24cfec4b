"""The MCP server, in this process unless its pipes or its end are the point."""

import asyncio
import json
import os
import random
import subprocess
import sys
import time

import pytest
from mcp import Client

from tausik.agents.server import calls
from tausik.agents.server.protocol import build
from tausik.agents.server.tools import RUNS_TESTS, TOOLS
from tausik.cli.main import run
from tausik.work import editing, lifecycle, overview, tasks

BY_HAND = {"slug": "job", "evidence": "AC-1: manual: tried it", "waive": ["manual-only"], "because": ["untestable"]}
# Runs until it is let go, and notes each run. Its files are outside the project.
SLOW = """import os, pathlib, time


def test_slow():
    folder = pathlib.Path({folder!r})
    with open(folder / "runs", "a") as runs:
        print(os.getpid(), file=runs)
    for _ in range(3000):
        if (folder / "go").exists():
            return
        time.sleep(0.02)
    assert not folder
"""


class Agent:
    def __init__(self, client):
        self.client, self.progress = client, []

    async def __call__(self, tool, **arguments):
        async def note(_done, _total, message):
            self.progress.append(message)

        result = await self.client.call_tool(f"tausik_{tool}", arguments, progress_callback=note)
        text = result.content[0].text
        assert result.is_error == text.startswith(("error [", "Failed"))
        return text

    async def patiently(self, tool, **arguments):
        while (text := await self(tool, **arguments)).startswith("error [still-running]"):
            pass
        return text


class Slow:
    def __init__(self, project):
        self.folder = project.root.parent
        project.write({"tests/test_slow.py": SLOW.format(folder=str(self.folder))})

    @property
    def runs(self):
        return (self.folder / "runs").read_text().split() if (self.folder / "runs").exists() else []

    def await_start(self):
        until(lambda: self.runs)

    def release(self):
        (self.folder / "go").touch()


def until(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def play(working, monkeypatch):
    """Runs a script, which is given an agent that is connected to the shop's server."""
    for name in set(os.environ) - set(working.variables) - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    for name, value in working.variables.items():
        monkeypatch.setenv(name, value)

    def connect(script, patience=120):
        async def connected():
            async with Client(build(working.root / "shop", patience)) as client:
                return await script(Agent(client))

        return asyncio.run(connected())

    return connect


@pytest.fixture
def ask(play):
    return lambda tool, **arguments: play(lambda agent: agent(tool, **arguments))


def test_the_tool_list_is_small(play):
    listed = play(lambda agent: agent.client.list_tools())
    assert len(listed.tools) == 14
    assert len(listed.model_dump_json(by_alias=True, exclude_none=True).encode()) <= 8000


def test_without_the_extra_the_command_says_what_to_install(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "mcp.server", None)
    assert run(["mcp"]) == 1
    assert "tausik[mcp]" in capsys.readouterr().err


def test_replies_and_refusals_are_the_commands(ask, working, monkeypatch, capsys):
    monkeypatch.chdir(working.root)
    editing.add(working.root, "Next one")
    assert "Ready: next-one  Next one" in ask("status")
    for tool, arguments in [("status", {}), ("task_show", {"slug": "job"}), ("task_start", {"slug": "nobody"})]:
        run([*tool.split("_"), *arguments.values()])
        assert ask(tool, **arguments) == "".join(capsys.readouterr()).strip()


@pytest.mark.parametrize(
    ("tool", "arguments", "said"),
    [
        ("task_start", {}, "[usage]: slug is missing"),
        ("task_start", {"slug": 7}, "[usage]: slug must be a string"),
        ("task_quick", {"title": "A", "scope_path": ["a"]}, "[usage]: there is no argument 'scope_path'"),
        ("task_update", {"slug": "job", "complexity": "huge"}, "[usage]: complexity cannot be 'huge'"),
        ("task_update", {"slug": "job", "goal": None}, "[usage]: no field"),
        ("task_log", {"slug": "job", "message": "a", "step": 3}, "[unknown-step]"),
        ("search", {"query": "a", "limit": 1 << 70}, "[usage]: limit"),
        ("status", {"cwd": "nowhere"}, "[invalid-folder]"),
        ("status", {"cwd": "../.."}, "[invalid-folder]"),
        ("nothing", {}, "[usage]: there is no tool"),
    ],
)
def test_a_bad_call_is_refused_by_name(ask, tool, arguments, said):
    assert ask(tool, **arguments).startswith(f"error {said}")


def test_arguments_are_read_as_models_send_them(ask, working):
    sent = {"acceptance": "1. one 2. two", "scope_paths": '["shop/", "tests/"]', "slug": "", "story": None}
    assert ask("task_quick", title="B", start="false", **sent) == "Added b"
    task = tasks.show(working.root, "b").task
    assert (task.criteria, task.scope_paths) == (["one", "two"], ["shop/", "tests/"])
    ask("task_update", slug="b", scope_paths=[], plan=["draw", "build"], complexity="Simple")
    assert ask("task_log", slug="b", message=" ", step=2).startswith("error [invalid-text]")
    assert ask("task_log", slug="b", message="drawn", step=1).endswith("1. [x] draw\n  2. [ ] build")
    assert tasks.show(working.root, "b").task.scope_paths == []


def test_a_memory_can_be_read_whole_from_either_store(ask):
    ask("memory_add", type="gotcha", title="Cents here", content="word " * 80 + "our end")
    ask("decide", decision="Cents everywhere", rationale="word " * 80 + "their end", **{"global": True})
    assert " end" not in ask("search", query="cents")
    assert all(end in ask("search", query="cents", full=True) for end in ("our end", "their end"))


def test_no_arguments_are_taken_for_a_bug(play):
    chance = random.Random(11)
    values = [
        "job",
        "gotcha",
        "",
        " ",
        "\0",
        "../x",
        "a\nb",
        "[",
        '"; DROP',
        "/",
        ["job"],
        [""],
        [1],
        {},
        -1,
        1,
        2.5,
        True,
    ]
    quick = [(name, tool) for name, tool in TOOLS.items() if tool.kind != RUNS_TESTS]

    async def script(agent):
        for name, tool in quick * 12:
            arguments = {key: chance.choice(values[:2]) for key, one in tool.parameters.items() if one.is_required}
            arguments[chance.choice(list(tool.parameters))] = chance.choice(values)
            assert "[internal]" not in await agent(name.removeprefix("tausik_"), **arguments), (name, arguments)

    play(script)


def test_a_bug_is_no_refusal_and_the_server_goes_on(play, monkeypatch):
    async def script(agent):
        with monkeypatch.context() as patch:
            patch.setattr(overview, "status", lambda root: 1 / 0)
            assert (await agent("status")).startswith("error [internal]: ZeroDivisionError")
        assert (await agent("status")).startswith("Tasks: 1 active")

    play(script)


def test_a_huge_answer_keeps_its_head_and_tail(ask, working):
    editing.log(working.root, "job", "x" * 90_000)
    editing.log(working.root, "job", "\n".join(f"line {number}" for number in range(5000)))
    text = ask("task_show", slug="job")
    assert len(text) <= calls.LONGEST_ANSWER
    assert all(part in text for part in ("AC-1: criterion 0", "x [cut]", "lines left out", "line 4999"))


def test_an_agent_in_a_linked_worktree_is_served_there(play, working):
    linked = working.root / ".claude" / "worktrees" / "side"
    working.write({".git/info/exclude": ".claude/\n"})
    working.git("worktree", "add", str(linked))
    (linked / "shop" / "tax.py").write_text("def food():\n    return 6\n\n\ndef other():\n    return 20\n")

    async def script(agent):
        assert (await agent("status")).endswith("If you work in another worktree, give its path as cwd.")
        await agent("task_quick", title="Side", goal="g", acceptance=["c"], start=True, cwd=str(linked / "shop"))
        assert "Red: tests/test_tax.py::test_food" in await agent("verify", task_slug="side", cwd=str(linked))

    play(script)
    assert (tasks.active(linked).slug, tasks.active(working.root).slug) == ("side", "job")


def test_a_long_close_reports_progress_and_is_joined(play, working):
    slow = Slow(working)

    async def script(agent):
        assert (await agent("task_done", **BY_HAND)).startswith("error [still-running]: tausik_task_done is still")
        assert agent.progress
        await asyncio.to_thread(slow.await_start)
        assert "Active here: job" in await agent("status")
        with pytest.raises(TimeoutError):  # as a host that gives up
            await asyncio.wait_for(agent("task_done", **BY_HAND), 0.05)
        slow.release()
        await asyncio.to_thread(until, lambda: not tasks.active(working.root))
        assert (await agent.patiently("task_done", **BY_HAND)).startswith("Closed job")
        assert (await agent.patiently("task_done", **BY_HAND)).startswith("error [wrong-status]")

    play(script, patience=0.1)
    assert len(slow.runs) == 1


def test_a_close_that_was_undone_is_not_reported(play, working):
    async def script(agent):
        assert (await agent("task_done", **BY_HAND)).startswith("error [still-running]")
        await asyncio.to_thread(until, lambda: not tasks.active(working.root))
        lifecycle.reopen(working.root, "job", None)
        assert (await agent.patiently("task_done", **BY_HAND)).startswith("error [")

    working.rewrite("shop/tax.py", 5)
    play(script, patience=0.01)


def test_a_run_is_no_answer_for_files_that_were_edited_since(play, working):
    slow = Slow(working)

    async def script(agent):
        assert (await agent("verify")).startswith("error [still-running]")
        await asyncio.to_thread(slow.await_start)
        working.spoil("shop/shipping.py", 499)
        slow.release()
        assert "Red: tests/test_shipping.py::test_fee" in await agent.patiently("verify")

    play(script, patience=0.1)


def test_tests_that_keep_writing_files_are_not_run_for_ever(play, working):
    working.write({"tests/test_it.py": "import os\n\n\ndef test_it():\n    os.mkdir(a := os.urandom(4).hex())\n"})
    working.append("tests/test_it.py", "    open(a + '/left', 'w').close()\n    assert not a\n")
    said = play(lambda agent: agent.patiently("verify"), patience=0.1)
    assert said.startswith("error [not-proven]: files changed meanwhile") and "/left" in said


@pytest.mark.skipif(os.name == "nt", reason="asks after a process by its id")
@pytest.mark.parametrize("is_killed", [False, True])
def test_the_tests_stop_with_the_server(working, is_killed):
    slow = Slow(working)
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "tausik_verify", "_meta": {"progressToken": "p"}}},
    ]
    command, pipes = [sys.executable, "-P", "-m", "tausik", "mcp", "--wait=1"], dict.fromkeys(("stdin", "stdout"), -1)
    with subprocess.Popen(command, cwd=working.root, env=working.variables, text=True, **pipes) as server:
        print(*(json.dumps({"jsonrpc": "2.0", **one}) for one in messages), sep="\n", file=server.stdin, flush=True)
        _, progress, answer = (json.loads(server.stdout.readline()) for _ in range(3))
        assert progress["params"]["progressToken"] == "p"
        assert "still-running" in answer["result"]["content"][0]["text"]
        slow.await_start()
        if is_killed:
            server.kill()
        began = time.monotonic()
    until(lambda: subprocess.run(["ps", "-o", "stat=", "-p", slow.runs[0]], capture_output=True).stdout[:1] in b"Z")
    assert time.monotonic() - began < 30
