"""Turns the declaration into the parts of each host's files."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

import tomlkit

from tausik.hosts.declaration import (
    CLAUDE,
    CURSOR,
    EVENTS,
    HOOKS,
    OUTPUT,
    PLUGIN,
    REVIEWER,
    RULES,
    SERVER,
    SKILL,
    WRITE,
    Host,
)
from tausik.hosts.options import Options
from tausik.hosts.parts import GENERATED, Block, JsonEntry, JsonHeader, JsonHook, Part, Pointer, TomlEntry, WholeFile

_NAME, _STALE = "tausik", "tausik-brain"
_SERVE = ["git", "tausik", "mcp"]
_SKILL = "Take a change through a TAUSIK task, from its start to a proven close. Use before editing this project."
_REVIEWER = "Reviews the active TAUSIK task against its goal and criteria. Use before closing a task."
_SCHEMAS = {"kilo": "https://app.kilo.ai/config.json", "opencode": "https://opencode.ai/config.json"}
_READ_ONLY = {
    "claude": "disallowedTools: Write, Edit, NotebookEdit",
    "cursor": "readonly: true",
    "qwen": "disallowedTools:\n  - write_file\n  - edit",
} | dict.fromkeys(("kilo", "opencode"), "mode: subagent\npermission:\n  edit: deny")


class Placed(NamedTuple):
    path: str
    part: Part
    features: Sequence[str] = ()
    is_wanted: bool = True


def own_parts(root: Path, host: Host, options: Options) -> list[Placed]:
    """Those in files that no other host shares."""
    reviewer = Placed(host.reviewer, WholeFile(_reviewer(host)), [REVIEWER], _has(host, REVIEWER, options))
    return [*_servers(root, host, options), *_hooks(host, options), reviewer]


def shared_parts(host: Host, readers: Sequence[Host], options: Options, fallback_text: str) -> list[Placed]:
    """`readers` are the connected hosts that have the same rules file."""
    pointer = Placed(host.rules, Pointer(host.fallback, fallback_text), is_wanted=_has(host, RULES, options))
    skill = _markdown(f"name: {_NAME}\ndescription: {_SKILL}", "skill.md")
    return [
        *[pointer] * bool(host.fallback),
        Placed(host.rules, Block(rules_text(readers, options)), [RULES], _has(host, RULES, options)),
        Placed(f"{host.skills}/{_NAME}/SKILL.md", WholeFile(skill), [SKILL], _has(host, SKILL, options)),
    ]


def rules_text(readers: Sequence[Host], options: Options) -> str:
    gated = [host for host in readers if _has(host, WRITE, options)]
    lines = [
        "A hook refuses an edit with no task or outside its scope, though not every write from a shell, on:",
        *(f"- {', '.join(filter(None, [host.title, host.condition]))}" for host in gated),
        "\nElsewhere, count on nothing to stop such an edit. The close still refuses one outside the scope.",
    ]
    enforcement = "\n".join(lines) if gated else "Nothing stops an edit, but the close refuses one outside the scope."
    return Template(_asset("rules.md")).substitute(enforcement=enforcement) + _asset("caveman.md") * options.caveman


def _has(host: Host, feature: str, options: Options) -> bool:
    return feature not in {*host.lacks, *options.off} and f"{host.name}.{feature}" not in options.differences


def _servers(root: Path, host: Host, options: Options) -> Iterator[Placed]:
    def entry(name: str) -> Part:
        if host.style == PLUGIN:
            return JsonEntry(("mcp", name), {"type": "local", "command": _SERVE})
        fields = {"command": _SERVE[0], "args": _SERVE[1:]}
        return (
            TomlEntry("mcp_servers", name, fields) if host.name == "codex" else JsonEntry(("mcpServers", name), fields)
        )

    used, *others = [path for path in host.servers if (root / path).exists()] or host.servers[:1]
    if host.name in _SCHEMAS:
        yield Placed(used, JsonHeader("$schema", _SCHEMAS[host.name]))
    yield Placed(used, entry(_NAME), [SERVER], _has(host, SERVER, options))
    yield from (Placed(path, entry(_NAME), is_wanted=False) for path in others)
    yield from (Placed(path, entry(_STALE), is_wanted=False) for path in (used, *others))
    if host.name == "kilo":  # where TAUSIK 1.x registered its servers
        yield Placed(".kilocode/mcp.json", JsonEntry(("mcpServers", _STALE), {}), is_wanted=False)


def _hooks(host: Host, options: Options) -> Iterator[Placed]:
    wanted = [event for event in EVENTS if _has(host, event, options)]
    if host.style == PLUGIN:
        yield Placed(host.hooks, WholeFile(_plugin(host, wanted)), wanted)
        return
    if host.style == CURSOR:
        yield Placed(host.hooks, JsonHeader("version", 1))
    for event in EVENTS:
        claude_name, cursor_name, _, seconds = HOOKS[event]
        git = f'git -C "${host.folder}"' if host.folder else "git"
        # Hosts let a tool run on any other code, as when the environment is gone.
        command = f"{git} tausik hook {event} --host {host.name}{' || exit 2' * (event == WRITE)}"
        hook: dict[str, Any] = {"command": command, "timeout": seconds * host.second}
        matcher = {"matcher": f"^({'|'.join(tools)})$"} if (tools := _tools(host, event)) else {}
        if host.style == CLAUDE:
            part = JsonHook(claude_name, event, {**matcher, "hooks": [{"type": "command", **hook}]})
        else:
            part = JsonHook(cursor_name, event, {**matcher, **hook})
        yield Placed(host.hooks, part, [event], event in wanted)


def _tools(host: Host, event: str) -> list[str]:
    return [tool for tool, kind in host.tools.items() if kind in HOOKS[event][2]]


def _plugin(host: Host, events: Sequence[str]) -> str:
    values = {"host": host.name, "events": events, "gated": _tools(host, WRITE), "shells": _tools(host, OUTPUT)}
    export = 'export default { id: "tausik", server }' if host.name == "kilo" else "export const Tausik = server"
    literals = {name: json.dumps(value) for name, value in values.items()}
    return Template(_asset("plugin.js")).substitute(literals, generated=GENERATED, export=export)


def _reviewer(host: Host) -> str:
    if host.name in _READ_ONLY:
        return _markdown(f"name: tausik-reviewer\ndescription: {_REVIEWER}\n{_READ_ONLY[host.name]}", "reviewer.md")
    fields = {"name": "tausik-reviewer", "description": _REVIEWER, "sandbox_mode": "read-only"}
    instructions = tomlkit.string(f"\n{_asset('reviewer.md')}", multiline=True)
    return f"# {GENERATED}\n{tomlkit.dumps({**fields, 'developer_instructions': instructions})}"


def _markdown(front_matter: str, asset: str) -> str:
    return f"---\n{front_matter}\n---\n<!-- {GENERATED} -->\n\n{_asset(asset)}"


def _asset(name: str) -> str:
    return Path(__file__).with_name("assets").joinpath(name).read_text("utf-8")
