"""For each check: its faults, planted, and look-alikes that are fine."""

import pytest

from scratch import commit, repository, write
from tausik.cli.main import run
from tausik.coherence.runner import examine

PROJECT = '[project]\nname = "shop"\nversion = "1.2.0"\n'
SHOP = {
    "pyproject.toml": PROJECT,
    "shop/__init__.py": "",
    "shop/tax.py": "def rate():\n    return 5\n",
    "tests/test_tax.py": "from shop.tax import rate\n\n\ndef test_rate():\n    assert rate() == 5\n",
}
INIT, TESTS = "shop/__init__.py", "tests/test_more.py"
ONE, TWO = "def test_a():\n    assert len('a') == 1\n", "def test_a():\n    assert len('ab') == 2\n"
SAME = ONE.replace("test_a", "test_b")
MADE = "    def __init__(self):\n        self.n = 1\n    def test_n(self):\n        assert self.n\n"
SCRIPT = PROJECT + '[project.scripts]\nshop = "{}"\n'
OLD_PACKAGE = {"shop/old/__init__.py": "from .parts import X\n", "shop/old/parts.py": "X = 1\n"}


def indented(text):
    return "".join(f"    {line}\n" for line in text.splitlines())


FAULTS = {
    "a module": ({INIT: "\nimport shop.gone\n"}, f"block missing-module {INIT}:2"),
    "a relative module": ({INIT: "from .gone import x\n"}, f"block missing-module {INIT}:1"),
    "a name": ({INIT: "def f():\n    from shop.tax import gone\n"}, f"block missing-name {INIT}:2"),
    "a name of a package": ({TESTS: "from shop import gone\n"}, f"block missing-name {TESTS}:1"),
    "a submodule": ({INIT: "from . import tax, gone\n"}, f"block missing-name {INIT}:1"),
    "a name past a star": (
        {INIT: "from .tax import *\n", TESTS: "from shop import rate, gone\n"},
        f"block missing-name {TESTS}:1",
    ),
    "a name under src": (
        {"src/till/__init__.py": "", TESTS: "from till import gone\n"},
        f"block missing-name {TESTS}:1",
    ),
    "a name in a branch": ({INIT: "if X:\n    from .tax import gone\n"}, f"warn missing-name {INIT}:2"),
    "a module that may be compiled": (
        {INIT: "import shop._fast\n", "native/lib.rs": ""},
        f"warn missing-module {INIT}:1",
    ),
    "a name of what may be installed": (
        {"click/__init__.py": "", INIT: "from click import echo\n"},
        f"warn missing-name {INIT}:1",
    ),
    "a script's function": (
        {"pyproject.toml": SCRIPT.format("shop.tax:main")},
        "block broken-entry-point pyproject.toml:5",
    ),
    "a plugin's module": (
        {"pyproject.toml": PROJECT + '[project.entry-points.pytest11]\nshop = "shop.plugin"\n'},
        "block broken-entry-point pyproject.toml:5",
    ),
    "a script's package": (
        {"pyproject.toml": SCRIPT.format("shpo.tax:rate")},
        "warn broken-entry-point pyproject.toml:5",
    ),
    "an orphan": ({"shop/old.py": "X = 1\n", "README.md": "The old way.\n"}, "warn orphan-module shop/old.py:1"),
    "an orphan beside a loader": (
        {"shop/old.py": "X = 1\n", INIT: "def load(name):\n    return import_module(name)\n"},
        "warn orphan-module shop/old.py:1",
    ),
    "a test defined twice": ({TESTS: ONE + TWO}, f"block test-redefined {TESTS}:1"),
    "a method defined twice": ({TESTS: "class TestA:\n" + indented(ONE + TWO)}, f"block test-redefined {TESTS}:2"),
    "a class defined twice": (
        {TESTS: f"class TestA:\n{indented(ONE)}class TestA:\n{indented(TWO)}"},
        f"block test-redefined {TESTS}:1",
    ),
    "twice, with a decorator": ({TESTS: f"@expand\n{ONE}{TWO}"}, f"warn test-redefined {TESTS}:2"),
    "twice, in files that the settings name": (
        {"pytest.ini": "[pytest]\npython_files = check_*.py test_*.py\n", "tests/check_a.py": ONE + TWO},
        "block test-redefined tests/check_a.py:1",
    ),
    "a constructor": ({TESTS: "class TestA:\n" + MADE}, f"block test-class-init {TESTS}:1"),
    "no assertion": ({TESTS: "def test_a():\n    len('a') == 1\n"}, f"warn test-no-assertion {TESTS}:1"),
    "an idle assertion": ({TESTS: "def test_a():\n    assert True\n"}, f"warn test-no-assertion {TESTS}:1"),
    "a copy": ({TESTS: ONE + SAME.replace("'a'", '"a"')}, f"warn test-duplicate {TESTS}:3"),
    "a copy in another file": ({"tests/test_z.py": SHOP["tests/test_tax.py"]}, "warn test-duplicate tests/test_z.py:4"),
    "a link": ({"README.md": "\nSee [the guide](docs/guide.md).\n"}, "block broken-link README.md:2"),
    "a picture in a link": ({"README.md": "[![logo](logo.png)](shop)\n"}, "block broken-link README.md:1"),
    "a reference": ({"README.md": "[guide]: <guide.md> 'Guide'\n"}, "block broken-link README.md:1"),
    "a link in a nested list": ({"README.md": "- a\n\n    - [b](b.md)\n"}, "block broken-link README.md:3"),
    "a link in a site": ({"mkdocs.yml": "", "docs/a.md": "[b](b.md)\n"}, "warn broken-link docs/a.md:1"),
    "an include": ({"README.rst": ".. include:: NOTES.rst\n"}, "warn broken-link README.rst:1"),
    "an anchor": ({"README.md": "[a](a.md#use)\n", "a.md": "# Usage\n"}, "block broken-anchor README.md:1"),
    "an anchor in code": ({"README.md": "[a](#use)\n```\n# use\n```\n"}, "block broken-anchor README.md:1"),
    "a cited module": ({"README.md": "See `shop/vat.py`.\n"}, "warn stale-citation README.md:1"),
    "a cited test": ({"README.rst": "``tests/test_tax.py::test_vat[1]``\n"}, "warn stale-citation README.rst:1"),
    "a version": ({INIT: '__version__ = "1.1.0"\n'}, f"block version-mismatch {INIT}:1"),
    "a pinned version": ({"README.md": "    pip install shop==1.1\n"}, "warn version-mismatch README.md:1"),
    "a name in a namespace package": (
        {"acme/one/__init__.py": "", INIT: "from acme.one import gone\n"},
        f"warn missing-name {INIT}:1",
    ),
    "a name in the namespace of the distribution": (
        {
            "pyproject.toml": PROJECT.replace("shop", "acme-one"),
            "acme/one/__init__.py": "",
            INIT: "from acme.one import x",
        },
        f"block missing-name {INIT}:1",
    ),
    "a name of a test's neighbour": (
        {"tests/aids.py": "", TESTS: "from aids import x\n"},
        f"warn missing-name {TESTS}:1",
    ),
    "a relative name with no package": (
        {"tests/aids.py": "", TESTS: "from .aids import x\n"},
        f"block missing-name {TESTS}:1",
    ),
    **{
        f"a name under the root that {tool} is given": (
            {"lib/till/__init__.py": "", TESTS: "from till import gone\n", path: text},
            f"block missing-name {TESTS}:1",
        )
        for tool, path, text in (
            ("maturin", "pyproject.toml", "[tool.maturin]\npython-source = 'lib'\n"),
            ("pdm", "pyproject.toml", "[tool.pdm.build]\npackage-dir = 'lib'\n"),
            ("uv", "pyproject.toml", "[tool.uv.build-backend]\nmodule-root = 'lib'\n"),
            ("poetry", "pyproject.toml", "[tool.poetry]\npackages = [{include = 'till', from = 'lib'}]\n"),
            ("hatch", "pyproject.toml", "[tool.hatch.build.targets.wheel]\npackages = ['lib/till/']\n"),
            ("setup.py", "setup.py", "setup(package_dir={'': 'lib'})\n"),
            ("setup.cfg", "setup.cfg", "[options]\npackage_dir =\n    =lib\n"),
        )
    },
    "a script with no function": (
        {"pyproject.toml": SCRIPT.format("shop.tax")},
        "block broken-entry-point pyproject.toml:5",
    ),
    "a script's method": (
        {"pyproject.toml": SCRIPT.format("shop:App.main"), INIT: "class App:\n    def run(self): ...\n"},
        "warn broken-entry-point pyproject.toml:5",
    ),
    "a script that starts at src": (
        {"pyproject.toml": SCRIPT.format("src.shop:main"), "src/shop/__init__.py": "def main(): ...\n"},
        "warn broken-entry-point pyproject.toml:5",
    ),
    "an orphan package": (OLD_PACKAGE, "warn orphan-module shop/old/__init__.py:1"),
    "twice, under names that the settings give": (
        {"pytest.ini": "[pytest]\npython_functions = test it_*\n", TESTS: (ONE + TWO).replace("test_", "it_")},
        f"block test-redefined {TESTS}:1",
    ),
    "twice, in Django's file": (
        {"shop/tests.py": "class Prices(TestCase):\n" + indented(ONE + TWO)},
        "block test-redefined shop/tests.py:2",
    ),
    "twice, under a base from elsewhere": (
        {TESTS: "class PriceTests(Base):\n" + indented(ONE + TWO)},
        f"block test-redefined {TESTS}:2",
    ),
    "twice, in a mixin": (
        {TESTS: f"class Common:\n{indented(ONE + TWO)}class TestA(Common): ...\n"},
        f"block test-redefined {TESTS}:2",
    ),
    "an inherited constructor": (
        {TESTS: f"class Base:\n{MADE}class TestA(Base):\n{indented(ONE)}"},
        f"block test-class-init {TESTS}:6",
    ),
    "a dataclass": ({TESTS: "@dataclass\nclass TestA:\n" + indented(ONE)}, f"block test-class-init {TESTS}:2"),
    "a page in a toctree": (
        {"docs/conf.py": "", "docs/index.rst": ".. toctree::\n   :maxdepth: 1\n\n   Use <use>\n"},
        "warn broken-link docs/index.rst:4",
    ),
    "a page in a role": ({"docs/conf.py": "", "docs/a/b.rst": ":doc:`/use`\n"}, "warn broken-link docs/a/b.rst:1"),
    "a page in the navigation": ({"mkdocs.yml": "nav:\n  - Use: use.md\n"}, "warn broken-link mkdocs.yml:2"),
    "a test in a command": (
        {"README.md": "```\npytest tests/test_tax.py::test_vat\n```\n"},
        "warn stale-citation README.md:2",
    ),
    "a module in a command": ({"README.md": "    python -u shop/vat.py\n"}, "warn stale-citation README.md:1"),
    "a version in setup.cfg": ({"setup.cfg": "[metadata]\nversion = 1.1\n"}, "warn version-mismatch setup.cfg:2"),
    "a version of the only package": (
        {"pyproject.toml": PROJECT.replace("shop", "py-store"), INIT: '__version__ = "1.1"\n'},
        f"warn version-mismatch {INIT}:1",
    ),
    "a name beside a decorator that only reads its caller": (
        {
            "shop/aids.py": "def tag(f):\n    return sys._getframe(1).f_globals['__name__']\n",
            INIT: "from .aids import tag\n@tag\nclass Cart: ...\n",
            TESTS: "from shop import CartPy\n",
        },
        f"block missing-name {TESTS}:1",
    ),
    "a status that is only data": (
        {TESTS: "def test_a():\n    Order(status=1)\n"},
        f"warn test-no-assertion {TESTS}:1",
    ),
    "an orphan beside the tests": (
        {"tests/__init__.py": "", "tests/old.py": "X = 1\n"},
        "warn orphan-module tests/old.py:1",
    ),
    "a name in one portion of a namespace": (
        {"acme/one.py": "", "tests/more/acme/two.py": "", INIT: "from acme.one import gone\n"},
        f"warn missing-name {INIT}:1",
    ),
    "a module of a package that only patches the standard library": (
        {INIT: "if 'ipdb' in sys.modules:\n    sys.modules['pdb'] = ipdb\n", TESTS: "import shop.gone\n"},
        f"block missing-module {TESTS}:1",
    ),
}
LOOK_ALIKES = {
    "a guarded import": {INIT: "try:\n    import shop.fast\nexcept ImportError:\n    pass\n"},
    "an import that has to fail": {TESTS: "def test_a():\n    with raises(ImportError):\n        import shop.gone\n"},
    "another's module": {INIT: "import json.gone\nfrom nowhere import gone\n", "json/__init__.py": ""},
    "a dependency's name": {
        "requirements.txt": "Alembic>=1\n",
        "alembic/__init__.py": "",
        INIT: "from alembic import op\n",
    },
    "a namespace package": {"acme/one/__init__.py": "", INIT: "import acme.two\n"},
    "a generated version": {INIT: "from ._version import version\n"},
    "an extension": {INIT: "from ._fast import add\n", "shop/_fast.pyx": ""},
    "a name in a stub": {INIT: "from .tax import Rate\n", "shop/tax.pyi": "Rate = int\n"},
    "a module passed on": {"shop/api.py": "from . import tax\n", TESTS: "from shop.api import tax\n"},
    "a lazy name": {INIT: "def __getattr__(name): ...\n", TESTS: "from shop import lazy\n"},
    "a name from outside": {INIT: "from os.path import *\n", TESTS: "from shop import join\n"},
    "names bound oddly": {
        INIT: "def f():\n    global a\nfor b in (): pass\nwith x as c: pass\nif (d := 1): import e.f\n",
        TESTS: "from shop import a, b, c, d, e, tax, __file__\n",
    },
    "a name that is put there": {"conftest.py": "import shop\nshop.db = 1\n", TESTS: "from shop import db\n"},
    "a module that is put there": {INIT: "import sys\nsys.modules[__name__ + x] = sys\n", TESTS: "import shop.old\n"},
    "a nearer module": {"util.py": "", "tests/util.py": "x = 1\n", TESTS: "from util import x\n"},
    "test data": {"tests/data/bad.py": "import shop.gone\n", "tests/fixtures/test_a.py": ONE + TWO},
    "a script": {"pyproject.toml": SCRIPT.format("shop.tax:rate.call [extra]")},
    "a dependency's script": {"pyproject.toml": SCRIPT.format("a.b:c").replace("\n[", '\ndependencies = ["a"]\n[')},
    "a module that is run": {"shop/tool.py": "if __name__ == '__main__':\n    pass\n", "shop/__main__.py": ""},
    "a module that is named": {
        **dict.fromkeys(["shop/one.py", "shop/two.py", "shop/three.py"], "X = 1\n"),
        INIT: "BACKEND = 'shop.one.X'\n",
        "Makefile": "\tpython -m shop.two\n",
        "README.md": "`shop.three`\n",
    },
    "a module that is discovered": {"shop/kinds/__init__.py": "pkgutil.iter_modules(x)\n", "shop/kinds/a.py": ""},
    "a module under a prefix": {INIT: "import_module(f'shop.kinds.{x}')\n", "shop/kinds/a.py": ""},
    "a folder of plugins": {INIT: "import_module(x)\n", "shop/kinds/a.py": "", "shop/kinds/b.py": ""},
    "a test for each platform": {TESTS: f"if X:\n{indented(ONE)}else:\n{indented(TWO)}"},
    "a test that is kept": {TESTS: f"{ONE}test_first = test_a\n{TWO}"},
    "one name in two classes": {TESTS: f"class TestA:\n{indented(ONE)}class TestB:\n{indented(ONE)}"},
    "unittest's constructor": {TESTS: "class TestA(unittest.TestCase):\n" + MADE},
    "a class that is no test": {TESTS: f"class TestA:\n    __test__ = False\n{MADE}class TestB:\n{MADE}B = TestB()\n"},
    "a class that the settings leave": {
        "tox.ini": "[pytest]\npython_classes = *Suite\n",
        TESTS: "class TestA:\n" + MADE,
    },
    "other ways to assert": {
        TESTS: "def same(a):\n    assert a\ndef test_a():\n    same(1)\ndef test_b(m):\n    m.assert_called()\n"
        "def test_c():\n    with pytest.raises(E):\n        f()\ndef test_d():\n    f()  # does not raise\n"
        "@pytest.mark.mpl_image_compare\ndef test_e():\n    return f()\n@pytest.fixture\ndef test_f():\n    f()\n"
    },
    "a helper in another file": {
        "tests/helpers.py": "def same(a):\n    assert a\n",
        TESTS: "from helpers import same\ndef test_a():\n    same(1)\n",
    },
    "other decorators": {TESTS: f"@pytest.mark.slow\n{ONE}{SAME}"},
    "another function of that name": {"tests/test_z.py": SHOP["tests/test_tax.py"].replace("shop.tax", "vat")},
    "links that hold": {
        "README.md": "[a](shop/) [b](my%20notes.md?raw=1) [c](https://x.invalid/a.md) [d](../../issues) [e](/a.md)\n"
        "[f](shop/tax.py#L2) [g](page) [h](<my notes.md>) [i](#top)\n",
        "my notes.md": "",
    },
    "links in examples": {
        "README.md": "`[a](a.md)` \\[b](b.md) <!-- [c](c.md) -->\n\n    [d](d.md)\n\n````\n```\n[e](e.md)\n````\n",
        "a.rst": "So::\n\n   .. include:: b.rst\n\n.. code-block:: rst\n\n   `c <c.rst>`_\n",
    },
    "anchors that hold": {
        "README.md": "# Use `a<b>` & [c](shop)\nTwice\n---\n## Twice\n## Café {#own}\n<a name='old'></a>\n"
        "[a](#use-ab--c) [b](#twice-1) [c](#caf%C3%A9) [d](#own) [e](README.md#old)\n"
    },
    "a label of Sphinx's": {"docs/conf.py": "", "docs/a.md": "[b](#there)\n", "docs/b.md": "(there)=\n"},
    "citations that hold": {
        "README.md": "`shop/tax.py:2` `tests/test_tax.py::test_rate` `tests/test_money.py::test_a`"
    },
    "a citation in the changelog": {"CHANGELOG.md": "Removed `shop/vat.py`.\n"},
    "a version spelled otherwise": {INIT: '__version__ = "v1.2"\n', "other/__init__.py": '__version__ = "9"\n'},
    "a fallback version": {INIT: 'try:\n    __version__ = f()\nexcept E:\n    __version__ = "0.1"\n'},
    "a version that setup.cfg looks up": {"setup.cfg": "[metadata]\nversion = attr: shop.v2\n"},
    "a version of one of two packages": {
        "pyproject.toml": PROJECT.replace("shop", "py-store"),
        **dict.fromkeys([INIT, "till/__init__.py"], '__version__ = "1.1"\n'),
    },
    "a script's inherited method": {
        "pyproject.toml": SCRIPT.format("shop:App.main"),
        INIT: "class App(Base):\n    def run(self): ...\n",
    },
    "a package that is imported": OLD_PACKAGE | {TESTS: "import shop.old\n"},
    "files for a type checker": {"tests/__init__.py": "", "tests/typing/calls.py": "X = 1\n"},
    "a folder that a tool is given": {"shop/samples/calls.py": "X = 1\n", "Makefile": "\tmypy shop/samples\n"},
    "a function in Django's file": {"shop/tests.py": "def test_a():\n    return 1\n"},
    "a dataclass with no constructor": {TESTS: "@dataclass(init=False)\nclass TestA:\n" + indented(ONE)},
    "unittest's constructor, inherited": {TESTS: f"class Base(Other):\n{MADE}class TestA(Base):\n{indented(ONE)}"},
    "a block that is judged": {
        "tests/aids.py": "class Quiet:\n    def __exit__(self, *_):\n        assert not self.heard\n",
        TESTS: "def test_a():\n    with Quiet():\n        f()\ndef test_b():\n    with AssertPrints('a'):\n        f()",
    },
    "pages that Sphinx has": {
        **dict.fromkeys(["docs/conf.py", "docs/use.md"], ""),
        "docs/index.rst": ".. toctree::\n\n   self\n   use\n   made/api\n   parts/*\n\nword\n\n:doc:`python:os`\n",
    },
    "pages that MkDocs has": {
        "mkdocs.yml": "docs_dir: site\nnav:\n  - Use: 'use.md'\n  - https://x.invalid/a.md\nexclude:\n  - b.md\n",
        "site/use.md": "",
    },
    "commands that hold": {"README.md": "    pytest tests/test_tax.py::test_rate\n    python app/run.py\n"},
    "a name that a decorator binds": {
        "shop/aids.py": "def twin(f):\n    sys._getframe(1).f_globals[f.__name__ + 'Py'] = f\n",
        INIT: "from .aids import twin\n@twin\nclass Cart: ...\n",
        TESTS: "from shop import CartPy\n",
    },
    "a module that a pattern finds": {
        "shop/rules/__init__.py": "def load(folder):\n    return [import_module(f.stem) for f in folder.glob('*.py')]",
        "shop/rules/a.py": "",
        INIT: "from . import rules\n",
    },
    "an old name that is kept": {"shop/old.py": "def __getattr__(name): ...\n"},
    "a package that tests scan": {"tests/__init__.py": "", "tests/apps/one/views.py": "X = 1\n"},
    "a call that is told the outcome": {
        TESTS: "def test_a():\n    app.get('/', status=404)\ndef test_b():\n    run('a', expected_code=2)\n"
    },
    "a file of a tutorial's step": {"docs/step/__init__.py": "", "docs/a.md": "Delete `step/old.py`.\n"},
}


