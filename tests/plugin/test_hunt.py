"""A slice of the hunt for misses. cases/README.md tells how to run more of it."""

import os
import subprocess
import sys

import pytest

import hunt

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="the hunt forks for each run")


def run_hunt(*options):
    return subprocess.run([sys.executable, hunt.__file__, *options], check=False, capture_output=True, text=True)


def test_generated_edits_get_the_verdicts_of_plain_pytest():
    done = run_hunt("--edits=20")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "# edits 20 wrong 0" in done.stdout
    assert "reused 0%" not in done.stdout


def test_the_hunt_catches_a_broken_selector():
    done = run_hunt("--seed=2", "--edits=3", "--fault=names")
    assert done.returncode == 1
    assert "MISSED" in done.stdout, done.stdout + done.stderr
