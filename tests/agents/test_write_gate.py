import json
import os
import random
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from scratch import git, write
from tausik.agents import write_gate, writes
from tausik.store import database


@pytest.fixture
def edit(hook):
    return lambda path, **more: hook("write", tool_name="Edit", tool_input={"file_path": str(path)}, **more).refusal


@pytest.fixture
def shell(hook):
    return lambda line: hook("write", tool_name="Bash", tool_input={"command": line}).refusal


def test_an_edit_needs_a_task(root, edit, tausik):
    assert edit("src/money.py") == "no-task"
    assert edit(root.parent / "elsewhere.txt") is None
    tausik("task quick Job --slug job --goal Goal --ac Works --start")
    assert edit("anything.py") is None
    tausik("task block job --reason waiting")
    assert edit("anything.py") == "no-task"


def test_the_scope_holds_through_links_and_dots(root, scoped, edit):
    write(root, {"docs/deep/page.md": "", ".gitignore": "*.log\n"})
    (root / "src/page").symlink_to("../docs/deep/page.md")
    (root / "src/dangling").symlink_to("../new.py")
    (root / "src/deep").symlink_to("../docs/deep")
    (root.parent / "door").symlink_to(root)
    outside = ["x.py", "src/../x.py", "srcs/x.py", "src/page", "src/dangling", "src/deep/x", "src/deep/../x"]
    assert {edit(path) for path in [*outside, root.parent / "door/x.py", ".git/config"]} == {"out-of-scope"}
    assert {edit(path) for path in ["src/new/ü n.py", "docs/../src/x", root.parent / "door/src/x", "a.log"]} == {None}
    assert edit("../x.py", cwd=str(root / "src")) == edit(root / "x.py", cwd=str(root.parent)) == "out-of-scope"


def test_records_are_never_edited(root, tausik, edit, shell):
    tausik("task quick Job --goal Goal --ac Works --start")
    (root / "link").symlink_to(".tausik/tausik.db")
    names = ["tausik.db", "tausik.db-wal", "cache/x", "receipts/job.json", "keys/x", "state/../tausik.db"]
    paths = [*(f".tausik/{name}" for name in names), ".TAUSIK/Receipts/x", "link", ".git/tausik/x"]
    assert {*map(edit, paths), shell("rm -rf .tausik")} == {"protected-file"}
    assert edit(".tausik/state/tasks/job.md") is None


def test_a_worktree_has_its_own_task(root, scoped, edit):
    git(root, "worktree", "add", linked := root.parent / "linked")
    assert edit(linked / "src/money.py") == edit("src/money.py", cwd=str(linked)) == "no-task"
    assert edit(root / ".tausik/tausik.db", cwd=str(linked)) == "protected-file"


def test_a_project_without_tausik_is_left_alone(tmp_path, monkeypatch, edit):
    monkeypatch.chdir(tmp_path)
    assert edit("x.py") is None


@pytest.mark.parametrize("trouble", ["damaged", "missing", "locked"])
def test_an_unreadable_database_refuses(root, scoped, edit, shell, hook, monkeypatch, trouble):
    file = database.database_path(root)
    with closing(sqlite3.connect(file)) as other:
        if trouble == "locked":
            monkeypatch.setattr(database, "LOCK_TIMEOUT_SECONDS", 0.01)
            other.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
        else:
            file.write_bytes(b"rubbish" * 999 * (trouble == "damaged"))
        assert edit("src/money.py") == f"database-{trouble}"
        assert shell("tausik db restore") is None
        monkeypatch.setenv("TAUSIK_HOOK_FAIL_OPEN", "1")
        assert (edit("src/money.py"), edit(".tausik/tausik.db")) == (None, "protected-file")
        monkeypatch.delenv("TAUSIK_HOOK_FAIL_OPEN")
        monkeypatch.setenv("TAUSIK_SKIP_HOOKS", "1")
        skipped = hook("write", tool_name="Edit", tool_input={"file_path": "x.py"})
        assert skipped.code == 0
        assert f"database-{trouble}" in skipped.complaint


def test_a_crash_refuses(root, scoped, edit, monkeypatch):
    monkeypatch.setattr(write_gate, "matches", None)
    assert edit("src/money.py") == "internal"


def test_a_skip_is_recorded(tausik, edit, monkeypatch):
    monkeypatch.setenv("TAUSIK_SKIP_HOOKS", "0")
    assert edit("x.py") == "no-task"
    monkeypatch.setenv("TAUSIK_SKIP_HOOKS", "1")
    assert edit("x.py") is None
    assert all(word in tausik.text("--json events") for word in ("skipped", "x.py", "claude"))


def test_the_gate_can_be_switched_off(root, edit):
    write(root, {"tausik.toml": "write_gate = false\n"})
    assert edit("x.py") is None
    write(root, {"tausik.toml": "write_gate = 'no'\n"})
    assert edit("x.py") == "settings-invalid"


def test_a_bad_payload_refuses_only_a_write(root, scoped, hook):
    nul = json.dumps({"tool_name": "Edit", "tool_input": {"file_path": "src/\0"}}).encode()
    for data in (b"", b"[]", b"{}", b"\xff", b"[" * 100_000, b'{"tool_name": "Edit", "tool_input": 3}', nul):
        assert hook("write", data).refusal == "bad-payload"
    assert hook("stop", b"").code == hook("start", b"{}", host="unknown").code == 1
    assert hook("write", b"{}", host="unknown").refusal == "usage"
    marked = b'\xef\xbb\xbf{"tool_name": "Edit",\r\n"tool_input": {"file_path": "src/x"}}\r\n'
    assert hook("write", marked).refusal is None


