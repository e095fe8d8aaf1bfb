"""One connection to the server, with the handshake or, in newer revisions, without it."""

import asyncio
import itertools
import json
from collections.abc import Mapping
from typing import Protocol

from mcp_types import CLIENT_CAPABILITIES_META_KEY, CLIENT_INFO_META_KEY, PROTOCOL_VERSION_META_KEY
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, KNOWN_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS

from seal import install
from seal.mcp.errors import ServerCrash, ServerFailure, ServerGone
from seal.mcp.settings import Limits
from seal.mcp.wire.messages import Inbox, Json, Reply, Request, Transcript, label, mapping
from seal.mcp.wire.process import ServerProcess

SESSION_HEADER = "mcp-session-id"
VERSION_HEADER = "mcp-protocol-version"
RATE_LIMIT_RETRIES = 3
MAX_RATE_LIMIT_SECONDS = 60
CLIENT_INFO = {"name": "seal-mcp", "version": install.version()}
# A header set to None is left out.
Overrides = Mapping[str, str | None]
UNCHANGED: Overrides = {}


class Transport(Protocol):
    @property
    def process(self) -> ServerProcess | None: ...

    async def send(self, message: Json, headers: Mapping[str, str], inbox: Inbox) -> Reply: ...


class Client:
    def __init__(
        self, transport: Transport, headers: Mapping[str, str] | None, limits: Limits, transcript: Transcript
    ) -> None:
        """`headers` is None on stdio, which has none."""
        self.transport = transport
        self.version = ""
        self.session = ""
        self.opening = Reply()
        self._headers = headers
        self._limits = limits
        self._transcript = transcript
        self._ids = itertools.count(1)
        self._still_starting = headers is None

    @property
    def is_modern(self) -> bool:
        """Whether each request carries its own version, with no handshake and no session."""
        return self.version in MODERN_PROTOCOL_VERSIONS

    @property
    def opening_method(self) -> str:
        return "server/discover" if self.is_modern else "initialize"

    @property
    def capabilities(self) -> Json:
        return mapping(self.opening.result.get("capabilities"))

    def speaks_at_least(self, version: str) -> bool:
        return KNOWN_PROTOCOL_VERSIONS.index(self.version) >= KNOWN_PROTOCOL_VERSIONS.index(version)

    async def open(self, version: str) -> bool:
        """Opens the connection at `version`, or at the one the server offers in its place."""
        self.version = version
        if self.is_modern:
            self.opening = await self.request("server/discover")
            offered = self.opening.result.get("supportedVersions")
            return isinstance(offered, list) and version in offered
        await self.initialize(version)
        self.version = version
        if not self.opening.served:
            return False
        if (offered := self.opening.result.get("protocolVersion")) in HANDSHAKE_PROTOCOL_VERSIONS:
            self.version = offered
        reply = await self._send({"jsonrpc": "2.0", "method": "notifications/initialized"}, {})
        if reply.status and reply.status < 300 and (reply.status != 202 or reply.body):
            fault = f"A notification got HTTP {reply.status}, where an empty 202 is due."
            self._transcript.faults["notification-not-202"] = fault
        return True

    async def initialize(self, version: str) -> Reply:
        params = {"protocolVersion": version, "capabilities": {}, "clientInfo": CLIENT_INFO}
        self.version = ""
        self.opening = await self.request("initialize", params)
        self.session = self.opening.headers.get(SESSION_HEADER, "")
        return self.opening

    async def request(
        self,
        method: str,
        params: Json | None = None,
        headers: Overrides = UNCHANGED,
        claimed_version: str = "",
        schema: Json | None = None,
    ) -> Reply:
        sent, transcript = Request(method, params or {}, headers), self._transcript
        if transcript.is_gone:
            raise ServerGone("The server crashed, and did not come back.", "`seal mcp run` shows the call.")
        if any(crash.request == sent for crash in transcript.crashes):
            transcript.held_back += 1
            return Reply(crashed=True)
        params = dict(params or {})
        if self.is_modern:
            meta = {
                PROTOCOL_VERSION_META_KEY: claimed_version or self.version,
                CLIENT_INFO_META_KEY: CLIENT_INFO,
                CLIENT_CAPABILITIES_META_KEY: {},
            }
            params.setdefault("_meta", meta)
            headers = {**self._routing(sent, schema or {}), **headers}
        if claimed_version:
            headers = {VERSION_HEADER: claimed_version, **headers}
        message = {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}
        try:
            reply = await self._send(message, headers)
        except ServerCrash as crash:
            crash.request = sent
            raise
        except ServerFailure as failure:
            if arguments := params.get("arguments"):
                failure.message += f" The arguments were {json.dumps(arguments, ensure_ascii=False)}."
            raise
        transcript.exchanges.append((sent, reply))
        return reply

    def _routing(self, request: Request, schema: Json) -> dict[str, str]:
        """The headers that mirror a request's body."""
        headers = {"mcp-method": request.method}
        if request.name and self._headers is not None:
            # Importing any of `mcp` loads all of it, which only this path needs.
            from mcp.shared.inbound import encode_header_value, mcp_param_headers, x_mcp_header_map

            headers["mcp-name"] = encode_header_value(request.name)
            headers |= mcp_param_headers(x_mcp_header_map(schema), request.params.get("arguments", {}))
        return headers

    async def call(self, name: str, schema: Json, arguments: Json, headers: Overrides = UNCHANGED) -> Reply:
        return await self.request(
            "tools/call", {"name": name, "arguments": arguments}, headers, schema=schema
        )

    async def end_session(self) -> Reply:
        return await self._send({}, {})

    async def _send(self, message: Json, overrides: Overrides) -> Reply:
        """Retries after HTTP 429: servers must have a rate limit, and it says nothing about a check."""
        for _ in range(RATE_LIMIT_RETRIES):
            reply = await self._send_once(message, overrides)
            if reply.status != 429:
                return reply
            wait = reply.headers.get("retry-after", "")
            await asyncio.sleep(min(int(wait), MAX_RATE_LIMIT_SECONDS) if wait.isdecimal() else 1)
        self._transcript.throttled += 1
        return reply

    async def _send_once(self, message: Json, overrides: Overrides) -> Reply:
        given = {
            **(self._headers or {}),
            VERSION_HEADER: self.version or None,
            SESSION_HEADER: self.session or None,
            **overrides,
        }
        merged = {name.lower(): value for name, value in given.items()}
        headers = {name: value for name, value in merged.items() if value is not None}
        key = "start_seconds" if self._still_starting else "request_seconds"
        seconds, self._still_starting = getattr(self._limits, key), False
        inbox = Inbox(message, self._limits, self._transcript)
        try:
            async with asyncio.timeout(seconds):
                return await self.transport.send(message, headers, inbox)
        except TimeoutError:
            problem = f"The server did not answer {label(message)} within {seconds:g} s."
            fix = f"If it needs longer, raise `limits.{key}`."
            if key == "start_seconds":
                fix += " If it serves HTTP, give `url` (--url) as well."
            process = self.transport.process
            raise (await process.failure(problem, fix) if process else ServerFailure(problem, fix)) from None
