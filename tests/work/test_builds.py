"""Projects whose tests run on something made from the source: an installed copy, or a compiled extension."""

import json
import os
import shutil
import subprocess
import sysconfig

import pytest

from projects import SHOP
from scratch import write
from tausik.gates.api import Change
from tausik.git.content import Content
from tausik.proof.builds import outdated
from tausik.proof.installed import installed_copies

FEE = "tests/test_shipping.py::test_fee"
EXTENSION = """\
#include <Python.h>
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "fast"};
PyMODINIT_FUNC PyInit_fast(void) {
    PyObject *made = PyModule_Create(&module);
    PyModule_AddIntConstant(made, "RATE", 5);
    return made;
}
"""


def install(root, site, origin=None, source="src", name="shop"):
    """What pip leaves, with a module that the build made."""
    shutil.rmtree(site / "shop", ignore_errors=True)
    shutil.copytree(root / source / "shop", site / "shop")
    write(site, {"shop/_built.py": ""})
    record = "".join(f"shop/{file.name},,\n" for file in (site / "shop").iterdir())
    metadata = {"RECORD": record, "METADATA": f"Name: {name}\nVersion: 1\n"}
    metadata |= {"direct_url.json": json.dumps(origin)} if origin else {}
    write(site / f"{name}-1.dist-info", metadata)


@pytest.fixture
def copied(project, tmp_path):
    """The shop as tox installs it, and a function that installs it again."""
    project.write({f"src/{path}" if path.startswith("shop") else path: text for path, text in SHOP.items()})
    project.write({"src/shop/__init__.py": "from shop import _built\n"})
    site = tmp_path / "site-packages"
    project.variables["PYTHONPATH"] = str(site)
    project.install = lambda: install(project.root, site, {"url": (project.root / ".tox/shop-1.tar.gz").as_uri()})
    project.install()
    project.adopt().start()
    return project


def test_an_old_copy_proves_nothing_and_a_new_one_excuses_nothing(copied):
    copied.spoil("src/shop/tax.py", 5)
    assert "src/shop/tax.py is not as it is here" in copied.run().expect().text
    copied.close_by_hand().refused("not-proven", naming="pip install -e")
    copied.install()
    copied.close_by_hand().refused("tests-red", naming="test_food")


def test_a_fresh_copy_is_proven_and_sabotaged_as_its_source(copied):
    copied.rewrite("src/shop/shipping.py", 499)
    copied.install()
    assert copied.close(FEE).closed("sabotage").answer["warnings"] == []


@pytest.mark.parametrize(
    ("origin", "name", "source", "is_copy"),
    [
        ({"url": "ROOT"}, "other", "packages/shop/src", True),
        (None, "the_shop", ".", True),
        ({"url": "ROOT", "dir_info": {"editable": True}}, "the_shop", "src", False),
        ({"url": "ROOT-two"}, "other", "src", False),
        (None, "other", "src", False),
        ({"url": "ROOT"}, "other", "build/lib", False),
    ],
)
def test_which_installs_are_copies(project, tmp_path, monkeypatch, origin, name, source, is_copy):
    project.write({f"{source}/{path}": text for path, text in SHOP.items()})
    project.write({"pyproject.toml": "[project]\nname = 'The-Shop'\n"})
    project.git("init")
    site = tmp_path / "site-packages"
    origin = origin and origin | {"url": origin["url"].replace("ROOT", project.root.as_uri())}
    install(project.root, site, origin, source, name)
    monkeypatch.syspath_prepend(site)
    expected = str(project.root / source / "shop/tax.py") if is_copy else None
    assert installed_copies(project.root).get(str(site / "shop/tax.py")) == expected


@pytest.mark.parametrize(("changed", "reasons"), [("rates.proto", ["tests-red"]), ("notes.txt", [])])
def test_a_file_generated_from_the_change_excuses_no_failure(shop, changed, reasons):
    test = "import rates_pb2\n\n\ndef test_rate():\n    assert rates_pb2.RATE == 5\n"
    shop.write({"rates.proto": "5", "rates_pb2.py": "RATE = 6\n", "test_rates.py": test, ".gitignore": "*_pb2.py\n"})
    shop.adopt().start()
    shop.write({changed: "6"})
    shop.close_by_hand().refused(*reasons, naming="before rates.proto changed" if reasons else "")


class Library:
    """A project whose tests loaded lib.so, which is built from lib.c."""

    def __init__(self, root):
        self.root, self.binary, self.files = root, root / "lib.so", {}

    def write(self, text):
        (self.root / "lib.c").write_text(text)
        self.files["lib.c"] = f"100644 {text}"
        # The file system's clock may be too coarse to tell this from the build before it.
        later = self.binary.stat().st_ctime_ns + 1 if self.binary.exists() else 1
        os.utime(self.root / "lib.c", ns=(later, later))

    def build(self):
        self.binary.write_text("")
        later = (self.root / "lib.c").stat().st_mtime_ns + 1
        os.utime(self.binary, ns=(later, later))

    def objection(self):
        """Nothing differs from the baseline, as after a pull or an undo."""
        content = Content(self.root, dict(self.files))
        return outdated(Change(content, content, []), [str(self.binary)], {})


@pytest.fixture
def library(tmp_path):
    made = Library(tmp_path)
    made.write("one")
    made.build()
    return made


@pytest.mark.parametrize("has_run", [True, False])
def test_a_pull_outdates_a_build(library, has_run):
    assert not (has_run and library.objection())
    library.write("two")
    assert library.objection().startswith("lib.c was changed after lib.so was built")
    library.build()
    assert library.objection() is None


def test_a_source_that_is_put_back_needs_no_build(library):
    assert library.objection() is None
    library.write("two")
    assert library.objection()
    library.write("one")
    assert library.objection() is None


def test_a_build_that_was_unpacked_after_the_checkout_holds(library):
    os.utime(library.root / "lib.c", (2, 2))
    os.utime(library.binary, (1, 1))
    assert library.objection() is None


def test_a_tracked_build_holds_whichever_file_git_wrote_first(library):
    library.files["lib.so"] = "100644 built"
    library.write("one")
    assert library.objection() is None


@pytest.mark.parametrize("text", ["", "[1]", '{"lib.so": 1}'])
def test_damaged_notes_of_builds_leave_the_times_to_judge(library, text):
    write(library.root, {".tausik/cache/builds.json": text})
    library.write("two")
    assert library.objection()


@pytest.mark.skipif(not shutil.which("cc") or os.name == "nt", reason="needs a C compiler")
def test_an_old_build_proves_nothing_and_a_new_one_excuses_nothing(project):
    def build():
        command = ["cc", "-shared", "-fPIC", f"-I{sysconfig.get_path('include')}", "fast.c", "-o", "fast.so"]
        subprocess.run(command, cwd=project.root, check=True)

    test = (
        "import fast\n\n\ndef test_rate():\n    assert fast.RATE == 5\n\n\ndef test_name():\n    assert fast.__name__\n"
    )
    project.write({"fast.c": EXTENSION, "test_fast.py": test, ".gitignore": "*.so\n"})
    build()
    project.adopt().start()
    project.edit("fast.c", "5", "6")
    project.close_by_hand().refused("not-proven", naming="fast.c was changed after fast.so was built")
    build()
    project.close_by_hand().refused("tests-red", naming="test_rate")
    project.edit("fast.c", "6", "2 + 3")
    build()
    assert "proves no content" not in project.run().expect().text
