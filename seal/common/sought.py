"""Finding secrets in a reading. It looks pieces of the text up in sets, so a long secret takes no longer."""

import re
import string
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import compress, count

from seal.common.readings import Reading, Span, skeleton
from seal.common.spellings import LONGEST_TYPED, addresses, encodings, parts, skeletons, to_bytes

# Masking every `1` or `on` would wreck a log, and the gaps would give the value away.
SHORTEST = 3
# A shorter value is masked only as a word of its own: `dev` leaves `device` alone.
SHORTEST_INSIDE_A_WORD = 6
# This much of a value is masked wherever it stands.
FRAGMENT = 12
# Plain words joined by punctuation are often a name that the value merely shares, such as `shop-api-dev`.
WORDY_FRAGMENT = 16
_WORDY = re.compile(rb"[a-z]*(?:[-_./:@]+[a-z]*)+")
# Every fragment holds a probe that starts at a multiple of the stride, so only those are looked up.
_PROBE, _STRIDE = 8, 4
_CUT = re.compile(r"\.\.\.+|…|\[\d+chars\]".encode())
_TOKEN = re.compile(rb"[^\s'\"`=(),]+")
_PLAIN = re.compile(rb"[A-Z]?[a-z_./:@-]*[0-9]*")
_WORD = re.compile(rb"[A-Za-z0-9]+")
_WORD_BREAKS = bytes(byte if bytes([byte]).isalnum() else 0x20 for byte in range(256))
_RULERS = {mark.encode() * FRAGMENT for mark in string.punctuation}


