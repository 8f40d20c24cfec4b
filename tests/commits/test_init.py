"""`tausik init` installs the hooks, and each hook finds the project's own installation."""

import os
import random
import re
import site
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
import yaml

from scratch import git, write
from tausik.config.hooks import CONFIG, with_ours, without_ours
from tausik.errors import TausikError

CHECKOUT = Path(__file__).parents[2]
THEIRS = """\
# Ours, with care
ci: {autofix_prs: false}
repos:   # in order
# the first
-   repo: local
    hooks:
    -   id: count   # keep
        name: count
        entry: sh -c 'echo theirs >> "$WITNESS"'
        language: system
        always_run: true
        files: |
            (?x)^(a|b)$

# the end
"""


def hook_scripts(project):
    return sorted(file.name for file in (project.root / ".git/hooks").iterdir() if file.suffix != ".sample")


def environment_with_tausik(folder):
    """It borrows this environment's packages, and tells when it is started."""
    venv.create(folder, symlinks=True)
    paths = sysconfig.get_paths("venv", {"base": folder, "platbase": folder})
    lines = [f"import site; site.addsitedir({one!r})" for one in site.getsitepackages()]
    lines += [f"import os; os.system('echo {folder.name} >> \"$WITNESS\"')"]
    write(Path(paths["purelib"]), {"borrowed.pth": "\n".join(lines)})
    write(Path(paths["scripts"]), {"tausik": ""})


def test_the_users_settings_and_hooks_are_kept_and_come_back(bare):
    bare.git("init")
    bare.write({CONFIG: THEIRS, ".git/hooks/commit-msg": '#!/bin/sh\necho script >> "$WITNESS"\n'})
    (bare.root / ".git/hooks/commit-msg").chmod(0o755)
    bare.commit()
    bare.call("init")
    text = (bare.root / CONFIG).read_text()
    assert not bare.call("init")["hooks"]["changed_config"]
    assert (bare.root / CONFIG).read_text() == text
    assert sys.prefix not in text
    assert str(bare.root) not in text
    bare.start("shop")  # what init has changed is not outside its scope
    assert {"script", "test_fee"} <= bare.try_commit().passed().ran
    assert bare.witness.read_text().count("theirs") == 1
    bare.call("init", "--remove")
    assert (bare.root / CONFIG).read_text() == THEIRS
    assert hook_scripts(bare) == ["commit-msg", "pre-commit"]
    bare.spoil("shop/tax.py", 5)
    assert bare.try_commit("-a").passed().ran == {"theirs", "script"}


def test_remove_leaves_nothing_of_the_hooks_and_a_branch_from_before_them_commits(hooked):
    hooked.git("switch", "-q", "--orphan", "before")
    hooked.try_commit("--allow-empty").passed(ran=())
    hooked.git("switch", "-q", "main")
    hooked.call("init", "--remove")
    assert hooked.git("status", "--porcelain") == f"D  {CONFIG}\n"
    assert hook_scripts(hooked) == []
    assert "tausik" not in (hooked.root / ".git/config").read_text()
    assert hooked.call("init", "--remove")["stages"] == []


def test_the_users_own_edits_are_not_staged_and_other_hook_managers_are_left_alone(bare):
    bare.git("init")
    bare.git("config", "core.hooksPath", ".husky")
    bare.write({CONFIG: THEIRS})
    hooks = bare.call("init")["hooks"]
    assert hooks["unstaged"]
    assert "core.hooksPath" in hooks["problem"]
    assert f"?? {CONFIG}" in bare.git("status", "--porcelain")


def test_a_clone_that_uses_prek_keeps_it(bare):
    bare.git("init")
    bare.write({CONFIG: "repos: []\n"})
    bare.shell(Path(sys.executable).with_name("prek"), "install").passed()
    bare.call("init")
    assert hook_scripts(bare) == ["commit-msg", "pre-commit", "pre-merge-commit"]
    assert all("by prek" in (bare.root / ".git/hooks" / name).read_text() for name in hook_scripts(bare))


def test_a_settings_file_of_preks_own_is_not_shadowed(bare):
    bare.git("init")
    bare.write({"prek.toml": "repos = []\n"})
    assert "prek.toml" in bare.call("init")["hooks"]["problem"]
    assert not (bare.root / CONFIG).exists()


def test_init_repairs_scripts_whose_interpreter_is_gone(hooked):
    hooked.edit(".git/hooks/pre-commit", sys.executable, "/moved/python")
    hooked.call("init")
    hooked.try_commit("--allow-empty").passed(ran=())


def test_each_project_of_a_repository_is_held_to_its_proof(hooked, make_hooked):
    inner = make_hooked(hooked.root / "lib")
    inner.variables = hooked.variables
    inner.write({"test_inner.py": "def test_inner():\n    assert False\n"})
    hooked.configure("testpaths = tests")
    inner.call("init")
    hooked.git("add", "-A")
    assert "test_inner" in hooked.try_commit().refused().text.partition("the project in lib/project")[2]


@pytest.mark.parametrize("text", ["repos: [\n", "- a\n", "repos: [{repo: meta, hooks: [{id: identity}]}]\n"])
def test_a_file_that_cannot_be_edited_refuses_before_anything_is_written(bare, text):
    bare.git("init")
    bare.write({CONFIG: text})
    assert bare.refusal("init") == "hooks-config"
    assert (bare.root / CONFIG).read_text() == text
    assert not (bare.root / ".tausik").exists()


