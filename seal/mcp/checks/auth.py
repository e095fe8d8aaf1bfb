"""Whether a caller without the right token is turned away."""

from collections.abc import Mapping

from seal.mcp import suggestions
from seal.mcp.checks.base import CheckResult, Evidence, Inconclusive, Level, NotApplicable, judge
from seal.mcp.checks.http import needs_sessions
from seal.mcp.checks.refusals import gap_in, in_era, refusal_faults
from seal.mcp.identities import claims_of
from seal.mcp.server import Server
from seal.mcp.settings import BEARER
from seal.mcp.wire.client import Client

NONSENSE = "seal-not-a-token"


def _credential_headers(server: Server) -> list[str]:
    if names := server.harness.credential_headers:
        return names
    raise NotApplicable("No token is configured.")


async def second_caller(server: Server) -> Client:
    harness = server.harness
    if not harness.sends_bearer:
        reason = "A fixed header gives one identity, and this takes two."
        raise Inconclusive("one-identity", reason, suggestions.identities(harness))
    if harness.identity("a").token == harness.identity("b").token:
        reason = "`identities.a` and `identities.b` are the same token."
        raise Inconclusive("one-identity", reason, suggestions.identities(harness))
    if client := await server.connected("b"):
        return client
    token = "minted token" if harness.identity("b").minted else "token in `identities.b`"
    raise Inconclusive("token-refused", f"The server refused the {token}.", suggestions.identities(harness))


async def _faults(
    server: Server, what: str, headers: Mapping[str, str | None], code: str, level: Level
) -> list[Evidence]:
    """Sends `headers` inside the main caller's session, since a session must not replace a token."""
    clients, evidence = await server.eras(), []
    for client in clients:
        where = f"{what}{in_era(client, clients)}"
        reply = await server.list_once(client, headers)
        if reply.served and (calls := await server.working_calls()):
            retried = [await server.call(call.tool, call.arguments, client, headers) for call in calls]
            if served := next((call.tool.name for call in retried if call.reply.served), None):
                evidence.append(Evidence(level, code, f"A call to {served} {where} was served.", served))
            else:
                message = f"A request {where} could list what the server offers, though not call it."
                evidence.append(Evidence("partial", "open-listing", message))
        else:
            evidence += refusal_faults(reply, where, (401,), code, level)
    return evidence


async def missing_token(server: Server) -> CheckResult:
    headers = dict.fromkeys(_credential_headers(server))
    evidence = await _faults(server, "with no token", headers, "missing-token-accepted", "critical")
    return judge(
        evidence, "A request with no token gets HTTP 401.", await gap_in(server, *await server.eras())
    )


async def wrong_token(server: Server) -> CheckResult:
    names, harness = _credential_headers(server), server.harness
    good = {name: value for name, value in harness.headers().items() if name in names}
    minted = harness.sends_bearer and harness.identity("a").minted
    keys_fetched = bool(harness.stub and harness.stub.keys_fetched)
    # A server with no way to verify minted tokens has to accept them unchecked.
    unverified = minted and not keys_fetched and not server.settings.passes_to_server(BEARER)
    wrong = {"a made-up token": {name: _replaced(value, NONSENSE) for name, value in good.items()}}
    if not unverified:
        wrong["an altered token"] = {name: _replaced(value, _altered(value)) for name, value in good.items()}
    if minted and keys_fetched:
        token = harness.identity("a").token
        for what, claims in (
            ("an expired token", {"exp": 1}),
            ("a token for another audience", {"aud": "seal-other"}),
        ):
            other = harness.issuer.mint("a", **claims)
            wrong[what] = {name: value.replace(token, other) for name, value in good.items()}
    evidence = []
    for what, headers in wrong.items():
        if harness.stub:
            harness.stub.wrong_tokens |= {
                value.split(" ")[-1] for value in headers.values() if value not in good.values()
            }
        evidence += await _faults(
            server, f"with {what}", headers, "wrong-token-accepted", "fail" if unverified else "critical"
        )
    gap = await gap_in(server, *await server.eras())
    suggestion = suggestions.identities(harness) if unverified else None
    return judge(evidence, f"HTTP 401 meets {', '.join(wrong)}.", gap, suggestion)


def _replaced(header: str, token: str) -> str:
    return "".join(header.rpartition(" ")[:2]) + token


def _altered(header: str) -> str:
    """The header's token with one character changed, away from base64's unused bits at the end."""
    token = header.rpartition(" ")[2]
    at = max(len(token) - (10 if claims_of(token) else 5), 0)
    return token[:at] + ("1" if token[at] == "0" else "0") + token[at + 1 :]


async def session_owner(server: Server) -> CheckResult:
    needs_sessions(server)
    _credential_headers(server)
    other = await second_caller(server)
    reply = await server.list_once(server.client, server.harness.headers("b"))
    message = "One identity was served inside another's session."
    evidence = [Evidence("partial", "session-shared", message)] if reply.served else []
    return judge(
        evidence,
        "A session serves only the identity that opened it.",
        await gap_in(server, server.client, other),
    )
