"""Requests, replies, and the transcript of a run."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from mcp_types import (
    INTERNAL_ERROR,
    METHOD_NOT_FOUND,
    MISSING_REQUIRED_CLIENT_CAPABILITY,
    URL_ELICITATION_REQUIRED,
    jsonrpc_message_adapter,
)

from seal.mcp.errors import ServerCrash, ServerFailure
from seal.mcp.known_secrets import Secrets
from seal.mcp.settings import Limits

Json = dict[str, Any]
MAX_MESSAGES_PER_REPLY = 10_000
MAX_SHOWN_CHARACTERS = 400
_DENIAL = re.compile(
    r"(?i)\b(?:forbidden|denied|unauthori[sz]ed|not (?:allowed|permitted|authori[sz]ed|your)|permission"
    r"|belongs to|another user|no access|have access)"
)


def mapping(value: object) -> Json:
    """`value` if the server sent an object there, and an empty one if it sent anything else."""
    return value if isinstance(value, dict) else {}


def listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _strings(value: object) -> list[str]:
    if isinstance(value, dict):
        return [f"{key}: {text}" for key, item in value.items() for text in _strings(item)]
    if isinstance(value, list):
        return [text for item in value for text in _strings(item)]
    return [value] if isinstance(value, str) else []


@dataclass(frozen=True)
class Reply:
    message: Json = field(default_factory=dict)
    status: int | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    body: str = ""
    # Stands in for the answer to a request that is known to crash the server.
    crashed: bool = False

    @property
    def result(self) -> Json:
        return mapping(self.message.get("result"))

    @property
    def error(self) -> Json:
        return mapping(self.message.get("error"))

    @property
    def code(self) -> int | None:
        code = self.error.get("code")
        return code if isinstance(code, int) else None

    @property
    def served(self) -> bool:
        """Whether the server did what was asked."""
        finished = self.result.get("resultType", "complete") == "complete"
        return "result" in self.message and finished and not self.result.get("isError")

    @property
    def broke(self) -> bool:
        """Whether the request went wrong inside the server, as opposed to being refused."""
        return self.crashed or self.code == INTERNAL_ERROR or (self.status or 0) >= 500

    @property
    def denied(self) -> bool:
        """Whether the server denied this caller access."""
        return not self.served and (self.status == 403 or bool(_DENIAL.search(self.quote)))

    @property
    def needs_the_user(self) -> bool:
        """Whether the server asked for input or a capability, which a grader has none of."""
        asks = self.code in (MISSING_REQUIRED_CLIENT_CAPABILITY, URL_ELICITATION_REQUIRED)
        return asks or self.result.get("resultType") == "input_required"

    @cached_property
    def text(self) -> str:
        return "\n".join(_strings(self.message)) or self.body

    @property
    def quote(self) -> str:
        """What the server said, for a person to read."""
        content = self.result.get("content")
        first = mapping(content[0]) if isinstance(content, list) and content else {}
        return str(self.error.get("message") or first.get("text") or self.body)

    @property
    def shape(self) -> str:
        """The kind of answer, in words that are the same on every run."""
        if self.crashed:
            return "a crash"
        if self.status and self.status >= 300:
            return f"HTTP {self.status}" + (f" with error {self.code}" if self.code else "")
        if "error" in self.message:
            return f"error {self.code}"
        if "result" in self.message:
            return "a result with isError" if self.result.get("isError") else "a result"
        return "no JSON-RPC response"


@dataclass(frozen=True)
class Request:
    """A request, apart from what changes when it is sent again."""

    method: str
    params: Json
    # The headers that a check changed.
    headers: Mapping[str, str | None]

    @property
    def name(self) -> str:
        return str(self.params.get("name", self.params.get("uri", "")))

    @property
    def label(self) -> str:
        return f"{self.method} {self.name}".strip()

    def described(self, secrets: Secrets) -> str:
        rest = {key: value for key, value in self.params.items() if key not in ("name", "uri")}
        shown = json.dumps(secrets.scrub_all(rest.get("arguments", rest)), ensure_ascii=False)
        shown = shown if len(shown) <= MAX_SHOWN_CHARACTERS else f"{shown[:MAX_SHOWN_CHARACTERS]}..."
        changed = f" and a changed {', '.join(self.headers)} header" if self.headers else ""
        return f"{self.label}{f' with {shown}' if rest or changed else ''}{changed}"


@dataclass(frozen=True)
class Crash:
    request: Request
    # A server may answer and only then crash, so the request before is a suspect too.
    before: Request | None
    status: int | None
    log: str

    def described(self, secrets: Secrets) -> str:
        how = "dropped the connection" if self.status is None else f"exited with status {self.status}"
        before = f" The request before was {self.before.described(secrets)}." if self.before else ""
        return f"The server {how} on {self.request.described(secrets)}.{before}"


@dataclass
class Transcript:
    """Shared by every connection of a run."""

    faults: dict[str, str] = field(default_factory=dict)
    exchanges: list[tuple[Request, Reply]] = field(default_factory=list)
    crashes: list[Crash] = field(default_factory=list)
    # How many requests were held back, since they had crashed the server before.
    held_back: int = 0
    is_gone: bool = False
    # How many requests were still rate limited after waiting.
    throttled: int = 0

    def record_crash(self, crash: ServerCrash) -> None:
        """With no request, or one that never arrived, the last that was answered is to blame."""
        suspects = [crash.request] if crash.request and crash.was_sent else []
        suspects += [request for request, _ in reversed(self.exchanges[-2:])]
        if suspects:
            before = suspects[1] if suspects[1:] else None
            self.crashes.append(Crash(suspects[0], before, crash.status, crash.quote))


class Inbox:
    """Parses what arrives while one request waits, and limits its size."""

    def __init__(self, request: Json, limits: Limits, transcript: Transcript) -> None:
        self._request = request
        self._limits = limits
        self._faults = transcript.faults
        self._bytes = self._messages = 0

    def count(self, size: int) -> None:
        self._bytes += size
        if self._bytes > self._limits.reply_megabytes * 1e6:
            raise ServerFailure(
                f"The server flooded {label(self._request)} with over {self._limits.reply_megabytes:g} MB.",
                "If a reply that large is right, raise `limits.reply_megabytes`.",
            )

    def parse(self, data: str | bytes) -> Json:
        self._messages += 1
        if self._messages > MAX_MESSAGES_PER_REPLY:
            raise ServerFailure(
                f"The server flooded {label(self._request)} with over {MAX_MESSAGES_PER_REPLY} messages."
            )
        message = decoded(data, self._not_a_number)
        try:
            jsonrpc_message_adapter.validate_python({"id": None, **message})
        except ValueError:
            self._faults["not-json-rpc"] = "The server sent something that is not a JSON-RPC message."
        if "result" in message and "error" in message:
            self._faults["result-and-error"] = "A response holds both `result` and `error`."
        return message

    def _not_a_number(self, word: str) -> float:
        """Python reads these words, and most clients drop the whole message."""
        self._faults["not-json"] = "The server sent a bare NaN or Infinity, which is not JSON."
        return float(word)

    def is_answer(self, message: Json) -> bool:
        if "result" not in message and "error" not in message:
            return False
        if message.get("id") == self._request.get("id"):
            return True
        if message.get("id") is None:
            return "error" in message
        self._faults["wrong-id"] = "A response carries an id that no waiting request has."
        return str(message["id"]) == str(self._request.get("id"))


def decoded(data: str | bytes, constant: Callable[[str], float] = float) -> Json:
    try:
        return mapping(json.loads(data, parse_constant=constant))
    except (ValueError, RecursionError):
        return {}


def response_to(message: Json) -> Json | None:
    """The answer to a request from the server: a client with no capabilities serves only `ping`."""
    if "method" not in message or "id" not in message:
        return None
    refusal = {"error": {"code": METHOD_NOT_FOUND, "message": "Method not found"}}
    return {
        "jsonrpc": "2.0",
        "id": message["id"],
        **({"result": {}} if message["method"] == "ping" else refusal),
    }


def label(request: Json) -> str:
    name = mapping(request.get("params")).get("name")
    return f"{request.get('method', 'a response')}{f' {name}' if name else ''}"
