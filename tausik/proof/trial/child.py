"""Sets up each interpreter of a trial, before any of the project's code runs. `tausik.pth` calls this."""

import gc
import os
import sys
import threading
from types import CodeType, FrameType
from typing import Any

from tausik.proof.trial.orders import EXECUTED, FOLDER, OPTION, STOPPED, answer, received
from tausik.selection.places import PROJECT, Places, absolute
from tausik.selection.record.eager import resolve_own_imports


class Tracer:
    """Tells of the project's modules as they load, and of its functions while a test runs."""

    def __init__(self, *, in_test: bool) -> None:
        self.in_test = in_test
        self._seen: set[tuple[str, CodeType]] = set()
        self._places = Places(received().root)

    def __call__(self, frame: FrameType, event: str, _argument: object) -> None:
        if event == "call":
            self._tell(frame.f_code)

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        """Sees the modules until the first test. Profiling would make pytest's start several times slower."""
        if event == "exec" and not self.in_test and isinstance(arguments[0], CodeType):
            self._tell(arguments[0])

    def _tell(self, code: CodeType) -> None:
        if self._places.owner(code.co_filename) != PROJECT:
            return
        is_module = code.co_name == "<module>"
        if (is_module or self.in_test) and (code.co_filename, code) not in self._seen:
            self._seen.add((code.co_filename, code))
            answer(EXECUTED, self._places.name(absolute(code.co_filename)), 0 if is_module else code.co_firstlineno)


tracer: Tracer | None = None
is_started = False


def start() -> None:
    global tracer, is_started
    if is_started or not os.path.isdir(FOLDER):  # a virtual environment's .pth files are read twice
        return
    is_started = True
    is_pytest = OPTION in sys.orig_argv  # any other interpreter lives for its test
    if is_pytest:
        gc.disable()  # until pytest is imported, which makes no garbage
    try:
        orders = received()
        if orders.guarded:
            from tausik.proof.trial.guard import Guard

            sys.addaudithook(Guard(orders))
        if orders.redirect:
            from tausik.proof.trial.redirect import Redirect

            real, checkout = orders.redirect
            Redirect(real, checkout, orders.copies or {}).install()
        if orders.mutant:
            from tausik.proof.trial.mutants import install

            install(orders.root, *orders.mutant)
        resolve_own_imports()
        if orders.traces:
            tracer = Tracer(in_test=not is_pytest)
            threading.setprofile(tracer)
            if is_pytest:
                sys.addaudithook(tracer.audit)
            else:
                sys.setprofile(tracer)
    except Exception as error:  # `site` would print it and go on, unguarded
        answer(STOPPED, f"start an interpreter that could not be set up ({error!r})")
        os._exit(1)
