"""`tausik init --ide`, `tausik hosts`, the parity gate and doctor's lines."""

import json
import random
import sys
import tomllib

import pytest
import yaml

from scratch import commit, git, write
from tausik.gates.parity import HOST_FILES
from tausik.hosts import jsonc
from tausik.hosts.declaration import HOSTS
from tausik.patterns import matches

INIT = "init --no-hooks --ide"
USERS = {
    "CLAUDE.md": "# Ours\n\nUse tabs.\n",
    "AGENTS.md": "\ufeff# Ours\r\n\r\nUse tabs.\r\n",
    ".mcp.json": '{\n\t"mcpServers": {\n\t\t"db": {"command": "db", "env": {"NAME": "é // no comment"}}\n\t}\n}\n',
    ".claude/settings.json": json.dumps(
        {"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "lint"}]}]}}, indent=4
    ),
    ".codex/config.toml": '# ours\nmodel = "x"  # why\n\n[mcp_servers.db]\ncommand = "db"\n# the end\n',
    ".qwen/settings.json": '\ufeff{\r\n  // a note\r\n  "ui": {"theme": "x"} // why\r\n}\r\n',
    "opencode.jsonc": '{\n  "$schema": "x",\n  /* a note */\n  "mcp": {\n    "db": {},\n  },\n}\n',
}


def files(root):
    found = (file for file in root.rglob("*") if file.is_file() and not {".git", ".tausik"} & set(file.parts))
    return {file.relative_to(root).as_posix(): file.read_bytes() for file in found}


def states(tausik, host):
    return {rule: cell["state"] for rule, cell in tausik("hosts")["hosts"][host].items()}


def test_the_files_parse_hold_no_path_and_go_again(root, tausik):
    before = files(root)
    planned = tausik(INIT, "all", "--dry-run")["files"]
    assert files(root) == before
    assert tausik(INIT, "all")["files"] == planned
    made = {name: data.decode() for name, data in files(root).items() if name not in before}
    assert set(made) == {row["path"] for row in planned}
    for name, text in made.items():
        assert matches(name, HOST_FILES)
        assert str(root.parent) not in text
        assert sys.prefix not in text
        if name.endswith((".json", ".toml")):
            assert (json if name.endswith(".json") else tomllib).loads(text)
        elif text.startswith("---"):
            assert yaml.safe_load(text.split("---")[1])["description"]
    assert tausik(INIT, "all")["files"] == []
    tausik(INIT, "all", "--remove")
    assert files(root) == before
    assert {path.name for path in root.iterdir()} == {".git", ".tausik", "pytest.ini", "src"}


def test_the_users_files_lose_nothing(root, tausik):
    write(root, USERS)
    (root / ".mcp.json").chmod(0o600)
    before = files(root)
    tausik(INIT, "all")
    for name, text in USERS.items():
        added = iter(files(root)[name].decode())
        assert all(character in added for character in text)
        assert b"tausik" in files(root)[name]
    assert (root / ".mcp.json").stat().st_mode & 0o777 == 0o600
    assert "MISSING" not in tausik.text("hosts")
    tausik(INIT, "all", "--remove")
    assert files(root) == before


def test_the_stale_server_goes(root, tausik):
    servers = json.dumps({"mcpServers": {"tausik-brain": {"command": "x"}, "db": {}}})
    codex = "[mcp_servers.tausik-brain]\ncommand = 'x'\n\n# about db\n[mcp_servers.db]\ncommand = 'db'\n"
    write(root, {".mcp.json": servers, ".kilocode/mcp.json": servers, ".codex/config.toml": codex})
    tausik(INIT, "claude,codex", "--ide=KILO")
    assert not any(b"tausik-brain" in data for data in files(root).values())
    assert set(json.loads(files(root)[".mcp.json"])["mcpServers"]) == {"db", "tausik"}
    assert b"# about db\n[mcp_servers.db]" in files(root)[".codex/config.toml"]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        (".mcp.json", b'{"a": '),
        (".mcp.json", b'{"mcpServers": []}'),
        (".mcp.json", b'{"a": 1, "a": 2}'),
        (".mcp.json", "{}".encode("utf-16")),
        (".cursor/hooks.json", b'{"hooks": {"stop": "x"}}'),
        ("opencode.json", b"[" * 9999),
        (".codex/config.toml", b"model = "),
        ("AGENTS.md", b"<!-- TAUSIK:START -->\nMine\n"),
        ("QWEN.md", b"x" * (2 << 20)),
        (".agents/skills/tausik/SKILL.md", b"Mine"),
    ],
    ids=lambda value: str(value[:20]),
)
def test_a_file_that_cannot_be_read_changes_nothing(root, tausik, name, data):
    write(root, {name: ""}).joinpath(name).write_bytes(data)
    before = files(root)
    error = tausik(INIT, "all", code=1)["error"]
    assert (error["code"], error["message"].partition(":")[0]) == ("host-file-invalid", name)
    assert files(root) == before


def test_links(root, tausik):
    write(root.parent, {"shared.md": "Mine\n", "bakery/AGENTS.md": "Mine\n"})
    (root / "QWEN.md").symlink_to("../shared.md")
    assert tausik.refusal(INIT, "qwen") == "host-file-outside"
    (root / "CLAUDE.md").symlink_to("AGENTS.md")
    tausik(INIT, "claude,codex")
    tausik(INIT, "claude", "--remove")
    assert (root / "CLAUDE.md").is_symlink()
    text = (root / "AGENTS.md").read_text("utf-8")
    assert (text.count("TAUSIK:START"), "Codex" in text, "Claude Code" in text) == (1, True, False)


