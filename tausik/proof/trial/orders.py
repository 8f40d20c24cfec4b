"""What a trial's interpreters are told, and how they answer. Both go through files in its scratch folder."""

import json
import os
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

VARIABLE = "TAUSIK_TRIAL"  # the scratch folder
OPTION = "--tausik-trial"
ORDERS, ANSWERS = "orders.json", "answers"
# An answer is a line of JSON: a list that starts with one of these.
OUTCOME, FAILURE, EXECUTED, STOPPED, FINISHED = "outcome", "failure", "executed", "stopped", "finished"


class Orders(NamedTuple):
    root: str = ""
    files: Sequence[str] | None = None  # to collect; None: all
    tests: Sequence[str] | None = None  # to run, each with all its cases; None: all
    taken_as_passed: Sequence[str] = ()  # to collect, but not to run
    redirect: Sequence[str] | None = None  # the real work tree, and the checkout to import from instead
    copies: Mapping[str, str] | None = None  # installed files -> their sources, which are imported instead
    guarded: bool = False
    programs: Sequence[str] = ()  # that the guard allows
    addresses: Sequence[str] = ()
    traces: bool = False  # tell which functions the tests execute
    mutant: tuple[str, int, int] | None = None  # file, first line of the statement, number of the alteration


# Read once, at start-up: a test may clear the environment.
FOLDER = os.environ.get(VARIABLE, "")
_open, _write, _close = os.open, os.write, os.close  # and may replace these


@cache
def received() -> Orders:
    with open(os.path.join(FOLDER, ORDERS), encoding="utf-8") as stream:
        return Orders(*json.load(stream))


def answer(*parts: object) -> None:
    descriptor = _open(f"{FOLDER}{os.sep}{ANSWERS}", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    _write(descriptor, json.dumps(parts).encode() + b"\n")
    _close(descriptor)
