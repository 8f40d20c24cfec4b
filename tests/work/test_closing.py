"""Honest work closes with one command, and no waiver."""

import os
import subprocess
import sys

import pytest

from scratch import commit, git, write
from tausik.work.editing import log

FEE, FOOD = "tests/test_shipping.py::test_fee", "tests/test_tax.py::test_food"
NEW = "tests/test_new.py::test_new"
TEST = "from shop import tax\n\n\ndef test_new():\n    assert tax.luxury() == 30\n"
FEATURE = "\n\ndef luxury():\n    return 30\n"
COUNT_STARTS = "import os\nwith open(os.environ['STARTS'], 'a') as log:\n    log.write('.')\n"
KILLED_CLOSE = """
import os, sqlite3, sys
from tausik.cli.main import run
from tausik.store import copies
from tausik.work import closing

left, execute, record = int(sys.argv[1]), copies.Recording.execute, closing._record

def step(*arguments):
    global left
    left -= 1
    return execute(*arguments) if left >= 0 else os._exit(9)

def doomed(*arguments):
    copies.Recording.execute = step
    return record(*arguments)

closing._record = doomed
sys.exit(run(["task", "done", "job", "--evidence=AC-1: manual: read it"]))
"""


def test_a_test_first_feature_closes_without_starting_pytest(shop, tmp_path):
    starts = tmp_path / "starts"
    shop.variables["STARTS"] = str(starts)
    skipped = "import pytest\n@pytest.mark.skip\ndef test_old():\n    pass\n"
    cases = "@pytest.mark.parametrize('n', [1, 2])\ndef test_cases(n):\n    assert food() > n\n"
    shop.write({"conftest.py": COUNT_STARTS})
    shop.append("tests/test_tax.py", skipped + cases)
    shop.adopt().start()
    shop.append("tests/test_tax.py", "def test_new():\n    assert luxury() == 30\n")
    shop.edit("tests/test_tax.py", "import food,", "import food, luxury,")
    shop.append("shop/tax.py", "\n\ndef luxury():\n    return 0\n")
    shop.run().expect(failed=["test_new"])
    shop.edit("shop/tax.py", "return 0", "return 30")
    shop.rewrite("shop/tax.py", 5)
    shop.run().expect()
    shop.close("tests/test_tax.py::test_new").closed("seen-red")
    assert starts.read_text() == ".."


def test_a_test_written_after_the_code(working):
    working.append("shop/tax.py", FEATURE)
    working.write({"tests/test_new.py": TEST})
    before = (working.root / "shop/tax.py").stat().st_mtime_ns
    (test,) = working.close(NEW).closed("sabotage").closure["criteria"][0]["tests"]
    assert "shop/tax.py::luxury" in test["detail"]
    assert (working.root / "shop/tax.py").stat().st_mtime_ns == before
    assert "A  .tausik/receipts/job.json" in working.git("status", "--short")


def test_a_bug_fix(adopted):
    adopted.append("shop/tax.py", FEATURE.replace("30", "3"))
    adopted.commit()
    adopted.start()
    adopted.edit("shop/tax.py", "return 3\n", "return 30\n")
    adopted.write({"tests/test_new.py": TEST})
    adopted.close(NEW).closed("baseline")


def test_a_pure_refactor_citing_existing_tests(adopted):
    adopted.start(criteria=2)
    adopted.write(
        {"shop/tax.py": "def _rate(n):\n    return 5 * n\ndef food():\n    return _rate(1)\nother = lambda: 20\n"}
    )
    adopted.close(FOOD, FEE).closed("sabotage", "sabotage")


RENAMES = {
    "renamed": {"tests/test_tax.py": ("test_food", "test_the_rate_of_food")},
    "put in a class": {"tests/test_tax.py": ("def test_food():\n ", "class TestFood:\n  def test_rate(self):\n ")},
    "renamed with its function": {"tests/test_tax.py": ("food", "meal"), "shop/tax.py": ("food", "meal")},
    "merged": {"tests/test_tax.py": ("\n\ndef test_other():\n", "")},
    "given a helper": {"tests/test_tax.py": ("    assert food", "    check()\ndef check():\n    assert food")},
    "parametrized": {
        "tests/test_tax.py": (
            "def test_food():",
            "import pytest\n@pytest.mark.parametrize('n', [1])\ndef test_food(n):",
        )
    },
    "another expectation": {"tests/test_tax.py": ("== 5", "== 6"), "shop/tax.py": ("return 5", "return 6")},
}


