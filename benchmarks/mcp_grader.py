"""Grading `core` on 50 tools, against a bare SDK client that makes the same calls.

Both sides are timed as whole processes, against one SDK server that is already listening, so that the
server's start-up pads neither. The calls are recorded from a real run, not listed here.
"""

import asyncio
import json
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

TOOLS = 50
SERVER = Path(__file__).parents[1] / "tests/mcp/sdk_server.py"


async def bare_client(url: str, calls: list[dict[str, Any]]) -> None:
    from mcp import Client, MCPError

    async with Client(url, mode="legacy") as client:
        await client.list_tools()
        for call in calls:
            with suppress(MCPError):
                await client.call_tool(call["name"], call["arguments"])


def recorded_calls(url: str) -> list[dict[str, Any]]:
    from unittest.mock import patch

    from seal.mcp.grading import grade_server
    from seal.mcp.known_secrets import Secrets
    from seal.mcp.settings import Settings
    from seal.mcp.wire.client import Client

    with patch.object(Client, "request", autospec=True, side_effect=Client.request) as request:
        grading = asyncio.run(grade_server(Settings(url=url, packs=["core"]), Secrets()))
    assert sum(call.reply.served for call in grading.server.valid_calls.values()) == TOOLS
    return [call.args[2] for call in request.call_args_list if call.args[1] == "tools/call"]


@contextmanager
def listening_server() -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = subprocess.Popen([sys.executable, SERVER, str(TOOLS), str(port)])
    try:
        while server.poll() is None:
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.05)
        yield f"http://127.0.0.1:{port}/mcp"
    finally:
        server.terminate()
        server.wait()


def main() -> None:
    # Imported here, so that the bare client does not pay for it.
    from harness import SEAL, at_most, begin, command, medians

    begin()
    with listening_server() as url, tempfile.TemporaryDirectory() as directory:
        calls = recorded_calls(url)
        seal = [SEAL, "mcp", "run", "--url", url, "--pack", "core", "--format", "json"]
        bare = [sys.executable, str(Path(__file__).resolve()), url, json.dumps(calls)]
        times = medians(command(seal, Path(directory)), command(bare, Path(directory)), repeats=5)
    at_most(
        f"`seal mcp run`, `core` on {TOOLS} tools, against a bare SDK client's {len(calls)} calls", *times, 3
    )


if __name__ == "__main__":
    if sys.argv[1:]:
        asyncio.run(bare_client(sys.argv[1], json.loads(sys.argv[2])))
    else:
        main()
