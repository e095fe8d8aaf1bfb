"""A text as a reader takes it in: escapes undone, colours and margins gone. Each reading can point back."""

import html
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from itertools import accumulate

Span = tuple[int, int]

# Wrapping, quoting and UTF-16 add and remove these bytes, so no comparison counts them.
_IGNORED = bytes(range(0x21)) + b"\x7f\"'\\"
_BLOCK = 256
_MOST_LAYERS = 3

_ESCAPE = re.compile(
    rb"\\(?:u[dD][89abAB]\h\h\\u[dD][c-fC-F]\h\h|u\h{4}|u\{\h{1,6}\}|U00\h{6}|x\h\h|[0-3][0-7]{2}|[abefnrtv\\/])"
    rb"|%\h\h|&(?:#[0-9]{1,7}|#[xX]\h{1,6}|[A-Za-z][A-Za-z0-9]{1,15});|#x1B".replace(rb"\h", rb"[0-9a-fA-F]")
)
# A terminal's codes, the tags that highlight text in a page, and characters that take no room.
STYLE = re.compile(
    rb"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|\(B)"
    rb"|</?(?:span|ins|del|mark|em|strong|b|i|u|wbr|br)(?: [^<>\n]{0,200})?/?>|\]\]><!\[CDATA\["
    rb"|\xc2[\x80-\x9f\xad]|\xe2\x80[\x8b-\x8f\xaa-\xae]|\xe2\x81[\xa0-\xa9]|\xef\xbb\xbf"
)
_LINE_END = r"\n|│\r?\n|\|\r?\n|\+\r?\n|=\r?\n"
_PREFIXES = (
    r"[\w ./:…-]{0,40}(?:│|\|)",  # Tilt, Compose and a code frame
    r"[-+>#*E]|//",  # a diff, a quotation, a comment and pytest
    r"\[[^\]\n]{0,60}\]|[\w.-]{1,40}+:",  # a logger's name
    r"0[0-7]{6}",  # an offset from `od`
    r"[0-9][0-9/TZ.,+-]*+:[0-9:TZ.,+-]*+|[0-9]{4}[-/][0-9/-]{5}|DEBUG|INFO|WARN(?:ING)?|ERROR",
)
_MARGIN = re.compile(rf"(?:{_LINE_END})[-+>#]?(?:[ \t]*+(?:{'|'.join(_PREFIXES)})(?=[ \t]))*".encode())
_HEX_COLUMNS = re.compile(rb" \h\h(?:(?: \h\h){7}|\h\h(?: \h{4}){2})".replace(rb"\h", rb"[0-9a-fA-F]"))
_DUMP_ROW = re.compile(
    rb"(?m)^(?:[^\n]{0,60}?\b(?:0x)?\h{4,16}(?P<colon>:)? ?)?"
    rb"(?:(?P<bytes>(?:[ -] ?\h\h(?![^\s-])){1,16})|(?P<words>(?: \h{4}(?!\S)){1,8}(?: \h\h(?!\S))?))"
    rb"[^\n]*\n?".replace(rb"\h", rb"[0-9a-fA-F]")
)


def skeleton(data: bytes) -> bytes:
    return data.translate(None, _IGNORED)


class Reading:
    """The text as it stands."""

    def __init__(self, data: bytes) -> None:
        self.data = data

    @cached_property
    def skeleton(self) -> bytes:
        return skeleton(self.data)

    def span_of(self, start: int, end: int) -> Span:
        """Where a stretch of the skeleton is in `data`."""
        return self._place(start), self._place(end - 1) + 1

    def origins(self, start: int, end: int) -> Iterator[Span]:
        """Where a stretch of `data` is in the text as it stands, without the colours and margins inside it."""
        yield start, end

    def _place(self, index: int) -> int:
        block = bisect_right(self._kept_before, index) - 1
        start = block * _BLOCK
        return start + _kept_places(self.data[start : start + _BLOCK])[index - self._kept_before[block]]

    @cached_property
    def _kept_before(self) -> list[int]:
        blocks = (self.data[start : start + _BLOCK] for start in range(0, len(self.data), _BLOCK))
        return list(accumulate((len(skeleton(block)) for block in blocks), initial=0))


