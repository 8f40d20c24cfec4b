"""Examines the project named by the argument, for pytest's process. It needs no click, which may be under test."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path

from tausik.coherence.runner import examine
from tausik.errors import TausikError
from tausik.reasons import refusal_lines

if __name__ == "__main__":
    try:
        with redirect_stdout(sys.stderr):  # a plugin may print
            examination = examine(Path(sys.argv[1]))
    except TausikError as error:
        sys.exit("\n".join(refusal_lines(error)))
    print(json.dumps(examination.plain()))
