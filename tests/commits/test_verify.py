"""tausik-verify judges the commit, and not the work tree."""

import os
import shutil

from scratch import git, repository, write

HELPED = "from shop.helper import help\n\n\ndef test_helped():\n    assert help() == 1\n"


def test_proven_content_starts_no_pytest_and_anything_else_runs_what_is_pending(either):
    either.rewrite("shop/tax.py", 5)
    either.run().expect(ran={"test_food"})
    either.try_commit("-a").passed(ran=())
    either.rewrite("shop/shipping.py", 4)
    either.try_commit("-a").passed(ran={"test_days"})
    either.spoil("shop/shipping.py", 499)
    either.try_commit("-a").refused("tests/test_shipping.py::test_fee", "assert 500 == 499")
    assert either.git("rev-list", "--count", "HEAD") == "3\n"


def test_an_untracked_file_does_not_lead_past_an_outdated_build(hooked):
    hooked.write({"lib.so": "", ".gitignore": "__pycache__/\n*.so\n"})
    hooked.append("tests/test_tax.py", "\n\ndef test_library():\n    open('lib.so').close()\n")
    os.utime(hooked.root / "lib.so", (1, 1))
    hooked.write({"lib.c": ""})
    hooked.git("add", "-A")
    hooked.write({"notes.txt": ""})
    hooked.try_commit().refused("not-proven", "lib.c was changed after lib.so was built")
    (hooked.root / "lib.so").touch()
    hooked.try_commit().passed()


def test_a_build_of_unstaged_edits_is_not_mended_by_building_again(hooked):
    hooked.write({"lib.c": "staged\n", ".gitignore": "__pycache__/\n*.so\n"})
    hooked.append("tests/test_tax.py", "\n\ndef test_library():\n    open('lib.so').close()\n")
    hooked.git("add", "-A")
    hooked.write({"lib.c": "unstaged\n", "lib.so": ""})
    hooked.try_commit().refused("not-staged", "lib.c has unstaged changes", "git stash --keep-index")


def test_partial_staging(either):
    either.edit("tests/test_tax.py", "== 5", "== 6")
    either.git("add", "tests")
    either.edit("shop/tax.py", "return 5", "return 6")
    either.write({".gitignore": "__pycache__/\n"})
    either.run().expect()
    refusal = either.try_commit().refused("test_food", "shop/tax.py (has unstaged changes)")
    assert ".gitignore" not in refusal.text
    either.git("stash", "--keep-index")
    assert "unstaged changes" not in either.try_commit().refused("test_food").text
    either.git("checkout", "stash", "--", "shop")
    either.git("add", "shop")
    either.spoil("shop/shipping.py", 4)
    before = either.git("diff")
    either.try_commit().passed()
    assert either.git("diff") == before


def test_commit_of_one_path_is_judged_without_the_rest_of_the_index(hooked):
    hooked.edit("tests/test_tax.py", "== 5", "== 6")
    hooked.edit("shop/tax.py", "return 5", "return 6")
    hooked.git("add", "-A")
    hooked.try_commit("tests/test_tax.py").refused("assert 5 == 6", "shop/tax.py")
    hooked.write({"tests/test_new.py": "def test_new():\n    assert False\n"})
    hooked.git("add", "-A")
    hooked.try_commit("tests/test_tax.py", "shop/tax.py").passed()
    assert hooked.git("status", "--porcelain") == "A  tests/test_new.py\n"


def test_a_test_that_needs_an_untracked_file_proves_nothing(either):
    either.write({"tests/test_helped.py": HELPED, "shop/helper.py": "def help():\n    return 1\n", "notes.txt": ""})
    either.git("add", "tests")
    either.run().expect()
    assert "notes.txt" not in either.try_commit().refused("test_helped.py", "shop/helper.py (untracked)").text
    either.git("add", "shop")
    either.try_commit().passed(ran=())


