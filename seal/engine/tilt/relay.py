"""The process that scrubs Tilt's output on its way out.

It is no thread of Seal's, so that Tilt can still write, and end in order, after Seal is killed.
"""

import contextlib
import os
import select
import signal
import sys
import time

from seal.common.errors import SealError
from seal.common.scrub import Scrubber
from seal.common.streaming import ScrubbedStream
from seal.engine.tilt.credential_agent import ask_agent

_STDIN = 0
# Once Tilt has ended, something that it started may hold the pipe open, and go on writing.
_LAST_WAIT_SECONDS = 0.1
_LAST_READS = 256


def relay(agent: str, routes: dict[int, int]) -> None:
    """Copy each source to its destination until all have ended, or a byte on stdin says that Tilt has."""
    secrets = ask_agent(agent).secrets

    def current() -> Scrubber:
        # An agent that has ended learns nothing more.
        with contextlib.suppress(SealError):
            secrets[:] = ask_agent(agent).secrets
        return Scrubber(secrets)

    streams = {source: ScrubbedStream(current) for source in routes}
    due: dict[int, float] = {}
    listening, reads_left = [_STDIN], None
    while streams and reads_left != 0:
        wait = max(0, min(due.values()) - time.monotonic()) if due else None
        ready = select.select([*streams, *listening], [], [], _LAST_WAIT_SECONDS if reads_left else wait)[0]
        if reads_left:
            reads_left = reads_left - 1 if ready else 0
        if _STDIN in ready:
            listening, reads_left = [], _LAST_READS if os.read(_STDIN, 1) else None
        for source, stream in list(streams.items()):
            if source in ready and (chunk := _read(source)):
                _write(routes[source], stream.feed(chunk))
                due[source] = time.monotonic() + (stream.patience or 0)
            elif source in ready or time.monotonic() >= due.get(source, float("inf")):
                _write(routes[source], stream.flush())
                due.pop(source, None)
                if source in ready:
                    del streams[source]
    for source, stream in streams.items():
        _write(routes[source], stream.flush())


def _read(source: int) -> bytes:
    try:
        return os.read(source, 1 << 20)
    except OSError:
        # It is how Linux says that the other end of a terminal is closed.
        return b""


def _write(destination: int, data: bytes) -> None:
    while data:
        select.select([], [destination], [])
        with contextlib.suppress(BlockingIOError):
            data = data[os.write(destination, data) :]


if __name__ == "__main__":
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    with contextlib.suppress(SealError, OSError):
        relay(sys.argv[1], {int(source): number for number, source in enumerate(sys.argv[2:], 1)})
