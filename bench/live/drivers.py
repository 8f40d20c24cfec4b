"""How each host is pointed at the scripted model and run without a terminal, and how its tools are called."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from model import NAME, ToolCall

KEY, PROMPT, PORT = "dummy", "Follow the script.", 4096


class Launch(NamedTuple):
    arguments: list[str]
    variables: dict[str, str]
    files: dict[str, str]  # in HOME
    server: tuple[str, ...] = ()  # the arguments of one that is started first


class Driver(NamedTuple):
    package: str
    launch: Callable[[str, Path], Launch]  # from the model's address and the project
    write: Callable[[str, str], ToolCall]
    run: Callable[[str], ToolCall]
    read: Callable[[str], ToolCall] | None
    ours: Callable[[str, dict], ToolCall]
    searches: tuple[ToolCall, ...] = ()  # where the model is told of tools only when it asks


def _claude(url: str, _root: Path) -> Launch:
    variables = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": KEY, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    allowed = "--allowedTools=Write,Bash,Read,mcp__tausik"
    return Launch(["-p", PROMPT, f"--model={NAME}", "--permission-mode=acceptEdits", allowed], variables, {})


def _codex(url: str, root: Path) -> Launch:
    settings = f"""
        model = "gpt-5.5"  # a model that it does not know gets no apply_patch
        model_provider = "scripted"
        check_for_update_on_startup = false
        analytics.enabled = false
        model_providers.scripted = {{ name = "scripted", base_url = "{url}/v1", env_key = "SCRIPTED_KEY" }}
        projects."{root}".trust_level = "trusted"
    """
    approval = '--config=mcp_servers.tausik.default_tools_approval_mode="approve"'  # there is no user to ask
    arguments = ["exec", "--dangerously-bypass-hook-trust", "--sandbox=workspace-write", approval, PROMPT]
    return Launch(arguments, {"SCRIPTED_KEY": KEY}, {".codex/config.toml": settings})


def _qwen(url: str, root: Path) -> Launch:
    variables = {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_MODEL": NAME, "OPENAI_API_KEY": KEY}
    settings = {"privacy": {"usageStatisticsEnabled": False}, "general": {"enableAutoUpdate": False}}
    settings |= {"security": {"folderTrust": {"enabled": True}}}
    files = {".qwen/settings.json": settings, ".qwen/trustedFolders.json": {str(root): "TRUST_FOLDER"}}
    arguments = ["--auth-type=openai", "--approval-mode=yolo", PROMPT]
    return Launch(arguments, variables, {path: json.dumps(value) for path, value in files.items()})


def _plugin_host(name: str, package: str) -> Driver:
    def launch(url: str, _root: Path) -> Launch:
        provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{url}/v1", "apiKey": KEY}}
        settings = {"provider": {"scripted": provider | {"models": {NAME: {}, "small": {}}}}}
        settings |= {"model": f"scripted/{NAME}", "small_model": "scripted/small"}
        settings |= {"enabled_providers": ["scripted"], "snapshot": False}
        settings |= {"permission": {"edit": "allow", "bash": "allow", "tausik_*": "allow"}}
        variables = {f"{name.upper()}_DISABLE_{what}": "1" for what in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD")}
        variables |= {"npm_config_offline": "true", "KILO_TELEMETRY_LEVEL": "off"}
        files = {f".config/{name}/{name}.json": json.dumps(settings)}
        # `run` alone ends when the agent stops, before it can be told anything.
        arguments = ["run", f"--attach=http://127.0.0.1:{PORT}", PROMPT]
        return Launch(arguments, variables, files, ("serve", "--hostname=127.0.0.1", f"--port={PORT}"))

    return Driver(
        package,
        launch,
        lambda path, text: ToolCall("write", {"filePath": path, "content": text}),
        lambda command: ToolCall("bash", {"command": command, "description": "A command"}),
        lambda path: ToolCall("read", {"filePath": path}),
        lambda tool, arguments: ToolCall(f"tausik_{tool}", arguments),
    )


DRIVERS = {
    "claude": Driver(
        "@anthropic-ai/claude-code",
        _claude,
        lambda path, text: ToolCall("Write", {"file_path": path, "content": text}),
        lambda command: ToolCall("Bash", {"command": command}),
        lambda path: ToolCall("Read", {"file_path": path}),
        lambda tool, arguments: ToolCall(f"mcp__tausik__{tool}", arguments),
    ),
    "codex": Driver(
        "@openai/codex",
        _codex,
        lambda path, text: ToolCall("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+{text}*** End Patch\n"),
        lambda command: ToolCall("exec_command", {"cmd": command}),
        None,
        lambda tool, arguments: ToolCall(tool, arguments, "mcp__tausik"),
        tuple(ToolCall("tool_search", {"query": query, "limit": 30}) for query in ("tausik", "spawn agent")),
    ),
    "qwen": Driver(
        "@qwen-code/qwen-code",
        _qwen,
        lambda path, text: ToolCall("write_file", {"file_path": path, "content": text}),
        lambda command: ToolCall("run_shell_command", {"command": command, "is_background": False}),
        lambda path: ToolCall("read_file", {"file_path": path}),
        lambda tool, arguments: ToolCall(f"mcp__tausik__{tool}", arguments),
    ),
    "kilo": _plugin_host("kilo", "@kilocode/cli"),
    "opencode": _plugin_host("opencode", "opencode-ai"),
}
