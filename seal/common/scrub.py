"""Masking resolved values in text that Seal prints or records."""

import base64
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from urllib.parse import quote, quote_plus, unquote

MASK = b"***"

# Masking every `1` or `on` would wreck a log, and the gaps would give the value away.
_SHORTEST = 3
# A shorter value is masked only as a word of its own: `dev` leaves `device` alone.
_SHORTEST_INSIDE_A_WORD = 6
_NOT_TEXT = (".png", ".jpg", ".jpeg", ".gif", ".webm", ".mp4", ".zip", ".gz")
_URL_PASSWORD = re.compile(r"[\w+.-]+://[^/:@\s]*:([^/\s]+)@")
_ESCAPE_BEFORE = re.compile(rb"(?:\\[nrt]|%[0-9A-F]{2}|\[[0-9;]*m)\Z")
_SIGNS_OF_A_CUT = (b"...", "…".encode(), b" chars]")
_CUT = re.compile(r"\.\.\.|…|\[\d+ chars\]".encode())
_LONGEST_END = 300
_MARKUP = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_GO_JSON = str.maketrans({"&": r"\u0026", "<": r"\u003c", ">": r"\u003e"})

_Ends = dict[bytes, list[bytes]]


class Scrubber:
    """Masks each value, each line of one, and a URL's password, in the spellings that logs hold."""

    def __init__(self, secrets: Iterable[str]) -> None:
        parts = {part for secret in set(secrets) for part in _parts(secret) if len(part) >= _SHORTEST}
        self._parts = parts
        self._needles = {_bytes(spelling) for part in parts for spelling in _spellings(part)}

    def text(self, text: str) -> str:
        return self.data(_bytes(text)).decode(errors="surrogatepass") if self._needles else text

    def holds(self, text: str) -> bool:
        """Whether the text shows any of the values, in any spelling that would be masked."""
        return self.text(text) != text

    def evidence(self, name: str, content: bytes) -> bytes:
        """A file's content. A picture, video or archive is left whole: masking would only damage it."""
        return content if name.lower().endswith(_NOT_TEXT) else self.data(content)

    def data(self, data: bytes) -> bytes:
        # Spans are found first and joined, so that two values that overlap are both masked whole.
        whole = (span for needle in self._needles for span in _spans(data, needle))
        spans = sorted([*whole, *self._shortened(data)])
        pieces, done = [], 0
        for start, end in spans:
            if start >= done:
                pieces += [data[done:start], MASK]
            done = max(done, end)
        return b"".join([*pieces, data[done:]])

    def _shortened(self, data: bytes) -> Iterator[tuple[int, int]]:
        """The start of a value before an ellipsis, and its end after one, as an assertion shows a long text."""
        if not (self._parts and any(sign in data for sign in _SIGNS_OF_A_CUT)):
            return
        heads, tails = self._ends
        for cut in _CUT.finditer(data):
            start, end = cut.span()
            for head in heads.get(data[max(0, start - _SHORTEST_INSIDE_A_WORD) : start], ()):
                if data.endswith(head, 0, start):
                    yield start - len(head), start
            for tail in tails.get(data[end : end + _SHORTEST_INSIDE_A_WORD], ()):
                if data.startswith(tail, end):
                    yield end, end + len(tail)

    @cached_property
    def _ends(self) -> tuple[_Ends, _Ends]:
        """Each start and each end of a value, by the few bytes that would touch the ellipsis."""
        heads: _Ends = defaultdict(list)
        tails: _Ends = defaultdict(list)
        for value in {_bytes(text) for part in self._parts for text in (part, repr(part)[1:-1])}:
            for length in range(_SHORTEST_INSIDE_A_WORD, min(len(value), _LONGEST_END)):
                head, tail = value[:length], value[-length:]
                heads[head[-_SHORTEST_INSIDE_A_WORD:]].append(head)
                tails[tail[:_SHORTEST_INSIDE_A_WORD]].append(tail)
        return heads, tails


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _spans(data: bytes, needle: bytes) -> Iterator[tuple[int, int]]:
    start = data.find(needle)
    while start >= 0:
        end = start + len(needle)
        if len(needle) >= _SHORTEST_INSIDE_A_WORD or _stands_alone(data, start, end):
            yield start, end
        start = data.find(needle, start + 1)


def _stands_alone(data: bytes, start: int, end: int) -> bool:
    before = data[max(start - 16, 0) : start]
    opens = not before[-1:].isalnum() or bool(_ESCAPE_BEFORE.search(before))
    return opens and not data[end : end + 1].isalnum()


def _parts(secret: str) -> Iterator[str]:
    yield secret.strip()
    if len(secret.strip()) >= _SHORTEST_INSIDE_A_WORD and "\n" not in secret:
        yield secret
    yield from (line.strip() for line in secret.splitlines() if any(map(str.isalnum, line)))
    if match := _URL_PASSWORD.match(secret):
        yield from (match[1], unquote(match[1]))


def _spellings(value: str) -> Iterator[str]:
    raw = _bytes(value)
    yield from (value, repr(value)[1:-1], repr(f'{value}"')[1:-2], repr(raw)[2:-1])
    yield value.replace("'", "'\\''")
    yield value.replace("'", "'\"'\"'")
    for escaped in (json.dumps(value)[1:-1], json.dumps(value, ensure_ascii=False)[1:-1]):
        yield from (
            escaped,
            json.dumps(escaped)[1:-1],
            escaped.replace("/", r"\/"),
            escaped.translate(_GO_JSON),
        )
    markup = value.translate(_MARKUP)
    for double in ('"', "&quot;", "&#34;"):
        for single in ("'", "&apos;", "&#39;", "&#x27;"):
            yield markup.replace('"', double).replace("'", single)
    yield from (quote(raw), quote(raw, safe=""), quote(raw, safe="!*'()"), quote_plus(raw))
    for encoded in _base64(raw):
        yield from (encoded, encoded.replace("+", "-").replace("/", "_"))


def _base64(raw: bytes) -> Iterator[str]:
    yield base64.b64encode(raw).decode()
    if len(raw) >= _SHORTEST_INSIDE_A_WORD:
        # Inside a longer text, such as a Basic header, it starts at one of three offsets, and the
        # characters at each end also depend on its neighbours.
        for offset, first in enumerate((0, 2, 3)):
            yield base64.b64encode(bytes(offset) + raw).decode()[first : (offset + len(raw)) * 4 // 3]
