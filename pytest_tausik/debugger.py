"""Spares pytest its import of pdb, which is a fifth of a short run."""

from __future__ import annotations

import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

import pytest


def drop_debugger(config: pytest.Config) -> None:
    """For a run in which no test starts, or nobody watches. Call it before pytest is configured."""
    if config.pluginmanager.has_plugin("debugging"):
        config.pluginmanager.unregister(name="debugging")


def delay_debugger(config: pytest.Config) -> None:
    """All that pytest does to pdb is to replace `set_trace`, and that can wait until somebody imports it."""
    debugging, spec = config.pluginmanager.get_plugin("debugging"), PathFinder.find_spec("pdb")
    if debugging and spec and type(spec.loader) is SourceFileLoader:
        drop_debugger(config)
        config.pluginmanager.register(_LateDebugger(debugging, spec), "tausik-debugger")


class _LateDebugger:
    def __init__(self, debugging: Any, spec: ModuleSpec) -> None:
        self._debugging, self._spec = debugging, spec

    @pytest.hookimpl(trylast=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        if "pdb" in sys.modules:
            self._debugging.pytest_configure(config)
            return
        stand_in, patches = ModuleType("pdb"), pytest.MonkeyPatch()
        vars(stand_in).update(set_trace=None)
        with patches.context() as briefly:
            briefly.setitem(sys.modules, "pdb", stand_in)
            self._debugging.pytest_configure(config)

        class Loader(SourceFileLoader):
            def exec_module(self, module: ModuleType) -> None:
                super().exec_module(module)
                if stand_in.set_trace:  # None again once the session is over
                    patches.setattr(module, "set_trace", stand_in.set_trace)

        self._spec.loader = Loader("pdb", str(self._spec.origin))
        sys.meta_path.insert(0, self)
        config.add_cleanup(patches.undo)

    def find_spec(self, name: str, _path: object = None, _target: object = None) -> ModuleSpec | None:
        return self._spec if name == "pdb" else None