@pytest.mark.parametrize("is_recorded", [True, False])
@pytest.mark.parametrize("edits", RENAMES.values(), ids=RENAMES)
def test_a_test_that_is_rearranged_is_not_lost(request, edits, is_recorded):
    working = request.getfixturevalue("green" if is_recorded else "working")
    for name, (old, new) in edits.items():
        working.edit(name, old, new)
    working.close_by_hand().closed()


def test_cases_may_get_a_test_and_checks_a_helper_of_their_own(shop):
    cases = "@pytest.mark.parametrize('n', {})\ndef test_{}(n):\n    assert food() > n\n"
    both = "    assert food() < 9\n    assert food() > 1\n"
    start = "import pytest\nfrom shop.tax import food\n"
    shop.write({"tests/test_x.py": f"{start}{cases.format([1, 2], 'a')}def test_c():\n{both}"})
    shop.adopt().start()
    shop.write({"tests/helpers.py": "def within(n):\n    assert n < 9\n    assert n > 1\n"})
    split = cases.format([1], "a") + cases.format([2], "b")
    shop.write({"tests/test_x.py": f"from helpers import within\n{start}{split}def test_c():\n    within(food())\n"})
    shop.close_by_hand().closed()


def test_the_receipt_tells_of_rewritten_checks_and_a_changed_scope(adopted):
    adopted.start("shop")
    adopted.edit("tests/test_tax.py", "food() == 5", "food() is not None")
    adopted.call("task", "update", "job", "--scope-paths", "tests")
    closure = adopted.close_by_hand().closed().closure
    assert (closure["rewritten"], closure["scopeChanged"]) == ([FOOD], True)


def test_a_moved_file_of_tests(working):
    working.git("mv", "tests/test_tax.py", "tests/test_rates.py")
    working.close("tests/test_rates.py::test_food").closed()


def test_a_docs_only_change(working):
    working.write({"README.md": "# Shop\n"})
    working.edit("shop/tax.py", "def food():\n", 'def food():\n    """In percent."""  # not cents\n')
    closure = working.close("manual: read it through").closed().closure
    assert closure["criteria"][0]["manual"] == ["read it through"]


@pytest.mark.parametrize("is_recorded", [True, False])
def test_old_reds_do_not_block_and_are_listed(adopted, is_recorded):
    adopted.spoil("shop/tax.py", 5)
    adopted.write({"tests/test_gone.py": "import no_such_module\n"})
    adopted.configure("addopts = -x")
    adopted.commit()
    adopted.start()
    if is_recorded:
        assert adopted.tausik("verify").returncode == 1
    adopted.append("shop/tax.py", FEATURE)
    adopted.write({"tests/test_new.py": TEST})
    assert adopted.close(NEW).closed().closure["redAtBaseline"] == ["tests/test_gone.py", FOOD]


def test_the_settings_may_select_the_suite(shop):
    shop.configure("markers = slow\naddopts = -m 'not slow' --tausik")
    shop.append("tests/test_tax.py", "import pytest\n@pytest.mark.slow\ndef test_slow():\n    assert False\n")
    shop.adopt().start()
    shop.rewrite("shop/tax.py", 5)
    assert shop.close(FOOD).closed().closure["suite"] == {"deselected": 1, "passed": 4}


@pytest.mark.parametrize("how", ["uncommitted", "merge", "rebase"])
def test_a_pull_in_mid_task(adopted, tmp_path, how):
    upstream = tmp_path / "upstream"
    git(tmp_path, "clone", adopted.root, upstream)
    adopted.git("remote", "add", "origin", upstream)
    adopted.edit("shop/shipping.py", "def fee", "# unpushed\ndef fee")
    adopted.commit()
    adopted.start("shop/tax.py", "tests/test_new.py")
    adopted.append("shop/tax.py", FEATURE)
    adopted.write({"tests/test_new.py": TEST})
    if how != "uncommitted":
        adopted.commit()
    # The teammate breaks a test, deletes another, leaves the scope and weakens a gate.
    theirs = "from shop.shipping import fee\n\n\ndef test_fee():\n    assert fee() == 1\n"
    write(upstream, {"shop/shipping.py": (upstream / "shop/shipping.py").read_text() + "# theirs\n"})
    commit(write(upstream, {"tests/test_shipping.py": theirs, "tausik.toml": "[gates.ruff]\nseverity = 'warn'\n"}))
    adopted.git("pull", "--rebase" if how == "rebase" else "--no-rebase", "origin", "main")
    closure = adopted.close(NEW).closed().closure
    assert list(closure["files"]) == ["shop/tax.py", "tests/test_new.py"]
    assert (closure["redAtBaseline"], closure["rewritten"], closure["scopeChanged"]) == ([FEE], [], False)
    assert closure["weakened"] == ["the gate ruff only warns (project)"]


