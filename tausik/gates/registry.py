"""Which gates are in force: those that plugins declare, with the settings laid over them."""

from collections.abc import Iterable
from typing import NamedTuple

import pluggy

from tausik.config.plugins import entry_points
from tausik.config.schema import COMMIT, TASK_DONE, VERIFY
from tausik.config.settings import Settings
from tausik.errors import describe
from tausik.gates import api, parity, ruff
from tausik.gates.api import Gate
from tausik.gates.command import words_of
from tausik.gates.verdicts import TESTS

SETTABLE = ("enabled", "severity", "trigger", "files", "timeout", "command")
DEFAULT = "default"


class InForce(NamedTuple):
    gate: Gate
    source: str  # who declares it
    origins: dict[str, str]  # setting -> the tier that it comes from
    problem: str | None  # why it cannot run


def declared(*plugins: object) -> list[InForce]:
    """The built-in gates, those of `plugins`, and those of installed packages."""
    manager = pluggy.PluginManager("tausik")
    manager.add_hookspecs(api)
    found = {TESTS: InForce(Gate(TESTS, trigger=(VERIFY, COMMIT, TASK_DONE)), "built in", {}, None)}

    def add(plugin: object, source: str) -> None:
        manager.register(plugin)
        others = manager.get_plugins() - {plugin}
        for gates in manager.subset_hook_caller("tausik_gates", others)():
            for gate in gates:
                if gate.name in found:
                    raise ValueError(f"there is a gate named {gate.name} already")
                found[gate.name] = InForce(gate, source, {}, None)

    for plugin in (ruff, parity, *plugins):
        add(plugin, "built in")
    for point in entry_points():
        source = f"package {point.dist.name if point.dist else point.name}"
        try:
            add(point.load(), source)
        except Exception as error:  # its gates cannot be named, so one stands for them all
            name = f"plugin-{point.name}"
            stand_in = Gate(name, trigger=(VERIFY, COMMIT, TASK_DONE))
            found[name] = InForce(stand_in, source, {}, f"the plugin did not load: {describe(error)}")
    return list(found.values())


def in_force(gates: Iterable[InForce], settings: Settings) -> dict[str, InForce]:
    known = {one.gate.name: one for one in gates}
    found = {}
    for name in known | settings.gates:
        default, source, _, problem = known.get(name) or InForce(Gate(name), "settings", {}, None)
        chosen = settings.gates.get(name, {})
        gate = default._replace(**{key: setting.value for key, setting in chosen.items()})
        origins = {key: chosen[key].origin if key in chosen else DEFAULT for key in SETTABLE}
        found[name] = InForce(gate, source, origins, problem or _problem(gate, default))
    return found


def _problem(gate: Gate, default: Gate) -> str | None:
    if gate.name == TESTS:
        fixed = [key for key in ("command", "files", "timeout") if getattr(gate, key) != getattr(default, key)]
        return f"the override of `{fixed[0]}` is rejected: pytest's own settings decide what runs" if fixed else None
    if gate.check:
        return "the override of `command` is rejected: give your command a gate of its own" if gate.command else None
    try:
        return None if words_of(gate.command) else "it has neither an implementation nor a command"
    except ValueError as error:
        return f"its command is rejected: {error}"
