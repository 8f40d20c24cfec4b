"""Writes cli.md from the commands themselves: `make docs`."""

import html
import inspect
import re
from collections.abc import Iterator
from pathlib import Path

import click

from tausik.cli.main import tausik

PAGE = Path(__file__).with_name("cli.md")
_HEAD = """# Command reference

<!-- Written by `make docs`. Edit the commands, not this page. -->

Every command works from any subfolder, and takes `--help` and `--json`. Results go to stdout and hints to stderr.
A refusal has an [error code](errors.md). pytest's options are in [Running tests](usage.md).

To complete commands, options and tasks with Tab:

| Shell | In its start-up file |
|---|---|
| bash | `eval "$(tausik completion bash)"` |
| zsh | `eval "$(tausik completion zsh)"` |
| fish | `tausik completion fish \\| source` |
"""


def page() -> str:
    return "\n".join([_HEAD, *_sections(click.Context(tausik, info_name="tausik"))])


def _sections(parent: click.Context) -> Iterator[str]:
    assert isinstance(parent.command, click.Group)
    for name in parent.command.list_commands(parent):
        command = parent.command.get_command(parent, name)
        assert command is not None
        if command.hidden:
            continue
        context = click.Context(command, parent, name)
        is_group = isinstance(command, click.Group)
        arguments = [f" {_argument(one)}" for one in command.params if isinstance(one, click.Argument)]
        yield f"{'###' if parent.parent else '##'} `{parent.command_path} {name}{''.join(arguments)}`\n"
        if command.help:
            yield f"{_text(inspect.cleandoc(command.help))}\n"
        options = [one for one in command.params if isinstance(one, click.Option) and not one.hidden]
        if rows := [_row(one) for one in options if one.name != "json"]:
            yield "\n".join(["| Option | Meaning |", "|---|---|", *rows, ""])
        if is_group:
            yield from _sections(context)


# These are spelled out here because click's own help differs between its versions.
def _argument(argument: click.Argument) -> str:
    name = _value(argument, argument.human_readable_name).removesuffix("...") + ("..." if argument.nargs < 0 else "")
    return name if argument.required or name.startswith("[") else f"[{name}]"


def _row(option: click.Option) -> str:
    value = "" if option.is_flag else f" {_value(option, 'VALUE')}"
    notes = [_text(option.help or ""), "Required." if option.required else ""]
    notes.append(f"The default is {option.default}." if option.show_default else "")
    cells = f"`{', '.join([*option.opts, *option.secondary_opts])}{value}`", " ".join(filter(None, notes))
    return "| {} | {} |".format(*(cell.replace("|", "\\|") for cell in cells))


def _value(parameter: click.Parameter, otherwise: str) -> str:
    choices = parameter.type.choices if isinstance(parameter.type, click.Choice) else ()
    return parameter.metavar or "|".join(choices) or otherwise


def _text(words: str) -> str:
    parts = re.split(r"(`.*?`)", " ".join(words.replace("\b", "").split()))
    return "".join(part if part.startswith("`") else html.escape(part, quote=False) for part in parts)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8", newline="\n")
