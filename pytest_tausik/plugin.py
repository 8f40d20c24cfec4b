"""The pytest entry point. Without one of its flags it imports nothing more, and does nothing."""

from __future__ import annotations

import sys
import time
from argparse import SUPPRESS, ArgumentTypeError
from collections.abc import Generator, Sequence
from importlib.machinery import ModuleSpec, PathFinder

import pytest

_FIRST_SESSION = time.time_ns()
_MOST_SHARDS = 1000


class _OwnModules:
    """pytest would rewrite the asserts in all our modules, and pass over the bytecode that was installed with them."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, path) if name.startswith(("tausik.", "pytest_tausik.")) else None


def _shard(text: str) -> tuple[int, int]:
    number, _, count = (part.strip() for part in text.partition("/"))
    if not (number.isdecimal() and count.isdecimal() and 1 <= int(number) <= int(count) <= _MOST_SHARDS):
        raise ArgumentTypeError(f"{text!r} is not I/N, with I from 1 to N and N up to {_MOST_SHARDS}")
    return int(number), int(count)


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("tausik", "run only the tests that a change can affect")
    group.addoption("--tausik", action="store_true", help="run the affected tests, and reuse the other results")
    group.addoption("--tausik-why", action="store_true", help="as --tausik, and show why each test ran")
    group.addoption(
        "--tausik-all",
        action="store_true",
        help="run every test, record, and report any failure that selection would have missed",
    )
    group.addoption(
        "--tausik-since",
        metavar="REF",
        help="select from the git diff against REF and the import graph; needs no earlier run",
    )
    group.addoption(
        "--tausik-shard",
        metavar="I/N",
        type=_shard,
        help="as --tausik, but run only part I of N of the selected tests; `tausik cache merge` joins the parts",
    )
    group.addoption(
        "--tausik-coherence", action="store_true", help="report the findings of `tausik coherence` as tests too"
    )
    group.addoption("--tausik-trial", action="store_true", help=SUPPRESS)  # for runs that tausik itself starts


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config, parser: pytest.Parser) -> Generator[None]:
    """Start before conftest files and Django's settings are imported."""
    flags = early_config.known_args_namespace
    coherence = None
    if flags.tausik_coherence and not flags.tausik_trial:
        sys.meta_path.insert(0, _OwnModules())
        from pytest_tausik.coherence import Coherence

        coherence = Coherence()
    if flags.tausik_trial:
        sys.meta_path.insert(0, _OwnModules())
        from pytest_tausik.trial import start_trial

        start_trial(early_config)
    elif flags.tausik or flags.tausik_why or flags.tausik_all or flags.tausik_shard or flags.tausik_since is not None:
        sys.meta_path.insert(0, _OwnModules())
        from pytest_tausik.gates import start_early

        start_early(early_config)
        from pytest_tausik.session import start

        start(early_config, parser, _FIRST_SESSION)
    if coherence:  # made before the session starts and registered after it, so as to stay outside it
        early_config.pluginmanager.register(coherence, "tausik-coherence")
    return (yield)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "tausik_always: run this test on every --tausik run")