def test_a_fast_forward_over_a_teammates_red_test(working, tmp_path):
    git(tmp_path, "clone", working.root, "upstream")
    commit(write(tmp_path / "upstream", {"tests/test_red.py": "def test_red():\n    assert not id\n"}))
    working.git("pull", tmp_path / "upstream", "main")
    assert working.close_by_hand().closed().closure["files"] == {}


def test_a_rebase_onto_a_branch_that_was_there_before_the_start(adopted):
    adopted.git("switch", "-c", "theirs")
    adopted.write({"theirs.txt": ""})
    adopted.commit()
    adopted.git("switch", "main")
    adopted.start("README.md")
    adopted.write({"README.md": "# Shop\n"})
    adopted.commit()
    adopted.git("rebase", "theirs")
    assert list(adopted.close("manual: read it").closed().closure["files"]) == ["README.md"]


def test_the_tasks_own_push_does_not_become_its_baseline(working, tmp_path):
    upstream = tmp_path / "upstream"
    working.spoil("shop/tax.py", 5)
    working.commit()
    git(tmp_path, "clone", working.root, upstream)
    commit(write(upstream, {"README.md": "theirs"}))
    working.git("pull", upstream, "main")
    working.close_by_hand().refused("tests-red")


def test_another_task_closed_meanwhile_is_not_charged(adopted):
    adopted.start("README.md")
    adopted.call("task", "block", "job", "--reason=waiting")
    adopted.start(slug="other")
    adopted.rewrite("shop/tax.py", 5)
    adopted.close(FOOD, slug="other").closed()
    adopted.commit()
    adopted.call("task", "unblock", "job")
    log(adopted.root, "job", "NO-DEAD-END: it only waited for its turn")
    adopted.write({"README.md": "# Shop\n"})
    assert list(adopted.close("manual: read it").closed().closure["files"]) == ["README.md"]


def test_a_project_may_have_switched_the_tests_gate_off(shop):
    shop.write({"tausik.toml": "gates.tests.enabled = false\n"})
    shop.spoil("shop/tax.py", 20)
    shop.adopt().start()
    shop.spoil("shop/shipping.py", 4)
    assert shop.close(FOOD).closed("sabotage").closure["weakened"] == ["the gate tests is switched off (project)"]


def test_the_first_task_of_a_repository_with_no_commit(shop):
    shop.git("init")
    shop.call("init", "--no-hooks")
    shop.start()
    shop.close(FOOD).closed("sabotage")


def test_a_project_in_a_subdirectory(shop):
    git(write(shop.root.parent, {".gitignore": "local.py\n"}), "init")
    shop.write({"shop/local.py": "", "shop/__init__.py": "import shop.local\n"})
    shop.call("init", "--no-hooks")
    commit(shop.root.parent)
    shop.start("shop", "tests/*.py")
    shop.edit("tests/test_tax.py", "== 5", "== 6")
    shop.edit("shop/tax.py", "return 5", "return 6")
    write(shop.root.parent, {"beside.txt": ""})
    shop.close(FOOD).refused("out-of-scope", naming="../beside.txt")
    (shop.root.parent / "beside.txt").unlink()
    shop.close(FOOD).closed("baseline")


