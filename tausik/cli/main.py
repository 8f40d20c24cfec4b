"""The `tausik` command, and the one place where exceptions become exit codes."""

import gc
import io
import sys
from collections.abc import Sequence
from importlib import import_module
from itertools import pairwise
from keyword import iskeyword

import click

from tausik.cli.output import emit_json, hint, json_option
from tausik.errors import TausikError, refusal_of
from tausik.reasons import refusal_lines
from tausik.selection.edges import printable

REFUSED, BAD_USAGE, BUG, INTERRUPTED = 1, 2, 3, 130
# Command -> the module that has it under its name, imported only when it is needed.
COMMANDS = {
    **{name: name for name in ("cache", "check", "completion", "db", "demo", "gates", "task", "tests")},
    **{name: name for name in ("knowledge", "memory", "redact", "search")},
    **{name: name for name in ("audit", "coherence", "doctor", "metrics", "report", "snippet")},
    **{name: name for name in ("key", "mcp", "session", "state")},
    **dict.fromkeys(("decide", "decisions"), "decisions"),
    **dict.fromkeys(("dead-end", "explore"), "learning"),
    **dict.fromkeys(("epic", "story"), "groups"),
    **dict.fromkeys(("events", "roadmap", "status"), "overview"),
    **dict.fromkeys(("hook", "hosts"), "hosts"),
    **dict.fromkeys(("prove", "receipt", "verify"), "proof"),
    "import": "importing",
    "init": "setup",
}

# These need no shared record, or see to the state files themselves.
_UNSYNCED: tuple[str, ...] = (
    "cache",
    "check",
    "completion",
    "db",
    "demo",
    "gates",
    "hook",
    "hosts",
    "key",
    "mcp",
    "tests",
)
_UNSYNCED += ("init", "state")


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"tausik.cli.{COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, cmd_name.replace("-", "_") + "_" * iskeyword(cmd_name))
        return command


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="tausik", message="tausik %(version)s")
@json_option
@click.pass_context
def tausik(context: click.Context) -> None:
    """Make "done" provable. Start with `pytest --tausik`; for tasks, with `tausik init`."""
    if context.invoked_subcommand not in _UNSYNCED:
        from tausik.cli.options import project
        from tausik.sync.automatic import in_step

        context.with_resource(in_step(project(), hint))


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a pipe on Windows cannot encode every test's name
    code = run(sys.argv[1:])
    gc.freeze()  # the exit would otherwise go through every object, which takes a tenth of a short command
    sys.exit(code)


def run(arguments: Sequence[str]) -> int:
    # Read here as well, because a usage error can come before click has reached the option.
    as_json = "--json" in (arguments[: arguments.index("--")] if "--" in arguments else arguments)
    try:
        return int(tausik.main(_texts_marked(arguments), prog_name="tausik", standalone_mode=False) or 0)
    except click.UsageError as error:
        if as_json:
            command = error.ctx.command_path if error.ctx else "tausik"
            _report(TausikError("usage", error.format_message(), f"Run `{command} --help`."), as_json)
        else:
            error.show()
        return BAD_USAGE
    except click.Abort:
        return INTERRUPTED
    except Exception as error:
        if refusal := refusal_of(error):
            _report(refusal, as_json)
            return REFUSED
        import traceback  # costs every other run a millisecond

        traceback.print_exc()
        problem = f"{type(error).__name__}: {error}"
        _report(TausikError("internal", problem, "This is a bug in TAUSIK. Report it with the traceback."), as_json)
        return BUG


def _texts_marked(arguments: Sequence[str]) -> list[str]:
    """No option has a space in its name, so "- first point" is a text. With a space before it, click agrees."""
    marked = list(arguments)
    for place, (before, word) in enumerate(pairwise(arguments), 1):
        if before == "--":
            break
        if word.startswith("-") and len(word.partition("=")[0].split()) > 1 and not before.startswith("--"):
            marked[place] = f" {word}"
    return marked


def _report(error: TausikError, as_json: bool) -> None:
    reasons = getattr(error, "reasons", ())
    if as_json:
        more = {"reasons": [reason._asdict() for reason in reasons]} if reasons else {}
        emit_json({"error": {"code": error.code, "message": error.message, "fix": error.fix, **more}})
        return
    click.echo("\n".join(map(printable, refusal_lines(error))), err=True)