def test_untracked_data_and_settings_count_and_ignored_files_do_not(hooked):
    reads = "import os\n\n\ndef test_reads():\n    assert open('a.local').read() and os.path.exists('b.txt')\n"
    hooked.write({"tests/test_reads.py": reads, "a.local": "1", "b.txt": ""})
    hooked.git("add", "tests")
    assert "a.local" not in hooked.try_commit().refused("b.txt (untracked)").text.partition("[not-staged]")[2]
    hooked.spoil("shop/tax.py", 5)
    hooked.git("add", "-A")
    hooked.write({"tests/conftest.py": "collect_ignore = ['test_tax.py']\n"})
    hooked.try_commit().refused("test_food", "tests/conftest.py (untracked)")


def test_unfinished_work_beside_the_commit_does_not_block_it(hooked):
    hooked.write({"tests/test_later.py": "def test_later():\n    assert False\n", "tests/test_broken.py": "def (\n"})
    hooked.rewrite("shop/tax.py", 5)
    assert hooked.try_commit("-a").passed().starts == 1


def test_a_red_that_head_has_too_is_listed_and_does_not_block(either):
    either.spoil("shop/tax.py", 5)
    either.commit()
    either.rewrite("shop/shipping.py", 4)
    assert "tests/test_tax.py::test_food" in either.try_commit("-a").passed().text.partition("red at HEAD too")[2]
    either.spoil("shop/tax.py", 20)
    assert "test_food" not in either.try_commit("-a").refused("test_other").text


def test_a_deletion_and_an_amend(hooked):
    hooked.git("rm", "-q", "shop/tax.py")
    hooked.try_commit("--amend").refused("tests/test_tax.py", "shop.tax")
    hooked.git("rm", "-q", "tests/test_tax.py")
    hooked.try_commit("--amend").passed()
    hooked.try_commit("--amend").passed(ran=())


def test_a_merge_of_two_green_branches_that_is_red(either):
    either.git("switch", "-c", "side")
    either.write({"tests/test_more.py": "from shop.tax import food\n\n\ndef test_more():\n    assert food() < 6\n"})
    either.commit()
    either.git("switch", "main")
    either.edit("tests/test_tax.py", "== 5", "== 6")
    either.edit("shop/tax.py", "return 5", "return 6")
    either.commit()
    either.shell("git", "merge", "--no-edit", "side").refused("assert 6 < 6")
    either.edit("tests/test_more.py", "< 6", "< 7")
    either.try_commit("-a").passed(ran={"test_more"})
    assert len(either.git("log", "-1", "--format=%P").split()) == 2


def test_the_first_commit_of_a_project_in_a_subdirectory_with_crlf(bare):
    git(bare.root.parent, "init")
    write(bare.root.parent, {".gitignore": "/*\n!/project/\n!/.pre-commit-config.yaml\n"})
    bare.git("config", "core.autocrlf", "true")
    bare.call("init")
    for file in bare.root.rglob("*.py"):
        file.write_bytes(file.read_bytes().replace(b"return 5", b"return 6").replace(b"\n", b"\r\n"))
    bare.git("add", "-A")
    bare.try_commit().refused("assert 6 == 5")
    file = bare.root / "shop/tax.py"
    file.write_bytes(file.read_bytes().replace(b"return 6", b"return 5"))
    bare.run().expect()
    bare.try_commit("-a").passed(ran=())
    assert b"\r\n" in file.read_bytes()


def test_a_test_that_uses_git_cannot_reach_the_commit_even_in_a_linked_worktree(either, home):
    main = either.root
    either.git("worktree", "add", home / "side")
    either.root = home / "side"
    uses_git = (
        "import os, subprocess\n\n\ndef test_git(tmp_path):\n"
        "    assert not {'GIT_DIR', 'GIT_INDEX_FILE', 'GIT_AUTHOR_DATE', 'PRE_COMMIT'} & {*os.environ}\n"
        "    (tmp_path / 'intruder').touch()\n"
        "    subprocess.run('git init && git add .', shell=True, cwd=tmp_path, check=True)\n"
        "    subprocess.run(['tausik', '--version'], check=True)\n"
    )
    either.append("tests/test_tax.py", uses_git)
    assert "test_git" in either.try_commit("-a").passed().ran
    assert either.git("show", "--name-only", "--format=").split() == ["tests/test_tax.py"]
    assert git(main, "config", "core.bare") == "false\n"
    assert not (home / "side/.tausik/tausik.db").exists()


