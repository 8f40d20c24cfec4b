"""A job's process: a call on stdin, its answer on stdout. It stops, with all that it started, when stdin closes."""

import json
import os
from _thread import interrupt_main
from contextlib import suppress
from io import RawIOBase
from pathlib import Path
from threading import Thread

from tausik import processes
from tausik.agents.server.calls import Call, perform


def main() -> None:
    with open(os.dup(1), "w", encoding="utf-8") as answers, suppress(KeyboardInterrupt):
        requests = open(os.dup(0), "rb", buffering=0)  # noqa: SIM115 - watched until the process ends
        # Neither a gate's print nor a child may reach the pipes.
        os.dup2(2, 1)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        tool, arguments = json.loads(requests.readline())
        Thread(target=_stop_with_server, args=(requests,), daemon=True).start()
        json.dump(perform(Call(tool, Path.cwd(), arguments)), answers)


def _stop_with_server(requests: RawIOBase) -> None:
    requests.read(1)
    interrupt_main()
    processes.stop_all()


if __name__ == "__main__":
    main()
