"""relay.py PORT=IP:PORT ...: pass on each connection to a local port. Prints a line once it listens."""

# `socket` and `threading` would triple the time that this takes to start, in every round.
import _socket
import _thread
import sys
import time


def pump(source: _socket.socket, sink: _socket.socket) -> None:
    try:
        sink.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
        for data in iter(lambda: source.recv(1 << 16), b""):
            sink.sendall(data)
    except OSError:
        pass
    sink.shutdown(_socket.SHUT_WR)


def connect(client: _socket.socket, host: str, port: int) -> None:
    server = _socket.socket(_socket.AF_INET6 if ":" in host else _socket.AF_INET)
    server.connect((host, port))
    _thread.start_new_thread(pump, (client, server))
    pump(server, client)


def serve(listener: _socket.socket, host: str, port: int) -> None:
    while True:
        descriptor, _ = listener._accept()  # type: ignore[attr-defined]
        _thread.start_new_thread(connect, (_socket.socket(listener.family, fileno=descriptor), host, port))


def main() -> None:
    for route in sys.argv[1:]:
        local, _, target = route.partition("=")
        host, _, port = target.rpartition(":")
        for family, loopback in ((_socket.AF_INET, "127.0.0.1"), (_socket.AF_INET6, "::1")):
            try:
                listener = _socket.socket(family)
                listener.setsockopt(_socket.SOL_SOCKET, _socket.SO_REUSEADDR, 1)
                listener.bind((loopback, int(local)))
            except OSError:
                # A pod need not have IPv6.
                continue
            listener.listen(128)
            _thread.start_new_thread(serve, (listener, host, int(port)))
    print(flush=True)
    time.sleep(10**8)


if __name__ == "__main__":
    main()
