import json
import os
import subprocess
import sys

import pytest

from scratch import write
from tausik.cli.demo_shop import FILES

EXPRESS = "tests/test_shipping.py::test_express_takes_a_day"
STANDARD = "tests/test_shipping.py::test_standard_takes_four"


def python(folder, *arguments):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    environment["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    command = [sys.executable, "-m", *arguments]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def ask(folder, *arguments):
    done = python(folder, "tausik", "tests", *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def run_tests(root):
    done = python(root, "pytest", "-p", "pytest_tausik.plugin", "--tausik")
    assert done.returncode == 0, done.stdout + done.stderr


def edit_delivery_days(root):
    write(root, {"shop/shipping.py": FILES["shop/shipping.py"].replace("1 if express else 4", "4 - 3 * express")})


@pytest.fixture
def root(tmp_path):
    run_tests(write(tmp_path, FILES))
    return tmp_path


def test_affected_lists_what_is_pending(root):
    assert ask(root, "affected") == ""
    edit_delivery_days(root)
    assert ask(root, "affected").splitlines() == [EXPRESS, STANDARD]
    assert json.loads(ask(root, "affected", "--json")) == {
        "everything": None,
        "tests": [EXPRESS, STANDARD],
        "files": [],
    }


def test_affected_takes_paths_from_the_current_folder(root):
    listed = ask(root / "shop", "affected", "cart.py")
    assert {line.partition("::")[0] for line in listed.splitlines()} == {"tests/test_cart.py"}


def test_why_follows_a_test_from_pending_to_done(root):
    edit_delivery_days(root)
    pending = ask(root / "tests", "why", EXPRESS.removeprefix("tests/"))
    assert pending.startswith(f"{EXPRESS} will run because:")
    assert "delivery_days" in pending
    assert "is up to date" in ask(root, "why", "tests/test_tax.py::test_food")
    run_tests(root)
    assert "is reused" in ask(root, "why", "tests/test_tax.py::test_food")
    done = json.loads(ask(root, "why", EXPRESS, "--json"))
    assert done["last_run"] is True
    assert any("delivery_days" in edge["text"] and edge["observed"] for edge in done["chain"])


def test_why_refuses_a_test_that_does_not_exist(root):
    done = python(root, "tausik", "tests", "why", "tests/test_nothing.py::test_x", "--json")
    assert done.returncode == 1
    assert set(json.loads(done.stdout)["error"]) == {"code", "message", "fix"}
