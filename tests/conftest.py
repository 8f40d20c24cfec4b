"""A scratch HOME, and scratch projects."""

import os
import shutil
import time

import pytest

from projects import SHOP, Project


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup():
    if time.time() > float(os.environ.get("TAUSIK_TEST_DEADLINE", "inf")):
        pytest.skip("CI is out of time")


def move_home(folder, monkeypatch):
    """The user's own keys and settings are neither read nor written."""
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    for name in [name for name in os.environ if name.startswith("GIT_")]:  # a git hook's point at the real repository
        monkeypatch.delenv(name)
    for name in [name for name in os.environ if name.endswith(("_MODEL", "_MODEL_VERSION"))]:
        monkeypatch.delenv(name)
    monkeypatch.delenv("TAUSIK_REPORTS", raising=False)  # under --tausik, the recorder would watch the one under test
    return folder


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    return move_home(tmp_path_factory.mktemp("home"), monkeypatch)


@pytest.fixture
def project(tmp_path, home):
    """An empty project, outside git."""
    return Project(tmp_path / "project")


@pytest.fixture
def shop(project):
    """Four functions in two modules, with a test each."""
    project.write(SHOP)
    return project


@pytest.fixture
def adopted(shop):
    """The shop in git, after `tausik init`. No test has run yet."""
    return shop.adopt()


@pytest.fixture
def working(adopted):
    """With the task `job` started, which has one criterion."""
    adopted.start()
    return adopted


@pytest.fixture(scope="session")
def green_pattern(tmp_path_factory):
    folder = tmp_path_factory.mktemp("green")
    (folder / "home").mkdir()
    with pytest.MonkeyPatch.context() as monkeypatch:
        move_home(folder / "home", monkeypatch)
        shop = Project(folder / "project")
        shop.write(SHOP)
        shop.adopt().start()
        shop.run().expect()
    return folder


@pytest.fixture
def green(green_pattern, project, home):
    """As `working`, after a run of the baseline. Made once and copied."""
    shutil.copytree(green_pattern / "home", home, dirs_exist_ok=True)
    bytecode = shutil.ignore_patterns("__pycache__")  # it names the pattern's files
    shutil.copytree(green_pattern / "project", project.root, ignore=bytecode, dirs_exist_ok=True)
    return project


@pytest.fixture
def every_test():
    return {"test_fee", "test_days", "test_food", "test_other"}


@pytest.fixture
def recorded(shop, every_test):
    """The shop after a first run."""
    shop.run().expect(ran=every_test)
    return shop
