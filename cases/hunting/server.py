"""Runs pytest in a fork for each request on standard input, which spares the imports of a new interpreter.

It is passed to `python -c`: as a file, the recorder would take it for a part of the project.
"""

import gc
import importlib
import json
import os
import pkgutil
import signal
import sys

import pytest

PATIENCE = 300  # seconds


class Observer:
    def __init__(self):
        self.ran, self.failed, self.values = [], [], {}

    def pytest_collectreport(self, report):
        if report.failed:
            self.failed.append(report.nodeid)

    def pytest_runtest_logreport(self, report):
        self.pytest_collectreport(report)
        if report.failed or (report.when == "call" and report.passed):
            self.ran.append(report.nodeid)

    def pytest_exception_interact(self, node, call):
        if call.excinfo.type is AssertionError and (text := str(call.excinfo.value)).lstrip("-").isdecimal():
            self.values[node.nodeid] = int(text)


def answer(folder, arguments, writes_bytecode, output):
    signal.alarm(PATIENCE)
    os.chdir(folder)
    sys.path.insert(0, folder)
    sys.dont_write_bytecode = not writes_bytecode
    with open(output + ".txt", "w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    observer = Observer()
    code = pytest.main(arguments, [observer])
    sys.stdout.flush()
    with open(output + ".json", "w") as file:
        json.dump({"code": code, **vars(observer)}, file)


def serve(tampering):
    for package in map(importlib.import_module, ("_pytest", "tausik.selection", "pytest_tausik")):
        for module in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
            if not module.name.endswith(("coherence", "trial")):
                importlib.import_module(module.name)
    for name in ("asyncio", "concurrent.futures.thread", "pdb", "unittest.mock"):
        importlib.import_module(name)
    exec(tampering, {})
    gc.freeze()
    for request in sys.stdin:
        if not (child := os.fork()):
            try:
                answer(*json.loads(request))
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        print(flush=True)


serve(sys.argv[1])