def found(root):
    return [f"{one.severity} {one.code} {one.place}" for one in examine(root).findings]


@pytest.mark.parametrize(("files", "expected"), FAULTS.values(), ids=FAULTS)
def test_a_planted_fault_is_found(tmp_path, files, expected):
    assert found(write(tmp_path, SHOP | files)) == [expected]


@pytest.mark.parametrize("files", LOOK_ALIKES.values(), ids=LOOK_ALIKES)
def test_a_look_alike_is_fine(tmp_path, files):
    examination = examine(write(tmp_path, SHOP | files))
    assert examination.findings == []
    assert not any("parse" in note for note in examination.not_examined)


@pytest.mark.parametrize("save", [lambda text: f"\ufeff{text}", lambda text: text.replace("\n", "\r\n")])
def test_a_byte_order_mark_and_line_ends_change_nothing(tmp_path, save):
    names = ("a module", "a script's function", "a test defined twice", "an anchor", "a cited test")
    names += ("a page in a toctree", "a page in the navigation", "a version in setup.cfg")
    files = SHOP | {path: text for name in names for path, text in FAULTS[name][0].items()}
    write(tmp_path, {path: save(text) for path, text in files.items()})
    assert sorted(found(tmp_path)) == sorted(FAULTS[name][1] for name in names)


