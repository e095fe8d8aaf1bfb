"""Masking resolved values in whatever Seal prints or records. Scrub last, and before cutting a text short."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from seal.common.sought import Sought

MASK = b"***"

_WITHIN_A_LINE = re.compile(rb"\S(?:[^\r\n]*\S)?")


class Unscrubbable(Exception):
    """A file that may hold a secret which cannot be masked. Its text says why, to follow the file's name."""


class Scrubber:
    """Masks each value and each long piece of one, however it is coloured, wrapped, quoted or encoded."""

    def __init__(self, secrets: Iterable[str]) -> None:
        self._secrets = frozenset(filter(None, secrets))

    @property
    def secrets(self) -> frozenset[str]:
        return self._secrets

    def add(self, secrets: Iterable[str]) -> None:
        self._secrets = self._secrets.union(secrets)

    def text(self, text: str) -> str:
        if not self._secrets:
            return text
        data = self.data(text.encode(errors="surrogatepass"))
        return data.decode(errors="surrogatepass")

    def line(self, text: str) -> str:
        """One line out of a longer text, in which the rest of a wrapped value may have stayed."""
        if not self._secrets:
            return text
        from seal.common.archives import FileScrubber

        data = self.data(FileScrubber(self).scrub_embedded(text.encode(errors="surrogatepass")))
        return masked(data, self.sought.ends(data)).decode(errors="surrogatepass")

    def holds(self, text: str) -> bool:
        """Whether the text shows any of the values, in any spelling that would be masked."""
        return bool(self.spans(text.encode(errors="surrogatepass")))

    def data(self, data: bytes) -> bytes:
        return masked(data, self.spans(data))

    def file(self, content: bytes) -> bytes:
        """A file of any kind, with archives scrubbed inside. Raises `Unscrubbable`."""
        if not self._secrets:
            return content
        from seal.common.archives import FileScrubber

        return FileScrubber(self).scrub(content)

    def evidence(self, name: str, content: bytes) -> bytes:
        """As `file`, with a line that says why in place of a file that cannot be scrubbed."""
        try:
            return self.file(content)
        except Unscrubbable as why:
            return self.text(f"{name} was left out: {why}.\n").encode(errors="replace")

    def spans(self, data: bytes, *, words: bool = True) -> list[tuple[int, int]]:
        """What to mask, in order. Line breaks, margins and colours inside a value are not among it."""
        if not self._secrets:
            return []
        from seal.common.readings import readings

        found = {
            origin
            for reading in readings(data)
            for span in self.sought.spans(reading, words=words)
            for origin in reading.origins(*span)
        }
        return sorted(
            _whole_characters(data, *piece.span())
            for span in found
            for piece in _WITHIN_A_LINE.finditer(data, *span)
        )

    @property
    def sought(self) -> "Sought":
        return _sought(self._secrets)


def masked(data: bytes, spans: Iterable[tuple[int, int]]) -> bytes:
    """One mask for spans that overlap, or that only a change of colour divides."""
    pieces: list[bytes] = []
    done = 0
    for start, end in spans:
        if start > done or not pieces:
            from seal.common.readings import STYLE

            between = data[done:start]
            pieces += [between] if pieces and not STYLE.sub(b"", between) else [between, MASK]
        done = max(done, end)
    return b"".join([*pieces, data[done:]])


@lru_cache(maxsize=2)
def _sought(secrets: frozenset[str]) -> "Sought":
    """Whoever follows a session asks for its secrets again and again, and they seldom change."""
    from seal.common.sought import Sought

    return Sought(secrets)


def _whole_characters(data: bytes, start: int, end: int) -> tuple[int, int]:
    """Half a character, or a backslash left with nothing to escape, would make the text unreadable."""
    for _ in range(3):
        start -= start > 0 and 0x80 <= data[start] < 0xC0 and data[start - 1] >= 0x80
        end += end < len(data) and 0x80 <= data[end] < 0xC0 and data[end - 1] >= 0x80
    before = data[max(0, start - 16) : start]
    return start - (len(before) - len(before.rstrip(b"\\"))) % 2, end
