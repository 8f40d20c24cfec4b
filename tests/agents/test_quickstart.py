"""docs/agent-quickstart.md, replayed by the SDK's client against a real `tausik mcp`."""

import asyncio
import json
import re
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters, stdio_client

PAGE = Path(__file__).resolve().parents[2] / "docs" / "agent-quickstart.md"


def test_the_quickstart_is_what_the_server_does(adopted, tmp_path):
    server = StdioServerParameters(
        command=sys.executable, args=["-P", "-m", "tausik", "mcp"], cwd=adopted.root, env=adopted.variables
    )

    async def replay(log):
        async with Client(stdio_client(server, log)) as client:
            unused = {tool.name for tool in (await client.list_tools()).tools}
            for language, block in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", PAGE.read_text("utf-8")):
                if language == "python":
                    name, text = block.removeprefix("# ").split("\n", 1)
                    adopted.write({name: text})
                for tool, arguments, shown in re.findall(r"(?ms)^> (\w+) (.*?)\n(.*?)\n+(?=^> |\Z)", block):
                    result = await client.call_tool(tool, json.loads(arguments))
                    said = result.content[0].text
                    assert re.fullmatch("(?s:.*)".join(map(re.escape, shown.split("..."))), said), said
                    assert result.is_error == shown.startswith(("error", "Failed"))
                    unused.discard(tool)
            return unused

    with (tmp_path / "log").open("w") as log:
        assert asyncio.run(replay(log)) == set()
    assert (tmp_path / "log").read_text() == ""
    assert adopted.call("receipt", "verify", "free")["status"] == "valid"