def test_a_submodule_is_judged_at_the_commit_that_is_staged(hooked, home):
    library = repository(home / "library", {"v.py": "V = 1\n", ".gitignore": "__pycache__/\n"})
    hooked.git("-c", "protocol.file.allow=always", "submodule", "add", library, "lib")
    hooked.write({"tests/test_lib.py": "from lib.v import V\n\n\ndef test_lib():\n    assert V == 1\n"})
    hooked.commit()
    hooked.edit("tests/test_lib.py", "== 1", "== 22")
    hooked.git("add", "tests")
    hooked.write({"lib/v.py": "V = 22\n"})
    hooked.try_commit().refused("assert 1 == 22", "lib (has unstaged changes)")
    git(hooked.root / "lib", "commit", "-am", "work")
    hooked.try_commit("-a").passed()


def test_code_that_is_imported_from_another_worktree_proves_nothing(hooked, home):
    hooked.write({"pytest.ini": "[pytest]\n", "tests/conftest.py": (hooked.root / "conftest.py").read_text()})
    hooked.git("rm", "-q", "conftest.py")
    hooked.commit()
    hooked.variables["PYTHONPATH"] = str(hooked.root)  # as an editable install has it
    hooked.git("worktree", "add", home / "side")
    hooked.root = home / "side"
    assert "proves no content" not in hooked.run().expect().text
    hooked.spoil("shop/tax.py", 5)
    hooked.run().expect(ran=())
    hooked.try_commit("-a").refused("not-proven", "shop/tax.py was imported from")


def test_no_bytecode_of_the_staged_text_is_left(hooked):
    for folder in list(hooked.root.rglob("__pycache__")):
        shutil.rmtree(folder)
    gate = '[gates.imports]\ncommand = "python -c \'import shop.tax\'"\ntrigger = "commit"\n'
    hooked.write({"tausik.toml": gate})
    hooked.edit("shop/tax.py", "return 5", "return +5")
    hooked.git("add", "-A")
    hooked.edit("shop/tax.py", "return +5", "return -5")
    hooked.try_commit().passed(ran={"test_food"})
    assert not list(hooked.root.rglob("*.pyc"))
    hooked.plain().expect(failed={"test_food"})


def test_what_is_staged_is_judged_where_nothing_is_stashed(hooked):
    hooked.spoil("shop/tax.py", 5)
    hooked.append("shop/shipping.py", "\n\ndef later():\n    return missing\n")
    hooked.git("add", "-A")
    hooked.git("restore", "--source=HEAD", "shop")
    run_all = (hooked.python, "-m", "pre_commit", "run", "--all-files")
    hooked.shell(*run_all).refused("assert 6 == 5", "shop/tax.py (has unstaged changes)", "F821")


def test_an_unreadable_database_refuses_and_the_skip_still_works(hooked):
    hooked.spoil("shop/tax.py", 5)
    hooked.try_commit("-a", TAUSIK_SKIP_HOOKS="1").passed(ran=())
    events = hooked.call("events", "--entity", "hook")["rows"]
    assert sorted(event["slug"] for event in events) == ["tausik-gates", "tausik-trailer", "tausik-verify"]
    assert {event["details"]["tree"] for event in events} == {hooked.git("rev-parse", "HEAD^{tree}").strip()}
    hooked.write({".tausik/tausik.db": "garbage" * 1000})
    hooked.try_commit("--allow-empty", TAUSIK_SKIP_HOOKS="0").refused("database-damaged", "tausik db restore")
    assert "not on record" in hooked.try_commit("--allow-empty", TAUSIK_SKIP_HOOKS="1").passed().text
