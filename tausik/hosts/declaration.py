"""The one declaration from which every host's files are made. The write gate imports it, so it stays light."""

from typing import NamedTuple

WRITE, START, STOP, READ, OUTPUT = EVENTS = ("write", "start", "stop", "read", "output")
SERVER, RULES, SKILL, REVIEWER = "server", "rules", "skill", "reviewer"
FEATURES = (SERVER, *EVENTS, RULES, SKILL, REVIEWER)
# What a tool does: it names a file to edit, to delete or to read, or it takes a patch or a command.
EDITS, DELETES, READS, PATCHES, RUNS = "edits", "deletes", "reads", "patches", "runs"
# How a host's files are laid out, and how its hooks answer.
CLAUDE, CURSOR, PLUGIN = "claude", "cursor", "plugin"


class Host(NamedTuple):
    name: str
    title: str
    style: str
    rules: str
    servers: tuple[str, ...]  # the first that exists is used, or else the first
    hooks: str
    skills: str
    reviewer: str
    tools: dict[str, str]
    lacks: dict[str, str]  # event -> why the host cannot have it
    condition: str = ""  # on which its hooks run, and which no file of the project shows
    folder: str = ""  # the variable that names the project, where hooks start in the agent's current folder
    fallback: str = ""  # the rules file that it reads only where its own is absent
    second: int = 1  # in the unit of its timeouts


_PLUGIN_TOOLS = {"write": EDITS, "edit": EDITS, "multiedit": EDITS, "apply_patch": PATCHES, "bash": RUNS, "read": READS}
HOSTS = {
    host.name: host
    for host in (
        Host(
            "claude",
            "Claude Code",
            CLAUDE,
            rules="CLAUDE.md",
            servers=(".mcp.json",),
            hooks=".claude/settings.json",
            skills=".claude/skills",
            reviewer=".claude/agents/tausik-reviewer.md",
            tools={"Write": EDITS, "Edit": EDITS, "MultiEdit": EDITS, "NotebookEdit": EDITS}
            | {"Bash": RUNS, "PowerShell": RUNS, "Read": READS},
            lacks={},
            folder="CLAUDE_PROJECT_DIR",
            fallback="AGENTS.md",
        ),
        Host(
            "codex",
            "Codex",
            CLAUDE,
            rules="AGENTS.md",
            servers=(".codex/config.toml",),
            hooks=".codex/hooks.json",
            skills=".agents/skills",
            reviewer=".codex/agents/tausik-reviewer.toml",
            tools={"apply_patch": PATCHES, "Bash": RUNS},
            lacks={READ: "it reads files through the shell"},
            condition="only once the user has trusted the project, and each hook in /hooks",
        ),
        Host(
            "cursor",
            "Cursor",
            CURSOR,
            rules="AGENTS.md",
            servers=(".cursor/mcp.json",),
            hooks=".cursor/hooks.json",
            skills=".agents/skills",
            reviewer=".cursor/agents/tausik-reviewer.md",
            tools={"Write": EDITS, "Delete": DELETES, "ApplyPatch": PATCHES, "Shell": RUNS, "Read": READS},
            lacks={OUTPUT: "its hooks cannot replace a command's output"},
            condition="only in a trusted workspace",
        ),
        Host(
            "qwen",
            "Qwen Code",
            CLAUDE,
            rules="QWEN.md",
            servers=(".qwen/settings.json",),
            hooks=".qwen/settings.json",
            skills=".qwen/skills",
            reviewer=".qwen/agents/tausik-reviewer.md",
            tools={"write_file": EDITS, "edit": EDITS, "notebook_edit": EDITS}
            | {"run_shell_command": RUNS, "read_file": READS},
            lacks={},
            condition="only once the user has approved them, or trusted the folder",
            folder="QWEN_PROJECT_DIR",
            second=1000,  # old builds take milliseconds, and new ones take 1000 and up as such
        ),
        Host(
            "kilo",
            "Kilo Code",
            PLUGIN,
            rules="AGENTS.md",
            servers=(".kilo/kilo.json", ".kilo/kilo.jsonc", "kilo.json", "kilo.jsonc"),
            hooks=".kilo/plugin/tausik.js",
            skills=".agents/skills",
            reviewer=".kilo/agents/tausik-reviewer.md",
            fallback="CLAUDE.md",
            tools=_PLUGIN_TOOLS,
            lacks={},
        ),
        Host(
            "opencode",
            "OpenCode",
            PLUGIN,
            rules="AGENTS.md",
            servers=("opencode.json", "opencode.jsonc"),
            hooks=".opencode/plugins/tausik.js",
            skills=".agents/skills",
            reviewer=".opencode/agents/tausik-reviewer.md",
            fallback="CLAUDE.md",
            tools=_PLUGIN_TOOLS,
            lacks={},
        ),
    )
}
# Event -> its name in Claude's style and in Cursor's, the kinds of tool that it is for, and its seconds.
# The write gate has longer than the database's lock, since most hosts let a tool run when its hook times out.
HOOKS = {
    WRITE: ("PreToolUse", "preToolUse", (EDITS, DELETES, PATCHES, RUNS), 60),
    START: ("SessionStart", "sessionStart", (), 60),
    STOP: ("Stop", "stop", (), 60),
    READ: ("PreToolUse", "preToolUse", (), 10),  # it counts every call
    OUTPUT: ("PostToolUse", "postToolUse", (RUNS,), 10),
}
