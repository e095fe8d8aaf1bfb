"""The base protocol: opening, versions, paging and framing."""

from mcp_types import INVALID_PARAMS, METHOD_NOT_FOUND, UNSUPPORTED_PROTOCOL_VERSION
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS

from seal.mcp.checks.base import Evidence, Finding, NotApplicable, count, judged
from seal.mcp.schemas import result_problem
from seal.mcp.subject import Listing, Subject, list_all
from seal.mcp.wire.messages import mapping

NO_SUCH_VERSION = "1999-01-01"


async def handshake(subject: Subject) -> Finding:
    client, evidence = subject.client, []
    method = client.opening_method
    if problem := result_problem(method, client.version, client.opening.result):
        evidence.append(Evidence("fail", "invalid-result", f"The {method} result is invalid at {problem}."))
    elif not subject.info.get("name"):
        evidence.append(Evidence("partial", "unnamed", f"The {method} result does not name the server."))
    if subject.tools and "tools" not in client.capabilities:
        message = "The server lists tools without declaring the `tools` capability."
        evidence.append(Evidence("fail", "undeclared-capability", message))
    return judged(evidence, f"{method} is answered properly at {client.version}.")


async def version(subject: Subject) -> Finding:
    if subject.client.is_modern:
        return await _version_per_request(subject)
    evidence = []
    if subject.client.opening.result.get("protocolVersion") not in HANDSHAKE_PROTOCOL_VERSIONS:
        message = "initialize settled on a version that is no revision with a handshake."
        evidence.append(Evidence("fail", "unknown-version", message))
    reply = await (await subject.target.new_client()).initialize(NO_SUCH_VERSION)
    if reply.served and reply.result.get("protocolVersion") not in HANDSHAKE_PROTOCOL_VERSIONS:
        message = f"Asked for version {NO_SUCH_VERSION}, the server did not offer a real one."
        evidence.append(Evidence("fail", "version-accepted", message))
    # The specification also shows an error that lists the supported versions.
    elif not reply.served and not mapping(reply.error.get("data")).get("supported"):
        message = f"Asked for version {NO_SUCH_VERSION}, the server gave {reply.shape} and named no other."
        evidence.append(Evidence("partial", "no-counter-offer", message))
    return judged(evidence, "An unknown version is met with one that the server supports.")


async def _version_per_request(subject: Subject) -> Finding:
    reply = await subject.list_once(subject.client, claimed_version=NO_SUCH_VERSION)
    evidence = []
    if reply.served:
        evidence.append(
            Evidence("fail", "version-accepted", f"A request at version {NO_SUCH_VERSION} was served.")
        )
    elif reply.code != UNSUPPORTED_PROTOCOL_VERSION or not mapping(reply.error.get("data")).get("supported"):
        message = f"An unknown version got {reply.shape}, not error -32022 with the supported versions."
        evidence.append(Evidence("partial", "no-counter-offer", message))
    return judged(evidence, "An unknown version is refused with the ones that the server supports.")


async def unknown_method(subject: Subject) -> Finding:
    reply = await subject.client.request("seal/no-such-method")
    evidence = []
    if "result" in reply.message:
        evidence.append(
            Evidence("fail", "unknown-method-served", "A method that does not exist got a result.")
        )
    elif reply.code != METHOD_NOT_FOUND:
        message = f"A method that does not exist got {reply.shape}, not error -32601."
        evidence.append(Evidence("partial", "wrong-error", message))
    return judged(evidence, "A method that does not exist gets error -32601.")


async def paging(subject: Subject) -> Finding:
    if not subject.listings:
        raise NotApplicable("The server lists nothing.")
    evidence = []
    for kind, listing in subject.listings.items():
        evidence += await _paging_faults(subject, kind, listing)
    pages = sum(len(listing.pages) for listing in subject.listings.values())
    return judged(evidence, f"Every list is served to its end, in {count(pages, 'page')} in all.")


async def _paging_faults(subject: Subject, kind: str, listing: Listing) -> list[Evidence]:
    method, last = f"{kind}/list", listing.pages[-1]
    if listing.loops:
        return [Evidence("fail", "cursor-loop", f"{method} hands out a cursor again, so it never ends.")]
    if not last.served:
        return [Evidence("fail", "page-refused", f"Page {len(listing.pages)} of {method} got {last.shape}.")]
    if len(listing.pages) == 1:
        return []
    evidence = []
    pages = [
        {str(mapping(item).get("uri", mapping(item).get("name"))) for item in page.result[kind]}
        for page in listing.pages
        if isinstance(page.result.get(kind), list)
    ]
    if sum(map(len, pages)) != len(set().union(*pages)):
        evidence.append(Evidence("partial", "pages-overlap", f"{method} repeats an item on a later page."))
    if (await list_all(subject.client, kind)).items != listing.items:
        evidence.append(Evidence("partial", "unstable-pages", f"{method} gave other pages the second time."))
    reply = await subject.client.request(method, {"cursor": "seal-no-such-cursor"})
    if reply.code != INVALID_PARAMS:
        message = f"{method} with an invalid cursor got {reply.shape}, not error -32602."
        evidence.append(Evidence("partial", "invalid-cursor", message))
    return evidence


async def messages(subject: Subject) -> Finding:
    faults = sorted(subject.target.transcript.faults.items())
    evidence = [Evidence("fail", code, message) for code, message in faults]
    return judged(evidence, "Everything the server sent was a well-formed message.")