def test_what_git_ignores_may_be_built(tmp_path):
    files = {INIT: "from . import built\nimport shop.built\n", "README.md": "[a](out/a.md) `shop/built.py`\n"}
    assert len(found(repository(tmp_path, SHOP | files))) == 4
    assert found(write(tmp_path, {".gitignore": "built.py\nout/\n"})) == []


def test_history_tells_what_is_gone_from_an_example(tmp_path):
    files = {"README.md": "`tools/run.sh`, as in `tools/yours.sh`\n", INIT: "import helping, uninstalled\n"}
    assert found(repository(tmp_path, SHOP | files)) == []
    commit(write(tmp_path, {"tools/run.sh": "", "helping.py": ""}))
    for name in ("tools/run.sh", "helping.py"):
        (tmp_path / name).unlink()
    commit(tmp_path)
    assert found(tmp_path) == ["warn stale-citation README.md:1", f"warn missing-module {INIT}:1"]


def test_history_tells_a_link_from_the_root_from_an_address(tmp_path):
    repository(tmp_path, SHOP | {"README.md": "[a](/notes.md)\n[b](/api/schema.json)\n", "notes.md": ""})
    assert found(tmp_path) == []
    (tmp_path / "notes.md").unlink()
    commit(tmp_path)
    assert found(tmp_path) == ["block broken-link README.md:1"]


