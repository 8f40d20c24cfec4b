"""The finer rules of the analysis, each with the edits at its edge. cases/registries.toml has them end to end."""

import ast
import textwrap

import pytest

from tausik.selection import nodes
from tausik.selection.fingerprints import Fingerprints
from tausik.selection.impact import Impact
from tausik.selection.places import Places
from tausik.selection.stored import Generation, pack
from tausik.selection.syntax.module import Module

FOREIGN = dict.fromkeys(["atexit", "functools", "abc", "unittest", "pytest", "sys"], "")


@pytest.fixture
def edit(tmp_path):
    """Analyse one replacement in a file, against a record that is written out by hand."""

    def analyse(files, path, old, new, scopes=None, states=None):
        files = {name: textwrap.dedent(text) for name, text in files.items()}
        assert old in files[path]
        for name, text in (files | {path: files[path].replace(old, new, 1)}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        generation = Generation.empty({})
        generation.inputs.update({nodes.SOURCE + name: name for name in files})
        dotted = {name.removesuffix(".py").removesuffix("/__init__").replace("/", "."): name for name in files}
        generation.modules.update(FOREIGN | dotted)
        generation.scopes.update({nodes.IMPORT + name: b"" for name in files})
        generation.scopes.update({key: pack(map(nodes.node, needs)) for key, needs in (scopes or {}).items()})
        generation.states.update(states or {})
        places = Places(str(tmp_path))
        impact = Impact(places, generation, Fingerprints(places, {}, {}), lambda name: files[name].encode())
        impact.spread([nodes.SOURCE + path])
        return impact

    return analyse


HEAD = "import atexit, functools\nTABLE = {}\nOTHER = make()\ndef listed():\n    return list(TABLE)\n"
FILLS = "    TABLE[f.__name__] = f\n"
FOLLOWED = {
    "fills": f"def deco(f):\n{FILLS}    return f",
    "refuses": f"def deco(f):\n    if f.__name__ in TABLE:\n        raise KeyError\n{FILLS}    return f",
    "helper": f"def deco(f):\n    put(f)\n    return f\ndef put(f):\n{FILLS}",
    "wraps": f"def deco(f):\n{FILLS}    @functools.wraps(f)\n    def inner(x):\n        go(f(x))\n    return inner",
    "class": f"class deco:\n    def __init__(self, f):\n        self.f = f\n    {FILLS}",
    "factory": f"def deco(name):\n    def inner(f):\n    {FILLS}        return f\n    return inner",
    "alias": f"def put(f):\n{FILLS}    return f\ndeco = put",
}
NOT_FOLLOWED = {
    "library": "def deco(f):\n    atexit.register(f)",
    "library-in-a-helper": "def deco(f):\n    put(f)\ndef put(f):\n    atexit.register(f)",
    "library-by-partial": "def deco(f):\n    return functools.partial(atexit.register, f)()",
    "library-in-a-branch": "def deco(f):\n    return f\nif OTHER:\n    deco = atexit.register",
    "inner": "def deco(name):\n    def inner(f):\n        atexit.register(f)\n    return inner",
    "inner-with-stars": "def deco(name):\n    def inner(*f):\n        atexit.register(*f)\n    return inner",
    "handed-on": "def deco(n):\n    def g(f):\n        OTHER.add(f)\n    return same(g)\ndef same(f):\n    return f",
    "exports": "__all__ = []\ndef deco(f):\n    __all__.append(f.__name__)",
    "runs-it": "def deco(f):\n    f()",
    "unknown-object": "def deco(f):\n    OTHER.add(f)",
    "inside-the-table": "def deco(f):\n    inside = TABLE.get('a')\n    inside.append(f)",
    "numbers-it": f"def deco(f):\n    f.number = len(TABLE)\n{FILLS}",
    "first-wins": f"def deco(f):\n    if f.__name__ in TABLE:\n        return None\n{FILLS}    return f",
    "global": "def deco(f):\n    global LAST\n    LAST = f",
    "default": "def deco(f, seen=[]):\n    return f",
    "from-a-table": "def deco(name):\n    return TABLE.get(name)",
    "class-attribute": "class deco:\n    all = []\n    def __init__(self, f):\n        self.all.append(f)",
    "call": "class deco:\n    def __call__(self, f):\n        atexit.register(f)",
    "bound-method": "class Box:\n    def put(self, f):\n        OTHER.add(f)\ndef deco(name):\n    return Box().put",
}


def decorate(edit, decorator, use="@deco"):
    files = {"tools.py": HEAD + decorator, "uses.py": "from tools import OTHER, deco\n# here\n"}
    return edit(files, "uses.py", "# here", f"{use}\ndef added():\n    pass").marks


@pytest.mark.parametrize("decorator", FOLLOWED.values(), ids=FOLLOWED)
def test_a_decorator_that_only_fills_a_table_reaches_its_readers(edit, decorator):
    marks = decorate(edit, decorator)
    assert "code:tools.py::listed" in marks
    assert "import:uses.py" not in marks
    assert [key for key, _ in marks.causes.values() if key.startswith("code:tools.py::deco.")] == []


@pytest.mark.parametrize("decorator", NOT_FOLLOWED.values(), ids=NOT_FOLLOWED)
def test_any_other_decorator_reaches_every_importer(edit, decorator):
    assert "import:uses.py" in decorate(edit, decorator)


@pytest.mark.parametrize(("argument", "is_followed"), [("float('inf')", True), ("OTHER", False)])
def test_a_decorator_may_be_handed_the_place_to_register_in(edit, argument, is_followed):
    decorator = "def deco(on):\n    on.last = 1\n    def inner(f):\n        return f\n    return inner"
    assert ("import:uses.py" not in decorate(edit, decorator, f"@deco({argument})")) == is_followed


def test_a_removed_definition_is_read_with_the_imports_that_it_had(edit):
    used = "from tools import loud as deco\n@deco\ndef gone():\n    pass\n"
    tools = "import atexit\ndef loud(f):\n    atexit.register(f)\ndef quiet(f):\n    return f\n"
    impact = edit({"tools.py": tools, "uses.py": used}, "uses.py", used, "from tools import quiet as deco\n")
    assert "import:uses.py" in impact.marks


def test_a_new_entry_may_clash_with_that_of_another_module(edit):
    files = {"tools.py": HEAD + FOLLOWED["refuses"], "uses.py": "from tools import deco\n# here\n", "other.py": ""}
    scopes = {"import:other.py": ["code:tools.py::deco"]}
    assert "other.py" in edit(files, "uses.py", "# here", "@deco\ndef added():\n    pass", scopes).doubts


@pytest.mark.parametrize(
    ("base", "is_followed"),
    [
        ("class Base(ValueError): pass", True),
        ("class Top(abc.ABC): pass\nclass Base(Top): pass", True),
        ("class Top:\n    def __init_subclass__(cls): pass\nclass Base(Top): pass", False),
        ("class Base(metaclass=Meta): pass", False),
        ("class Base(unittest.TestCase): pass", False),
        ("@hooked\nclass Base: pass", False),
        ("Base = make()", False),
    ],
)
def test_a_new_subclass(edit, base, is_followed):
    users = "def hands():\n    scan(Base)\ndef tests(x):\n    return isinstance(x, Base)\n"
    files = {"bases.py": f"import abc, unittest\n{base}\n{users}", "uses.py": "from bases import Base\n# here\n"}
    marks = edit(files, "uses.py", "# here", "class Added(Base): pass").marks
    assert ("import:uses.py" not in marks) == is_followed
    assert "code:bases.py::tests" not in marks
    assert "code:bases.py::hands" in marks or not is_followed


@pytest.mark.parametrize(
    ("package", "check", "is_spared"),
    [
        ("from . import table\nSEEN = table.check()\nfrom . import sums", "return 'a' in TABLE", True),
        ("from . import table, sums\nSEEN = table.check()", "return 'a' in TABLE", False),
        ("from . import table, both\nSEEN = table.check()\nfrom . import sums", "return 'a' in TABLE", False),
        ("from . import table\nSEEN = table.check()\nfrom . import sums", "return TABLE", False),
        ("from . import table\nSEEN = table.check()\nfrom . import sums", "return TABLE.keys()", False),
        ("from . import table\nSEEN = table.check()\nfrom . import sums", "from . import sums; 'a' in TABLE", False),
    ],
)
def test_what_a_package_did_before_the_edited_module_was_loaded(edit, package, check, is_spared):
    files = {
        "app/__init__.py": package,
        "app/table.py": f"TABLE = {{}}\n{FOLLOWED['fills']}\ndef check():\n    {check}",
        "app/both.py": "from . import sums",
        "app/sums.py": "from .table import deco\n# here\n",
    }
    imported = [f"import:app/{name}.py" for name in ("table", "both", "sums") if name in package]
    scopes = {
        "import:app/__init__.py": [*imported, "code:app/table.py::check"],
        "import:app/both.py": ["import:app/sums.py"],
    }
    marks = edit(files, "app/sums.py", "# here", "@deco\ndef added():\n    pass", scopes).marks
    assert "code:app/table.py::check" in marks
    assert ("name:app/__init__.py::SEEN" not in marks) == is_spared


@pytest.mark.parametrize(
    ("star", "is_reached"),
    [
        ("from .tools import *", False),
        ("from b.tools import *", False),
        ("from ..a.tools import *", True),
        ("from tools import *", True),
    ],
)
def test_a_star_import_of_a_namesake(edit, star, is_reached):
    files = {"a/tools.py": "SIZE = 1\n", "b/tools.py": "", "b/uses.py": star}
    assert ("name:b/uses.py::SIZE" in edit(files, "a/tools.py", "1", "2").marks) == is_reached


@pytest.mark.parametrize(
    ("imports", "value", "is_reached"),
    [
        ("from app import cli", "cli", True),
        ("import app.cli", "app.cli", True),
        ("import both", "both.cli", True),
        ("from kinds import Holder", "Holder.cli", True),
        ("from app import cli", "cli.cli", False),
        ("from app.cli import cli", "cli", False),
        ("from kinds import Kind", "Kind.cli", False),
    ],
)
def test_a_value_that_is_named_like_a_module(edit, imports, value, is_reached):
    files = {
        "app/__init__.py": "",
        "both/__init__.py": "def cli(): pass",
        "both/cli.py": "",
        "app/cli.py": "def cli(): pass\n# here\n",
        "kinds.py": "class Kind:\n    cli = 1\nclass Holder:\n    from app import cli",
        "uses.py": f"{imports}\ndef use():\n    return show({value})\n",
    }
    assert ("code:uses.py::use" in edit(files, "app/cli.py", "# here", "def _new(): pass").marks) == is_reached


def test_an_unused_standard_import_is_seen_only_by_a_fresh_interpreter(edit):
    marks = edit({"app.py": "# here\n"}, "app.py", "# here", "import ast as _tree").marks
    assert "surface:" in marks
    assert "surface:app.py" not in marks


@pytest.mark.parametrize(
    ("block", "is_followed"),
    [
        ("if FAST:\n    try:\n        TYPES.update({2: 2})\n    except KeyError:\n        pass", True),
        ("if FAST:\n    TYPES.update({2: 2})\n    publish(TYPES)", False),
        ("if configure(TYPES):\n    TYPES.update({2: 2})", False),
    ],
)
def test_a_table_that_is_completed_under_a_condition(edit, block, is_followed):
    marks = edit({"app.py": f"TYPES = {{1: 1}}\n{block}\n"}, "app.py", "1: 1", "1: 3").marks
    assert ("import:app.py" not in marks) == is_followed


@pytest.mark.parametrize(("argument", "is_reached"), [("", False), ("SIZES", True)])
def test_the_other_marks_of_a_test_make_their_arguments_as_before(edit, argument, is_reached):
    files = {
        "app.py": "class Box:\n    def fill(self, x): self.held = x\n    def look(self): return self.held",
        "uses.py": f"SIZES = [1]\n@mark.a(SIZES)\n@mark.b(box.fill({argument}))\ndef test(): pass",
    }
    marks = edit(files, "uses.py", "[1]", "[2]", states={"keeper:app.py::Box.fill": [".held"]}).marks
    assert ("code:app.py::Box.look" in marks) == is_reached


@pytest.mark.parametrize(
    ("other", "units", "is_followed"),
    [
        (["import:app/units.py"], "METRE = 1", True),
        (["import:app/units.py"], "import atexit\natexit.register(print)", False),
        ([], "METRE = 1", False),
    ],
)
def test_a_dropped_import_of_a_module_that_the_package_loads_anyway(edit, other, units, is_followed):
    files = {"app/__init__.py": "", "app/sums.py": "from . import units\n", "app/units.py": units}
    scopes = {"import:app/__init__.py": ["import:app/sums.py", *other], "import:app/sums.py": ["import:app/units.py"]}
    marks = edit(files, "app/sums.py", "from . import units", "", scopes).marks
    assert ("import:app/sums.py" not in marks) == is_followed


@pytest.mark.parametrize("body", ["atexit.register(print)", "def __subclasshook__(cls, other): pass"])
def test_a_new_subclass_whose_body_acts_on_others(edit, body):
    files = {"app.py": "import abc, atexit\nclass Base(abc.ABC): pass\n# here\n"}
    assert "import:app.py" in edit(files, "app.py", "# here", f"class Added(Base):\n    {body}").marks


def test_statements_that_share_a_line_are_all_found():
    module = Module(b"a = 1\nb = (1,\n 2); c = 3; d = (4,\n 5)\ne = 6\n")
    found = [[ast.unparse(statement)[0] for statement, *_ in module.at([line])] for line in range(1, 7)]
    assert found == [["a"], ["b"], ["b", "c", "d"], ["d"], ["e"], []]
