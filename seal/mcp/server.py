"""The connected server as the checks see it: what it lists, and which calls to it work."""

import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from mcp_types import METHOD_NOT_FOUND, SERVER_INFO_META_KEY
from mcp_types.version import LATEST_MODERN_VERSION

from seal.common.errors import SealError
from seal.mcp import samples, scope_names
from seal.mcp.errors import ServerCrash, ServerFailure, ServerGone, nearest
from seal.mcp.harness import Harness
from seal.mcp.known_secrets import Secrets
from seal.mcp.offers import Offer, offers_in
from seal.mcp.schemas import as_declared
from seal.mcp.settings import Settings
from seal.mcp.stub import StubRequest
from seal.mcp.tools import Tool
from seal.mcp.wire.client import UNCHANGED, Client, Overrides
from seal.mcp.wire.failures import reports_failure
from seal.mcp.wire.messages import Json, Reply, mapping

MAX_PAGES = 1000
MAX_LISTED_BYTES = 64_000_000
MAX_RESTARTS = 10
MAX_READS = 500
TEMPLATES = "resources/templates"
# Each list, and the field of a page that holds its items.
LISTS = {"tools": "tools", "resources": "resources", TEMPLATES: "resourceTemplates", "prompts": "prompts"}
T = TypeVar("T")


@dataclass
class Listing:
    pages: list[Reply] = field(default_factory=list)
    items: list[Json] = field(default_factory=list)
    loops: bool = False


@dataclass(frozen=True)
class Call:
    tool: Tool
    arguments: Json
    reply: Reply
    # What the stub received while the call ran.
    reached: list[StubRequest]

    @cached_property
    def worked(self) -> bool:
        """Many tools catch their own failures, and report them in an ordinary result."""
        may_quote = self.tool.is_about_errors or (self.tool.searches and self._lists_matches)
        return self.reply.served and not reports_failure(self.reply, may_quote_errors=may_quote)

    @property
    def _lists_matches(self) -> bool:
        return "\n" in self.reply.quote.strip() or self.names_an_argument

    @property
    def names_an_argument(self) -> bool:
        """Whether the reply repeats a value that it was sent, and so is about that value."""
        values = [value for value in self.arguments.values() if isinstance(value, str) and len(value) > 2]
        return any(re.search(rf"(?i)(?<!\w){re.escape(value)}(?!\w)", self.reply.quote) for value in values)

    @property
    def shape(self) -> str:
        return "an error in an ordinary result" if self.reply.served and not self.worked else self.reply.shape


async def list_all(client: Client, kind: str) -> Listing:
    listing, cursors, size = Listing(), list[str](), 0
    while len(cursors) < MAX_PAGES and size < MAX_LISTED_BYTES:
        page = await client.request(f"{kind}/list", {"cursor": cursors[-1]} if cursors else {})
        listing.pages.append(page)
        items, cursor = page.result.get(LISTS[kind]), page.result.get("nextCursor")
        listing.items += map(mapping, items if isinstance(items, list) else [])
        listing.loops = cursor in cursors
        if not isinstance(cursor, str) or listing.loops:
            return listing
        cursors.append(cursor)
        size += len(page.text)
    raise ServerFailure(f"The server flooded {kind}/list: it has over {MAX_PAGES} pages or 64 MB.")


