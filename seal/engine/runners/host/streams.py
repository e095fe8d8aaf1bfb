"""Following a child's two output streams by whole lines, with a deadline."""

import contextlib
import math
import os
import selectors
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from typing import IO, Any

from seal.common import process
from seal.engine.runners.interface import MAX_LINE_BYTES

_EXIT_CHECK_SECONDS = 0.1
_DRAIN_SECONDS = 2
_KEPT_OF_EACH_END = MAX_LINE_BYTES // 4


class Output:
    """Iterating gives `(is_stdout, line)` until the child has ended or `deadline` has passed."""

    def __init__(
        self, child: subprocess.Popen[bytes], seconds: float, tee: Callable[[bytes], object] | None = None
    ) -> None:
        """`tee` gets all that is read, whole and at once: a prompt ends in no newline."""
        self._child, self._tee = child, tee
        # stderr goes first: what a test complains of comes before its verdict.
        self._unfinished: dict[IO[bytes], bytes] = {
            pipe: b"" for pipe in (child.stderr, child.stdout) if pipe
        }
        self.extend_deadline(seconds)

    def extend_deadline(self, seconds: float) -> None:
        self._deadline = time.monotonic() + seconds
        self.timed_out = False

    def __iter__(self) -> Iterator[tuple[bool, bytes]]:
        stdout, unfinished = self._child.stdout, self._unfinished
        with selectors.DefaultSelector() as selector:
            for stream in unfinished:
                selector.register(stream, selectors.EVENT_READ)
            ended, drained = False, math.inf
            while selector.get_map() and not self.timed_out:
                ready = {key.fileobj for key, _ in selector.select(0 if ended else _EXIT_CHECK_SECONDS)}
                blocks = [(s, os.read(s.fileno(), 1 << 20)) for s in unfinished if s in ready]
                for stream, block in blocks:
                    if not block:
                        selector.unregister(stream)
                    elif self._tee:
                        self._tee(block)
                    *lines, unfinished[stream] = _split(unfinished[stream] + block)
                    yield from ((stream is stdout, _bounded(line)) for line in lines)
                # A server that the child left running holds the pipes open, so their end may never come.
                if ended and not (blocks and time.monotonic() < drained):
                    break
                if not ended and (ended := self._child.poll() is not None):
                    drained = time.monotonic() + _DRAIN_SECONDS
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


def on_terminal(
    command: Sequence[str], wait: Callable[[Any], int] = subprocess.Popen.wait, **options: Any
) -> int:
    with process.start(command, **options) as child:
        # In a debugger, Ctrl-C is the debugger's.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            return wait(child)
        finally:
            signal.signal(signal.SIGINT, handler)
            child.terminate()


def _split(text: bytes) -> list[bytes]:
    """Lines, of which the last is unfinished. One past the limit may be many that each end in a bare CR."""
    lines = text.split(b"\n")
    parts = (part for line in lines for part in (line.split(b"\r") if len(line) > MAX_LINE_BYTES else [line]))
    # What is kept of a long one is still too long, which marks it.
    return [p[:MAX_LINE_BYTES] + p[MAX_LINE_BYTES:][-_KEPT_OF_EACH_END:] for p in parts]


def _bounded(line: bytes) -> bytes:
    """A long line keeps its ends, where a verdict may be. Half a secret is not scrubbed, so words go whole."""
    if len(line) <= MAX_LINE_BYTES:
        return line + b"\n"
    head = line[:_KEPT_OF_EACH_END].rpartition(b" ")[0]
    cut_word, space, tail = line[-_KEPT_OF_EACH_END:].partition(b" ")
    negation = b"not" if cut_word.endswith(b"not") else b""
    return head + b" [middle of a line over 64 KiB dropped] " + negation + space + tail + b"\n"