def test_a_release_without_its_tests_does_not_show_what_is_used(tmp_path):
    assert found(write(tmp_path, SHOP | {"PKG-INFO": "", "shop/old.py": ""})) == ["warn orphan-module shop/old.py:1"]
    (tmp_path / "tests/test_tax.py").unlink()
    assert found(tmp_path) == []
    assert any("leaves out the tests" in note for note in examine(tmp_path).not_examined)


def test_memory_is_found_once_its_code_is_gone(adopted, monkeypatch):
    monkeypatch.chdir(adopted.root)
    assert run(["memory", "add", "gotcha", "Food", "It is taxed less", "--about", "shop/tax.py::food"]) == 0
    assert run(["decide", "Ship flat", "--about", "shop/shipping.py"]) == 0
    adopted.rewrite("shop/tax.py", 5)
    assert found(adopted.root) == []
    for name in ("shop/tax.py", "tests/test_tax.py"):
        adopted.edit(name, "food", "meals")
    adopted.git("rm", "shop/shipping.py", "tests/test_shipping.py")
    assert found(adopted.root) == ["warn anchor-gone shop/shipping.py:1", "warn anchor-gone shop/tax.py:1"]
    assert run(["decide", "Do not ship", "--supersedes", "1", "--because", "it is over"]) == 0
    assert run(["memory", "edit", "1", "--about", "shop/tax.py::meals"]) == 0
    assert found(adopted.root) == []


def test_decisions_contradict_only_while_both_are_in_force(adopted, monkeypatch):
    monkeypatch.chdir(adopted.root)
    for text in ("Round up", "Truncate every total"):
        assert run(["decide", text]) == 0
    for ends in (["1", "decision", "2"], ["2", "decision", "1"]):
        assert run(["memory", "link", "decision", *ends, "contradicts"]) == 0
    (finding,) = examine(adopted.root).findings
    assert finding.code == "decisions-contradict"
    assert run(finding.fix.split("`")[1].split()[1:]) == 0
    assert found(adopted.root) == []
