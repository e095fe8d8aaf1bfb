"""The stdio transport: one server process, one message a line."""

import asyncio
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from seal.mcp.wire.messages import Inbox, Json, Reply, label, response_to
from seal.mcp.wire.process import ServerProcess


@dataclass
class StdioTransport:
    process: ServerProcess
    stdout: asyncio.StreamReader
    write: Callable[[bytes], None]
    _unread: bytearray = field(default_factory=bytearray)

    async def send(self, message: Json, headers: Mapping[str, str], inbox: Inbox) -> Reply:
        self._write(message)
        if "id" not in message:
            return Reply()
        while True:
            line = await self._line(message, inbox)
            if not line.strip():
                continue
            received = inbox.parse(line)
            if inbox.is_answer(received):
                return Reply(received)
            if response := response_to(received):
                self._write(response)

    def _write(self, message: Json) -> None:
        self.write(json.dumps(message).encode() + b"\n")

    async def _line(self, request: Json, inbox: Inbox) -> bytes:
        searched = 0
        while (end := self._unread.find(b"\n", searched)) < 0:
            searched = len(self._unread)
            chunk = await self.stdout.read(65_536)
            if not chunk:
                raise await self.process.failure(
                    f"The server closed its output before answering {label(request)}.", crashed=True
                )
            inbox.count(len(chunk))
            self._unread += chunk
        line = bytes(self._unread[:end])
        del self._unread[: end + 1]
        return line
