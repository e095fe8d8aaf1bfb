"""Starts the server and the stub, opens connections as either identity, and cleans up."""

import asyncio
import os
import re
import shlex
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from secrets import token_hex
from typing import TYPE_CHECKING, Self
from urllib.parse import urlsplit

from mcp_types.version import LATEST_HANDSHAKE_VERSION, LATEST_MODERN_VERSION

from seal.common.errors import SealError
from seal.mcp.config import PREFIX
from seal.mcp.errors import ServerFailure
from seal.mcp.identities import Identity, Issuer
from seal.mcp.known_secrets import CALLERS_TOKEN, CREDENTIAL_HEADER, Secrets
from seal.mcp.settings import BEARER, UPSTREAM, Settings, expand
from seal.mcp.stub import Stub
from seal.mcp.wire.client import Client
from seal.mcp.wire.messages import Transcript
from seal.mcp.wire.process import ServerProcess
from seal.mcp.wire.stdio import StdioTransport

if TYPE_CHECKING:
    from seal.mcp.wire.http import HttpTransport

CANARY = "SEAL_CANARY_SECRET"


class Harness:
    def __init__(self, settings: Settings, secrets: Secrets) -> None:
        if not (settings.url or settings.start):
            fix = "Pass --url or --start, or run `seal mcp init --from-url URL` to write seal-mcp.yaml."
            raise SealError("config", "No server to grade: neither `url` nor `start` is set.", fix)
        if settings.headers and not settings.url:
            fix = "Give `url` (--url) too, or hand a stdio server its credentials in `env`."
            message = "`headers` (--header) is set, but a stdio server takes no headers."
            raise SealError("config", message, fix)
        self.settings = settings
        self.secrets = secrets
        self.transcript = Transcript()
        self.url = _checked_url(expand(settings.url, "url")) if settings.url else ""
        self.issuer = Issuer(self.url or "seal-mcp")
        self.stub = Stub(settings.stub, self.issuer) if settings.uses_stub else None
        self.header_templates = dict(settings.headers)
        if self.url and settings.identities.a and not self.sends_bearer:
            self.header_templates["Authorization"] = f"Bearer {BEARER}"
        self._identities: dict[str, Identity] = {}
        self._http: HttpTransport | None = None
        self._process: ServerProcess | None = None
        self._clients: list[Client] = []
        secrets.add_arguments(f"{self.url} {settings.start or ''}", "a secret from `start` or `url`")

    @property
    def sends_bearer(self) -> bool:
        return any(BEARER in value for value in self.header_templates.values())

    @property
    def credential_headers(self) -> list[str]:
        templates = self.header_templates.items()
        return [name for name, value in templates if BEARER in value or CREDENTIAL_HEADER.search(name)]

    def identity(self, name: str) -> Identity:
        if name not in self._identities:
            given = getattr(self.settings.identities, name)
            token = expand(given, f"identities.{name}").strip() if given else self.issuer.mint(name)
            token = re.sub(r"(?i)^bearer +", "", token)
            self._identities[name] = Identity(name, token, minted=not given)
            self.secrets.add(token, CALLERS_TOKEN)
            if self.stub:
                self.stub.valid_tokens.add(token)
        return self._identities[name]

    def headers(self, identity: str = "a") -> dict[str, str]:
        filled = {}
        for name, template in self.header_templates.items():
            value = filled[name] = self._filled(expand(template, f"headers.{name}"), identity).strip()
            if name in self.credential_headers:
                self.secrets.add_header(value)
            if not (value.isascii() and value.isprintable()):
                fix = f"Correct `headers.{name}` (--header), or the token that fills it."
                message = f"The {name} header holds a line break or a non-ASCII character."
                raise SealError("config", message, fix)
        return filled

    def _filled(self, text: str, identity: str = "a", *, for_shell: bool = False) -> str:
        text = text.replace(UPSTREAM, self.stub.url) if self.stub else text
        if BEARER not in text:
            return text
        token = self.identity(identity).token
        return text.replace(BEARER, shlex.quote(token) if for_shell else token)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[Self]:
        async with AsyncExitStack() as stack:
            if self.stub:
                await stack.enter_async_context(self.stub.serving())
            # Resolved now, so that a missing variable is reported before anything starts.
            for name in ("a", "b") if self.sends_bearer else ("a",):
                self.headers(name)
            stack.push_async_callback(self._stop_process)
            if self.url:
                from seal.mcp.wire.http import HttpTransport

                if self.settings.start:
                    await self._start_listening()
                self._http = http = HttpTransport(self.url, self._process)
                stack.push_async_callback(http.aclose)
            yield self
            await self._finish()

    async def new_client(self, identity: str = "a") -> Client:
        """An unopened connection. On stdio that is a new process, which replaces the last one."""
        limits = self.settings.limits
        if self._http:
            self._clients.append(Client(self._http, self.headers(identity), limits, self.transcript))
            return self._clients[-1]
        await self._stop_process()
        process = self._start_process()
        return Client(StdioTransport(process, *await process.streams()), None, limits, self.transcript)

    async def connect(self) -> Client:
        """The main connection. Its `opening` shows whether the server took the credentials."""
        # The handshake goes first: older servers hang or die on an unknown opening request.
        either = [LATEST_HANDSHAKE_VERSION, LATEST_MODERN_VERSION]
        client, answers = await self.new_client(), []
        for version in either if self.settings.protocol == "auto" else [self.settings.protocol]:
            if await client.open(version) or client.opening.status in (401, 403):
                return client
            answers.append(f"{client.opening_method} got {client.opening.shape}")
        fix = "Check `start` and `protocol`."
        if self.url:
            fix = (
                "Check that `url` (--url) is the streamable HTTP endpoint itself, often /mcp. "
                "Redirects are not followed."
            )
        raise ServerFailure(
            f"The server does not speak MCP: {' and '.join(answers)}.", fix, client.opening.quote
        )

    async def restart(self) -> Client:
        """A new main connection after a crash, to a new process if Seal started the server."""
        if self._http and self.settings.start:
            await self._stop_process()
            await self._start_listening()
            self._http.process = self._process
        return await self.connect()

    async def assert_alive(self) -> None:
        if self.url and self._process and self._process.has_exited:
            raise await self._process.failure("The server died during the run.")

    def _start_process(self) -> ServerProcess:
        env = {name: value for name, value in os.environ.items() if not name.startswith(PREFIX)}
        env |= {name: self._filled(expand(value, f"env.{name}")) for name, value in self.settings.env.items()}
        env[CANARY] = token_hex(16)
        self.secrets.add_variables(env, server_has_them=True)
        command = self._filled(self.settings.start or "", for_shell=True)
        self._process = ServerProcess(command, env, speaks_stdio=not self.url)
        return self._process

    async def _stop_process(self) -> None:
        process, self._process = self._process, None
        if process:
            await process.stop()

    async def _start_listening(self) -> None:
        if await self._port_is_open():
            raise ServerFailure(
                "Something already listens at `url`, and would be graded in place of the started server.",
                "Stop it, choose another port, or drop `start` (--start) to grade what is running.",
            )
        process, seconds = self._start_process(), self.settings.limits.start_seconds
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not process.has_exited:
                    if await self._port_is_open():
                        return
                    await asyncio.sleep(0.02)
        when = "" if process.has_exited else f" within {seconds:g} s"
        fix = "Check that `url` (--url) has the server's port, or raise `limits.start_seconds`."
        raise await process.failure(f"The started server did not listen at `url`{when}.", fix)

    async def _port_is_open(self) -> bool:
        parts = urlsplit(self.url)
        port = parts.port or (443 if parts.scheme == "https" else 80)
        try:
            async with asyncio.timeout(2):
                _, writer = await asyncio.open_connection(parts.hostname, port)
        except OSError:
            return False
        writer.close()
        return True

    async def _finish(self) -> None:
        if self.stub:
            self.stub.assert_not_flooded()
        if self.transcript.crashes:
            return
        await self.assert_alive()
        for client in self._clients:
            if client.session:
                with suppress(ServerFailure):
                    await client.end_session()


def _checked_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or re.search(r"\s", url):
        fix = "Write it like http://127.0.0.1:8080/mcp."
        raise SealError("config", "`url` (--url) is not an HTTP address.", fix)
    if parts.username is not None:
        fix = "Send credentials with `headers` (--header)."
        raise SealError("config", "`url` (--url) holds a user name.", fix)
    # `${SEAL_BASE_URL}/mcp` is right whether or not the variable ends in a slash.
    return parts._replace(path=re.sub("^//", "/", parts.path)).geturl()
