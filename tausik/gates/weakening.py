"""Where one set of settings asks less than another."""

from collections.abc import Iterator, Sequence

from tausik.config.schema import BLOCK
from tausik.config.settings import Settings, Tier, merge
from tausik.gates.api import Gate
from tausik.gates.registry import DEFAULT, InForce, in_force


def weakenings(gates: Sequence[InForce], before: Settings, after: Settings) -> Iterator[str]:
    """These go into receipts, so they quote no command and no address."""
    now = in_force(gates, after)
    for name, old in in_force(gates, before).items():
        if not old.gate.enabled or old.gate.severity != BLOCK or old.problem:
            continue
        if name not in now:
            yield f"the gate {name} is removed"
            continue
        for key, how in _losses(old.gate, now[name].gate):
            origin = now[name].origins[key]
            yield f"the gate {name} {how}" + ("" if origin == DEFAULT else f" ({origin})")
    if before.require_task and not after.require_task:
        yield "a commit no longer requires a task"
    for pattern, extras in before.inputs.items():
        if not set(extras) <= set(after.inputs.get(pattern, ())):
            yield f"inputs of {pattern} are no longer watched"
    for key in ("programs", "addresses"):
        allowed = before.prove[key].value if key in before.prove else ()
        if key in after.prove and not set(after.prove[key].value) <= set(allowed):
            yield f"sabotaged code may use more {key} ({after.prove[key].origin})"


def standing_weakenings(gates: Sequence[InForce], tiers: Sequence[Tier]) -> list[str]:
    """Against the defaults, and the user's tier against the project's."""
    after = merge(tiers)
    return list(dict.fromkeys(one for count in (0, 1) for one in weakenings(gates, merge(tiers[:count]), after)))


def _losses(old: Gate, new: Gate) -> Iterator[tuple[str, str]]:
    if not new.enabled:
        yield "enabled", "is switched off"
    if new.severity != BLOCK:
        yield "severity", "only warns"
    if lost := [trigger for trigger in old.trigger if trigger not in new.trigger]:
        yield "trigger", f"no longer runs on {', '.join(lost)}"
    if new.files and not (old.files and set(old.files) <= set(new.files)):
        yield "files", "applies to other files"
    if _words(new) != _words(old):
        yield "command", "has another command"


def _words(gate: Gate) -> list[str]:
    return gate.command.split() if isinstance(gate.command, str) else list(gate.command)
