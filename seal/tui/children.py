"""The programs that the dashboard starts. None can reach the terminal, and none outlives the dashboard."""

import contextlib
import os
import select
import signal
import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from seal.common import process
from seal.common.errors import SealError
from seal.common.scrub import Scrubber
from seal.common.streaming import ScrubbedStream

KEPT_LINES = 5000
_LONGEST_LINE = 2000
_LONGEST_UNENDED = 1 << 20
_GRACE_SECONDS = 15
_PAUSE_SECONDS = 0.002


class Tail:
    """The last lines of a stream. One thread adds while another reads."""

    def __init__(self, data: bytes = b"") -> None:
        self._lines: deque[bytes] = deque(maxlen=KEPT_LINES)
        self._lock = threading.Lock()
        self.count = 0
        """How many lines there have been, kept or not."""
        self.add(data)

    def add(self, data: bytes) -> None:
        lines = data.removesuffix(b"\n").split(b"\n") if data else []
        kept = [
            line if len(line) <= _LONGEST_LINE else line[:_LONGEST_LINE] + b" (cut)"
            for line in lines[-KEPT_LINES:]
        ]
        with self._lock:
            self._lines.extend(kept)
            self.count += len(lines)

    def read(self) -> tuple[int, list[bytes]]:
        with self._lock:
            return self.count, list(self._lines)


class Child:
    """`scrubber` gives the present one. With `only_stderr`, what the program prints on stdout is dropped."""

    def __init__(
        self,
        command: Sequence[str],
        directory: Path,
        *,
        variables: Mapping[str, str] | None = None,
        scrubber: Callable[[], Scrubber] = lambda: Scrubber(()),
        only_stderr: bool = False,
        on_end: Callable[[], object] = lambda: None,
    ) -> None:
        self.output = Tail()
        self.code: int | None = None
        self.interrupted = False
        self._stream, self._on_end = ScrubbedStream(scrubber), on_end
        self._process = process.start(
            command,
            cwd=directory,
            env={**os.environ, **(variables or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL if only_stderr else subprocess.PIPE,
            stderr=subprocess.PIPE if only_stderr else subprocess.STDOUT,
            start_new_session=True,
        )
        self._guard = contextlib.ExitStack()
        self._guard.enter_context(process.ended_with_seal(self._process))
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._waiter = threading.Thread(target=self._wait, daemon=True)
        self._reader.start()
        self._waiter.start()

    @property
    def running(self) -> bool:
        return self.code is None

    def interrupt(self) -> None:
        """As Ctrl-C would. A program that did not heed the first is asked to terminate."""
        self._process.send_signal(signal.SIGTERM if self.interrupted else signal.SIGINT)
        self.interrupted = True

    def close(self) -> None:
        self._process.terminate()
        self._waiter.join(_GRACE_SECONDS)
        if self._waiter.is_alive():
            process.end_group(self._process)
            self._waiter.join()

    def _wait(self) -> None:
        with self._guard:
            code = self._process.wait()
        # Something that it left running may hold the pipe open for ever.
        self._reader.join(0.5)
        self.code = code
        self._on_end()

    def _read(self) -> None:
        pipe = self._process.stdout or self._process.stderr
        assert pipe
        unended, skipping = b"", False
        with pipe:
            try:
                while chunk := os.read(pipe.fileno(), 1 << 16):
                    if skipping:
                        _, ended, chunk = chunk.partition(b"\n")
                        skipping = not ended
                    lines, ended, unended = (unended + chunk).rpartition(b"\n")
                    if len(unended) > _LONGEST_UNENDED:
                        lines, unended, skipping = lines + ended + unended, b"", True
                        ended = b"\n"
                    self.output.add(self._stream.feed(lines + ended))
                    if not select.select([pipe], [], [], self._stream.patience or 0)[0]:
                        self.output.add(self._stream.flush())
                    # Without a pause, a flood would keep the interpreter's lock from the keys.
                    time.sleep(_PAUSE_SECONDS)
                self.output.add(self._stream.feed(unended) + self._stream.flush())
            except SealError as error:
                self.output.add(f"The rest is not shown, as it cannot be scrubbed. {error.message}".encode())
