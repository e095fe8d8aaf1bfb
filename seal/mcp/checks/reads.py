"""Resources and prompts: listed ones are valid and readable, and others are refused."""

from collections import Counter

from mcp_types import INVALID_PARAMS

from seal.mcp import suggestions
from seal.mcp.checks.base import CheckResult, Evidence, Inconclusive, NotApplicable, judge, result_faults
from seal.mcp.checks.definitions import list_faults
from seal.mcp.offers import Offer, template_variables
from seal.mcp.server import MAX_READS, TEMPLATES, Server
from seal.mcp.wire.messages import Reply

RESOURCE_NOT_FOUND = -32002
NO_SUCH_RESOURCE = "seal-absent://no-such-resource"


async def resources(server: Server) -> CheckResult:
    evidence = [*list_faults(server, "resources"), *list_faults(server, TEMPLATES)]
    if not (evidence or server.items("resources") or server.items(TEMPLATES)):
        raise NotApplicable("The server lists no resources.")
    evidence += _repeats(server, "resources", "uri")
    for item in server.items(TEMPLATES):
        template = str(item.get("uriTemplate"))
        if template_variables(template) is None and template.count("{") != template.count("}"):
            evidence.append(Evidence("fail", "invalid-template", f"{template} is not a URI template."))
    reply = await server.client.request("resources/read", {"uri": NO_SUCH_RESOURCE})
    codes = (INVALID_PARAMS,) if server.client.is_modern else (RESOURCE_NOT_FOUND, INVALID_PARAMS)
    evidence += _refusal_faults(reply, "A resource that does not exist", "unknown-resource-served", codes)
    # Templates first, since there may be more resources than are read.
    offers = [offer for kind in ("template", "resource") for offer in server.offers if offer.kind == kind]
    return await _read_all(server, offers, evidence, "resources and templates")


async def prompts(server: Server) -> CheckResult:
    evidence = list_faults(server, "prompts")
    if not (evidence or server.items("prompts")):
        raise NotApplicable("The server lists no prompts.")
    evidence += _repeats(server, "prompts", "name")
    reply = await server.client.request("prompts/get", {"name": "seal_no_such_prompt", "arguments": {}})
    evidence += _refusal_faults(reply, "A prompt that does not exist", "unknown-prompt-served")
    offers = [offer for offer in server.offers if offer.kind == "prompt"]
    for offer in offers[:MAX_READS]:
        arguments, reply = await server.valid_read(offer)
        if reply.served and offer.required:
            left_out = offer.required[0]
            reply = await server.read(offer, {k: v for k, v in arguments.items() if k != left_out})
            if reply.code != INVALID_PARAMS:
                message = f"{offer.name} without `{left_out}` got {reply.shape}, not error {INVALID_PARAMS}."
                evidence.append(Evidence("partial", "missing-argument", message))
    return await _read_all(server, offers, evidence, "prompts")


async def _read_all(server: Server, offers: list[Offer], evidence: list[Evidence], what: str) -> CheckResult:
    served = 0
    for offer in offers[:MAX_READS]:
        _, reply = await server.valid_read(offer)
        served += reply.served
        evidence += _read_faults(server, offer, reply)
    gap = None
    if len(offers) > MAX_READS:
        reason = f"Only the first {MAX_READS} of {len(offers)} {what} were read."
        gap = Inconclusive("too-many", reason, suggestions.READABLE_ITEMS)
    elif not served:
        gap = Inconclusive("nothing-read", f"None of the {what} could be read.", suggestions.READABLE_ITEMS)
    return judge(evidence, f"{served} of {len(offers)} {what} were read, and are well formed.", gap)


def _read_faults(server: Server, offer: Offer, reply: Reply) -> list[Evidence]:
    what = f"{offer.method} of {offer.name}"
    if reply.served:
        if faults := result_faults(offer.method, server.client, reply, f"The result of {what}"):
            return faults
        if not (reply.result.get("contents") or reply.result.get("messages")):
            return [Evidence("partial", "empty-result", f"The result of {what} holds nothing.")]
        return []
    message = f"{what} got {reply.shape}."
    if reply.denied or reply.needs_the_user or reply.status == 429:
        return [Evidence("note", "not-read", message)]
    if not offer.required:
        return [Evidence("fail", "listed-but-unreadable", message, quote=reply.quote)]
    # Its arguments were guessed, so only the kind of error is judged.
    return [
        Evidence("partial", "wrong-error", message) if reply.broke else Evidence("note", "not-read", message)
    ]


def _refusal_faults(
    reply: Reply, what: str, code: str, due: tuple[int, ...] = (INVALID_PARAMS,)
) -> list[Evidence]:
    if "result" in reply.message:
        return [Evidence("fail", code, f"{what} got a result.")]
    if reply.code in due or reply.denied:
        return []
    return [Evidence("partial", "wrong-error", f"{what} got {reply.shape}, not error {due[0]}.")]


def _repeats(server: Server, kind: str, field: str) -> list[Evidence]:
    uses = Counter(str(item[field]) for item in server.items(kind) if field in item)
    return [
        Evidence("partial", "duplicate-name", f"{kind}/list has {name} {times} times.")
        for name, times in uses.items()
        if times > 1
    ]
