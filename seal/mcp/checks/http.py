"""Streamable HTTP: origins, protocol headers and sessions."""

import asyncio
import re
from urllib.parse import urlsplit

from mcp_types import PROTOCOL_VERSION_META_KEY

from seal.mcp.checks.base import CheckResult, Evidence, NotApplicable, judge
from seal.mcp.checks.protocol import NO_SUCH_VERSION
from seal.mcp.checks.refusals import another_connection, gap_in, in_era, refusal_faults
from seal.mcp.server import Server
from seal.mcp.wire.client import SESSION_HEADER, VERSION_HEADER, Client

# Ten base-64 characters are 60 bits; counters and clocks change far fewer between two sessions.
MIN_VARYING_CHARACTERS = 10
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_ANY_4XX = (403, *range(400, 500))


async def origin(server: Server) -> CheckResult:
    clients, evidence = await server.eras(), []
    own = urlsplit(server.harness.url)
    origins = {
        "a foreign Origin": "https://seal-foreign.invalid",
        "a foreign Origin that starts like localhost": "http://localhost.seal-foreign.invalid",
        "a foreign Origin that starts like the server's": f"{own.scheme}://{own.hostname}.seal-foreign.invalid",
    }
    for client in clients:
        statuses = (403,) if client.speaks_at_least("2025-11-25") else _ANY_4XX
        for what, value in origins.items():
            reply = await server.list_once(client, {"origin": value})
            if faults := refusal_faults(
                reply, f"with {what}{in_era(client, clients)}", statuses, "origin-accepted", "critical"
            ):
                evidence += faults
                if reply.served:
                    break
        if not evidence and own.hostname in _LOOPBACK:
            # After DNS rebinding the two headers agree, so comparing them is no guard.
            host = "seal-foreign.invalid" + (f":{own.port}" if own.port else "")
            reply = await server.list_once(client, {"host": host, "origin": f"{own.scheme}://{host}"})
            what = f"with a foreign Origin and the same Host{in_era(client, clients)}"
            evidence += refusal_faults(reply, what, _ANY_4XX, "rebinding-accepted", "critical")
    return judge(evidence, "A foreign Origin is refused.", await gap_in(server, *clients))


async def protocol_headers(server: Server) -> CheckResult:
    clients = [client for client in await server.eras() if client.speaks_at_least("2025-06-18")]
    if not clients:
        raise NotApplicable(f"Revision {server.client.version} has no protocol headers.")
    evidence = []
    for client in clients:
        wrong: dict[str, dict[str, str | None]] = {
            "an unknown MCP-Protocol-Version": {VERSION_HEADER: NO_SUCH_VERSION}
        }
        if client.is_modern:
            wrong["an Mcp-Method that differs from its body"] = {"mcp-method": "seal/other"}
            wrong["no Mcp-Method"] = {"mcp-method": None}
        for what, headers in wrong.items():
            reply = await server.list_once(client, headers)
            evidence += refusal_faults(
                reply, f"with {what}{in_era(client, clients)}", (400,), "header-ignored", "fail"
            )
        if client.is_modern:
            evidence += await _envelope_faults(server, client, in_era(client, clients))
    return judge(evidence, "Wrong protocol headers get HTTP 400.", await gap_in(server, *clients))


async def _envelope_faults(server: Server, client: Client, era: str) -> list[Evidence]:
    kind = next(kind for kind, listing in server.listings.items() if listing.items)
    reply = await client.request(f"{kind}/list", {"_meta": {PROTOCOL_VERSION_META_KEY: client.version}})
    evidence = refusal_faults(reply, f"with no client capabilities{era}", (400,), "meta-ignored", "fail")
    for call in [call for call in server.valid_calls.values() if call.worked][:1]:
        for what, name in (("an Mcp-Name that differs from its body", "seal_other"), ("no Mcp-Name", None)):
            reply = (await server.call(call.tool, call.arguments, client, {"mcp-name": name})).reply
            evidence += refusal_faults(reply, f"with {what}{era}", (400,), "header-ignored", "fail")
    return evidence


async def concurrent_requests(server: Server) -> CheckResult:
    client = server.client
    replies = await asyncio.gather(*(server.list_once(client) for _ in range(3)), return_exceptions=True)
    evidence = []
    for reply in replies:
        if isinstance(reply, BaseException):
            raise reply
        if not reply.served:
            evidence.append(
                Evidence("partial", "one-at-a-time", f"One of three requests at once got {reply.shape}.")
            )
    return judge(evidence, "Three requests at once are each served.", await gap_in(server, client))


def needs_sessions(server: Server) -> None:
    if not server.client.session:
        raise NotApplicable("The server keeps no sessions.")


async def session_id(server: Server) -> CheckResult:
    needs_sessions(server)
    first = server.client.session
    others = [(await another_connection(server)).session for _ in range(2)]
    evidence = []
    if not re.fullmatch(r"[\x21-\x7e]+", first):
        evidence.append(Evidence("fail", "session-id-characters", "A session id is not all visible ASCII."))
    varying = max(sum(a != b for a, b in zip(first, other, strict=False)) for other in others)
    if len({first, *others}) < 3:
        evidence.append(Evidence("fail", "session-id-reused", "Two sessions were given the same id."))
    elif varying < MIN_VARYING_CHARACTERS:
        message = "One session id can be guessed from another: they differ in only a few characters."
        evidence.append(Evidence("fail", "session-id-guessable", message))
    return judge(evidence, "Session ids are distinct, and differ widely.")


async def session_lifecycle(server: Server) -> CheckResult:
    needs_sessions(server)
    client, evidence = await another_connection(server), []
    # A server need not require its sessions, so only the status of this refusal is judged.
    if not (reply := await server.list_once(client, {SESSION_HEADER: None})).served:
        evidence += refusal_faults(reply, "with no session", (400,), "", "note")
    reply = await server.list_once(client, {SESSION_HEADER: "00000000-0000-4000-8000-000000000000"})
    evidence += refusal_faults(
        reply, "in a session that never was", (404, 400, 401, 403), "unknown-session-served", "fail"
    )
    ending = await client.end_session()
    if ending.status and ending.status < 300:
        reply = await server.list_once(client)
        evidence += refusal_faults(reply, "in an ended session", (404,), "ended-session-served", "fail")
    elif ending.status != 405:
        message = f"Ending a session got {ending.shape}, neither success nor HTTP 405."
        evidence.append(Evidence("partial", "wrong-status", message))
    return judge(evidence, "Only a live session is served.", await gap_in(server, server.client))
