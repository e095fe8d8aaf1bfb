"""Stack traces and secrets in any reply of the run, including replies to a failing backend."""

import re
from fnmatch import fnmatchcase

from seal.mcp import suggestions
from seal.mcp.checks.base import CheckResult, Evidence, Inconclusive, judge
from seal.mcp.checks.calls import no_working_call
from seal.mcp.known_secrets import CALLERS_TOKEN
from seal.mcp.server import Server
from seal.mcp.wire.messages import Reply, Request

TRACES = {
    "Python": r'Traceback \(most recent call last\)|File "[^"\n]{1,300}", line \d+, in ',
    "JavaScript": r"(?:\s|&nbsp;)at (?:[^\n(]{1,200} \()?(?:file:|node:|[A-Z]:\\|/)[^\s()]{1,300}:\d+:\d+",
    "JVM": r"\bat [\w$./<>]{1,300}\(\w+\.(?:java|kt|scala):\d+\)",
    "Go": r"goroutine \d+ \[\w+|\.go:\d+ \+0x",
    ".NET": r"\bat [^\n]{1,300} in [^\n]{1,300}:line \d+",
    "Ruby": r"\.rb:\d+:in [`']",
    "PHP": r"#\d+ \S{1,300}\.php\(\d+\)",
    "Rust": r"panicked at [^\n]{1,300}\.rs:\d+|stack backtrace:",
}


async def _exchanges(server: Server) -> list[tuple[Request, Reply]]:
    if (stub := server.stub) and not (server.backend_was_failed or server.transcript.is_gone):
        server.backend_was_failed = True
        calls = [call for call in await server.working_calls() if call.reached]
        stub.failing = True
        try:
            for call in calls:
                await server.call(call.tool, call.arguments)
        finally:
            stub.failing = False
    return server.transcript.exchanges


def _judge(server: Server, evidence: list[Evidence], what: str) -> CheckResult:
    gap = None
    tools = list(server.tools.values())
    # Leaks come from tools' own code, which an unknown method or tool never reaches.
    if tools and not server.valid_calls:
        gap = no_working_call(server, tools)
    elif all(reply.served for _, reply in server.transcript.exchanges):
        gap = Inconclusive(
            "no-error-seen", "The server gave no error to read.", suggestions.probes(server, tools)
        )
    return judge(evidence, f"No result or error holds {what}.", gap)


def _source(request: Request, reply: Reply) -> str:
    return f"{'A result' if reply.served else 'An error'} from {request.label}"


def languages_traced(text: str) -> list[str]:
    # A result is often JSON inside text, where the trace's line breaks and quotes are escaped.
    forms = {text, text.replace("\\n", "\n").replace("\\t", "\t").replace('\\"', '"').replace("\\/", "/")}
    return [name for name, pattern in TRACES.items() if any(re.search(pattern, form) for form in forms)]


async def stack_trace(server: Server) -> CheckResult:
    expected = server.settings.returns_traces
    evidence = [
        Evidence("fail", "stack-trace", f"{_source(request, reply)} holds a {language} stack trace.")
        for request, reply in await _exchanges(server)
        if not (reply.served and any(fnmatchcase(request.name, pattern) for pattern in expected))
        for language in languages_traced(reply.text)
    ]
    return _judge(server, evidence, "a stack trace")


async def secret(server: Server) -> CheckResult:
    secrets, stub = server.secrets, server.stub
    exchanges = await _exchanges(server)
    for received in stub.received if stub else ():
        for credential in received.credentials:
            secrets.add(credential, "a credential for the backend")
    evidence = []
    for request, reply in exchanges:
        # A result may be a document about keys, or tell callers their own token.
        found = secrets.known_in(reply.text) if reply.served else secrets.found_in(reply.text)
        code = "secret-in-result" if reply.served else "secret-in-error"
        evidence += [
            Evidence("critical", code, f"{_source(request, reply)} holds {description}.")
            for description in found
            if not (reply.served and description == CALLERS_TOKEN)
        ]
    return _judge(server, evidence, "a secret")
