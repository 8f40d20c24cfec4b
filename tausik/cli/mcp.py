"""`tausik mcp`."""

import gc
from pathlib import Path

import click

from tausik.cli.output import json_option
from tausik.errors import TausikError


@click.command()
@click.option(
    "--wait",
    type=click.IntRange(1, 86_400),
    default=45,
    show_default=True,
    metavar="SECONDS",
    help="How long a call waits for tests before it answers still-running. Keep it under the host's limit.",
)
@json_option
def mcp(wait: int) -> None:
    """Serve the task cycle and the memory to a coding agent, over stdio."""
    gc.disable()  # the SDK builds hundreds of models as it is imported, and none of them is garbage
    try:
        from mcp.server import ServerRequestContext, stdio  # noqa: F401 - an SDK before 2.0 lacks the first
    except ImportError as error:
        fix = "Run `pip install 'tausik[mcp]'` in the environment that runs the tests."
        raise TausikError("no-mcp", f"the server needs version 2 of the package mcp: {error}", fix) from error
    finally:
        gc.freeze()
        gc.enable()
    from tausik.agents.server.protocol import serve

    serve(Path.cwd(), wait)
