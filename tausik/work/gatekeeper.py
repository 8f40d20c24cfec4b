"""The process that runs the verify gates beside pytest, and names the content that the run was made on."""

import json
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from tausik import processes
from tausik.config.schema import VERIFY
from tausik.config.settings import load_settings
from tausik.errors import TausikError, describe
from tausik.gates.registry import declared, in_force
from tausik.gates.runner import run_gates
from tausik.git.content import of_work_tree
from tausik.proof.beside import Judged, could_not_run
from tausik.proof.builds import outdated
from tausik.proof.installed import installed_copies
from tausik.work import scope, tasks
from tausik.work.baselines import change_of


def judge(root: Path, answer: TextIO) -> Judged:
    task = None
    with suppress(TausikError):  # pytest says what is wrong with the database
        task = tasks.active(root)
    change = change_of(root, task)
    print(file=answer, flush=True)  # the tests wait for this
    verdicts = run_gates(in_force(declared(scope), load_settings(root)).values(), change, [VERIFY])
    copies = installed_copies(root)
    suspects, loaded = json.loads(sys.stdin.readline())  # comes when the tests have ended
    moved = {
        *of_work_tree(root).differences(change.content),
        *(change.content.files | change.baseline.files).keys() & suspects,
    }
    old = outdated(change, loaded, copies)
    return Judged(None if moved or old else change.content.id, verdicts, sorted(moved), old)


def main() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the gates' programs are stopped too
    with os.fdopen(os.dup(1), "w") as answer:
        os.dup2(2, 1)  # a gate may print
        try:
            judged = judge(Path.cwd(), answer)
        except TausikError as error:
            judged = could_not_run([error.message, error.fix])
        except Exception as error:
            judged = could_not_run([describe(error)])
        print("\n" + json.dumps(judged), file=answer)
    processes.stop_all()
    os._exit(0)  # pytest is waiting, and a gate that ran out of time may still be busy


if __name__ == "__main__":
    main()
