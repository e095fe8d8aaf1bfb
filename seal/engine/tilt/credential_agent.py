"""A session's resolved credentials, held in the memory of one small process so that they touch no disk.

The Tiltfile, resets and runs all ask it, so a provider is called once a session and a run knows what to scrub.
"""

import contextlib
import json
import os
import shutil
import signal
import socket
import tempfile
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, NoReturn

from seal.common.errors import SealError

AGENT_VARIABLE = "SEAL_CREDENTIAL_AGENT"
DEPLOYED = "\n"
"""Leads the key of a value that is no `.env`'s, and is only to be masked."""
_PARENT_CHECK_SECONDS = 0.1
_ANSWER_SECONDS = 10


@dataclass
class Kept:
    environment: str | None
    known: dict[str, str]
    retired: list[str] = field(default_factory=list)
    """Values since rotated. Pods and logs may still hold them."""

    @property
    def secrets(self) -> list[str]:
        return [*self.known.values(), *self.retired]


def start_agent(kept: Kept) -> str:
    """Fork an agent that lives as long as this process, or the Tilt that it becomes. Gives its address."""
    address = os.path.join(tempfile.mkdtemp(prefix="seal-"), "agent")
    parent = os.getpid()
    with socket.create_server(address, family=socket.AF_UNIX) as server:
        if os.fork() == 0:
            _serve(server, kept, parent, address)
    return address


def ask_agent(address: str, remember: Mapping[str, str] | None = None) -> Kept:
    """What the agent holds, after it has taken in `remember`."""
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(_ANSWER_SECONDS)
            connection.connect(address)
            _send(connection, remember or {})
            return Kept(**_receive(connection))
    except (OSError, ValueError):
        message = "The process that holds this session's credentials has ended."
        raise SealError("environment", message, "End Tilt and start it again with `seal up`.") from None


def dismiss_agent(address: str) -> None:
    shutil.rmtree(os.path.dirname(address), ignore_errors=True)


def _serve(server: socket.socket, kept: Kept, parent: int, address: str) -> NoReturn:
    try:
        # Ctrl-C is for Tilt, and whoever reads its output must see that end when Tilt does.
        os.setsid()
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        nothing = os.open(os.devnull, os.O_RDWR)
        for descriptor in (0, 1, 2):
            os.dup2(nothing, descriptor)
        server.settimeout(_PARENT_CHECK_SECONDS)
        while os.getppid() == parent and os.path.exists(address):
            with contextlib.suppress(OSError, ValueError), server.accept()[0] as connection:
                connection.settimeout(_ANSWER_SECONDS)
                for key, value in _receive(connection).items():
                    if kept.known.get(key, value) != value:
                        kept.retired.append(kept.known[key])
                    kept.known[key] = value
                _send(connection, asdict(kept))
    finally:
        dismiss_agent(address)
        os._exit(0)


def _send(connection: socket.socket, message: Mapping[str, Any]) -> None:
    connection.sendall(json.dumps(message).encode() + b"\n")


def _receive(connection: socket.socket) -> dict[str, Any]:
    with connection.makefile("rb") as stream:
        return dict(json.loads(stream.readline()))