class _Rewritten(Reading):
    """`source` with each match of `pattern` decoded or, with nothing to decode it, replaced by `gap`."""

    def __init__(
        self,
        source: Reading,
        pattern: re.Pattern[bytes],
        decode: Callable[[bytes], bytes] | None = None,
        gap: bytes = b"",
    ) -> None:
        super().__init__(pattern.sub((lambda match: decode(match[0])) if decode else gap, source.data))
        self._source, self._pattern, self._decode, self._gap = source, pattern, decode, gap

    def origins(self, start: int, end: int) -> Iterator[Span]:
        starts, changes = self._changes
        first, last = bisect_right(starts, start) - 1, bisect_right(starts, end - 1) - 1
        new_end, old_start, old_end = changes[first]
        begin = old_start if start < new_end else old_end + start - new_end
        if not self._decode:
            for _, old_start, old_end in changes[first + 1 : last + 1]:
                if begin < old_start:
                    yield from self._source.origins(begin, old_start)
                begin = old_end
        new_end, _, old_end = changes[last]
        yield from self._source.origins(begin, old_end + max(0, end - new_end))

    @cached_property
    def _changes(self) -> tuple[list[int], list[tuple[int, int, int]]]:
        """Where each replacement starts; and where it ends, with the span that it replaced."""
        starts, changes, shift = [0], [(0, 0, 0)], 0
        for match in self._pattern.finditer(self._source.data):
            start, end = match.span()
            starts.append(start + shift)
            shift += len(self._decode(match[0]) if self._decode else self._gap) - (end - start)
            changes.append((end + shift, start, end))
        return starts, changes


def readings(data: bytes) -> list[Reading]:
    """Each is searched, as what looks like an escape or a margin may be part of a value. The plainest is last."""
    found = [Reading(data)]
    decoded = found[0]
    for _ in range(_MOST_LAYERS):
        deeper = _Rewritten(decoded, _ESCAPE, _unescape)
        if deeper.data == decoded.data:
            break
        decoded = deeper
    unstyled = _Rewritten(decoded, STYLE)
    if _HEX_COLUMNS.search(unstyled.data):
        found.insert(0, _Rewritten(unstyled, _DUMP_ROW, _dumped))
    for reading in (unstyled, _Rewritten(unstyled, _MARGIN, gap=b"\n")):
        if reading.skeleton != found[-1].skeleton or (reading is unstyled and reading.data != data):
            found.append(reading)
    return found


def _dumped(row: bytes) -> bytes:
    """The bytes that a row of a hex dump shows. `hexdump` and `od -x`, with no colon, swap each pair."""
    match = _DUMP_ROW.match(row)
    assert match
    step = -1 if match["words"] and not match["colon"] else 1
    columns = (match["bytes"] or match["words"]).replace(b"-", b" ").decode().split()
    return b"".join(bytes.fromhex(column)[::step] for column in columns)


@lru_cache(maxsize=4)
def _kept_places(block: bytes) -> list[int]:
    return [place for place, byte in enumerate(block) if byte not in _IGNORED]


@lru_cache(maxsize=4096)
def _unescape(escape: bytes) -> bytes:
    text = escape.decode()
    if text.lower() in ("&#27;", "&#x1b;"):
        return b"\x1b"
    if text[0] == "&":
        return html.unescape(text).encode() or escape
    if text[0] == "%" or text[1] == "x":
        return bytes.fromhex(text[-2:])
    if text[1] in "uU":
        points = "".join(chr(min(int(digits, 16), 0x10FFFF)) for digits in re.findall("[0-9a-fA-F]+", text))
        return points.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()
    return {"e": b"\x1b", "/": b"/"}.get(text[1]) or escape.decode("unicode_escape").encode("latin-1")
