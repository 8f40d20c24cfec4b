"""The Model Context Protocol, on the official SDK."""

import asyncio
import os
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import anyio
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from tausik.agents.server import calls
from tausik.agents.server.arguments import schema_of
from tausik.agents.server.jobs import Jobs
from tausik.agents.server.tools import READS, RUNS_TESTS, TOOLS

NAME = "tausik"


def serve(folder: Path, patience: float) -> None:
    async def over_stdio() -> None:
        server = build(folder, patience)
        async with stdio_server() as (requests, answers):
            await server.run(requests, answers, server.create_initialization_options())

    asyncio.run(over_stdio())


def build(folder: Path, patience: float) -> Server[None]:
    """`patience` is how many seconds a request waits for tests."""
    in_order = ThreadPoolExecutor(1)  # hosts send calls side by side, and a later one may need an earlier one's task
    home, jobs = Path(os.path.realpath(folder)), Jobs(patience, in_order)

    @asynccontextmanager
    async def lifespan(_server: Server[None]) -> AsyncIterator[None]:
        try:
            yield
        finally:
            with anyio.CancelScope(shield=True):
                await jobs.stop()
            in_order.shutdown()

    async def list_tools(_context: object, _request: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_listed(name) for name in TOOLS])

    async def answer(context: ServerRequestContext[None], call: calls.Call) -> calls.Answer:
        kind = TOOLS[call.tool].kind
        if kind == RUNS_TESTS:
            return await jobs.answer(call, lambda seconds, state: context.session.report_progress(seconds, None, state))
        if kind != READS:
            jobs.forget_refusals(call.root)
        return await asyncio.wrap_future(in_order.submit(calls.perform, call))

    async def call_tool(
        context: ServerRequestContext[None], asked: types.CallToolRequestParams
    ) -> types.CallToolResult:
        given: dict[str, Any] = asked.arguments or {}
        try:
            call = calls.prepare(home, asked.name, given)
            text, is_error = calls.located(await answer(context, call), call, given)
        except Exception as error:
            text, is_error = calls.failure(error)
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=is_error)

    return Server(NAME, version=version("tausik"), lifespan=lifespan, on_list_tools=list_tools, on_call_tool=call_tool)


def _listed(name: str) -> types.Tool:
    tool = TOOLS[name]
    hints = types.ToolAnnotations(read_only_hint=True) if tool.kind == READS else None
    return types.Tool(
        name=name, description=tool.description, input_schema=schema_of(tool.parameters), annotations=hints
    )