def test_every_file_of_a_patch_is_judged(root, scoped, hook):
    def patch(*lines):
        text = "\r\n".join(["*** Begin Patch", *lines, "*** End Patch"])
        return hook("write", host="opencode", tool_name="apply_patch", tool_input={"patchText": text}).refusal

    assert patch("*** Add File: src/a b.py", "+*** Add File: quoted.py") is None
    for last in ("*** Move to: x.py", "*** Delete File: pytest.ini", "*** Add File: src/../x.py"):
        assert patch("*** Update File: src/money.py", last) == "out-of-scope"


def test_cursor_is_answered_once(root, scoped, hook, tausik):
    call = {"cursor_version": "2.0", "tool_name": "Delete", "tool_input": {"path": "pytest.ini"}}
    assert hook("write", call).refusal == "out-of-scope"
    tausik("init --no-hooks --ide cursor")
    assert (hook("write", call).refusal, hook("write", call, host="cursor").refusal) == (None, "out-of-scope")


@pytest.mark.parametrize(
    "line",
    [
        "echo 1 > a.txt; echo 2 >>'b c'; echo 3 2>&1 >| d; ls &> e; ls >&2; echo 'x > y' \"> z\" # > w",
        "cat > new.py <<'EOF'\nif a > b: pass\nrm a.txt\nEOF\necho done > last",
        """echo "$(cat <<'EOF'\n1) Turn "a -> b" round, as it's due\nEOF\n)" > message""",
        "echo 1 | tee -a one two > /dev/null",
        "sed -i 's/old/new/' a.txt sub/b.txt; sed -n p sub/c.md; sed -e s/a/b/ sub/c.md",
        "sed -i -e s/old/new/ sub/*.txt",
        "cp -r sub copy; cp a.txt sub; mv a.txt moved",
        "cp -t sub a.txt",
        "rm -rf sub absent",
        "(cd sub && touch x); touch y; cd sub; X=1 env touch ../z",
        "[[ b > a ]] && (( 2 > 1 )) && grep -c '>' a.txt < a.txt",
        "bash -c 'echo 1 > inner'; dd if=a.txt of=b status=none; truncate -s 0 a.txt; ln -s a.txt link",
        "if true; then echo 1 > x; fi; for i in 1; do echo $i > y; done; echo 1 \\\n > z",
        """python -c "from pathlib import Path; Path('out').write_text('1'); open('a.txt').read()" """,
        "python - <<EOF\nname = 'made'\nwith open(name, mode='w') as f: f.write('open(\"no\", \"w\")')\nEOF",
    ],
)
def test_the_writes_that_are_found_are_those_that_bash_makes(tmp_path, line):
    def files():
        return {str(file): file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}

    write(tmp_path, dict.fromkeys(("a.txt", "sub/b.txt", "sub/c.md"), "old\n"))
    before, found = files(), {os.path.normpath(path) for path, _ in writes.of_command(line, str(tmp_path))}
    path = os.pathsep.join([os.path.dirname(sys.executable), os.defpath])
    subprocess.run(["bash", "-c", line], cwd=tmp_path, env={"PATH": path}, capture_output=True)
    assert found - {os.devnull} == {name for name, _ in before.items() ^ files().items()}


def test_what_only_the_shell_can_work_out_is_not_guessed(root, scoped, shell):
    assert {shell(line) for line in ('echo > "$OUT"', "cd $DIR && touch x", "touch $(mktemp)", "echo 'x > y")} == {None}
    assert shell("cd src && touch x && echo > ../x") == "out-of-scope"


def test_any_command_line_is_read_quickly(tmp_path):
    chance = random.Random(1)
    pieces = [*"'\"`\\()<>|&;$#*[ \n", "<<", "$(", "[[ ", "cd ", "cp ", "rm ", "sed -i ", "python -c ", "sh -c ", "x"]
    lines = ["".join(chance.choices(pieces, k=20)) for _ in range(1500)]
    start = time.process_time()
    for line in [*lines, *(piece * 20_000 for piece in ("(", "$(", "[[ ", '"$(', "`", "<<x ", "x > y;"))]:
        assert all(os.path.isabs(path) for path, _ in writes.of_command(line, str(tmp_path)))
    assert time.process_time() - start < 4


def test_the_deployed_line_runs_with_no_environment_and_imports_little(root, scoped, tausik, home):
    tausik("init --no-hooks --ide claude")
    line = json.loads((root / ".claude/settings.json").read_bytes())["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    variables = {"PATH": os.defpath, "HOME": str(home), "CLAUDE_PROJECT_DIR": str(root), "PYTHONPROFILEIMPORTTIME": "1"}

    def edit(path):
        payload = json.dumps({"cwd": str(root), "tool_name": "Write", "tool_input": {"file_path": path}})
        return subprocess.run(line, shell=True, cwd=home, env=variables, input=payload, capture_output=True, text=True)

    allowed, refused = edit("src/x.py"), edit("x.py")
    assert (allowed.returncode, allowed.stdout, refused.returncode) == (0, "", 2)
    imported = {text.rpartition("|")[2].strip() for text in refused.stderr.splitlines()}
    assert imported & {"sqlite3", "click", "git", "tomllib", "tomlkit", "pluggy", "dataclasses"} == {"sqlite3"}
    git(root, "config", "--unset", "alias.tausik")
    assert edit("src/x.py").returncode == 2
