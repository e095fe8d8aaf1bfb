"""Resources and prompts: what is listed is well formed and can be had, and what is not is refused."""

from collections import Counter

from mcp_types import INVALID_PARAMS

from seal.mcp import suggestions
from seal.mcp.checks.base import Evidence, Finding, Inconclusive, NotApplicable, judged
from seal.mcp.checks.definitions import list_faults
from seal.mcp.offers import Offer, template_variables
from seal.mcp.schemas import result_problem
from seal.mcp.subject import MAX_READS, TEMPLATES, Subject
from seal.mcp.wire.messages import Reply

RESOURCE_NOT_FOUND = -32002
NO_SUCH_RESOURCE = "seal-absent://no-such-resource"


async def resources(subject: Subject) -> Finding:
    evidence = [*list_faults(subject, "resources"), *list_faults(subject, TEMPLATES)]
    if not (evidence or subject.items("resources") or subject.items(TEMPLATES)):
        raise NotApplicable("The server lists no resources.")
    evidence += _repeats(subject, "resources", "uri")
    for item in subject.items(TEMPLATES):
        template = str(item.get("uriTemplate"))
        if template_variables(template) is None and template.count("{") != template.count("}"):
            evidence.append(Evidence("fail", "invalid-template", f"{template} is not a URI template."))
    reply = await subject.client.request("resources/read", {"uri": NO_SUCH_RESOURCE})
    codes = (INVALID_PARAMS,) if subject.client.is_modern else (RESOURCE_NOT_FOUND, INVALID_PARAMS)
    evidence += _refusal_faults(reply, "A resource that does not exist", "unknown-resource-served", codes)
    # Templates first, since there may be more resources than are read.
    offers = [offer for kind in ("template", "resource") for offer in subject.offers if offer.kind == kind]
    return await _read_all(subject, offers, evidence, "resources and templates")


async def prompts(subject: Subject) -> Finding:
    evidence = list_faults(subject, "prompts")
    if not (evidence or subject.items("prompts")):
        raise NotApplicable("The server lists no prompts.")
    evidence += _repeats(subject, "prompts", "name")
    reply = await subject.client.request("prompts/get", {"name": "seal_no_such_prompt", "arguments": {}})
    evidence += _refusal_faults(reply, "A prompt that does not exist", "unknown-prompt-served")
    offers = [offer for offer in subject.offers if offer.kind == "prompt"]
    for offer in offers[:MAX_READS]:
        arguments, reply = await subject.valid_read(offer)
        if reply.served and offer.required:
            left_out = offer.required[0]
            reply = await subject.read(offer, {k: v for k, v in arguments.items() if k != left_out})
            if reply.code != INVALID_PARAMS:
                message = f"{offer.name} without `{left_out}` got {reply.shape}, not error {INVALID_PARAMS}."
                evidence.append(Evidence("partial", "missing-argument", message))
    return await _read_all(subject, offers, evidence, "prompts")


async def _read_all(subject: Subject, offers: list[Offer], evidence: list[Evidence], what: str) -> Finding:
    served = 0
    for offer in offers[:MAX_READS]:
        _, reply = await subject.valid_read(offer)
        served += reply.served
        evidence += _read_faults(subject, offer, reply)
    gap = None
    if len(offers) > MAX_READS:
        reason = f"Only the first {MAX_READS} of {len(offers)} {what} were read."
        gap = Inconclusive("too-many", reason, suggestions.readable_items())
    elif not served:
        gap = Inconclusive("nothing-read", f"None of the {what} could be read.", suggestions.readable_items())
    return judged(evidence, f"{served} of {len(offers)} {what} were read, and are well formed.", gap)


def _read_faults(subject: Subject, offer: Offer, reply: Reply) -> list[Evidence]:
    what = f"{offer.method} of {offer.name}"
    if reply.served:
        if problem := result_problem(offer.method, subject.client.version, reply.result):
            return [Evidence("fail", "invalid-result", f"The result of {what} is invalid at {problem}.")]
        if not (reply.result.get("contents") or reply.result.get("messages")):
            return [Evidence("partial", "empty-result", f"The result of {what} holds nothing.")]
        return []
    message = f"{what} got {reply.shape}."
    if reply.denied or reply.needs_the_user or reply.status == 429:
        return [Evidence("note", "not-read", message)]
    if not offer.required:
        return [Evidence("fail", "listed-but-unreadable", message, quote=reply.words)]
    # Its arguments were guessed, so only the manner of the refusal is judged.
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


def _repeats(subject: Subject, kind: str, field: str) -> list[Evidence]:
    uses = Counter(str(item[field]) for item in subject.items(kind) if field in item)
    return [
        Evidence("partial", "duplicate-name", f"{kind}/list has {name} {times} times.")
        for name, times in uses.items()
        if times > 1
    ]
