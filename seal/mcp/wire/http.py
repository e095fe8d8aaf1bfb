"""The streamable HTTP transport. It uses no proxy, keeps no cookie and contacts no other origin."""

import asyncio
import json
import ssl
from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager

import httpx2

from seal.mcp.errors import ServerCrash
from seal.mcp.wire.messages import Inbox, Json, Reply, decoded, label, response_to
from seal.mcp.wire.process import ServerProcess

_BASE_HEADERS = {
    "accept": "application/json, text/event-stream",
    "content-type": "application/json",
    "user-agent": "seal-mcp",
}


class _Counted(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream, inbox: Inbox) -> None:
        self._stream = stream
        self._inbox = inbox

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self._stream:
            self._inbox.count(len(chunk))
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


class HttpTransport:
    def __init__(self, url: str, process: ServerProcess | None) -> None:
        self.process = process
        self._url = httpx2.URL(url)
        # A new connection each time, so that one refused request cannot affect the next.
        limits = httpx2.Limits(max_keepalive_connections=0)
        # Loading the system's certificates is slow, and plain HTTP needs none.
        verify = self._url.scheme == "https" or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self._pool = httpx2.AsyncHTTPTransport(verify=verify, limits=limits)

    async def aclose(self) -> None:
        await self._pool.aclose()

    async def send(self, message: Json, headers: Mapping[str, str], inbox: Inbox) -> Reply:
        """Posts `message`. With no message, asks the server to end the session in `headers`."""
        try:
            async with self._open("POST" if message else "DELETE", message, headers, inbox) as response:
                status, fields = response.status_code, dict(response.headers)
                if _is_stream(response) and "method" in message and "id" in message:
                    return Reply(await self._answer(response, headers, inbox), status, fields)
                body = b"" if _is_stream(response) else await response.aread()
        except httpx2.HTTPError as error:
            was_sent = not isinstance(error, httpx2.ConnectError)
            verb = "dropped the connection" if was_sent else "cannot be reached"
            problem = f"The server {verb} for {label(message)}."
            fix = "Check `url` (--url) and that the server is running, or give `start` (--start)."
            crash = (
                await self.process.failure(problem, crashed=True)
                if self.process
                else ServerCrash(problem, fix, str(error))
            )
            assert isinstance(crash, ServerCrash)
            crash.was_sent = was_sent
            raise crash from None
        if status == 502 and "error" not in decoded(body):
            problem = f"A gateway answered {label(message)} with HTTP 502, so the server behind it is down."
            raise ServerCrash(problem, "Check that the server is running.")
        expects_answer = response.is_success and "method" in message and "id" in message
        answer = inbox.parse(body) if expects_answer else decoded(body)
        if not (inbox.is_answer(answer) if expects_answer else "error" in answer):
            answer = {}
        answer = answer if response.is_success else {k: v for k, v in answer.items() if k != "result"}
        return Reply(answer, status, fields, body.decode(errors="replace"))

    @asynccontextmanager
    async def _open(
        self, method: str, message: Json, headers: Mapping[str, str], inbox: Inbox
    ) -> AsyncIterator[httpx2.Response]:
        content = json.dumps(message).encode() if message else None
        for may_follow in (True, False):
            request = httpx2.Request(method, self._url, headers={**_BASE_HEADERS, **headers}, content=content)
            async with aclosing(await self._pool.handle_async_request(request)) as response:
                response.request = request
                if may_follow and self._adopts_redirect(response):
                    continue
                # No compression was asked for, and unpacking would bypass the size limit.
                response.headers.pop("content-encoding", None)
                assert isinstance(response.stream, httpx2.AsyncByteStream)
                response.stream = _Counted(response.stream, inbox)
                yield response
                return

    def _adopts_redirect(self, response: httpx2.Response) -> bool:
        """Only the trailing slash that some frameworks insist on is followed."""
        if response.status_code not in (307, 308):
            return False
        there = self._url.join(response.headers.get("location", ""))
        if len({(url.scheme, url.netloc, url.path.rstrip("/")) for url in (self._url, there)}) > 1:
            return False
        self._url = there
        return True

    async def _answer(self, response: httpx2.Response, headers: Mapping[str, str], inbox: Inbox) -> Json:
        """Reads events up to the response, resuming a stream that the server closes early."""
        if session := response.headers.get("mcp-session-id"):
            headers = {"mcp-session-id": session, **headers}
        answer, last = await self._events(response, headers, inbox)
        while not answer and last.id:
            await asyncio.sleep((last.retry or 100) / 1000)
            async with self._open("GET", {}, {**headers, "last-event-id": last.id}, inbox) as resumed:
                if not _is_stream(resumed):
                    break
                answer, newest = await self._events(resumed, headers, inbox)
                last = newest if newest.id else last
        if not answer:
            raise httpx2.ReadError("The event stream ended without a response.")
        return answer

    async def _events(
        self, response: httpx2.Response, headers: Mapping[str, str], inbox: Inbox
    ) -> tuple[Json, httpx2.ServerSentEvent]:
        last = httpx2.ServerSentEvent()
        async for event in httpx2.EventSource(response, max_event_size=None):
            last = event
            if event.event != "message" or not event.data:
                continue
            received = inbox.parse(event.data)
            if inbox.is_answer(received):
                return received, last
            if owed := response_to(received):
                await self.send(owed, headers, inbox)
        return {}, last


def _is_stream(response: httpx2.Response) -> bool:
    return response.is_success and response.headers.get("content-type", "").startswith("text/event-stream")
