"""Projects that use what is new in Python 3.14 and 3.15. Their selection is held to plain pytest in cases/."""

import builtins
import re
import sys

import pytest

from scratch import repository, write
from tausik.coherence import clones
from tausik.coherence.runner import examine
from tausik.knowledge.code import changed_places
from tausik.proof.forms import Source
from tausik.proof.trial.mutants import hollow, spoil
from tausik.selection.since import Reach

pytestmark = pytest.mark.skipif(sys.version_info < (3, 15), reason="needs Python 3.15")

NEW_SYNTAX = """\
def gather(rows, layers) -> Later:
    try:
        flat = [*row for row in rows]
    except KeyError, OSError:
        flat = sentinel("NONE")
    return t"{flat!r:>{len(rows)}}", frozendict({**layer for layer in layers})
"""
NONE_WAITS = """\
import sys, types
assert sys.get_lazy_imports() == "all"
ours = [module for name, module in list(sys.modules.items()) if name.startswith("tausik.selection.record")]
assert ours and not any(type(value) is types.LazyImportType for module in ours for value in vars(module).values())
"""
WATCHED = {
    "app/__init__.py": "lazy from .loud import Thing\n",
    "app/loud.py": "raise SystemExit('a lazy import was resolved')\n",
    "app/shop.py": """\
import functools
lazy import app.loud, absent
lazy from app import loud
lazy from app.loud import TABLE, Thing

class Cart:
    item: Thing
    seen = {}

@functools.cache
def price(item: loud.kind() = None):
    return 5

def keep(really):
    globals()["kept"] = Cart.seen["kept"] = True
    if really:
        TABLE["a"] = loud.TABLE["b"] = app.loud.TABLE["c"] = Thing.count = absent.count = 1
""",
    "test_shop.py": """\
import sys, types
import pytest
from app import shop

@pytest.fixture(scope="session")
def namespace():
    return vars(shop)

def test_untouched(namespace):
    shop.keep(False)
    assert shop.price() == 5 and "loud" in dir(shop)
    waiting = [name for name, value in namespace.items() if type(value) is types.LazyImportType]
    assert waiting == ["app", "absent", "loud", "TABLE", "Thing"]

def test_fails_at_first_use():
    shop.absent
""",
}


def test_recording_resolves_no_lazy_import_and_a_failed_one_looks_the_same(project):
    project.write(WATCHED)
    runs = [run("--tb=short").expect(failed={"test_fails_at_first_use"}) for run in (project.plain, project.run)]
    without, under = (re.findall(r"^\S+:\d+: in .*|^E .*", run.text, re.MULTILINE) for run in runs)
    assert any("No module named 'absent'" in line for line in without)
    assert under == without
    assert "fault" not in runs[1].summary


def test_our_own_imports_are_not_put_off_into_a_test(project):
    project.variables["PYTHON_LAZY_IMPORTS"] = "all"
    in_child = f"subprocess.run([sys.executable, '-c', {NONE_WAITS!r}], check=True)"
    body = f"    exec({NONE_WAITS!r}, {{}})\n    {in_child}\n"
    project.write({"test_a.py": f"import subprocess, sys\ndef test_a():\n{body}"})
    project.run("--assert=plain").expect(ran={"test_a"})


def test_tests_are_shown_able_to_fail_through_lazy_imports(project):
    project.write(
        {"app/__init__.py": "lazy from .tax import RATES, food\n", "test_app.py": "def test_a():\n    pass\n"}
    )
    project.write({"app/tax.py": "RATES = frozendict(tea=5)\ndef food():\n    return 4\n"})
    project.adopt().start(criteria=2)
    project.edit("app/tax.py", "return 4", "return sum([*row for row in [[2], [5]]])")
    project.append("test_app.py", "import app\ndef test_food():\n    assert app.food() == 7\n")
    project.append("test_app.py", "def test_rates():\n    assert app.RATES['tea'] == 5\n")
    project.run().expect()
    project.close("test_app.py::test_food", "test_app.py::test_rates").closed("baseline", "sabotage")


def test_a_frozen_table_is_altered_into_another():
    table = builtins.frozendict(a=1)
    assert [(type(one), one) for one in (spoil(table), hollow(table))] == [(type(table), {"a": 3}), (type(table), {})]


def test_the_import_graph_has_lazy_imports(tmp_path):
    files = {"app/__init__.py": "", "app/tax.py": NEW_SYNTAX, "app/cart.py": "lazy from .tax import gather"}
    write(tmp_path, files | {"test_cart.py": "lazy import app.cart", "test_other.py": "import app"})
    reach = Reach(tmp_path, ["app/tax.py"])
    assert (reach.everything, reach.test_files()) == (None, ["test_cart.py"])


def test_coherence_follows_lazy_imports(tmp_path):
    files = {
        "pyproject.toml": '[project]\nname = "shop"\n',
        "shop/__init__.py": "lazy from .tax import gather\nlazy from .tax import gone\nlazy import shop.lost\n",
        "shop/tax.py": NEW_SYNTAX,
        "shop/old.py": "",
        "tests/test_tax.py": "from shop import gather\ndef test_gather():\n    assert gather([], [])\n",
    }
    assert sorted(f"{one.code} {one.place}" for one in examine(write(tmp_path, files)).findings) == [
        "missing-module shop/__init__.py:3",
        "missing-name shop/__init__.py:2",
        "orphan-module shop/old.py:1",
    ]


def test_clones_are_told_apart_in_the_new_syntax(tmp_path):
    others = {"b.py": NEW_SYNTAX.replace("flat", "joined"), "c.py": NEW_SYNTAX.replace("**layer", "layer: layer")}
    found = clones.detect(repository(tmp_path, {"pytest.ini": "", "a.py": NEW_SYNTAX} | others), threshold=5)
    assert [[one.path for one in cluster.members] for cluster in found.clusters] == [["a.py", "b.py"]]


def test_anchors_and_forms_read_the_new_syntax():
    before, after = (f"lazy import a\n{text}".encode() for text in (NEW_SYNTAX, NEW_SYNTAX.replace("!r", "!s")))
    assert changed_places("a.py", before, after) == ["a.py::gather"]
    test = b"def test_a():\n    try:\n        assert gather()\n    except KeyError, %s:\n        pass\n"
    assert Source(before + test % b"OSError").form("test_a") != Source(after + test % b"OSError").form("test_a")
    assert [Source(test % name).checks("test_a") for name in (b"OSError", b"AssertionError")] == [["gather()"], []]


def test_the_ruff_gate_takes_the_new_syntax(adopted):
    adopted.write({"tool.py": f"lazy import json\n{NEW_SYNTAX}class Later: ...\nprint(undefined)\n"})
    assert re.findall(r"tool\.py:\d+: .*", adopted.run().expect(code=1).text) == [
        "tool.py:9: F821 Undefined name `undefined`"
    ]
