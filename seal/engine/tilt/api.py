"""Tilt's API server. A read here takes a few milliseconds, where `tilt get` takes ninety."""

import base64
import contextlib
import http.client
import json
import os
import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

import yaml

from seal.common.errors import SealError

DEFAULT_PORT = 10350
_PREFIX = "/apis/tilt.dev/v1alpha1"
_LONGEST_PAUSE_SECONDS = 0.25
_TIMEOUT_SECONDS = 20

Object = dict[str, Any]


class SessionEnded(SealError):
    def __init__(self, why: object) -> None:
        super().__init__("environment", f"The Tilt session has ended ({why}).", "Start it again: `seal up`.")


class SessionSilent(SessionEnded):
    """Something holds the session's port and does not answer, as a Tilt that is stopped or stuck does."""

    def __init__(self, port: int) -> None:
        message = f"The Tilt session on port {port} does not answer."
        fix = "If it is suspended, resume it. If it is stuck, end it and start it again with `seal up`."
        SealError.__init__(self, "environment", message, fix)


@dataclass(frozen=True, slots=True)
class Address:
    """How to reach one running Tilt. `port` is that of its web page."""

    port: int
    server: str
    authority: str
    token: str


def tilt_directory() -> Path:
    former = Path.home() / ".windmill"
    return Path(os.environ.get("TILT_DEV_DIR") or (former if former.exists() else Path.home() / ".tilt-dev"))


def addresses() -> list[Address]:
    """Every Tilt that has registered itself on this machine. One that was killed stays listed."""
    try:
        text = Path(os.environ.get("TILT_CONFIG") or tilt_directory() / "config").read_bytes()
        return _addresses_in(yaml.load(text, yaml.CBaseLoader) or {})
    except (OSError, yaml.YAMLError, KeyError, AttributeError, ValueError):
        # Tilt rewrites the file in place, so it can be read half written.
        return []


def _addresses_in(config: Object) -> list[Address]:
    # Without sessions Tilt writes `null`, which this loader reads as text.
    lists: dict[str, list[Object]] = {key: value for key, value in config.items() if isinstance(value, list)}
    tokens = {user["name"]: user["user"].get("token", "") for user in lists.get("users", [])}
    found = []
    for entry in lists.get("clusters", []):
        port = entry["name"].removeprefix("tilt-").replace("default", str(DEFAULT_PORT))
        if port.isdigit() and entry["name"] in tokens:
            authority = base64.b64decode(entry["cluster"].get("certificate-authority-data", "")).decode()
            found.append(Address(int(port), entry["cluster"]["server"], authority, tokens[entry["name"]]))
    return found


def poll(shortest: float) -> Iterator[float]:
    """The moments to ask Tilt again, as seconds since the first. The longer a wait, the rarer they get.

    A watch would be prompter, but Tilt 0.36 deadlocks when one is closed while its objects are changing.
    """
    began = time.monotonic()
    while True:
        yield time.monotonic() - began
        time.sleep(min(_LONGEST_PAUSE_SECONDS, max(shortest, (time.monotonic() - began) / 30)))


class Api:
    """One connection, for one thread."""

    def __init__(self, address: Address, seconds: float = _TIMEOUT_SECONDS) -> None:
        self.address = address
        self.last_listed: dict[str, list[Object]] = {}
        """By kind. It outlasts a Tilt that ends at its first failure."""
        self._headers = {"Authorization": f"Bearer {address.token}"}
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self._tls.load_verify_locations(cadata=address.authority)
        self._connection = self._connect(seconds)

    def list(self, kind: str) -> list[Object]:
        items = self.last_listed[kind] = list((self._request("GET", kind) or {}).get("items") or [])
        return items

    def get(self, kind: str, name: str) -> Object | None:
        return self._request("GET", f"{kind}/{quote(name, safe='')}")

    def create(self, kind: str, body: Object) -> bool:
        """False if there is one of that name already."""
        return self._request("POST", kind, body) is not None

    def patch(self, kind: str, name: str, changes: Object) -> bool:
        return self._request("PATCH", f"{kind}/{quote(name, safe='')}", changes) is not None

    def delete(self, kind: str, name: str) -> None:
        self._request("DELETE", f"{kind}/{quote(name, safe='')}")

    def be_patient(self) -> None:
        """Give the usual time for each answer from now on."""
        self._connection.timeout = _TIMEOUT_SECONDS
        if self._connection.sock:
            self._connection.sock.settimeout(_TIMEOUT_SECONDS)

    def close(self) -> None:
        self._connection.close()

    def trigger(self, resource: str, reason: int) -> None:
        web = http.client.HTTPConnection("localhost", self.address.port, timeout=_TIMEOUT_SECONDS)
        body = json.dumps({"manifest_names": [resource], "build_reason": reason})
        try:
            token = (tilt_directory() / "token").read_text().strip()
            web.request("POST", "/api/trigger", body, {"X-Tilt-Token": token})
            refusal = web.getresponse().read().decode(errors="replace").strip()
        except (OSError, http.client.HTTPException) as error:
            raise SessionEnded(error) from None
        finally:
            web.close()
        if refusal:
            fix = f"Look at `{resource}` on http://localhost:{self.address.port}."
            raise SealError("environment", f"Tilt would not start {resource}: {refusal}.", fix)

    @contextlib.contextmanager
    def watching_to_the_end(self, kind: str, keep: Callable[[Object], None]) -> Iterator[None]:
        """Give `keep` each new version of an object. Leave this only when the session is over: see `looks`."""
        connection = self._connect(None)

        def follow() -> None:
            with (
                contextlib.suppress(OSError, ValueError, http.client.HTTPException),
                contextlib.closing(connection),
            ):
                connection.request("GET", f"{_PREFIX}/{kind}?watch=true", headers=self._headers)
                for line in connection.getresponse():
                    keep(json.loads(line)["object"])

        threading.Thread(target=follow, daemon=True).start()
        try:
            yield
        finally:
            if open_socket := connection.sock:
                with contextlib.suppress(OSError):
                    socket.socket.shutdown(open_socket, socket.SHUT_RDWR)

    def _connect(self, timeout: float | None) -> http.client.HTTPSConnection:
        host = urlsplit(self.address.server).netloc
        return http.client.HTTPSConnection(host, timeout=timeout, context=self._tls)

    def _request(self, method: str, path: str, body: Object | None = None) -> Object | None:
        content_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers, payload = {**self._headers, "Content-Type": content_type}, json.dumps(body) if body else None
        # The server closes a connection that has been idle, as one is while tests run.
        for may_retry in (self._connection.sock is not None, False):
            try:
                self._connection.request(method, f"{_PREFIX}/{path}", payload, headers)
                response = self._connection.getresponse()
                content = response.read()
                break
            except (OSError, http.client.HTTPException) as error:
                self._connection.close()
                if isinstance(error, TimeoutError):
                    raise SessionSilent(self.address.port) from None
                if not may_retry:
                    raise SessionEnded(error) from None
        if response.status in (http.HTTPStatus.NOT_FOUND, http.HTTPStatus.CONFLICT):
            return None
        if response.status >= http.HTTPStatus.BAD_REQUEST:
            raise SessionEnded(f"it answered {response.status} {response.reason} for {path}")
        return dict(json.loads(content))
