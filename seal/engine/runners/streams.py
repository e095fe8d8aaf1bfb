"""Following a child's two output streams by whole lines, with a deadline."""

import contextlib
import os
import selectors
import subprocess
import time
from collections.abc import Iterator, Sequence
from typing import IO, Any

from seal.engine import process
from seal.engine.runners.interface import MAX_LINE_BYTES

_EXIT_CHECK_SECONDS = 0.1


class Output:
    """Iterating gives `(is_stdout, line)` until the child has ended or `deadline` has passed."""

    def __init__(self, child: subprocess.Popen[bytes], seconds: float) -> None:
        self._child = child
        assert child.stdout and child.stderr
        # stderr goes first: what a test complains of comes before its verdict.
        self._unfinished: dict[IO[bytes], bytes] = {child.stderr: b"", child.stdout: b""}
        self.extend_deadline(seconds)

    def extend_deadline(self, seconds: float) -> None:
        self._deadline = time.monotonic() + seconds
        self.timed_out = False

    def __iter__(self) -> Iterator[tuple[bool, bytes]]:
        stdout, unfinished = self._child.stdout, self._unfinished
        with selectors.DefaultSelector() as selector:
            for stream in unfinished:
                selector.register(stream, selectors.EVENT_READ)
            ended = False
            while selector.get_map() and not self.timed_out:
                ready = {key.fileobj for key, _ in selector.select(0 if ended else _EXIT_CHECK_SECONDS)}
                blocks = [(s, os.read(s.fileno(), 1 << 20)) for s in unfinished if s in ready]
                for stream, block in blocks:
                    if not block:
                        selector.unregister(stream)
                    *lines, rest = (unfinished[stream] + block).split(b"\n")
                    # Of a line past the limit only the first byte too many is kept, to mark it.
                    unfinished[stream] = rest[: MAX_LINE_BYTES + 1]
                    yield from ((stream is stdout, _bounded(line)) for line in lines)
                # A server that the child left running holds the pipes open, so their end may never come.
                if ended and not (blocks and time.monotonic() < self._deadline):
                    break
                ended = self._child.poll() is not None
                self.timed_out = not ended and time.monotonic() > self._deadline
        if not self.timed_out:
            yield from ((stream is stdout, _bounded(rest)) for stream, rest in unfinished.items() if rest)

    def exit_code(self) -> int | None:
        """The child's exit code, or None if it is still going at the deadline."""
        try:
            return self._child.wait(max(0, self._deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            self.timed_out = True
            return None


@contextlib.contextmanager
def following(command: Sequence[str], seconds: float, **options: Any) -> Iterator[Output]:
    """Start `command` with no input and follow it. Nothing that it starts outlives the block."""
    pipe = subprocess.PIPE
    with process.contained(command, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, **options) as child:
        yield Output(child, seconds)


def _bounded(line: bytes) -> bytes:
    """A line within the limit. It is cut between words: half a secret would not be scrubbed."""
    if len(line) <= MAX_LINE_BYTES:
        return line + b"\n"
    return line[: MAX_LINE_BYTES // 2].rpartition(b" ")[0] + b" [rest of a line over 64 KiB dropped]\n"
