"""A server on the official SDK, as its users write one: python sdk_server.py TOOLS [PORT]."""

import sys
from typing import Annotated

from mcp.server import MCPServer
from mcp.types import ToolAnnotations
from pydantic import Field


def repeat(text: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Text"})], times: int) -> str:
    """Repeats a text."""
    return text * times


if __name__ == "__main__":
    server = MCPServer("repeater", version="1.0", log_level="CRITICAL")
    for number in range(int(sys.argv[1])):
        server.add_tool(repeat, f"repeat_{number}", annotations=ToolAnnotations(read_only_hint=True))
    if sys.argv[2:]:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[2]))
    else:
        server.run()
