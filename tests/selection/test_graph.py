import pytest

from scratch import write
from tausik.selection.graph import ImportGraph, python_files

APP = {"app/__init__.py": "", "app/tax.py": "RATE = 1"}


def depends(root, files, changed="app/tax.py", user="user.py"):
    graph = ImportGraph(write(root, files), extra=[changed])
    assert graph.unparsed == []
    return user in graph.dependents([changed])


@pytest.mark.parametrize(
    "source",
    [
        "import app.tax",
        "import app.tax as tax",
        "from app import tax",
        "from app import *",
        "from app.tax import RATE",
        "def later():\n    from app.tax import RATE",
        "import app\napp.tax.RATE",
        "import tax  # after app/ was put on sys.path",
        "mock.patch('app.tax.RATE')",
        "serve('app.tax:main', port=1)",
        "mock.patch(f'app.{name}.RATE')",
        "importlib.import_module('app.tax')",
        "exec('from app import (cart,\\n tax)')",
        "'''\n>>> from app.tax import RATE\n'''",
        "runpy.run_path('app/tax.py')",
        "pytest_plugins = ['app.tax']",
        "PATTERN = '\\d'\nimport app.tax",
    ],
)
def test_a_mention_makes_an_edge_to_that_module_alone(tmp_path, source):
    assert depends(tmp_path, {**APP, "user.py": source})
    assert not depends(tmp_path, {"other.py": ""}, changed="other.py")


@pytest.mark.parametrize(
    "source",
    [
        "importlib.import_module(name)",
        "from importlib import import_module as load\nload(name)",
        "import importlib\nmodules = map(importlib.import_module, names)",
        "importlib.import_module('.tax', package)",
        "__import__(name)",
        "exec(text)",
        "runpy.run_module(name)",
        "importlib.util.spec_from_file_location('x', path)",
        "from pkgutil import walk_packages\nwalk_packages(path)",
        "import subprocess as sp\nsp.run(command)",
        "from subprocess import *",
        "from os import system\nsystem('make')",
        "concurrent.futures.ProcessPoolExecutor()",
        "def test_plugin(pytester): pass",
        "INSTALLED_APPS = ['shop']",
        "Path().rglob('*.py')",
    ],
)
def test_a_module_that_may_load_anything_depends_on_everything(tmp_path, source):
    assert depends(tmp_path, {**APP, "loader.py": source, "user.py": "import loader"})


@pytest.mark.parametrize(
    "source",
    [
        "import app",
        "from app import cart",
        "import taxes",
        "label = 'tax'",
        "model.eval()",
        "import platform\nplatform.system()",
    ],
)
def test_other_mentions_make_no_edge(tmp_path, source):
    assert not depends(tmp_path, {**APP, "user.py": source})


@pytest.mark.parametrize(
    ("user", "source", "changed"),
    [
        ("app/cart.py", "from . import tax", "app/tax.py"),
        ("app/cart.py", "from .tax import RATE", "app/tax.py"),
        ("app/web/views.py", "from ..tax import RATE", "app/tax.py"),
        ("app/web/views.py", "", "app/__init__.py"),
        ("user.py", "import app.tax", "app/__init__.py"),
        ("user.py", "import shop.money", "src/shop/money.py"),
        ("user.py", "from company.billing import invoice", "libs/billing/company/billing/invoice.py"),
        ("one/company/a.py", "from . import b", "two/company/b.py"),
        ("tests/test_x.py", "import helpers", "tests/helpers.py"),
        ("user.py", "import json", "json.py"),
        ("user.py", "load_settings('production')", "production.py"),
    ],
)
def test_layouts(tmp_path, user, source, changed):
    files = {**APP, user: source, changed: ""}
    assert depends(tmp_path, files, changed, user)
    (tmp_path / changed).unlink()
    assert depends(tmp_path, {}, changed, user), "a deleted module still has its importers"


def test_the_root_can_itself_be_the_package(tmp_path):
    assert depends(tmp_path / "shop", {"__init__.py": "", "tax.py": "", "user.py": "import shop.tax"}, "tax.py")


def test_a_submodule_does_not_pass_for_the_standard_library(tmp_path):
    assert not depends(tmp_path, {**APP, "app/json.py": "", "user.py": "import json"}, "app/json.py")


def test_links_are_followed_but_not_in_circles(tmp_path):
    write(tmp_path, APP)
    (tmp_path / "alias").symlink_to(tmp_path / "app", target_is_directory=True)
    (tmp_path / "app/loop").symlink_to(tmp_path, target_is_directory=True)
    assert depends(tmp_path, {"user.py": "import alias.tax"})


def test_environments_and_hidden_folders_are_no_part_of_the_project(tmp_path):
    write(tmp_path, {"a.py": "", "env/pyvenv.cfg": "", "env/b.py": "", ".tox/c.py": "", "node_modules/d.py": ""})
    assert list(python_files(tmp_path)) == ["a.py"]


def test_a_long_cycle_of_imports_is_followed_to_the_end(tmp_path):
    write(tmp_path, {f"m{number}.py": f"import m{(number + 1) % 2000}" for number in range(2000)})
    assert len(ImportGraph(tmp_path).dependents(["m0.py"])) == 2000
