"""What the server gives away. Reads every reply of the run, and provokes a backend failure too."""

import re
from fnmatch import fnmatchcase

from seal.mcp import suggestions
from seal.mcp.checks.base import Evidence, Finding, Inconclusive, judged
from seal.mcp.checks.calls import no_working_call
from seal.mcp.known_secrets import CALLERS_TOKEN
from seal.mcp.subject import Subject
from seal.mcp.wire.messages import Reply, Sent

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


async def _exchanges(subject: Subject) -> list[tuple[Sent, Reply]]:
    if (stub := subject.target.stub) and not (
        subject.backend_was_failed or subject.target.transcript.is_gone
    ):
        subject.backend_was_failed = True
        calls = [call for call in await subject.working_calls() if call.reached]
        stub.failing = True
        try:
            for call in calls:
                await subject.call(call.tool, call.arguments)
        finally:
            stub.failing = False
    return subject.target.transcript.exchanges


def _judged(subject: Subject, evidence: list[Evidence], what: str) -> Finding:
    gap = None
    tools = list(subject.tools.values())
    # Leaks come from tools' own code, which an unknown method or tool never reaches.
    if tools and not subject.valid_calls:
        gap = no_working_call(subject, tools)
    elif all(reply.served for _, reply in subject.target.transcript.exchanges):
        gap = Inconclusive(
            "no-error-seen", "The server gave no error to read.", suggestions.probes(subject, tools)
        )
    return judged(evidence, f"No result or error holds {what}.", gap)


def _source(request: Sent, reply: Reply) -> str:
    return f"{'A result' if reply.served else 'An error'} from {request.label}"


def languages_traced(text: str) -> list[str]:
    # A result is often JSON inside text, where the trace's line breaks and quotes are escaped.
    forms = {text, text.replace("\\n", "\n").replace("\\t", "\t").replace('\\"', '"').replace("\\/", "/")}
    return [name for name, pattern in TRACES.items() if any(re.search(pattern, form) for form in forms)]


async def stack_trace(subject: Subject) -> Finding:
    expected = subject.settings.returns_traces
    evidence = [
        Evidence("fail", "stack-trace", f"{_source(request, reply)} holds a {language} stack trace.")
        for request, reply in await _exchanges(subject)
        if not (reply.served and any(fnmatchcase(request.name, pattern) for pattern in expected))
        for language in languages_traced(reply.text)
    ]
    return _judged(subject, evidence, "a stack trace")


async def secret(subject: Subject) -> Finding:
    secrets, stub = subject.target.secrets, subject.target.stub
    exchanges = await _exchanges(subject)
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
    return _judged(subject, evidence, "a secret")
