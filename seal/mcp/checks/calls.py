"""How tools answer right and wrong calls."""

import re
from collections.abc import Iterator
from dataclasses import replace

from mcp_types import METHOD_NOT_FOUND

from seal.common.text import count
from seal.mcp import edges, samples, suggestions
from seal.mcp.checks.base import CheckResult, Evidence, Inconclusive, NotApplicable, judge, result_faults
from seal.mcp.checks.definitions import listed_tools
from seal.mcp.schemas import Unusable, mismatch
from seal.mcp.server import Call, Server
from seal.mcp.tools import Tool
from seal.mcp.wire.failures import OUTAGE
from seal.mcp.wire.messages import Json, mapping

_NO_SUCH_TOOL = re.compile(
    r"(?i)\b(?:unknown|no such|unrecogni[sz]ed|unsupported|no handler for) tool\b"
    r"|\btool:? (?:\S+ )?(?:is |was )?(?:not (?:found|registered|implemented)|does not exist)"
)
_BUG = re.compile(
    r"name '\w+' is not defined|ReferenceError|NotImplementedError|No module named|Cannot find module"
    r"|\w is not a function|unexpected keyword argument|required positional argument"
)
# Some SDKs send whatever a tool throws as an internal error, its refusals too.
_REFUSAL = re.compile(
    r"(?i)not found|no such|not exist|ENOENT|\b404\b|invalid|not (?:a )?valid|unknown (?!error)|must |required"
    r"|expected (?:an?|one) |outside|out of range|\bno \w+ (?:found|with|named|match)"
)


def no_working_call(server: Server, tools: list[Tool], which: str = "tool") -> Inconclusive:
    if not any(map(server.may_call, tools)):
        reason = f"No {which} is marked read-only or listed in `allow_writes`, so none was called."
        return Inconclusive("no-callable-tool", reason, suggestions.allow_writes(tools))
    return Inconclusive("no-working-call", f"No call to a {which} worked.", suggestions.probes(server, tools))


async def working_calls(server: Server) -> list[Call]:
    tools = listed_tools(server)
    if calls := await server.working_calls():
        return calls
    raise no_working_call(server, tools)


async def unknown_tool(server: Server) -> CheckResult:
    listed_tools(server)
    reply = await server.client.call("seal_no_such_tool", {}, {})
    if reply.served:
        return judge(
            [Evidence("fail", "unknown-tool-served", "A tool that does not exist got a result.")], ""
        )
    # A server that refuses every call would look just the same.
    await working_calls(server)
    evidence = []
    if reply.code is None or reply.broke:
        message = f"A tool that does not exist got {reply.shape}, not a protocol error such as -32602."
        evidence.append(Evidence("partial", "wrong-error", message))
    return judge(evidence, "A tool that does not exist gets a protocol error.")


def _forbidden(working: Call) -> Iterator[tuple[str, Json]]:
    tool, arguments = working.tool, working.arguments
    yield from samples.invalid_arguments(tool, arguments)
    if not samples.breaks_schema(tool, arguments):
        yield from (
            edge for edge in edges.edge_arguments(tool, arguments) if samples.breaks_schema(tool, edge[1])
        )


async def invalid_arguments(server: Server) -> CheckResult:
    if not any(tool.parameters for tool in listed_tools(server)):
        raise NotApplicable("No tool takes arguments.")
    evidence, tried = [], 0
    for working in await working_calls(server):
        name = working.tool.name
        for change, arguments in _forbidden(working):
            tried += 1
            call = await server.call(working.tool, arguments)
            reply = call.reply
            if call.worked:
                evidence.append(Evidence("fail", "invalid-accepted", f"{name} served a call {change}.", name))
            elif reply.served or reply.broke or not reply.message:
                message = f"{name} met a call {change} with {call.shape}, not a validation error."
                evidence.append(Evidence("partial", "wrong-error", message, name))
    if not tried:
        with_arguments = [tool for tool in server.tools.values() if tool.parameters]
        raise no_working_call(server, with_arguments, "tool with typed arguments")
    return judge(evidence, f"{count(tried, 'call')} with invalid arguments each got a proper error.")


def _defect(call: Call) -> str | None:
    """What a failed call shows to be wrong with the tool, whatever its arguments."""
    reply = call.reply
    # It may be the stub's made-up answer that the tool could not use.
    if call.reached or reply.crashed or (call.names_an_argument and not OUTAGE.search(reply.quote)):
        return None
    takes_a_tool = any("tool" in name.lower() for name in (call.tool.name, *call.tool.parameters))
    if reply.code == METHOD_NOT_FOUND or (_NO_SUCH_TOOL.search(reply.quote) and not takes_a_tool):
        return "is listed, but the server says that there is no such tool"
    if _BUG.search(reply.quote):
        return "met every valid call with an error in its own code"
    if reply.broke and not (reply.denied or (call.arguments and _REFUSAL.search(reply.quote))):
        return f"met every valid call with {reply.shape}"
    return None


def _broken(server: Server, call: Call) -> Iterator[Evidence]:
    name = call.tool.name
    attempts = [
        replace(call, arguments=request.params["arguments"], reply=reply)
        for request, reply in server.transcript.exchanges
        if (request.method, request.name) == ("tools/call", name)
    ]
    if not call.worked and (defect := _defect(call)) and all(map(_defect, attempts)):
        yield Evidence("fail", "broken-tool", f"{name} {defect}.", name, call.reply.quote)


async def results(server: Server) -> CheckResult:
    tools = listed_tools(server)
    calls, evidence = await server.working_calls(), list[Evidence]()
    for name, call in server.valid_calls.items():
        evidence += _broken(server, call)
        if call.reply.served and not call.worked:
            message = f"{name} reported an error in a result that is not marked with isError."
            evidence.append(Evidence("partial", "error-not-marked", message, name))
        if "result" in call.reply.message:
            evidence += result_faults("tools/call", server.client, call.reply, f"The result of {name}", name)
    for client in (await server.eras())[1:]:
        for call in calls:
            name, reply = call.tool.name, (await server.call(call.tool, call.arguments, client)).reply
            if reply.served:
                what = f"At {client.version}, the result of {name}"
                evidence += result_faults("tools/call", client, reply, what, name)
    gap = None if calls else no_working_call(server, tools)
    failed = [call for call in server.valid_calls.values() if not call.worked]
    # A guess may fail, but a configured probe must work.
    if probed := [call for call in failed if call.tool.name in server.settings.probes]:
        name, suggestion = probed[0].tool.name, suggestions.probes(server, [call.tool for call in failed])
        reason = f"The probe of {name} got {probed[0].shape}."
        gap = Inconclusive("probe-failed", reason, suggestion, name, probed[0].reply.quote)
    elif calls and failed:
        reason = f"No call worked for {', '.join(call.tool.name for call in failed)}."
        gap = Inconclusive("no-working-call", reason, suggestions.probes(server, tools))
    return judge(
        evidence, f"Results are well formed for {len(calls)} of {count(len(server.tools), 'tool')}.", gap
    )


async def output_schema(server: Server) -> CheckResult:
    typed = [tool for tool in listed_tools(server) if mapping(tool.definition.get("outputSchema"))]
    if not typed:
        raise NotApplicable("No tool declares an output schema.")
    calls = [call for call in await server.working_calls() if call.tool in typed]
    if not calls:
        raise no_working_call(server, typed, "tool with an output schema")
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
    return judge(
        evidence, f"Results match the output schema for {len(calls)} of {count(len(typed), 'tool')}.", gap
    )
