"""The gate on agents' hosts: they need not be alike, but a difference has to be declared."""

from tausik.config.schema import COMMIT, VERIFY
from tausik.gates.api import FAILED, NOT_APPLICABLE, PASSED, Change, Gate, Result, hookimpl

# Spelled out, since every commit imports this module. A test holds it to the declaration.
HOST_FILES = (
    *(".claude", ".codex", ".cursor", ".qwen", ".kilo", ".kilocode", ".opencode", ".agents/skills/tausik"),
    *(".mcp.json", "kilo.json*", "opencode.json*", "AGENTS.md", "CLAUDE.md", "QWEN.md"),
)


@hookimpl
def tausik_gates() -> list[Gate]:
    return [Gate("cross_model_parity", check, trigger=(VERIFY, COMMIT), files=HOST_FILES, is_quiet=True)]


def check(change: Change) -> Result:
    from tausik.hosts.coverage import CONDITIONAL, MISSING, YES, features
    from tausik.hosts.options import options_of

    hosts = features(change.root, options_of(change.root))
    if len(hosts) < 2:
        return Result(NOT_APPLICABLE)
    lines = []
    for name, own in hosts.items():
        for feature, (state, why) in own.items():
            others = [other for other, theirs in hosts.items() if theirs[feature].state in (YES, CONDITIONAL)]
            if state == MISSING and others:
                lines.append(f"{name}.{feature} is missing, unlike on {', '.join(others)}: {why}")
    fix = 'Run `tausik init --ide HOST`, or give the reason under host_differences: "HOST.FEATURE" = "why".'
    return Result(FAILED, [*lines, fix]) if lines else Result(PASSED)
