"""`tausik audit evidence`."""

import json
import shutil

import pytest

from projects import SHOP, Project
from scratch import git
from tausik.cli.main import run
from tausik.coherence.commits import admit
from tausik.coherence.runner import examine
from tausik.git.staging import staged

TESTS = [
    "test_shipping.py::test_fee",
    "test_shipping.py::test_days",
    "test_tax.py::test_food",
    "test_tax.py::test_other",
]


@pytest.fixture(scope="session")
def pattern(tmp_path_factory):
    """The task `job` is closed on all four tests, and not yet committed."""
    home = tmp_path_factory.mktemp("audited")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        shop = Project(home / "project")
        shop.write(SHOP)
        shop.adopt().start(criteria=4)
    shop.write(
        {f"shop/{name}.py": SHOP[f"shop/{name}.py"].replace("return ", "return -") for name in ("tax", "shipping")}
    )
    assert len(shop.run().failed) == 4
    shop.write(SHOP)
    shop.close(*(f"tests/{test}" for test in TESTS)).closed()
    return shop.root


@pytest.fixture
def closed(pattern, tmp_path):
    shop = Project(shutil.copytree(pattern, tmp_path / "project"))
    shop.commit()
    return shop


@pytest.fixture
def audit(closed, monkeypatch, capsys):
    def call(*options):
        monkeypatch.chdir(closed.root)
        capsys.readouterr()
        code = run(["audit", "evidence", "--json", *options])
        found = json.loads(capsys.readouterr().out)
        assert code == any(one["status"] not in ("intact", "moved") for one in found["citations"])
        return found

    return call


def statuses(found):
    return [one["status"] for one in found["citations"]]


def test_layout_and_new_checks_leave_a_citation_intact(closed, audit):
    assert (statuses(audit()), audit()["not_examined"]) == (["intact"] * 4, [])
    closed.edit("tests/test_tax.py", "assert food() == 5", '"""Words."""\n    assert (food()) == 5\n    assert food()')
    assert statuses(audit()) == ["intact"] * 4
    assert "which tests are red now" in audit()["not_examined"][0]


def test_moved_weakened_skipped_and_rotted_with_no_database(closed, audit):
    closed.write(
        {"tests/test_moved.py": "def test_renamed():\n    assert fee() == 499\n", "tests/test_shipping.py": ""}
    )
    assert audit()["citations"][1]["detail"] == "its removal is not committed yet"
    closed.commit()
    removing = closed.git("rev-parse", "HEAD").strip()
    closed.edit("tests/test_tax.py", "assert food() == 5", "food()")
    closed.edit("tests/test_tax.py", "def test_other", "import pytest\n@pytest.mark.skip\ndef test_other")
    closed.commit()
    source = closed.root
    for name, options in (("whole", []), ("shallow", ["--depth=1"])):
        git(source.parent, "clone", *options, source.as_uri(), name)
    closed.root = source.with_name("whole")
    found = audit()
    assert statuses(found) == ["moved", "rotted", "weakened", "skipped"]
    assert (found["citations"][0]["now"], found["citations"][1]["commit"]) == (
        "tests/test_moved.py::test_renamed",
        removing,
    )
    assert statuses(audit("--no-git"))[:2] == ["history-unknown"] * 2
    closed.root = source.with_name("shallow")
    assert statuses(audit())[:2] == ["history-unknown"] * 2
    assert "weakened" in " ".join(audit()["not_examined"])


@pytest.mark.parametrize(
    ("check", "status"),
    [
        ("assert food()", "weakened"),
        ("assert food() is not None", "weakened"),
        ("self.assertGreater(food(), 0)", "weakened"),
        ("assert 6 == food()", "intact"),
        ("assert_array_equal(food(), 5)", "intact"),
        ("self.assertIsNone(food())", "intact"),
    ],
)
def test_a_value_that_is_no_longer_pinned_is_a_weakening(closed, audit, check, status):
    closed.edit("tests/test_tax.py", "assert food() == 5", check)
    assert statuses(audit()) == ["intact", "intact", status, "intact"]


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("pytestmark = [pytest.mark.slow, pytest.mark.skip]", "skipped"),
        ("pytest.skip(allow_module_level=True)", "skipped"),
        ("pytestmark = pytest.mark.slow", "intact"),
    ],
)
def test_a_whole_file_may_be_skipped(closed, audit, line, status):
    closed.edit("tests/test_tax.py", "def test_food", f"{line}\ndef test_food")
    assert statuses(audit()) == ["intact", "intact", status, status]


def test_what_a_run_shows(closed, audit):
    closed.spoil("shop/tax.py", 5)
    closed.configure("addopts = -k 'not other'")
    closed.run().expect(failed={"test_food"})
    assert statuses(audit()) == ["intact", "intact", "red", "skipped"]


def test_a_test_that_no_commit_has_had_a_reopened_task_and_an_altered_receipt(closed, audit):
    closed.git("checkout", "--orphan", "other")
    closed.git("rm", "-qf", "tests/test_tax.py", ".tausik/receipts/job.json")
    closed.commit()
    assert statuses(audit()) == ["intact", "intact", "never-existed", "never-existed"]
    closed.write({".tausik/receipts/job.json": "{}"})
    assert audit()["not_examined"][0].startswith("the receipt of job")
    assert run(["task", "reopen", "job"]) == 0
    assert audit() == {"tasks": 0, "citations": [], "not_examined": [], "imported": []}


def test_coherence_and_its_hook_tell_of_a_cited_test_that_goes(closed):
    def rotted(findings):
        return [finding.subject for finding in findings if finding.code == "evidence-rotted"]

    closed.edit("tests/test_tax.py", "def test_food", "def test_renamed")
    assert rotted(examine(closed.root).findings) == []
    closed.write(SHOP | {"tests/test_shipping.py": SHOP["tests/test_shipping.py"].partition("def test_days")[0]})
    closed.git("add", "-A")
    for findings in (examine(closed.root).findings, admit(closed.root, staged(closed.root)).warnings):
        assert rotted(findings) == ["tests/test_shipping.py::test_days"]
