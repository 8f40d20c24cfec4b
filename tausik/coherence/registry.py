"""Which checks there are: the built-in ones, and those of installed packages."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module

import pluggy

from tausik.coherence import api
from tausik.coherence.api import Check, Finding, Project
from tausik.config.plugins import entry_points

BUILT_IN = (
    *("imports", "entry_points", "orphans"),
    *("dead_tests", "assertions", "duplicate_tests"),
    *("links", "citations", "versions"),
    *("evidence", "memory", "decisions"),
)


def checks() -> list[Check]:
    manager = pluggy.PluginManager("tausik")
    manager.add_hookspecs(api)
    found: dict[str, Check] = {}
    for name, load in _plugins():
        try:
            manager.register(plugin := load())
            for given in manager.subset_hook_caller("tausik_checks", manager.get_plugins() - {plugin})():
                for check in given:
                    if found.setdefault(check.name, check) is not check:
                        raise ValueError(f"there is a check named {check.name} already")
        except Exception as error:  # its checks cannot be named, so one stands for them all
            found[f"plugin-{name}"] = Check(f"plugin-{name}", partial(_crash, error))
    return list(found.values())


def _plugins() -> Iterator[tuple[str, Callable[[], object]]]:
    yield from ((name, partial(import_module, f"tausik.coherence.checks.{name}")) for name in BUILT_IN)
    yield from ((point.name, point.load) for point in entry_points())


def _crash(error: Exception, _project: Project) -> list[Finding]:
    raise error
