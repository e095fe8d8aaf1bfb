"""The backend that `{upstream}` names: it listens on loopback, and accepts and records every request."""

import asyncio
import base64
import json
import re
import secrets
import zlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import parse_qs, unquote_plus

import h11

from seal.mcp.errors import ServerFailure
from seal.mcp.identities import Issuer, claims_of
from seal.mcp.known_secrets import CREDENTIAL_HEADER
from seal.mcp.settings import StubSettings

MAX_RECORDED_BYTES = 64_000_000
KEYS_PATH = "/.well-known/jwks.json"
_METADATA_PATHS = ("/.well-known/oauth-authorization-server", "/.well-known/openid-configuration")


@dataclass(frozen=True)
class StubRequest:
    target: str
    headers: tuple[tuple[str, str], ...]
    body: str
    # Unique to the stub's reply, so that a result can be traced to the request that fetched it.
    mark: str

    @cached_property
    def parts(self) -> dict[str, str]:
        """Each part of the request by name, followed by what it decodes to."""
        parts = {"the URL": self.target, "the body": self.body}
        for name, value in self.headers:
            parts[f"the {name} header"] = f"{parts.get(f'the {name} header', '')} {value}"
        return {name: _with_decodings(text) for name, text in parts.items()}

    @cached_property
    def text(self) -> str:
        return "\n".join(self.parts.values())

    @property
    def credentials(self) -> list[str]:
        return [value.split(" ")[-1] for name, value in self.headers if CREDENTIAL_HEADER.search(name)]


def _with_decodings(text: str) -> str:
    forms = [text, unquote_plus(text), text.replace("\\/", "/")]
    for encoded in re.findall(r"[A-Za-z0-9+/_-]{12,}", text):
        with suppress(ValueError):
            forms.append(base64.urlsafe_b64decode(encoded + "==").decode())
    return "\n".join(dict.fromkeys(forms))


class Stub:
    def __init__(self, settings: StubSettings, issuer: Issuer) -> None:
        self.url = ""
        self.received: list[StubRequest] = []
        self.keys_fetched = False
        self.failing = False
        # Tokens that the stub reports as active, and ones that it refuses.
        self.valid_tokens: set[str] = set()
        self.wrong_tokens: set[str] = set()
        # Each token handed out in an exchange, with the caller's token that it stands for.
        self.exchanged: dict[str, str] = {}
        self._settings = settings
        self._issuer = issuer
        self._bytes = 0
        self._writers: set[asyncio.StreamWriter] = set()

    @asynccontextmanager
    async def serving(self) -> AsyncIterator["Stub"]:
        try:
            server = await asyncio.start_server(self._serve, "127.0.0.1", self._settings.port)
        except OSError:
            message = f"The stub cannot listen on port {self._settings.port}."
            raise ServerFailure(message, "Free the port, or change `stub.port`.") from None
        self.url = self._issuer.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        try:
            yield self
        finally:
            server.close()
            for writer in self._writers:
                writer.close()

    def assert_not_flooded(self) -> None:
        if self._bytes > MAX_RECORDED_BYTES:
            raise ServerFailure(f"The server flooded the stub with over {MAX_RECORDED_BYTES // 10**6} MB.")

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._writers.add(writer)
        connection, request, body = h11.Connection(h11.SERVER), None, bytearray()
        with suppress(h11.ProtocolError, OSError, zlib.error, asyncio.CancelledError):
            while self._bytes <= MAX_RECORDED_BYTES:
                event = connection.next_event()
                if event is h11.NEED_DATA:
                    if connection.they_are_waiting_for_100_continue:
                        writer.write(connection.send(h11.InformationalResponse(status_code=100, headers=[])))
                    chunk = await reader.read(65_536)
                    self._bytes += len(chunk)
                    connection.receive_data(chunk)
                elif isinstance(event, h11.Request):
                    request = event
                elif isinstance(event, h11.Data):
                    body += event.data
                else:
                    if request:
                        writer.write(self._respond(connection, request, bytes(body)))
                    break
        self._writers.discard(writer)
        writer.close()

    def _respond(self, connection: h11.Connection, request: h11.Request, body: bytes) -> bytes:
        headers = tuple((name.decode().title(), value.decode("latin-1")) for name, value in request.headers)
        if dict(headers).get("Content-Encoding") in ("gzip", "deflate"):
            body = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(body, MAX_RECORDED_BYTES)
            self._bytes += len(body)
        mark = f"seal-reply-{len(self.received):06}"
        received = StubRequest(request.target.decode("latin-1"), headers, body.decode(errors="replace"), mark)
        status, reply = self._as_issuer(received) or self._as_backend(received)
        payload = json.dumps(reply).encode()
        fields = {"Content-Type": "application/json", "Content-Length": str(len(payload))}
        head = h11.Response(status_code=status, headers=[*fields.items(), ("Connection", "close")])
        return connection.send(head) + (b"" if request.method == b"HEAD" else payload)

    def _as_backend(self, request: StubRequest) -> tuple[int, object]:
        self.received.append(request)
        if self.wrong_tokens.intersection(request.credentials):
            return 401, {"error": "invalid_token"}
        if self.failing:
            # A 5xx would invite retries, and trip circuit breakers.
            return 400, {"error": "The backend refused the request."}
        replies = self._settings.replies
        if prefixes := [prefix for prefix in replies if request.target.startswith(prefix)]:
            return 200, replies[max(prefixes, key=len)]
        rows = [{"id": request.mark}]
        return 200, {"ok": True, "id": request.mark, "columns": ["id"], "rows": rows, "data": rows}

    def _as_issuer(self, request: StubRequest) -> tuple[int, object] | None:
        """Checking or exchanging a token with its issuer is not passthrough, so it is not recorded."""
        path = request.target.partition("?")[0]
        form = {name: values[0] for name, values in parse_qs(request.body).items()}
        if path == KEYS_PATH:
            self.keys_fetched = True
            return 200, self._issuer.key_set()
        if path in _METADATA_PATHS:
            paths = {
                "jwks_uri": KEYS_PATH,
                "token_endpoint": "/token",
                "introspection_endpoint": "/introspect",
            }
            return 200, {"issuer": self.url, **{name: self.url + path for name, path in paths.items()}}
        if path.endswith("/introspect") and "token" in form:
            active = form["token"] in self.valid_tokens
            return 200, {**(claims_of(form["token"]) if active else {}), "active": active}
        if "grant_type" in form:
            caller = form.get("subject_token") or form.get("assertion", "")
            if caller in self.wrong_tokens:
                return 400, {"error": "invalid_grant"}
            token = f"seal-backend-{secrets.token_hex(12)}"
            self.exchanged[token] = caller
            return 200, {"access_token": token, "token_type": "Bearer", "expires_in": 3600}
        return None
