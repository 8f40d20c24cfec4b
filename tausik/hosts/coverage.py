"""Which rule holds on which host, going by the files that are really there."""

import json
import tomllib
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from tausik.errors import TausikError
from tausik.git.worktrees import find_worktree
from tausik.hosts import alias, jsonc
from tausik.hosts.declaration import EVENTS, FEATURES, HOSTS, SERVER, WRITE, Host
from tausik.hosts.deployment import connected, naming, parts_of, read, text_of
from tausik.hosts.options import Options, options_of

YES, CONDITIONAL, OFF, UNSUPPORTED, DECLARED, MISSING = "yes", "if trusted", "off", "n/a", "declared", "MISSING"
# Rule -> the feature that it rests on.
RULES = {
    "tools": SERVER,
    "no-task": WRITE,
    "scope": WRITE,
    "records": WRITE,
    "shell-writes": WRITE,
    "start-context": "start",
    "stop-notice": "stop",
    "read-ledger": "read",
    "output-cap": "output",
    "rules-text": "rules",
    "skill": "skill",
    "reviewer": "reviewer",
}
LIVE = Path(__file__).with_name("assets") / "live.json"  # host -> its version, and the rules seen to hold on it
NO_SERVER = "the MCP server needs an extra: pip install 'tausik[mcp]'"
_LOCAL = ".claude/settings.local.json"  # one user's, so it makes no difference between the project's hosts


class State(NamedTuple):
    state: str
    why: str | None = None


class Cell(NamedTuple):
    state: str
    why: str | None
    proven_on: str | None  # the version of the live host; None: taken from its docs


def matrix(root: Path) -> dict[str, dict[str, Cell] | None]:
    """Host -> rule -> whether it holds in this clone. None for a host that is not connected."""
    deployed, live = features(root, options_of(root)), json.loads(LIVE.read_bytes())
    broken = {} if find_spec("mcp") else {SERVER: NO_SERVER}
    if deployed and not (find_worktree(root) and alias.works(root)):
        broken |= dict.fromkeys((SERVER, *EVENTS), "`git tausik` leads to no interpreter in this clone")
    if "claude" in deployed and _disables_hooks(root, _LOCAL):
        working = [event for event in EVENTS if deployed["claude"][event].state == YES]
        deployed["claude"] |= dict.fromkeys(working, State(MISSING, f"{_LOCAL} switches hooks off"))

    def cell(name: str, rule: str, feature: str) -> Cell:
        state, seen = deployed[name][feature], live.get(name, {})
        if feature in broken and state.state in (YES, CONDITIONAL):
            state = State(MISSING, broken[feature])
        return Cell(*state, seen["version"] if rule in seen.get("rules", ()) else None)

    return {
        name: {rule: cell(name, rule, feature) for rule, feature in RULES.items()} if name in deployed else None
        for name in HOSTS
    }


def features(root: Path, options: Options) -> dict[str, dict[str, State]]:
    """Of each connected host, by the project's files alone."""
    hosts = connected(root, options)
    return {host.name: _features(root, host, hosts, options) for host in hosts}


def _features(root: Path, host: Host, hosts: list[Host], options: Options) -> dict[str, State]:
    gaps: dict[str, str | None] = {}
    for path, part, provided, _ in parts_of(root, host, hosts, options):
        try:
            with naming(path):
                gap = None if part.is_in(text_of(read(root, path))) else f"{path} lacks it, or has it otherwise"
        except TausikError as error:
            gap = error.message
        gaps |= dict.fromkeys(provided, gap)
    if _disables_hooks(root, switch := host.servers[0] if host.name == "codex" else host.hooks):
        gaps |= dict.fromkeys(EVENTS, f"{switch} switches hooks off")

    def state(feature: str) -> State:
        if feature in host.lacks:
            return State(UNSUPPORTED, host.lacks[feature])
        if feature in options.off:
            return State(OFF)
        if not gaps.get(feature, "absent"):
            return State(CONDITIONAL, host.condition) if host.condition and feature in EVENTS else State(YES)
        reason = options.differences.get(f"{host.name}.{feature}")
        return State(DECLARED, reason) if reason else State(MISSING, gaps[feature])

    return {feature: state(feature) for feature in FEATURES}


def _disables_hooks(root: Path, path: str) -> bool:
    with suppress(TausikError, ValueError, AttributeError):
        text = text_of(read(root, path))
        if path.endswith(".toml"):
            return False in map(tomllib.loads(text).get("features", {}).get, ("hooks", "codex_hooks"))
        return path.endswith(".json") and bool(jsonc.loads(text).get("disableAllHooks"))
    return False
