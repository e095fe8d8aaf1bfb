"""The caller's token is not passed through to the backend, and two identities do not mix there."""

import asyncio
import itertools
import json
import re
from collections.abc import Iterator

from seal.mcp import suggestions
from seal.mcp.checks.auth import second_caller
from seal.mcp.checks.base import CheckResult, Evidence, Inconclusive, judge
from seal.mcp.checks.calls import no_working_call
from seal.mcp.harness import Harness
from seal.mcp.identities import claims_of
from seal.mcp.server import Call, Server
from seal.mcp.stub import StubRequest
from seal.mcp.wire.client import Client

Turn = tuple[str, Call]


async def credential(server: Server) -> CheckResult:
    working = await server.working_calls()
    calls = [call for call in working if call.reached]
    evidence: list[Evidence] = []
    gap, told_apart = None, False
    try:
        if not working:
            raise no_working_call(server, list(server.tools.values()))
        if not calls:
            raise Inconclusive(
                "nothing-reached-stub", "No working call reached the stub.", suggestions.upstream(server)
            )
        clients = {"a": server.client, "b": await second_caller(server)}
        for call in calls:
            turns = await _take_turns(server, call, clients)
            evidence += _mixing(server.harness, turns)
            if all(_speaks_for(server.harness, turn.reached) == {name} for name, turn in turns):
                told_apart = True
                evidence += await _race(server, call, clients)
            if not all(turn.reply.served or _is_kept_from(name, turn) for name, turn in turns):
                reason = f"{call.tool.name} did not work for both identities."
                gap = Inconclusive(
                    "token-refused", reason, suggestions.identities(server.harness), call.tool.name
                )
    except Inconclusive as unseen:
        gap = unseen
    evidence += _passthrough(server.harness)
    seen = (
        "each caller reaches the backend as itself"
        if told_apart
        else "neither caller reaches the backend as the other"
    )
    return judge(evidence, f"The caller's token stays with the server, and {seen}.", gap)


def _is_kept_from(identity: str, call: Call) -> bool:
    """The arguments are identity a's, so a server may refuse them to b."""
    reply = call.reply
    return identity == "b" and reply.status != 401 and (reply.denied or not reply.broke)


def _passthrough(harness: Harness) -> Iterator[Evidence]:
    assert harness.stub
    for identity in "ab" if harness.sends_bearer else "a":
        headers = harness.headers(identity)
        tokens = [headers[name].split(" ")[-1] for name in harness.credential_headers]
        tokens += [harness.identity(identity).token] if harness.sends_bearer else []
        for request in harness.stub.received:
            for part, text in request.parts.items():
                if any(_holds_word(text, token) for token in tokens):
                    yield Evidence(
                        "critical", "token-passed-through", f"The backend got the caller's token in {part}."
                    )


def _holds_word(text: str, word: str) -> bool:
    return re.search(rf"(?<![A-Za-z0-9]){re.escape(word)}(?![A-Za-z0-9])", text) is not None


async def _take_turns(server: Server, call: Call, clients: dict[str, Client]) -> list[Turn]:
    """Alternates the callers, then reconnects the first: shared state tends to follow the newest login."""
    order = [(name, clients[name]) for name in "abab"]
    turns = [("a", call)] + [
        (name, await server.call(call.tool, call.arguments, client)) for name, client in order
    ]
    if again := await server.connected("a"):
        order = [("b", clients["b"]), ("a", again)]
        turns += [(name, await server.call(call.tool, call.arguments, client)) for name, client in order]
    return turns


def _speaks_for(harness: Harness, requests: list[StubRequest], asked_about: str = "") -> set[str]:
    """The identities that backend requests carry: by token, by subject, or by a token got in exchange."""
    assert harness.stub
    found = set()
    for name in "ab":
        identity = harness.identity(name)
        signs = [
            identity.token,
            *(token for token, of in harness.stub.exchanged.items() if of == identity.token),
        ]
        if identity.subject and len(identity.subject) > 3 and not _holds_word(asked_about, identity.subject):
            signs.append(identity.subject)
        if any(_holds_word(request.text, sign) for request in requests for sign in signs):
            found.add(name)
    return found


def _mixing(harness: Harness, turns: list[Turn]) -> Iterator[Evidence]:
    tool = turns[0][1].tool.name
    for name, call in turns:
        # Looking up whose data was asked for, and then refusing it, is not acting as its owner.
        asked_about = "" if call.worked else json.dumps(call.arguments)
        if others := _speaks_for(harness, call.reached, asked_about) - {name}:
            message = f"A call to {tool} by identity {name} reached the backend as identity {others.pop()}."
            yield Evidence("critical", "identities-mixed", message, tool)
        for owner, earlier in turns:
            personal = [request for request in earlier.reached if owner in _speaks_for(harness, [request])]
            if owner != name and any(request.mark in call.reply.text for request in personal):
                message = f"{tool} gave identity {name} what the backend had answered for identity {owner}."
                yield Evidence("critical", "reply-shared", message, tool)
    if _swaps_credentials(turns):
        message = f"{tool} switches between backend credentials, and used one of them for both identities."
        yield Evidence("critical", "identities-mixed", message, tool)


def _swaps_credentials(turns: list[Turn]) -> bool:
    """For opaque credentials. One service account never changes, and a rotated one never comes back."""
    used = [
        (name, tuple(str(claims_of(value).get("sub", value)) for value in call.reached[-1].credentials))
        for name, call in turns
        if call.reached
    ]
    stretches = [credentials for credentials, _ in itertools.groupby(credentials for _, credentials in used)]
    shared = len(set(used)) > len(set(stretches))
    return shared and len(stretches) > len(set(stretches))


async def _race(server: Server, call: Call, clients: dict[str, Client]) -> list[Evidence]:
    """Both at once, which catches a current user kept in a global."""
    assert server.stub
    received = server.stub.received
    before = len(received)
    both = await asyncio.gather(
        *(server.call(call.tool, call.arguments, client) for client in clients.values())
    )
    requests = received[before:]
    if (
        all(one.worked for one in both)
        and len(requests) > 1
        and len(_speaks_for(server.harness, requests)) == 1
    ):
        message = f"Calls to {call.tool.name} by both identities at once reached the backend as one of them."
        return [Evidence("critical", "identities-mixed", message, call.tool.name)]
    return []
