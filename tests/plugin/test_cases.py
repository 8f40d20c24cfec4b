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
# A case gets only the plugins that it needs. pytest-randomly would undo those that rest on order; all slow every start.
PLUGINS = {"xdist": "xdist.plugin", "pytest_cov": "pytest_cov.plugin"}


def test_the_cases_are_found():
    assert len({case["name"] for case in CASES.values()}) == len(CASES) >= 48


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_case(case):
    if sys.version_info < run_cases.as_version(case.get("python", "3")):
        pytest.skip(f"needs Python {case['python']}")
    plugins = ["-ptausik", *(f"-p{PLUGINS[name]}" for name in case.get("needs", []) if name in PLUGINS)]
    variables = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": "-p no:debugging", **case.get("env", {})}
    options = argparse.Namespace(python=sys.executable, flag=["--tausik"], setup=None, verbose=True)
    findings = run_cases.run_case({**case, "env": variables, "args": [*plugins, *case.get("args", [])]}, options)
    assert not findings, "\n".join(f"{verdict} {detail}" for verdict, detail in findings)
