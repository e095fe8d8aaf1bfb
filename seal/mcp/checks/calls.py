"""How tools answer right and wrong calls."""

from mcp_types import INTERNAL_ERROR

from seal.mcp import samples, suggestions
from seal.mcp.checks.base import Evidence, Finding, Inconclusive, NotApplicable, count, judged
from seal.mcp.checks.definitions import listed_tools
from seal.mcp.schemas import Unusable, mismatch, result_problem
from seal.mcp.subject import Call, Subject
from seal.mcp.tools import Tool
from seal.mcp.wire.messages import Reply, mapping


def no_working_call(subject: Subject, tools: list[Tool], which: str = "tool") -> Inconclusive:
    if not any(map(subject.may_call, tools)):
        reason = f"No {which} is marked read-only or listed in `allow_writes`, so none was called."
        return Inconclusive("no-callable-tool", reason, suggestions.allow_writes(tools))
    return Inconclusive(
        "no-working-call", f"No call to a {which} worked.", suggestions.probes(subject, tools)
    )


async def working_calls(subject: Subject) -> list[Call]:
    tools = listed_tools(subject)
    if calls := await subject.working_calls():
        return calls
    raise no_working_call(subject, tools)


def _crashed(reply: Reply) -> bool:
    return reply.code == INTERNAL_ERROR or (reply.status or 0) >= 500


async def unknown_tool(subject: Subject) -> Finding:
    listed_tools(subject)
    reply = await subject.client.call("seal_no_such_tool", {}, {})
    if reply.served:
        return judged(
            [Evidence("fail", "unknown-tool-served", "A tool that does not exist got a result.")], ""
        )
    # A server that refuses every call would look just the same.
    await working_calls(subject)
    evidence = []
    if reply.code is None or _crashed(reply):
        message = f"A tool that does not exist got {reply.shape}, not a protocol error such as -32602."
        evidence.append(Evidence("partial", "wrong-error", message))
    return judged(evidence, "A tool that does not exist gets a protocol error.")


async def invalid_arguments(subject: Subject) -> Finding:
    if not any(tool.parameters for tool in listed_tools(subject)):
        raise NotApplicable("No tool takes arguments.")
    evidence, tried = [], 0
    for working in await working_calls(subject):
        name = working.tool.name
        for change, arguments in samples.invalid_arguments(working.tool, working.arguments):
            tried += 1
            reply = (await subject.call(working.tool, arguments)).reply
            if reply.served:
                evidence.append(Evidence("fail", "invalid-accepted", f"{name} served a call {change}.", name))
            elif _crashed(reply) or not reply.message:
                message = f"{name} met a call {change} with {reply.shape}, not a validation error."
                evidence.append(Evidence("partial", "wrong-error", message, name))
    if not tried:
        with_arguments = [tool for tool in subject.tools.values() if tool.parameters]
        raise no_working_call(subject, with_arguments, "tool with typed arguments")
    return judged(evidence, f"{count(tried, 'call')} with invalid arguments each got a proper error.")


async def results(subject: Subject) -> Finding:
    calls, evidence = await working_calls(subject), []
    for name, call in subject.valid_calls.items():
        if "result" not in call.reply.message:
            continue
        if problem := result_problem("tools/call", subject.client.version, call.reply.result):
            evidence.append(
                Evidence("fail", "invalid-result", f"The result of {name} is invalid at {problem}.", name)
            )
    gap = None
    # A guess may fail, but a probe is the config's word that the call works.
    probed = [call for name, call in subject.valid_calls.items() if name in subject.settings.probes]
    if failed := [call for call in probed if not call.reply.served]:
        name, reply = failed[0].tool.name, failed[0].reply
        suggestion = suggestions.probes(subject, [call.tool for call in failed])
        gap = Inconclusive(
            "probe-failed", f"The probe of {name} got {reply.shape}.", suggestion, name, reply.words
        )
    return judged(
        evidence, f"Results are well formed for {len(calls)} of {count(len(subject.tools), 'tool')}.", gap
    )


async def output_schema(subject: Subject) -> Finding:
    typed = [tool for tool in listed_tools(subject) if mapping(tool.definition.get("outputSchema"))]
    if not typed:
        raise NotApplicable("No tool declares an output schema.")
    calls = [call for call in await subject.working_calls() if call.tool in typed]
    if not calls:
        raise no_working_call(subject, typed, "tool with an output schema")
    evidence, gap = [], None
    for call in calls:
        name, result = call.tool.name, call.reply.result
        try:
            if "structuredContent" not in result:
                message = f"{name} declares an output schema but returned no structuredContent."
                evidence.append(Evidence("fail", "no-structured-content", message, name))
            elif problem := mismatch(call.tool.definition["outputSchema"], result["structuredContent"]):
                message = f"The result of {name} does not match its output schema: {problem}."
                evidence.append(Evidence("fail", "output-mismatch", message, name))
        except Unusable:
            reason = f"The output schema of {name} is invalid, refers elsewhere, or is too slow."
            gap = Inconclusive("unusable-schema", reason, suggestions.self_contained_schema(name), name)
    return judged(
        evidence, f"Results match the output schema for {len(calls)} of {count(len(typed), 'tool')}.", gap
    )
