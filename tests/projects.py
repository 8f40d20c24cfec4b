"""Scratch projects, and real pytest run on them in a subprocess."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from scratch import commit, git, write
from tausik.work.lifecycle import add_and_start
from tausik.work.setup import initialise

SETTINGS = "[pytest]\npythonpath = .\n"
_NO_DEBUGGER = "addopts = -p no:debugging"  # importing pdb is a fifth of a short run
SHOP = {
    "shop/__init__.py": "",
    "shop/shipping.py": "def fee():\n    return 499\n\n\ndef days():\n    return 4\n",
    "shop/tax.py": "def food():\n    return 5\n\n\ndef other():\n    return 20\n",
    "tests/test_shipping.py": (
        "from shop.shipping import days, fee\n\n\n"
        "def test_fee():\n    assert fee() == 499\n\n\n"
        "def test_days():\n    assert days() == 4\n"
    ),
    "tests/test_tax.py": (
        "from shop.tax import food, other\n\n\n"
        "def test_food():\n    assert food() == 5\n\n\n"
        "def test_other():\n    assert other() == 20\n"
    ),
}
_NOT_INHERITED = ("TAUSIK_INSIDE", "PYTEST_", "GIT_", "COV_", "COVERAGE_", "DJANGO_", "PY_COLORS", "FORCE_COLOR")
_NOT_INHERITED += ("PYTHONDONTWRITEBYTECODE", "PYTHONPYCACHEPREFIX", "PYTHONBREAKPOINT", "PYTHONWARNINGS")
_OUTCOME = r"(?P<outcome>PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)"
_NAME = r"\S+?::(?P<name>[^\s@]+)"
_PROGRESS = re.compile(rf"{_NAME} .*?{_OUTCOME}"), re.compile(rf"\[gw\d+\] (?:\[.*?\] )?{_OUTCOME} {_NAME}")


class Run:
    """What a user sees of one run. Tests go by the part of their node id after the file."""

    def __init__(self, process):
        self.code = process.returncode
        self.text = process.stdout + process.stderr
        found = (pattern.match(line) for line in process.stdout.splitlines() for pattern in _PROGRESS)
        self.outcomes = {match["name"]: match["outcome"] for match in found if match}
        self.order = list(self.outcomes)
        self.ran = set(self.outcomes)
        self.failed = {name for name, outcome in self.outcomes.items() if outcome in ("FAILED", "ERROR")}
        self.said = [line for line in self.text.splitlines() if line.startswith("tausik:")]

    @property
    def summary(self):
        (line,) = (line for line in self.said if re.match(r"tausik: \d+ ran", line))
        return line

    def expect(self, *, ran=None, failed=(), code=None):
        __tracebackhide__ = True
        assert self.code == ((1 if failed else 0) if code is None else code)
        assert self.failed == set(failed)
        assert ran is None or self.ran == set(ran)
        return self


class Close:
    def __init__(self, answer):
        self.answer, self.closure = answer, answer.get("closure")
        error = answer.get("error", {})
        self.reasons = {reason["code"]: reason for reason in error.get("reasons", [error] if error else [])}

    def refused(self, *codes, naming=""):
        __tracebackhide__ = True
        assert set(self.reasons) == set(codes)
        assert naming in json.dumps(self.reasons, ensure_ascii=False)
        return self

    def closed(self, *hows):
        """`hows` say how each cited test was shown able to fail."""
        __tracebackhide__ = True
        assert self.reasons == {}
        shown = [test["ableToFail"] for criterion in self.closure["criteria"] for test in criterion["tests"]]
        assert not hows or shown == list(hows)
        return self


class Project:
    def __init__(self, root):
        self.root = root
        self.configure("")
        self.python = sys.executable
        self.plugins = []
        self.variables = {name: value for name, value in os.environ.items() if not name.startswith(_NOT_INHERITED)}
        self.variables |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "COLUMNS": "200", "GIT_CONFIG_GLOBAL": os.devnull}

    def write(self, files):
        write(self.root, files)

    def configure(self, lines):
        self.write({"pytest.ini": f"{SETTINGS}{lines}\n" + ("" if "addopts" in lines else f"{_NO_DEBUGGER}\n")})

    def edit(self, name, old, new):
        text = (self.root / name).read_text("utf-8")
        assert old in text
        self.write({name: text.replace(old, new)})

    def rewrite(self, name, value):
        """Change the code of the function that returns `value`, but not its result."""
        self.edit(name, f"return {value}\n", f"return {value} + 0\n")

    def spoil(self, name, value):
        """Make the function that returns `value` return something else."""
        self.edit(name, f"return {value}\n", f"return {value} + 1\n")

    def files(self):
        return {path.relative_to(self.root).as_posix() for path in self.root.rglob("*") if path.is_file()}

    def plain(self, *arguments, folder=".", stdin="", verbose=True):
        plugins = [f"-p{name}" for name in ("pytest_tausik.plugin", *self.plugins)]
        return Run(self._python(["pytest", *plugins, *["-v"] * verbose, *arguments], folder, stdin))

    def run(self, *arguments, **options):
        return self.plain("--tausik", *arguments, **options)

    def tausik(self, *arguments, folder="."):
        return self._python(["tausik", *arguments], folder, "")

    def call(self, *arguments, folder="."):
        """What a command answers, or refuses, in JSON."""
        done = self.tausik(*arguments, "--json", folder=folder)
        answer = json.loads(done.stdout)
        assert done.returncode in (0, 1)
        assert done.returncode == 1 or "error" not in answer
        return answer

    def refusal(self, *arguments):
        return self.call(*arguments)["error"]["code"]

    def git(self, *arguments):
        return git(self.root, *arguments)

    def commit(self):
        commit(self.root)

    def append(self, name, text):
        self.write({name: (self.root / name).read_text("utf-8") + text})

    def adopt(self):
        """Put the project into git and under TAUSIK."""
        self.git("init", "-b", "main")
        initialise(self.root, hooks=False)
        self.commit()
        return self

    def start(self, *scope, slug="job", criteria=1):
        texts = [f"criterion {number}" for number in range(criteria)]
        add_and_start(self.root, "A job", slug, goal="a goal", criteria=texts, scope_paths=scope)

    def close(self, *cited, slug="job", options=()):
        """Each citation is for the next criterion."""
        evidence = [f"--evidence=AC-{number}: {text}" for number, text in enumerate(cited, 1)]
        return Close(self.call("task", "done", slug, *evidence, *options))

    def close_by_hand(self):
        """For where the evidence is beside the point: it spares the runs that show a test able to fail."""
        return self.close("manual: tried it", options=["--waive=manual-only", "--because=beside the point"])

    def ask(self, *arguments, folder="."):
        done = self.tausik("tests", *arguments, "--json", folder=folder)
        assert done.returncode == 0
        return json.loads(done.stdout)

    def _python(self, arguments, folder, stdin):
        # -P keeps the current folder off the import path, as the installed commands do.
        command = [self.python, "-P", "-m", *map(str, arguments)]
        done = subprocess.run(
            command,
            cwd=Path(self.root, folder),
            env=self.variables,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=120,
        )
        print("$", *command[3:], f"\n{done.stdout}{done.stderr}[exit {done.returncode}]\n")  # shown if the test fails
        return done