def test_adding_and_removing_gives_back_every_byte():
    chance = random.Random(4)
    for _ in range(60):
        indent = chance.choice(["", "  ", "    "])
        repos = "".join(f"{indent}{line}\n" for line in THEIRS.splitlines()[3:13])
        parts = chance.sample(["# note\n", "\n", "fail_fast: true\n", "default_stages: [pre-commit]  # ours\n"], 3)
        body = chance.choice(
            [f"repos:\n{repos}", f"repos:  # all\n\n{repos}", "repos: []\n", "repos: []  # none\n", ""]
        )
        parts.insert(chance.randrange(4), body)
        text = chance.choice(["", "\ufeff"]) + chance.choice(["", "---\n"]) + "".join(parts)
        old = text.replace("\n", chance.choice(["\n", "\r\n"])).encode()
        new = with_ours(old, [])
        assert yaml.safe_load(new)["repos"][0]["hooks"][0]["id"] == "tausik-verify", text
        assert new.count(b"\r") in (0, new.count(b"\n"))
        assert with_ours(new, []) == new
        assert without_ours(new) == old


def test_a_hook_that_the_user_put_beside_ours_stays():
    added = b"      - id: mine\n        entry: 'true'\n"
    left = yaml.safe_load(without_ours(with_ours(b"", []) + added))
    assert left == {"repos": [{"repo": "local", "hooks": [{"id": "mine", "entry": "true"}]}]}
    with pytest.raises(TausikError, match="larger than"):
        with_ours(b"#" * (2 << 20), [])


def test_the_local_entry_and_the_manifest_say_the_same():
    manifest = yaml.safe_load((CHECKOUT / ".pre-commit-hooks.yaml").read_text())
    opted_in = yaml.safe_load((CHECKOUT / "docs/hooks.md").read_text().split("```yaml\n")[2].partition("```")[0])
    hooks = [*yaml.safe_load(with_ours(b"", []))["repos"][0]["hooks"], *opted_in[0]["hooks"]]
    for local, published in zip(hooks, manifest, strict=True):
        differing = {key for key in local if local[key] != published.get(key, True)}
        assert differing == {"entry", "language"}


@pytest.mark.skipif(os.name == "nt", reason="the environments tell of their start through sh")
def test_the_projects_own_environment_does_the_work(hooked, home):
    environment_with_tausik(hooked.root / ".venv")
    write(hooked.root / ".venv", {".gitignore": "*"})
    assert hooked.try_commit("--allow-empty").passed().ran == {".venv"}
    environment_with_tausik(home / "named")
    assert hooked.shell("git", "tausik-hook", "gates", "--python", "../named/bin/python").passed().ran == {"named"}
    hooked.shell("git", "tausik-hook", "gates", "--python", "nowhere").refused("no-interpreter")


def test_hooks_installed_from_a_git_url(hooked, home, tmp_path):
    """pre-commit gets an environment that is not the project's, from which nothing of the project could run."""
    files = subprocess.run(
        ["git", "ls-files", "-co", "--exclude-standard"], cwd=CHECKOUT, capture_output=True, text=True
    )
    if files.returncode:
        pytest.skip("this is not a git checkout")
    wanted = ("tausik/", "pytest_tausik/", "precommit_hooks/", "pyproject.toml", "README.md", ".pre-commit-hooks.yaml")
    names = [name for name in files.stdout.splitlines() if name.startswith(wanted) and (CHECKOUT / name).exists()]
    published = write(tmp_path / "published", {name: (CHECKOUT / name).read_text("utf-8") for name in names})
    git(published, "init")
    git(published, "add", "-A")
    git(published, "commit", "-m", "release")
    page = (CHECKOUT / "docs/hooks.md").read_text().partition("```yaml\n")[2].partition("```")[0]
    revision = git(published, "rev-parse", "HEAD").strip()
    hooked.write({CONFIG: page.replace("URL", published.as_uri()).replace("REVISION", revision)})
    assert not hooked.call("init")["hooks"]["changed_config"]
    hooked.git("config", "--unset", "alias.tausik-hook")
    hooked.start()
    hooked.spoil("shop/tax.py", 5)
    # The launcher needs no dependency, so none is fetched.
    installing = {
        "PIP_NO_DEPS": "1",
        "PIP_NO_BUILD_ISOLATION": "0",
        "PYTHONPATH": os.pathsep.join(site.getsitepackages()),
    }
    hooked.shell(sys.executable, "-m", "pre_commit", "install-hooks", **installing).passed()
    hooked.try_commit("-a").refused("assert 6 == 5")
    hooked.edit("shop/tax.py", "5 + 1", "2 + 3")
    hooked.try_commit("-a").passed(ran={"test_food"})
    assert hooked.message() == "work\n\nTausik-Task: job"
    (hooked.root / ".git/tausik/python").unlink()
    hooked.try_commit("--allow-empty").refused("no-interpreter")
    activated = os.pathsep.join([os.path.dirname(sys.executable), hooked.variables["PATH"]])
    hooked.try_commit("--allow-empty", PATH=activated).passed(ran=())


def test_the_commands_of_the_manual(bare):
    bare.git("init")
    bare.commit()
    commands = re.findall(r"^(?:tausik|git|TAUSIK\w+=1) .*", (CHECKOUT / "docs/hooks.md").read_text(), re.MULTILINE)
    activated = os.pathsep.join([os.path.dirname(sys.executable), bare.variables["PATH"]])
    _, commit, skipped, events, _ = (bare.shell("sh", "-c", command, PATH=activated).passed() for command in commands)
    assert (commit.starts, skipped.starts) == (1, 0)
    assert events.text.count("skipped") == 3
    assert hook_scripts(bare) == []
