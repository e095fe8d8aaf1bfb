"""The base protocol: opening, versions, paging and framing."""

from mcp_types import INVALID_PARAMS, METHOD_NOT_FOUND, UNSUPPORTED_PROTOCOL_VERSION
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS

from seal.common.text import count
from seal.mcp.checks.base import CheckResult, Evidence, NotApplicable, judge, result_faults
from seal.mcp.server import LISTS, Listing, Server, list_all
from seal.mcp.wire.messages import Json, listed, mapping

NO_SUCH_VERSION = "1999-01-01"


async def handshake(server: Server) -> CheckResult:
    client, method = server.client, server.client.opening_method
    evidence = result_faults(method, client, client.opening, f"The {method} result")
    if not (evidence or server.info.get("name")):
        evidence.append(Evidence("partial", "unnamed", f"The {method} result does not name the server."))
    for capability in sorted({kind.partition("/")[0] for kind in server.listings} - set(client.capabilities)):
        message = f"The server lists {capability} without declaring the `{capability}` capability."
        evidence.append(Evidence("fail", "undeclared-capability", message))
    return judge(evidence, f"{method} is answered properly at {client.version}.")


async def version(server: Server) -> CheckResult:
    if server.client.is_modern:
        return await _version_per_request(server)
    evidence = []
    if server.client.opening.result.get("protocolVersion") not in HANDSHAKE_PROTOCOL_VERSIONS:
        message = "initialize settled on a version that is no revision with a handshake."
        evidence.append(Evidence("fail", "unknown-version", message))
    reply = await (await server.harness.new_client()).initialize(NO_SUCH_VERSION)
    if reply.served and reply.result.get("protocolVersion") not in HANDSHAKE_PROTOCOL_VERSIONS:
        message = f"Asked for version {NO_SUCH_VERSION}, the server did not offer a real one."
        evidence.append(Evidence("fail", "version-accepted", message))
    # The specification also shows an error that lists the supported versions.
    elif not reply.served and not mapping(reply.error.get("data")).get("supported"):
        message = f"Asked for version {NO_SUCH_VERSION}, the server gave {reply.shape} and named no other."
        evidence.append(Evidence("partial", "no-counter-offer", message))
    return judge(evidence, "An unknown version is met with one that the server supports.")


async def _version_per_request(server: Server) -> CheckResult:
    reply = await server.list_once(server.client, claimed_version=NO_SUCH_VERSION)
    evidence = []
    if reply.served:
        evidence.append(
            Evidence("fail", "version-accepted", f"A request at version {NO_SUCH_VERSION} was served.")
        )
    elif reply.code != UNSUPPORTED_PROTOCOL_VERSION or not mapping(reply.error.get("data")).get("supported"):
        message = f"An unknown version got {reply.shape}, not error -32022 with the supported versions."
        evidence.append(Evidence("partial", "no-counter-offer", message))
    return judge(evidence, "An unknown version is refused with the ones that the server supports.")


async def unknown_method(server: Server) -> CheckResult:
    reply = await server.client.request("seal/no-such-method")
    evidence = []
    if "result" in reply.message:
        evidence.append(
            Evidence("fail", "unknown-method-served", "A method that does not exist got a result.")
        )
    elif reply.code != METHOD_NOT_FOUND:
        message = f"A method that does not exist got {reply.shape}, not error -32601."
        evidence.append(Evidence("partial", "wrong-error", message))
    elif server.client.is_modern and reply.status not in (None, 404):
        message = f"A method that does not exist got HTTP {reply.status}, not HTTP 404."
        evidence.append(Evidence("partial", "wrong-status", message))
    return judge(evidence, "A method that does not exist gets error -32601.")


async def paging(server: Server) -> CheckResult:
    if not server.listings:
        raise NotApplicable("The server lists nothing.")
    evidence = []
    for kind, listing in server.listings.items():
        evidence += await _paging_faults(server, kind, listing)
    pages = sum(len(listing.pages) for listing in server.listings.values())
    return judge(evidence, f"Every list is served to its end, in {count(pages, 'page')} in all.")


async def _paging_faults(server: Server, kind: str, listing: Listing) -> list[Evidence]:
    method, last = f"{kind}/list", listing.pages[-1]
    if listing.loops:
        return [Evidence("fail", "cursor-loop", f"{method} hands out a cursor again, so it never ends.")]
    if last.denied and len(listing.pages) == 1:
        return []
    if not last.served:
        return [Evidence("fail", "page-refused", f"Page {len(listing.pages)} of {method} got {last.shape}.")]
    if len(listing.pages) == 1:
        return []
    evidence = []
    pages = [
        {_identity(mapping(item)) for item in listed(page.result.get(LISTS[kind]))} for page in listing.pages
    ]
    if sum(map(len, pages)) != len(set().union(*pages)):
        evidence.append(Evidence("partial", "pages-overlap", f"{method} repeats an item on a later page."))
    if (await list_all(server.client, kind)).items != listing.items:
        evidence.append(Evidence("partial", "unstable-pages", f"{method} gave other pages the second time."))
    reply = await server.client.request(method, {"cursor": "seal-no-such-cursor"})
    if reply.code != INVALID_PARAMS:
        message = f"{method} with an invalid cursor got {reply.shape}, not error -32602."
        evidence.append(Evidence("partial", "invalid-cursor", message))
    return evidence


def _identity(item: Json) -> str:
    return str(item.get("uri") or item.get("uriTemplate") or item.get("name"))


async def utilities(server: Server) -> CheckResult:
    client, evidence = server.client, []
    requests = _utility_requests(server)
    if not requests:
        raise NotApplicable("The server declares no utility that this revision has.")
    for method, params in requests:
        reply = await client.request(method, params)
        if reply.served:
            evidence += result_faults(method, client, reply, f"The {method} result")
        elif not reply.denied:
            # Even an error shows a ping's sender that the server is there, and one name may have no completions.
            is_missing = method != "ping" and (reply.code == METHOD_NOT_FOUND or not reply.message)
            message = f"{method} got {reply.shape}, not a result."
            evidence.append(Evidence("fail" if is_missing else "partial", "utility-refused", message))
    return judge(evidence, f"The server answers {', '.join(method for method, _ in requests)}.")


def _utility_requests(server: Server) -> list[tuple[str, Json]]:
    capabilities = server.client.capabilities
    requests: list[tuple[str, Json]] = []
    if not server.client.is_modern:
        requests.append(("ping", {}))
        if "logging" in capabilities:
            requests.append(("logging/setLevel", {"level": "info"}))
        uris = [offer.name for offer in server.offers if offer.kind == "resource"]
        if uris and mapping(capabilities.get("resources")).get("subscribe"):
            requests += [(f"resources/{verb}", {"uri": uris[0]}) for verb in ("subscribe", "unsubscribe")]
    offer = next((offer for offer in server.offers if offer.as_tool.parameters), None)
    if offer and "completions" in capabilities:
        kind, field = ("ref/prompt", "name") if offer.kind == "prompt" else ("ref/resource", "uri")
        argument = {"name": next(iter(offer.as_tool.parameters)), "value": ""}
        requests.append(
            ("completion/complete", {"ref": {"type": kind, field: offer.name}, "argument": argument})
        )
    return requests


async def messages(server: Server) -> CheckResult:
    faults = sorted(server.transcript.faults.items())
    evidence = [Evidence("fail", code, message) for code, message in faults]
    return judge(evidence, "Everything the server sent was a well-formed message.")