@pytest.mark.parametrize(("users", "new"), [("AGENTS.md", "CLAUDE.md"), ("CLAUDE.md", "AGENTS.md")])
def test_a_new_rules_file_does_not_hide_the_users(root, tausik, users, new):
    before = files(write(root, {users: "Use tabs.\n"}))
    tausik(INIT, "all")
    assert f"@{users}".encode() in files(root)[new]
    assert b"@" not in files(root)[users]
    tausik(INIT, "all", "--remove")
    assert files(root) == before


def test_the_rules_keep_to_3_kb_and_promise_only_what_holds(root, tausik):
    def rules(name):
        return (root / name).read_text("utf-8")

    tausik(INIT, "all")
    assert "### Compaction" in rules("CLAUDE.md")
    assert "your call" not in rules("CLAUDE.md")
    assert f"Codex, {HOSTS['codex'].condition}" in rules("AGENTS.md")
    assert "trusted" in rules("QWEN.md")
    write(root, {"tausik.toml": 'output_mode = "caveman"\nhost_differences."claude.write" = "too slow"\n'})
    tausik(INIT, "all")
    assert "Nothing stops an edit" in rules("CLAUDE.md")
    assert "hook write" not in rules(".claude/settings.json")
    assert "done → verified by → left → your call" in rules("AGENTS.md")
    assert max(len(rules(host.rules).encode()) for host in HOSTS.values()) <= 3000


def test_the_matrix_follows_what_is_deployed(root, tausik):
    assert set(tausik("hosts")["hosts"].values()) == {None}
    tausik(INIT, "claude,codex,cursor")
    assert [states(tausik, "claude")[rule] for rule in ("scope", "output-cap")] == ["yes", "off"]
    assert [states(tausik, "codex")[rule] for rule in ("no-task", "scope", "tools")] == [*["if trusted"] * 2, "yes"]
    cells = tausik("hosts")["hosts"]
    assert cells["claude"]["scope"]["proven_on"]
    assert {cell["proven_on"] for cell in cells["cursor"].values()} == {None}
    write(root, {".claude/settings.local.json": '{"disableAllHooks": true}'})
    assert [states(tausik, "claude")[rule] for rule in ("scope", "tools")] == ["MISSING", "yes"]
    write(root, {".codex/config.toml": "features.hooks = false\n"})
    assert "config.toml switches hooks off" in tausik.text("hosts")


def test_a_clone_needs_init_once(root, tausik, monkeypatch):
    tausik(INIT, "claude")
    commit(root)
    git(root.parent, "clone", root, "clone")
    monkeypatch.chdir(root.parent / "clone")
    assert states(tausik, "claude")["scope"] == "MISSING"
    tausik("init --no-hooks")
    assert states(tausik, "claude")["scope"] == "yes"
    monkeypatch.chdir("src")
    assert "claude" in git(root.parent / "clone/src", "tausik", "hosts")
    assert "claude has tools" in tausik.text("doctor", code=1)  # for want of the git hooks


def test_parity_blocks_a_difference_until_it_is_declared(working, at_work):
    def parity(code):
        gates = at_work("verify", code=code)["gates"]
        return next(gate for gate in gates if gate["gate"] == "cross_model_parity")

    at_work(INIT, "claude,cursor")
    working.edit(".cursor/hooks.json", "tausik hook stop", "true")
    assert "cursor.stop is missing, unlike on claude" in json.dumps(parity(1))
    working.write({"tausik.toml": 'host_differences."cursor.stop" = "it loops"\n'})
    assert parity(0)["outcome"] == "passed"
    assert states(at_work, "cursor")["stop-notice"] == "declared"


def test_only_what_init_wrote_is_exempt_from_the_scope(adopted, terminal, monkeypatch):
    monkeypatch.chdir(adopted.root)
    adopted.start("shop/")
    terminal(INIT, "all")
    adopted.append("CLAUDE.md", "Mine\n")
    adopted.rewrite("shop/tax.py", 5)
    adopted.run()
    (reason,) = adopted.close_by_hand().reasons.values()
    assert "CLAUDE.md" in json.dumps(reason)
    assert "AGENTS.md" not in json.dumps(reason)


def test_an_edit_of_json_changes_one_value_and_no_comment():
    chance = random.Random(1)

    def gap():
        return chance.choice(["", " ", "\n", "\n  ", " /* note, */ ", ' // note "}\n'])

    def spelled(value):
        if not isinstance(value, dict):
            return json.dumps(value)
        members = [f'{gap()}"{key}"{gap()}:{gap()}{spelled(inner)}{gap()}' for key, inner in value.items()]
        return f"{{{','.join(members)}{chance.choice(['', ',']) if members else ''}{gap()}}}"

    for _ in range(500):
        value = {
            key: chance.choice([1, "//", [], {}, {"x": None}]) for key in chance.sample("abc", chance.randrange(4))
        }
        text, key = spelled(value), chance.choice("abc")
        added = jsonc.put(text, ("new", 0), {"x": 1})
        assert jsonc.loads(added) == value | {"new": [{"x": 1}]}
        dropped = jsonc.drop(added, (key if key in value else "new",))
        assert jsonc.loads(dropped) == (
            {k: v for k, v in jsonc.loads(added).items() if k != key} if key in value else value
        )
        assert text.count("note") == added.count("note") == dropped.count("note")
