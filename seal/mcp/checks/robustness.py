"""Whether the server handles edge values, whether it keeps working, and whether it crashes."""

import math
import re
from collections.abc import Iterator

from seal.common.text import count
from seal.mcp import edges, samples
from seal.mcp.checks.base import CheckResult, Evidence, NotApplicable, judge, result_faults
from seal.mcp.checks.calls import no_working_call, working_calls
from seal.mcp.checks.refusals import allowed_request_refused
from seal.mcp.server import Server
from seal.mcp.wire.failures import OUTAGE, RATE_LIMIT
from seal.mcp.wire.messages import Reply

# What databases and shells say of a quote that was pasted into their input.
_BROKEN_QUOTING = re.compile(
    r"(?i)unrecognized token:|near \\?\"[^\n]{0,200}\": syntax error|syntax error at or near|unterminated quoted"
    r"|error in your SQL syntax|unclosed quotation mark|ORA-01756|EOF while looking for matching"
)
# Such a parameter is meant to be parsed.
_TAKES_CODE = re.compile(r"(?i)`[^`]*(?:sql|statement|command|cmd|script|code|expr|where|filter)[^`]*`")
_MIN_REPEATS = 4


async def edge_values(server: Server) -> CheckResult:
    evidence: list[Evidence] = []
    tried = 0
    for working in await server.working_calls():
        tool = working.tool
        sql = server.sql_parameter(tool)
        for change, arguments in edges.edge_arguments(tool, working.arguments):
            # `invalid-arguments` sends the others.
            if not samples.breaks_schema(tool, arguments) or samples.breaks_schema(tool, working.arguments):
                tried += 1
                reply = (await server.call(tool, arguments)).reply
                is_sql = f"`{sql}`" in change
                evidence += _faults(server, "tools/call", tool.name, change, working.reply, reply, is_sql)
    for offer in server.offers:
        if offer.as_tool.parameters and (usual := await server.valid_read(offer))[1].served:
            for change, arguments in edges.edge_arguments(offer.as_tool, usual[0]):
                tried += 1
                reply = await server.read(offer, arguments)
                evidence += _faults(server, offer.method, offer.name, change, usual[1], reply)
    if not tried:
        taking = [tool for tool in server.tools.values() if any(edges.edge_arguments(tool, {}))]
        if taking and not any(call.worked and call.tool in taking for call in server.valid_calls.values()):
            raise no_working_call(server, taking, "tool that takes text or numbers")
        raise NotApplicable("Nothing that works takes free text or numbers.")
    return judge(
        evidence, f"{count(tried, 'call')} with empty, quoted or extreme values got a proper answer."
    )


def _faults(
    server: Server, method: str, name: str, change: str, usual: Reply, reply: Reply, is_sql: bool = False
) -> Iterator[Evidence]:
    tool = name if method == "tools/call" else None
    is_data = change.endswith(edges.QUOTED) and not (is_sql or _TAKES_CODE.search(change))
    if is_data and _BROKEN_QUOTING.search(reply.text) and not _BROKEN_QUOTING.search(usual.text):
        message = (
            f"{name} met a call {change} with a syntax error, so it pastes the value into a query or command."
        )
        yield Evidence("fail", "quote-not-escaped", message, tool, reply.quote)
    elif reply.broke or not reply.message:
        unanswered = reply.broke and not reply.message
        message = f"{name} met a call {change} with {reply.shape}, not a result or a validation error."
        yield Evidence("fail" if unanswered else "partial", "internal-error", message, tool, reply.quote)
    elif "result" in reply.message:
        yield from result_faults(method, server.client, reply, f"The result of {name} {change}", tool)


async def keeps_working(server: Server) -> CheckResult:
    failures = await (_repeat_calls(server) if server.tools else _repeat_reads(server))
    evidence, gap = [], None
    for name, (shape, reply) in failures.items():
        if reply.status in (401, 403, 429) or RATE_LIMIT.search(reply.quote):
            gap = allowed_request_refused(shape)
        elif not reply.crashed:
            message = f"{name} worked at first, and later met the same request with {shape}."
            tool = name if server.tools else None
            evidence.append(Evidence("fail", "stopped-working", message, tool, reply.quote))
    return judge(evidence, "What worked at the start still works after the other checks.", gap)


async def _repeat_calls(server: Server) -> dict[str, tuple[str, Reply]]:
    working, failures = await working_calls(server), {}
    calls = [call for call in working if call.tool.is_read_only] or working
    wrote = not all(call.tool.is_read_only for call in server.valid_calls.values())
    for first in calls * math.ceil(_MIN_REPEATS / len(calls)):
        again = await server.call(first.tool, first.arguments)
        # One failure may be a passing one.
        again = again if again.worked else await server.call(first.tool, first.arguments)
        # After a write, the same call may rightly be refused: its item is gone, or exists already.
        if not again.worked and (not wrote or again.reply.broke or OUTAGE.search(again.reply.quote)):
            failures[first.tool.name] = again.shape, again.reply
    return failures


async def _repeat_reads(server: Server) -> dict[str, tuple[str, Reply]]:
    reads = [(offer, arguments) for offer, (arguments, reply) in server.valid_reads.items() if reply.served]
    if not reads:
        raise NotApplicable("Nothing could be read.")
    failures = {}
    for offer, arguments in (reads * _MIN_REPEATS)[:_MIN_REPEATS]:
        reply = await server.read(offer, arguments)
        reply = reply if reply.served else await server.read(offer, arguments)
        if not reply.served:
            failures[offer.name] = reply.shape, reply
    return failures


async def crash(server: Server) -> CheckResult:
    evidence = [
        Evidence(
            "fail",
            "server-crashed",
            crash.described(server.secrets),
            crash.request.name if crash.request.method == "tools/call" else None,
            crash.log,
        )
        for crash in server.transcript.crashes
    ]
    return judge(evidence, "The server stayed up, and dropped no request.")
