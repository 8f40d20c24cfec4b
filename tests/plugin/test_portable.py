"""The cache in another place."""

import os
import random
import shutil
import site
import sys
import sysconfig
import venv
from contextlib import closing
from pathlib import Path

import pytest

from scratch import write
from tausik.selection import plain
from tausik.selection.index import Index
from tausik.selection.places import Places

WORLDLY = """
import os, pathlib, subprocess, sys
import library

def test_library():
    assert library.answer() == 42
    assert pathlib.Path(sys.prefix, "bin/tool").read_text()

def test_world():
    assert os.environ["SECRET"]
    assert pathlib.Path(__file__).resolve().exists() and pathlib.Path(sys.executable).resolve()
    assert not pathlib.Path("~/.shoprc").expanduser().exists()
    assert pathlib.Path("../beside.txt").read_text() == "beside"
    subprocess.run(["git", "--version"], check=True)

def test_child():
    subprocess.run([sys.executable, "-c", "import library, shop.tax; assert shop.tax.other()"], check=True)
"""


def settle(project, folder):
    """Gives the project an environment and a HOME in `folder`, as an installer would that ran there."""
    venv.create(folder / "env", symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", {"base": folder / "env", "platbase": folder / "env"})
    borrowed = "".join(f"import site; site.addsitedir({one!r})\n" for one in site.getsitepackages())
    record = f"library.py,sha256=x,1\n../../../bin/tool,sha256={folder.name},1\n_shop.pth,sha256={folder.name},1\n"
    files = {"borrowed.pth": borrowed, "_shop.pth": f"{project.root}\n", "library-1.dist-info/RECORD": record}
    write(Path(paths["purelib"]), files | {"library.py": "def answer():\n    return 42\n"})
    write(folder, {"beside.txt": "beside"})
    project.python = shutil.which("python", path=paths["scripts"])
    script = write(folder / "env/bin", {"tool": f"#!{project.python}\nprint('tool')\n"}) / "tool"
    script.chmod(0o755)
    project.variables |= {"HOME": str(folder / "home"), "PWD": str(project.root), "SECRET": "hunter2-hunter2"}
    return Path(paths["purelib"])


def test_in_another_folder_and_environment_it_selects_the_same(shop, tmp_path):
    shop.write({"tests/test_worldly.py": WORLDLY})
    first, second = tmp_path / "first", tmp_path / "deeper/second"
    shop.root = shutil.copytree(shop.root, first / "shop")
    settle(shop, first)
    shop.run().expect()
    (cache,) = (shop.root / ".tausik/cache").iterdir()
    for secret in (first, "hunter2", sys.base_prefix):
        assert os.fsencode(secret) not in cache.read_bytes()
    with closing(Index(shop.root)) as index:  # read as keys, since two bytes turn up among the hashes by chance
        keys = [key for number, _ in index.heads() for key in index.inputs(number)]
    assert "file:../beside.txt" in keys
    assert not [key for key in keys if ":/" in key]
    shop.root = shutil.copytree(shop.root, second / "clone", ignore=shutil.ignore_patterns("__pycache__", "tausik.db*"))
    shutil.rmtree(first)
    packages = settle(shop, second)
    shop.spoil("shop/tax.py", 5)
    assert shop.run().expect(failed={"test_food"}).ran - {"test_world", "test_child"} == {"test_food"}
    write(second, {"beside.txt": "other"})
    shop.run().expect(ran={"test_food", "test_world"}, failed={"test_food", "test_world"})
    write(packages, {"library.py": "def answer():\n    return 420\n"})
    shop.run().expect(failed={"test_food", "test_world", "test_library"})


@pytest.mark.parametrize("kind", ["project", "version"])
def test_a_foreign_cache_costs_a_full_run_and_one_line(recorded, kind):
    if kind == "version":
        (cache,) = (recorded.root / ".tausik/cache").iterdir()
        cache.rename(cache.with_name("index-1.db"))
    else:
        for folder in ("shop", "tests"):
            shutil.rmtree(recorded.root / folder)
    recorded.write({"test_a.py": "def test_a():\n    pass\n"})
    (line,) = recorded.run().expect().said
    assert f"0 reused (the cache is of another {kind}" in line
    recorded.run().expect(ran=())
    assert len(list((recorded.root / ".tausik/cache").iterdir())) == 1


def test_tests_outside_the_root_directory(shop, every_test):
    shop.write({"settings/pytest.ini": "[pytest]\npythonpath = ..\n"})
    options = ("-c", "settings/pytest.ini", "-rA", "tests")
    assert "4 ran" in shop.run(*options).expect().summary
    assert "0 ran, 4 reused" in shop.run(*options).expect().summary
    shop.spoil("shop/tax.py", 5)
    assert shop.run(*options).code == 1


@pytest.mark.skipif(os.name == "nt", reason="the paths are POSIX's")
def test_every_name_leads_back_to_its_path_and_is_not_absolute():
    chance = random.Random(5)

    def path():
        return "/" + "/".join(chance.choices(["a", "b", "ab"], k=chance.randint(1, 4)))

    for _ in range(2000):
        places, file = Places(path(), path(), path(), path(), "/"), path()
        assert places.path(places.name(file)) == file
        assert not places.name(file).startswith("/")


def test_plain_data_comes_back():
    chance = random.Random(6)

    def value(depth):
        leaves = [
            None,
            True,
            chance.random(),
            chance.getrandbits(70),
            chance.randbytes(chance.randrange(3)),
            '\0\udcff"я',
        ]
        inner = [value(depth - 1) for _ in range(chance.randrange(4) * bool(depth))]
        return chance.choice([*leaves, inner, inner, {f"{key}\0": one for key, one in enumerate(inner)}])

    for one in (value(3) for _ in range(300)):
        assert plain.loads(plain.dumps(one)) == one
