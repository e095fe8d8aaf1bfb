"""Carrying a runner's connections to this machine, for a port that its pod cannot reach directly.

That is a server here, or one that listens only on its own pod's loopback.
The pod's half is `programs/localhost/tunnel.sh`.
"""

import contextlib
import socket
import threading
from collections.abc import Iterator, Mapping

from seal.engine.cluster.forwarding import forwarded
from seal.engine.cluster.kubectl import Cluster, Pod


@contextlib.contextmanager
def tunnelled(cluster: Cluster, pod: Pod, entrance: int, ports: Mapping[int, int]) -> Iterator[None]:
    """`ports` gives, for each port of the pod's `localhost`, the port of this machine that it leads to."""
    with forwarded(cluster, f"pod/{pod.name}", pod.namespace, entrance) as local:
        threading.Thread(target=_take_calls, args=(local, ports), daemon=True).start()
        yield


def _take_calls(entrance: int, ports: Mapping[int, int]) -> None:
    """Each call takes two connections, one for each direction, so that either can end first."""
    with contextlib.suppress(OSError, ValueError, KeyError):
        while True:
            requests = _enter(entrance, "next")
            line = b""
            while not line.endswith(b"\n") and (byte := requests.recv(1)):
                line += byte
            call, port = map(int, line.split())
            arguments = (requests, _enter(entrance, str(call)), ports[port])
            threading.Thread(target=_carry, args=arguments, daemon=True).start()


def _enter(entrance: int, word: str) -> socket.socket:
    connection = socket.create_connection(("127.0.0.1", entrance))
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    connection.sendall(f"{word}\n".encode())
    return connection


def _carry(requests: socket.socket, replies: socket.socket, port: int) -> None:
    with requests, replies:
        with contextlib.suppress(OSError), socket.create_connection(("localhost", port)) as server:
            sending = threading.Thread(target=_pump, args=(requests, server), daemon=True)
            sending.start()
            _pump(server, replies)
            sending.join()
        with contextlib.suppress(OSError):
            replies.shutdown(socket.SHUT_WR)
        # kubectl gives up all its connections when one is closed with data unread.
        with contextlib.suppress(OSError):
            while requests.recv(65536):
                pass


def _pump(source: socket.socket, sink: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_WR)