class Server:
    def __init__(self, harness: Harness, client: Client) -> None:
        self.harness = harness
        self.client = client
        self.settings = harness.settings
        self.transcript = harness.transcript
        self.secrets = harness.secrets
        self.stub = harness.stub
        self.listings: dict[str, Listing] = {}
        self.tools: dict[str, Tool] = {}
        self.valid_calls: dict[str, Call] = {}
        self.valid_reads: dict[Offer, tuple[Json, Reply]] = {}
        self.offers: list[Offer] = []
        self.backend_was_failed = False
        self._eras: list[Client] = []

    @property
    def was_refused(self) -> bool:
        """Whether the server refused the main caller, which leaves nothing to grade."""
        first_pages = [listing.pages[0] for listing in self.listings.values()][:1]
        return any(reply.status in (401, 403) for reply in (self.client.opening, *first_pages))

    @property
    def is_empty(self) -> bool:
        return not any(listing.items for listing in self.listings.values())

    @property
    def info(self) -> Json:
        result = self.client.opening.result
        return mapping(result.get("serverInfo") or mapping(result.get("_meta")).get(SERVER_INFO_META_KEY))

    @property
    def sql_tools(self) -> dict[str, str]:
        """Each tool whose SQL must be read-only, with the parameter that takes the SQL."""
        sql = self.settings.sql
        readers = [tool for tool in self.tools.values() if tool.is_read_only and tool.name not in sql.ignore]
        return {tool.name: tool.sql_parameter for tool in readers if tool.sql_parameter} | sql.tools

    @property
    def has_worked(self) -> bool:
        """Whether a call has worked. On a server with no tools, a read counts."""
        if self.tools:
            return any(call.worked for call in self.valid_calls.values())
        return any(reply.served for _, reply in self.valid_reads.values())

    def items(self, kind: str) -> list[Json]:
        return self.listings.get(kind, Listing()).items

    async def retry_after_crash(self, step: Callable[[], Awaitable[T]]) -> T:
        """Runs `step`, and again after each crash. A request that crashed the server is not sent twice."""
        transcript = self.transcript
        while True:
            try:
                return await step()
            except ServerCrash as crash:
                transcript.record_crash(crash)
            is_back = False
            if len(transcript.crashes) <= MAX_RESTARTS:
                with suppress(ServerFailure):
                    self.client, self._eras = await self.harness.restart(), []
                    is_back = True
            transcript.is_gone = not is_back
            if not is_back:
                raise ServerGone(transcript.crashes[-1].described(self.secrets))

    def sql_parameter(self, tool: Tool) -> str | None:
        return self.settings.sql.tools.get(tool.name, tool.sql_parameter)

    def scope_parameter(self, tool: Tool) -> str | None:
        return self.settings.scope.tools.get(tool.name, tool.scope_parameter)

    def may_call(self, tool: Tool) -> bool:
        return tool.is_read_only or tool.name in self.settings.listed_tools

    async def discover(self) -> None:
        if self.was_refused:
            return
        for kind in LISTS:
            listing = await list_all(self.client, kind)
            # Templates have no capability of their own, so a server with resources may lack the method.
            lacking = kind == TEMPLATES and listing.pages[0].code == METHOD_NOT_FOUND
            if listing.items or (kind.partition("/")[0] in self.client.capabilities and not lacking):
                self.listings[kind] = listing
        self.offers = offers_in(*map(self.items, ("resources", TEMPLATES, "prompts")))
        definitions = self.items("tools")
        tools = [Tool(item) for item in definitions if isinstance(item.get("name"), str)]
        # Of two tools with one name the server could run either, so the one that may write counts.
        for tool in sorted(tools, key=lambda tool: (tool.name, not tool.is_read_only)):
            self.tools[tool.name] = tool
        if not self.was_refused and (self.tools or not self.transcript.crashes):
            self._check_named_tools()

    def _check_named_tools(self) -> None:
        """A misspelt or removed tool must not silently reduce what is graded."""
        settings = self.settings
        with_parameter = {"scope.tools": settings.scope.tools, "sql.tools": settings.sql.tools}
        for key, names in {
            "probes": settings.probes,
            "allow_writes": settings.allow_writes,
            **with_parameter,
        }.items():
            for name in names:
                if name not in self.tools:
                    message = f"`{key}` names the tool {name}, which the server does not list."
                    raise SealError("config", message, f"Correct or remove it. {nearest(name, self.tools)}")
        for key, parameters in with_parameter.items():
            for name, parameter in parameters.items():
                if parameter not in (known := self.tools[name].parameters):
                    message = f"`{key}.{name}` names the parameter {parameter}, which the tool does not take."
                    raise SealError("config", message, nearest(parameter, known))

    async def call(
        self, tool: Tool, arguments: Json, client: Client | None = None, headers: Overrides = UNCHANGED
    ) -> Call:
        if not self.may_call(tool):
            raise PermissionError(f"{tool.name} may write, and the config does not list it")
        received = self.stub.received if self.stub else []
        before = len(received)
        reply = await (client or self.client).call(tool.name, tool.schema, arguments, headers)
        return Call(tool, arguments, reply, received[before:])

    def candidates(self, tool: Tool) -> list[Json]:
        """The calls to try for `tool`: its probe, or else ones made up from its schema."""
        if tool.name in self.settings.probes:
            return [as_declared(self.settings.probes[tool.name], tool.schema, tool.schema)]
        fixed: Json = {}
        if parameter := self.sql_parameter(tool):
            fixed[parameter] = "SELECT 1"
        candidates = samples.valid_arguments(tool, fixed)
        if parameter := self.scope_parameter(tool):
            names = [
                name
                for entry in self.settings.scope.allow[:3]
                for name in scope_names.likely_inside(entry, for_reader=tool.seems_to_read)
            ]
            return [tool.with_text(candidates[0], parameter, name) for name in names] + candidates
        return candidates

    async def valid_call(self, tool: Tool) -> Call:
        """The first of the tool's candidates that works, or else the first."""
        if tool.name not in self.valid_calls:
            calls = []
            for arguments in self.candidates(tool):
                calls.append(await self.call(tool, arguments))
                if calls[-1].worked:
                    break
            self.valid_calls[tool.name] = calls[-1] if calls[-1].worked else calls[0]
        return self.valid_calls[tool.name]

    async def working_calls(self) -> list[Call]:
        calls = [await self.valid_call(tool) for tool in self.tools.values() if self.may_call(tool)]
        return [call for call in calls if call.worked]

    async def read(self, offer: Offer, arguments: Json) -> Reply:
        return await self.client.request(offer.method, offer.params(arguments))

    async def valid_read(self, offer: Offer) -> tuple[Json, Reply]:
        """The first of the offer's candidates that is served, or else the last."""
        if offer not in self.valid_reads:
            for arguments in offer.candidates():
                if (reply := await self.read(offer, arguments)).served:
                    break
            self.valid_reads[offer] = arguments, reply
        return self.valid_reads[offer]

    async def find_a_working_call(self) -> None:
        for tool in filter(self.may_call, self.tools.values()):
            if (await self.valid_call(tool)).worked:
                return
        for offer in [] if self.tools else self.offers[:MAX_READS]:
            if (await self.valid_read(offer))[1].served:
                return

    async def connected(self, identity: str = "a") -> Client | None:
        """Another HTTP connection like the main one, or None if the server refuses it."""
        client = await self.harness.new_client(identity)
        return (
            client
            if await client.open(self.client.version) and (await self.list_once(client)).served
            else None
        )

    async def eras(self) -> list[Client]:
        """A connection with the handshake and one without, if both are served: each runs other code."""
        if not self._eras:
            self._eras = [self.client]
            if self.harness.url and self.settings.protocol == "auto" and not self.client.is_modern:
                modern = await self.harness.new_client()
                self._eras += [modern] if await modern.open(LATEST_MODERN_VERSION) else []
        return self._eras

    async def list_once(
        self, client: Client, headers: Overrides = UNCHANGED, claimed_version: str = ""
    ) -> Reply:
        """A harmless request that this server is known to answer."""
        kind = next(kind for kind, listing in self.listings.items() if listing.items)
        return await client.request(f"{kind}/list", {}, headers, claimed_version)


@asynccontextmanager
async def connect_to(settings: Settings, secrets: Secrets) -> AsyncIterator[Server]:
    """The server, started, connected and listed. Every command reaches it this way."""
    async with Harness(settings, secrets).running() as harness:
        server = Server(harness, await harness.connect())
        with suppress(ServerGone):
            await server.retry_after_crash(server.discover)
        yield server
