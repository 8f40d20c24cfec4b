"""Holds `pytest --tausik` to plain pytest's verdict on every scenario in cases/."""

import argparse
import sys
import tomllib
from pathlib import Path

import pytest

import run_cases

FILES = sorted(Path(run_cases.__file__).parent.glob("*.toml"))
CASES = {
    f"{file.stem}:{case['name']}": case for file in FILES for case in tomllib.loads(file.read_text("utf-8"))["case"]
}
# No case uses these. pytest-randomly would undo the cases that rest on the order of tests; the rest slow every start.
UNRELATED_PLUGINS = ("randomly", "hypothesispytest", "asyncio", "django", "rerunfailures")


def test_the_cases_are_found():
    assert len({case["name"] for case in CASES.values()}) == len(CASES) >= 48


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_case(case):
    blocked = [f"-pno:{name}" for name in UNRELATED_PLUGINS]
    options = argparse.Namespace(python=sys.executable, flag=["--tausik"], setup=None, verbose=True)
    findings = run_cases.run_case({**case, "args": [*blocked, *case.get("args", [])]}, options)
    assert not findings, "\n".join(f"{verdict} {detail}" for verdict, detail in findings)
