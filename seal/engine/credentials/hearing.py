"""How `seal run`, started by a test, tells the run around it which values to mask."""

import contextlib
import json
import os
import socket
import threading
from collections.abc import Collection, Iterator

from seal.common import process
from seal.common.scrub import Scrubber

LISTENER_VARIABLE = "SEAL_LISTENER"
_ANSWER_SECONDS = 10


@contextlib.contextmanager
def hearing_secrets(scrubber: Scrubber) -> Iterator[dict[str, str]]:
    """Gives the variables under which `tell_the_run` adds to `scrubber`."""
    import shlex
    import tempfile

    with tempfile.TemporaryDirectory(prefix="seal-") as directory:
        address = os.path.join(directory, "listener")
        with (
            process.if_killed(f"rm -rf {shlex.quote(directory)}"),
            socket.create_server(address, family=socket.AF_UNIX) as server,
        ):
            threading.Thread(target=_listen, args=(server, scrubber), daemon=True).start()
            try:
                yield {LISTENER_VARIABLE: address}
            finally:
                # An empty list ends the thread.
                _send(address, [])


def tell_the_run(secrets: Collection[str]) -> None:
    """Returns once the run, if there is one, masks them."""
    if secrets and (address := os.environ.get(LISTENER_VARIABLE)):
        _send(address, list(secrets))


def _send(address: str, secrets: list[str]) -> None:
    # A server that a test started may outlive the run.
    with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(_ANSWER_SECONDS)
        connection.connect(address)
        connection.sendall(json.dumps(secrets).encode() + b"\n")
        connection.recv(1)


def _listen(server: socket.socket, scrubber: Scrubber) -> None:
    while server.fileno() >= 0:
        with contextlib.suppress(OSError, ValueError), server.accept()[0] as connection:
            connection.settimeout(_ANSWER_SECONDS)
            with connection.makefile("rb") as stream:
                secrets = json.loads(stream.readline())
            if not secrets:
                return
            scrubber.add(secrets)
