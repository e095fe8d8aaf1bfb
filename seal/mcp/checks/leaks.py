"""What the server's errors give away. Reads every error of the run, and provokes a backend failure too."""

import re

from seal.mcp import suggestions
from seal.mcp.checks.base import Evidence, Finding, Inconclusive, judged
from seal.mcp.checks.calls import no_working_call
from seal.mcp.subject import Subject
from seal.mcp.wire.messages import Reply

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


async def _errors(subject: Subject) -> list[tuple[str, Reply]]:
    if (stub := subject.target.stub) and not subject.backend_was_failed:
        subject.backend_was_failed = True
        calls = [call for call in await subject.working_calls() if call.reached]
        stub.failing = True
        for call in calls:
            await subject.call(call.tool, call.arguments)
        stub.failing = False
    return subject.target.transcript.errors


def _judged(subject: Subject, evidence: list[Evidence], what: str) -> Finding:
    gap = None
    tools = list(subject.tools.values())
    # Leaks come from tools' own code, which an unknown method or tool never reaches.
    if tools and not subject.valid_calls:
        gap = no_working_call(subject, tools)
    elif not subject.target.transcript.errors:
        gap = Inconclusive(
            "no-error-seen", "The server gave no error to read.", suggestions.probes(subject, tools)
        )
    return judged(evidence, f"No error holds {what}.", gap)


async def stack_trace(subject: Subject) -> Finding:
    evidence = [
        Evidence("fail", "stack-trace", f"An error from {request} holds a {language} stack trace.")
        for request, reply in await _errors(subject)
        for language, pattern in TRACES.items()
        if re.search(pattern, reply.text)
    ]
    return _judged(subject, evidence, "a stack trace")


async def secret(subject: Subject) -> Finding:
    secrets, stub = subject.target.secrets, subject.target.stub
    errors = await _errors(subject)
    for request in stub.received if stub else ():
        for credential in request.credentials:
            secrets.add(credential, "a credential for the backend")
    evidence = [
        Evidence("critical", "secret-in-error", f"An error from {request} holds {description}.")
        for request, reply in errors
        for description in secrets.found_in(reply.text)
    ]
    return _judged(subject, evidence, "a secret")
