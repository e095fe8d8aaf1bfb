"""Whether a caller without the right token is turned away."""

from collections.abc import Mapping

from seal.mcp import suggestions
from seal.mcp.checks.base import Evidence, Finding, Inconclusive, Level, NotApplicable, judged
from seal.mcp.checks.http import needs_sessions
from seal.mcp.checks.refusals import gap_in, in_era, refusal_faults
from seal.mcp.identities import claims_of
from seal.mcp.settings import BEARER
from seal.mcp.subject import Subject
from seal.mcp.wire.client import Client

NONSENSE = "seal-not-a-token"


def _credential_headers(subject: Subject) -> list[str]:
    if names := subject.target.credential_headers:
        return names
    raise NotApplicable("No token is configured.")


async def second_caller(subject: Subject) -> Client:
    target = subject.target
    if not target.sends_bearer:
        reason = "A fixed header gives one identity, and this takes two."
        raise Inconclusive("one-identity", reason, suggestions.identities(target))
    if target.identity("a").token == target.identity("b").token:
        reason = "`identities.a` and `identities.b` are the same token."
        raise Inconclusive("one-identity", reason, suggestions.identities(target))
    if client := await subject.connected("b"):
        return client
    token = "minted token" if target.identity("b").minted else "token in `identities.b`"
    raise Inconclusive("token-refused", f"The server refused the {token}.", suggestions.identities(target))


async def _faults(
    subject: Subject, what: str, headers: Mapping[str, str | None], code: str, level: Level
) -> list[Evidence]:
    """Sent inside the main caller's session, if there is one: a session must not stand in for a token."""
    clients, evidence = await subject.eras(), []
    for client in clients:
        where = f"{what}{in_era(client, clients)}"
        reply = await subject.list_once(client, headers)
        if reply.served and (calls := await subject.working_calls()):
            retried = [await subject.call(call.tool, call.arguments, client, headers) for call in calls]
            if served := next((call.tool.name for call in retried if call.reply.served), None):
                evidence.append(Evidence(level, code, f"A call to {served} {where} was served.", served))
            else:
                message = f"A request {where} could list what the server offers, though not call it."
                evidence.append(Evidence("partial", "open-listing", message))
        else:
            evidence += refusal_faults(reply, where, (401,), code, level)
    return evidence


async def missing_token(subject: Subject) -> Finding:
    headers = dict.fromkeys(_credential_headers(subject))
    evidence = await _faults(subject, "with no token", headers, "missing-token-accepted", "critical")
    return judged(
        evidence, "A request with no token gets HTTP 401.", await gap_in(subject, *await subject.eras())
    )


async def wrong_token(subject: Subject) -> Finding:
    names, target = _credential_headers(subject), subject.target
    good = {name: value for name, value in target.headers().items() if name in names}
    minted = target.sends_bearer and target.identity("a").minted
    keys_fetched = bool(target.stub and target.stub.keys_fetched)
    # A server given no means to verify minted tokens can only be graded at all by taking them on trust.
    on_trust = minted and not keys_fetched and not subject.settings.hands_server(BEARER)
    wrong = {"a made-up token": {name: _replaced(value, NONSENSE) for name, value in good.items()}}
    if not on_trust:
        wrong["an altered token"] = {name: _replaced(value, _altered(value)) for name, value in good.items()}
    if minted and keys_fetched:
        token = target.identity("a").token
        for what, claims in (
            ("an expired token", {"exp": 1}),
            ("a token for another audience", {"aud": "seal-other"}),
        ):
            other = target.issuer.mint("a", **claims)
            wrong[what] = {name: value.replace(token, other) for name, value in good.items()}
    evidence = []
    for what, headers in wrong.items():
        if target.stub:
            target.stub.wrong_tokens |= {
                value.split(" ")[-1] for value in headers.values() if value not in good.values()
            }
        evidence += await _faults(
            subject, f"with {what}", headers, "wrong-token-accepted", "fail" if on_trust else "critical"
        )
    gap = await gap_in(subject, *await subject.eras())
    suggestion = suggestions.identities(target) if on_trust else None
    return judged(evidence, f"HTTP 401 meets {', '.join(wrong)}.", gap, suggestion)


def _replaced(header: str, token: str) -> str:
    return "".join(header.rpartition(" ")[:2]) + token


def _altered(header: str) -> str:
    """The header's token with one character changed, clear of base 64's spare bits at the end."""
    token = header.rpartition(" ")[2]
    at = max(len(token) - (10 if claims_of(token) else 5), 0)
    return token[:at] + ("1" if token[at] == "0" else "0") + token[at + 1 :]


async def session_owner(subject: Subject) -> Finding:
    needs_sessions(subject)
    _credential_headers(subject)
    other = await second_caller(subject)
    reply = await subject.list_once(subject.client, subject.target.headers("b"))
    message = "One identity was served inside another's session."
    evidence = [Evidence("partial", "session-shared", message)] if reply.served else []
    return judged(
        evidence,
        "A session serves only the identity that opened it.",
        await gap_in(subject, subject.client, other),
    )
