"""Scrubbing output as it comes, where a value may be split between two reads or two lines."""

from collections.abc import Callable, Iterable, Iterator

from seal.common.readings import readings
from seal.common.scrub import Scrubber, masked

_CONTEXT_BYTES = 2048
_HELD_BYTES = 256
_LONGEST_UNENDED = 1 << 20
_PAUSE_SECONDS = 0.05
_PAUSE_INSIDE_A_VALUE_SECONDS = 2


class ScrubbedStream:
    """Holds the last few lines back. Call `flush` at the end, and once nothing has come for `patience`."""

    def __init__(self, current: Callable[[], Scrubber]) -> None:
        self._current = current
        self._shown = self._held = b""
        self.patience: float | None = None
        """None while nothing is held."""

    def feed(self, chunk: bytes) -> bytes:
        self._held += chunk
        most = max(0, len(self._held) - _HELD_BYTES)
        endless = len(self._held) - self._held.rfind(b"\n") > _LONGEST_UNENDED
        return self._release(most if endless else self._held.rfind(b"\n", 0, most) + 1)

    def flush(self) -> bytes:
        return self._release(len(self._held))

    def lines(self, lines: Iterable[bytes]) -> Iterator[bytes]:
        """For a reader with no clock: a line waits for the next only if it ends inside a value."""
        for line in lines:
            ready = self.feed(line)
            yield from (ready + self.flush() if self.patience == _PAUSE_SECONDS else ready).splitlines()
        yield from self.flush().splitlines()

    def _release(self, count: int) -> bytes:
        scrubber = self._current()
        data, first = self._shown + self._held, len(self._shown)
        last = first + count
        spans = [
            (max(start, first) - first, min(end, last) - first)
            for start, end in (scrubber.spans(data) if count else ())
            if start < last and end > first
        ]
        self._shown, self._held = data[max(0, last - _CONTEXT_BYTES) : last], data[last:]
        begun = any(scrubber.sought.begun(reading.skeleton) for reading in readings(data[-_HELD_BYTES:]))
        self.patience = (_PAUSE_INSIDE_A_VALUE_SECONDS if begun else _PAUSE_SECONDS) if self._held else None
        return masked(data[first:last], spans)
