"""Runs the regular expressions that a user wrote, under a time limit."""

import json
import subprocess
import sys
from collections.abc import Sequence

from tausik.errors import TausikError
from tausik.knowledge import spans

SECONDS_ALLOWED = 3.0
_CHARACTERS_A_SECOND = 2_000_000


def spans_in_time(texts: Sequence[str], patterns: Sequence[str], flags: int, name: str) -> dict[int, spans.Spans]:
    """As `spans_in`. A refusal calls the patterns `name`."""
    if not texts:
        return {}
    seconds = SECONDS_ALLOWED + len(patterns) * sum(map(len, texts)) / _CHARACTERS_A_SECOND
    question = json.dumps([texts, patterns, flags]).encode()
    command = [sys.executable, "-I", "-S", spans.__file__]
    try:
        answer = subprocess.run(command, input=question, capture_output=True, timeout=seconds, check=True).stdout
    except subprocess.TimeoutExpired as error:
        message = f"{name} was stopped after {seconds:.0f} s: it seems to backtrack without end"
        raise TausikError(
            "pattern-too-slow", message, "Avoid a repetition inside a repetition, as in (a+)+."
        ) from error
    return {int(number): where for number, where in json.loads(answer).items()}
