"""A shop with the hooks installed, driven by real `git commit` from a shell with no environment activated."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from projects import SHOP, Project

_NOT_A_SHELLS = ("VIRTUAL_ENV", "PRE_COMMIT", "PREK_", "XDG_", "TAUSIK_S", "GITHUB_", "SKIP")
# Tells when pytest starts, and which tests it runs.
WITNESS = """
import os

def tell(word):
    with open(os.environ["WITNESS"], "a") as log:
        log.write(word + "\\n")

def pytest_sessionstart():
    tell("pytest")

def pytest_runtest_call(item):
    tell(item.name)
"""


class Commit:
    def __init__(self, process, witnessed):
        self.code, self.text = process.returncode, process.stdout + process.stderr
        self.starts, self.ran = witnessed.count("pytest"), set(witnessed) - {"pytest"}

    def passed(self, *, ran=None):
        """With `ran=()`, no pytest may have started."""
        __tracebackhide__ = True
        assert self.code == 0
        assert ran is None or (self.ran == set(ran) and bool(self.starts) == bool(ran))
        return self

    def refused(self, *words):
        __tracebackhide__ = True
        assert self.code == 1
        assert [word for word in words if word not in self.text] == []
        return self


class Hooked(Project):
    def __init__(self, root, home):
        super().__init__(root)
        self.witness = home / "witness"
        self.witness.touch()
        own = Path(sys.executable).parent
        folders = (
            folder for folder in os.get_exec_path() if not Path(folder, "tausik").exists() and Path(folder) != own
        )
        self.variables = {name: value for name, value in self.variables.items() if not name.startswith(_NOT_A_SHELLS)}
        self.variables |= {"HOME": str(home), "PATH": os.pathsep.join(folders), "WITNESS": f"{root}/../witness"}
        self.variables |= {f"GIT_{who}_{what}": "test" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}

    def shell(self, *command, **variables):
        self.witness.write_text("")
        environment = self.variables | variables
        done = subprocess.run(command, cwd=self.root, env=environment, capture_output=True, text=True, timeout=300)
        print("$", *command, f"\n{done.stdout}{done.stderr}[exit {done.returncode}]\n")  # shown if the test fails
        return Commit(done, self.witness.read_text().split())

    def try_commit(self, *arguments, **variables):
        return self.shell("git", "commit", "-m", "work", *arguments, **variables)

    def unhooked(self, *arguments):
        return self.git("-c", "core.hooksPath=none", *arguments)

    def commit(self):
        """Past the hooks."""
        self.git("add", "-A")
        self.unhooked("commit", "-m", "work")

    def message(self):
        return self.git("log", "-1", "--format=%B").strip()

    def use_prek(self):
        kinds = [f"--hook-type={name}" for name in ("pre-commit", "pre-merge-commit", "commit-msg")]
        self.shell(Path(sys.executable).with_name("prek"), "install", "--overwrite", *kinds).passed()

    def add_books(self):
        """A change with a test that has been seen red."""
        self.write({"shop/books.py": "def rate():\n    return 1\n"})
        self.write(
            {"tests/test_books.py": "from shop.books import rate\n\n\ndef test_books():\n    assert rate() == 0\n"}
        )
        self.run().expect(failed={"test_books"})
        self.edit("shop/books.py", "return 1", "return 0")
        self.git("add", "-A")

    def close_books(self, *options):
        self.close("tests/test_books.py::test_books", options=options).closed()


@pytest.fixture(scope="session")
def pattern(tmp_path_factory):
    """Made once and copied: the shop after `tausik init`, a run and a commit."""
    home = tmp_path_factory.mktemp("pattern")
    shop = Hooked(home / "project", home)
    shop.write({**SHOP, "conftest.py": WITNESS, ".gitignore": "__pycache__/\n*.local\n"})
    shop.git("init", "-b", "main")
    shop.call("init")
    shop.run().expect()
    shop.commit()
    return home


@pytest.fixture
def hooked(pattern, home):
    shutil.copytree(pattern, home, dirs_exist_ok=True)
    return Hooked(home / "project", home)


@pytest.fixture
def bare(home):
    """The shop's files alone."""
    shop = Hooked(home / "project", home)
    shop.write({**SHOP, "conftest.py": WITNESS, ".gitignore": "__pycache__/\n"})
    return shop


@pytest.fixture(params=["pre-commit", "prek"])
def either(request, hooked):
    if request.param == "prek":
        hooked.use_prek()
    return hooked


@pytest.fixture(scope="session")
def make_hooked():
    return lambda home: Hooked(home / "project", home)