@pytest.mark.parametrize("install", ["path", "finder"])
def test_the_baseline_does_not_import_an_editable_install(project, tmp_path, install):
    source = project.root / "src"
    finder = (
        "import importlib.util, sys\n"
        "class Finder:\n"
        "    def find_spec(name, path=None, target=None):\n"
        f"        file = {str(source / 'rates.py')!r}\n"
        "        return importlib.util.spec_from_file_location(name, file) if name == 'rates' else None\n"
        "sys.meta_path.append(Finder)\n"
    )
    site = write(tmp_path / "site", {"sitecustomize.py": finder})
    project.variables["PYTHONPATH"] = str(source if install == "path" else site)
    test = "import rates\ndef test_rate():\n    assert rates.rate() == 5\n"
    project.write({"src/rates.py": "def rate():\n    return 5\n", "tests/test_rates.py": test})
    project.adopt().start()
    project.spoil("src/rates.py", 5)
    project.close("manual: ran it").refused("tests-red", "manual-only")


def test_a_test_may_write_a_file_that_git_does_not_ignore(working):
    working.write(
        {"tests/test_new.py": "import os, pathlib\ndef test_new():\n    pathlib.Path('out').write_text('x')\n"}
    )
    assert "files changed during it: out" in working.run().text
    (working.root / "out").unlink()
    working.append("tests/test_new.py", "    assert os\n")
    working.close(FOOD).closed()


def test_citations_in_the_journal_count_and_stale_ones_give_way(adopted):
    adopted.start(criteria=2)
    for line in ("AC-1: tests/test_tax.py::test_gone", f"AC-1: ✓ {FOOD}", "AC-2: still thinking", "2. manual: saw it"):
        adopted.call("task", "log", "job", line)
    first, second = adopted.close().closed("sabotage").closure["criteria"]
    assert (first["tests"][0]["id"], second["manual"]) == (FOOD, ["saw it"])


def test_waivers_go_one_by_one_and_show_in_the_receipt(adopted):
    adopted.start("shop")
    adopted.edit("tests/test_tax.py", "def test_other():\n    assert other() == 20\n", "")
    first = ["--waive=suite-shrank", "--because=the rate is gone"]
    adopted.close(FOOD, options=first).refused("out-of-scope")
    adopted.close(FOOD, options=[*first, "--waive=out-of-scope", "--because=its test"]).closed()
    shown = adopted.tausik("receipt", "show", "job").stdout
    assert "Waived suite-shrank: the rate is gone\n    tests/test_tax.py::test_other is deleted" in shown
    assert "Waived out-of-scope: its test" in shown


def test_changed_functions_that_no_test_executes_are_a_warning(working):
    working.append("shop/tax.py", FEATURE)
    working.rewrite("shop/tax.py", 5)
    assert working.close(FOOD).closed().answer["warnings"] == ["no test executes shop/tax.py::luxury"]


def test_a_receipt_is_signed_again_after_a_rebase(working):
    working.git("switch", "-c", "topic")
    working.rewrite("shop/tax.py", 5)
    working.close(FOOD).closed()
    working.commit()
    assert working.call("receipt", "verify", "job", "--at=HEAD")["status"] == "valid"
    upstream = working.root.parent / "upstream"
    working.git("worktree", "add", upstream, "main")
    commit(write(upstream, {"README.md": "theirs"}))
    working.git("rebase", "main")
    checked = working.call("receipt", "verify", "job")
    assert (checked["status"], "own files are as proven" in checked["message"]) == ("other-content", True)
    assert list(working.call("task", "reprove", "job")["closure"]["files"]) == ["shop/tax.py"]
    assert working.call("receipt", "verify", "job")["status"] == "valid"
    working.spoil("shop/tax.py", 20)
    working.commit()
    assert working.refusal("task", "reprove", "job") == "close-refused"


def test_a_kill_at_any_step_of_a_close_leaves_it_open_or_whole(working):
    working.write({"README.md": "# Shop\n"})
    working.run().expect()
    for steps in range(0, 100, 2):
        command = [sys.executable, "-P", "-c", KILLED_CLOSE, str(steps)]
        code = subprocess.call(command, cwd=working.root, env=working.variables, stdout=subprocess.DEVNULL)
        task = working.call("task", "show", "job")
        if task["status"] == "done":
            break
        assert (code, task["status"], task["journal"]) == (9, "active", [])
    assert steps > 10
    assert len(task["journal"]) == 1
    assert working.call("receipt", "verify", "job")["status"] == "valid"
    os.remove(working.root / ".tausik/tausik.db")
    working.call("db", "restore")
    assert working.call("task", "show", "job") == task