class Sought:
    def __init__(self, secrets: Collection[str]) -> None:
        self._fragments: set[bytes] = set()
        self._probes: set[int] = set()
        self._whole: set[bytes] = set()
        self._short: set[bytes] = set()
        self._spaced: set[bytes] = set()
        self._literal: set[bytes] = set()
        self._heads: set[bytes] = set()
        self._tails: set[bytes] = set()
        self._lines: dict[bytes, set[bytes]] = defaultdict(set)
        """The short lines of values, by their longest word."""
        self._addresses = b" ".join(to_bytes(text) for secret in secrets for text in addresses(secret))
        self.values = {part for secret in secrets for part in parts(secret) if len(part) >= SHORTEST}
        for value in self.values:
            self._add(value)
        self._fragments -= _RULERS
        self._whole_addresses = [text for text in self._whole if text in self._addresses]

    def spans(self, reading: Reading, *, words: bool = True) -> Iterator[Span]:
        """Stretches of `reading.data`. Without `words`, none so short that random bytes would hold it."""
        text = reading.skeleton
        for start, end in (*self._long(text), *self._shortened(text)):
            yield reading.span_of(start, end)
        for needle in self._short:
            is_word = len(needle) < SHORTEST_INSIDE_A_WORD
            if words or not is_word:
                yield from self._short_spans(reading, needle, is_word)
        if words:
            yield from self._short_lines(reading.data)
            for needle in self._literal:
                yield from _occurrences(reading.data, needle)

    def ends(self, line: bytes) -> Iterator[Span]:
        """The words that are the start or the end of a value, and are no plain word or number."""
        for word in _TOKEN.finditer(line):
            if (word[0] in self._heads or word[0] in self._tails) and not _PLAIN.fullmatch(word[0]):
                yield word.span()

    def begun(self, text: bytes) -> bool:
        """Whether a skeleton ends with the first few characters of a value."""
        return any(text[-length:] in self._heads for length in range(4, WORDY_FRAGMENT))

    def _add(self, value: str) -> None:
        raw = to_bytes(value)
        if len(skeleton(raw)) < SHORTEST:
            self._literal.add(raw)
        plain = {text for text in skeletons(value) if len(text) >= SHORTEST}
        # A reading that took most of the value for an escape or a margin has left only ordinary text.
        plain = {text for text in plain if len(text) >= min(len(skeleton(raw)), SHORTEST_INSIDE_A_WORD)}
        for text in plain:
            self._add_spelling(text, 1)
            for length in range(4, min(len(text), WORDY_FRAGMENT)):
                self._heads.add(text[:length])
                self._tails.add(text[-length:])
        self._spaced |= plain if " " in value else set()
        for text in encodings(value, embedded=len(raw) >= SHORTEST_INSIDE_A_WORD):
            self._add_spelling(text, 1 if len(raw) <= LONGEST_TYPED else FRAGMENT)
        for line in raw.splitlines() if b"\n" in raw else ():
            if len(text := skeleton(line)) >= FRAGMENT:
                self._whole.add(text)
            elif len(text) >= SHORTEST and (words := line.translate(_WORD_BREAKS).split()):
                self._lines[max(words, key=len)].add(text)
                self._spaced.add(text)

    def _add_spelling(self, text: bytes, step: int) -> None:
        """With a `step` of a whole fragment, they lie end to end, which is enough to cover the text."""
        if len(text) < FRAGMENT or text in _RULERS:
            self._short.add(text)
            return
        self._whole.add(text)
        last = len(text) - FRAGMENT
        self._fragments.update([text[start : start + FRAGMENT] for start in (*range(0, last, step), last)])
        for offset in range(_PROBE):
            probes = _probes(text, offset)
            if step == 1:
                self._probes.update(probes)
            else:
                # Of every three in a row, one starts early enough in a fragment.
                self._probes.update(probes[offset // _STRIDE :: 3])
                self._probes.update(_probes(text[last:], offset))

    def _long(self, text: bytes) -> Iterator[Span]:
        hits = sorted(
            hit
            for offset in range(0, _PROBE, _STRIDE)
            for hit in compress(count(offset, _PROBE), map(self._probes.__contains__, _probes(text, offset)))
        )
        runs: list[list[int]] = []
        for hit in hits:
            for start in range(max(0, hit - _STRIDE + 1), hit + 1):
                if text[start : start + FRAGMENT] in self._fragments:
                    if runs and start < runs[-1][1]:
                        runs[-1][1] = start + FRAGMENT
                    else:
                        runs.append([start, start + FRAGMENT])
        # Runs that touch are two values side by side, or one whose fragments lie end to end.
        starts, ends = {start for start, _ in runs}, {end for _, end in runs}
        for start, end in runs:
            if start in ends or end in starts or not self._is_ordinary(text[start:end]):
                yield start, end

    def _is_ordinary(self, run: bytes) -> bool:
        if len(run) < WORDY_FRAGMENT and _WORDY.fullmatch(run):
            ends = range(FRAGMENT, len(run) + 1)
            return not any(
                run[start:end] in self._whole for end in ends for start in range(end - FRAGMENT + 1)
            )
        return run in self._addresses and not any(whole in run for whole in self._whole_addresses)

    def _shortened(self, text: bytes) -> Iterator[Span]:
        """The start of a value before an ellipsis, and its end after one, as an assertion shows a long text."""
        for cut in _CUT.finditer(text):
            start, end = cut.span()
            for length in range(SHORTEST_INSIDE_A_WORD, WORDY_FRAGMENT):
                if length <= start and text[start - length : start] in self._heads:
                    yield start - length, start
                if end + length <= len(text) and text[end : end + length] in self._tails:
                    yield end, end + length

    def _short_spans(self, reading: Reading, needle: bytes, is_word: bool) -> Iterator[Span]:
        """A short value can turn up by chance, across two words or inside one, and is then left."""
        data = reading.data
        for place in _occurrences(reading.skeleton, needle):
            start, end = reading.span_of(*place)
            found = data[start:end]
            pieces = len(found.split())
            wrapped_or_spelled_out = not is_word and (b"\n" in found or pieces == len(needle))
            divided = needle not in self._spaced and pieces > 1 and not wrapped_or_spelled_out
            if not (
                divided or (is_word and (data[start - 1 : start].isalnum() or data[end : end + 1].isalnum()))
            ):
                yield start, end

    def _short_lines(self, data: bytes) -> Iterator[Span]:
        """A value may have thousands, so each is looked for only around its longest word."""
        if not self._lines or self._lines.keys().isdisjoint(data.translate(_WORD_BREAKS).split()):
            return
        for word in _WORD.finditer(data):
            for line in self._lines.get(word[0], ()):
                base = max(0, word.start() - 2 * FRAGMENT)
                for start, end in self._short_spans(
                    Reading(data[base : word.end() + 2 * FRAGMENT]), line, True
                ):
                    if base + start <= word.start() < base + end:
                        yield base + start, base + end


def _probes(text: bytes, offset: int) -> memoryview:
    """Every eight bytes from `offset` as one number, which is much quicker than slicing."""
    rest = memoryview(text)[offset:]
    return rest[: len(rest) // _PROBE * _PROBE].cast("Q")


def _occurrences(data: bytes, needle: bytes) -> Iterator[Span]:
    start = data.find(needle)
    while start >= 0:
        yield start, start + len(needle)
        start = data.find(needle, start + 1)
