"""What goes into the page, and where it is written. test_page.py opens it."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest

from scratch import commit, git
from tausik.proof.runs import Run, record_run

PAGE = Path(".tausik/report.html")
RECEIPT = Path(".tausik/receipts/fee.json")
FLAGS = ["checks-rewritten", "manual-evidence", "waiver"]


@pytest.fixture
def said(terminal):
    def data():
        terminal("report --html", PAGE)
        return json.loads(re.search(r'type="application/json">([^<]*)</script>', PAGE.read_text("utf-8"))[1])

    return data


def fee(data):
    (task,) = (task for task in data["tasks"] if task["slug"] == "fee")
    return task


def test_a_receipt_is_verified_against_the_work_tree(proven, said):
    task = fee(said())
    assert (task["receipt"]["status"], task["flags"]) == ("valid", FLAGS)
    cited = {"id": "tests/test_shipping.py::test_fee", "how": "seen-red", "detail": "", "now": "passed"}
    assert task["receipt"]["criteria"][0]["tests"] == [cited]
    Path("shop/shipping.py").write_text("")
    receipt = fee(said())["receipt"]
    assert (receipt["status"], "shop/shipping.py" in receipt["message"]) == ("other-content", True)
    next(Path(".tausik/keys").iterdir()).unlink()
    assert "unknown-signer" in fee(said())["flags"]


def test_nothing_of_an_altered_or_borrowed_receipt_is_shown(proven, said):
    shutil.copy(RECEIPT, RECEIPT.with_name("borrowed.json"))
    RECEIPT.write_text(RECEIPT.read_text().replace("it looks right", "it is perfect"))
    RECEIPT.with_name("folder.json").mkdir()
    done = {task["slug"]: (task["flags"], [*task["receipt"]]) for task in said()["tasks"] if task["status"] == "done"}
    assert done == {slug: (["altered"], ["status", "message"]) for slug in ("fee", "borrowed", "folder")}


def test_without_its_file_a_receipt_comes_from_the_database_or_is_missed(proven, said, terminal):
    RECEIPT.unlink()
    assert "the database's copy" in fee(said())["receipt"]["message"]
    terminal.sql("DELETE FROM closures")
    assert fee(said())["flags"] == ["no-receipt"]


def test_a_reopened_task_shows_no_receipt(proven, said, terminal):
    terminal("task reopen fee")
    assert "receipt" not in fee(said())


def test_a_fresh_clone_has_its_tasks_from_the_receipts(proven, said, monkeypatch):
    commit(proven)
    git(proven, "clone", ".", "../clone")
    monkeypatch.chdir("../clone")
    (task,) = said()["tasks"]
    assert (task["status"], task["receipt"]["status"], task["flags"]) == ("done", "valid", FLAGS)


@pytest.mark.parametrize(
    ("outcomes", "flag"),
    [
        ({"test_fee[1]": "passed", "test_fee[2]": "failed"}, "evidence-red"),
        ({"test_fee": "skipped"}, "evidence-idle"),
        ({"test_fees": "passed"}, "evidence-idle"),
        ({"test_fee[1]": "passed", "test_fee[2]": "skipped"}, None),
    ],
)
def test_a_cited_test_that_no_longer_passes_is_flagged(proven, said, outcomes, flag):
    sheet = {f"tests/test_shipping.py::{name}": outcome for name, outcome in outcomes.items()}
    sheet["t.py::odd[\udcff\0]"] = sheet["t\udcff.py::test"] = "passed"
    record_run(proven, Run(1, 1, 0, "select", False, "", "", sheet, 0, {}, (), {}, True, None, None), dict)
    data = said()
    assert set(fee(data)["flags"]) - set(FLAGS) == {flag} - {None}
    assert "t\udcff.py::test" in data["suite"]["unproven"]


@pytest.mark.parametrize(
    ("old", "new", "status", "flag"),
    [
        ("test_fee", "test_charge", "moved", "evidence-idle"),  # it has not run under that name
        (" == 599", "", "weakened", "evidence-weakened"),
        ("def test_fee", "def fee_check", "rotted", "evidence-gone"),
    ],
)
def test_what_became_of_a_cited_test_is_shown(proven, said, old, new, status, flag):
    commit(proven)
    file = Path("tests/test_shipping.py")
    file.write_text(file.read_text().replace(old, new))
    task = fee(said())
    assert task["receipt"]["criteria"][0]["tests"][0]["audit"]["status"] == status
    assert {one for one in task["flags"] if one.startswith("evidence")} == {flag}


def test_stale_memory_is_marked(proven, said):
    Path("shop/tax.py").write_text("RATE = 5\n")
    (record,) = (record for record in said()["records"] if record["key"] == "memory-1")
    assert record["about"] == {"shop/tax.py::food": "gone"}


def test_no_folder_of_the_machine_gets_in(proven, said, terminal, home):
    terminal("task log books", f"See {proven}/shop/tax.py,\n{home}/notes and {sys.prefix}/lib; not GET /tmpl")
    (journal,) = (task["journal"] for task in said()["tasks"] if task["slug"] == "books")
    assert journal[0][1] == "See ./shop/tax.py,\n~/notes and <python>/lib; not GET /tmpl"
    assert str(proven.parent) not in PAGE.read_text("utf-8")


def test_only_a_report_is_replaced_unasked(project, terminal, monkeypatch):
    monkeypatch.chdir(project.root)
    file = Path("index.html")
    file.write_text("<p>Mine")
    assert terminal.refusal("report --html index.html") == "file-exists"
    assert file.read_text() == "<p>Mine"
    assert terminal("report --html index.html --force")["warnings"] == ["index.html was not a report, and is replaced"]
    assert terminal("report --html index.html") == {"file": "index.html", "warnings": []} | dict.fromkeys(
        ("tasks", "receipts", "records"), 0
    )
    for nowhere in (".", "index.html/inside.html", "x" * 300):
        assert terminal.refusal("report --force --html", nowhere) == "cannot-write"
    assert project.files() == {"pytest.ini", "index.html", ".tausik/.gitignore", ".tausik/cache/coherence"}


def test_the_page_has_the_findings_of_coherence(project, terminal, monkeypatch):
    monkeypatch.chdir(project.root)
    project.write({"README.md": "[gone](gone.md)\n"})
    terminal("report --html page.html")
    assert "broken-link" in Path("page.html").read_text()


def test_a_report_that_git_would_take_is_pointed_out(proven, terminal):
    assert terminal("report --html", PAGE)["warnings"] == terminal("report --html ../out/page.html")["warnings"] == []
    assert "1 receipt" in terminal.text("report --html page.html")
    assert "git does not ignore page.html" in terminal.hints
