"""Holds `pytest --tausik` to plain pytest's verdict on every scenario in cases/."""

import argparse
import os
import sys
import tomllib
from contextlib import closing
from pathlib import Path

import pytest

import run_cases
from oracle import Oracle

FILES = sorted(Path(run_cases.__file__).parent.glob("*.toml"))
CASES = {
    f"{file.stem}:{case['name']}": case for file in FILES for case in tomllib.loads(file.read_text("utf-8"))["case"]
}
# A case gets only the plugins that it needs. pytest-randomly would undo those that rest on order; all slow every start.
PLUGINS = {"xdist": "xdist.plugin", "pytest_cov": "pytest_cov.plugin"}


@pytest.fixture(scope="session")
def forks():
    with closing(Oracle(sys.executable)) as oracle:
        yield oracle if hasattr(os, "fork") else None


def test_the_cases_are_found():
    assert len({case["name"] for case in CASES.values()}) == len(CASES) >= 48


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_case(case, forks):
    if sys.version_info < run_cases.as_version(case.get("python", "3")):
        pytest.skip(f"needs Python {case['python']}")
    plugins = [f"-p{PLUGINS[name]}" for name in case.get("needs", []) if name in PLUGINS]
    arguments = ["--no-header", *plugins, *case.get("args", [])]
    variables = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": "-p no:debugging", **case.get("env", {})}
    options = argparse.Namespace(python=sys.executable, flag=["-ptausik", "--tausik"], setup=None, verbose=True)
    findings = run_cases.run_case({**case, "env": variables, "args": arguments}, options, forks)
    assert not findings, "\n".join(f"{verdict} {detail}" for verdict, detail in findings)
