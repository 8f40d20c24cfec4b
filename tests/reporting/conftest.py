"""The command line run in this process, and a project with one really proven task."""

import os
import shutil

import pytest

from knowledge.conftest import Terminal
from projects import SHOP, Project
from tausik.knowledge import decisions, graph, memory
from tausik.work import editing
from tausik.work.lifecycle import add_and_start

HOSTILE = "<script>alert(1)</script>"


@pytest.fixture
def terminal(capsys):
    return Terminal(capsys)


@pytest.fixture(scope="session")
def proven_once(tmp_path_factory):
    """Made once. Each text of it has markup."""
    folder, markup = tmp_path_factory.mktemp("proven"), "</script><!--<img src=x onerror=alert(2)>$data"
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("GIT_")]:
            patch.delenv(name)
        for name in ("HOME", "USERPROFILE"):
            patch.setenv(name, str(folder))
        shop = Project(folder / "shop")
        shop.write(SHOP)
        root = shop.adopt().root
        add_and_start(root, HOSTILE, "fee", goal=markup, criteria=[f"it costs 599 {markup}", "it looks right"])
        shop.edit("tests/test_shipping.py", "499", "599")
        shop.run().expect(failed={"test_fee"})
        shop.edit("shop/shipping.py", "499", "599")
        shop.edit("tests/test_tax.py", "    assert other() == 20", "    other()")
        waiver = ["--waive=suite-shrank", f"--because={markup}"]
        shop.close("tests/test_shipping.py::test_fee", f"manual: {markup}", slug="fee", options=waiver).closed()
        editing.add(root, "Tax on books", "books", goal="None at all")
        memory.add(root, "gotcha", f"Fees drift {markup}", markup, task="fee", about=["shop/tax.py::food"])
        decisions.decide(root, "Keep whole cents", rationale="Ёмкость of floats", rejected=[f"Floats :: {markup}"])
        graph.link(root, ("decision", 1), ("memory", 1), "caused_by")
    return root


@pytest.fixture
def proven(proven_once, tmp_path, monkeypatch):
    """A copy of it, as the current folder."""
    monkeypatch.chdir(shutil.copytree(proven_once, tmp_path / "shop"))
    return tmp_path / "shop"
