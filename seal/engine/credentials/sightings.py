"""The lines and file names in which a run saw a secret, so that a command with no values can mask them."""

import codecs
import contextlib
import zlib

from seal.common.scrub import Scrubber, masked
from seal.engine.project import Project

MEMORY_NAME = "masked-lines"


class Sightings:
    """Remembers a line by its length, the secret's place in it, and a checksum.

    The checksum covers the rest of the line, but of the secret only the sum of its bytes modulo 256. That is
    the same on every line, so it cannot confirm a guess: one in 256 of the right length fits.
    """

    def __init__(self, project: Project) -> None:
        self._memory = project.workspace / MEMORY_NAME
        self._lines: dict[int, dict[tuple[int, int], set[int]]] = {}
        self.are_saved = False
        with contextlib.suppress(OSError, ValueError):
            for row in self._memory.read_bytes().splitlines():
                length, start, end, checksum = map(int, row.split())
                self._lines.setdefault(length, {}).setdefault((start, end), set()).add(checksum)
            self.are_saved = True

    def data(self, content: bytes) -> bytes:
        return b"\n".join(map(self._masked, content.split(b"\n"))) if self._lines else content

    def text(self, text: str) -> str:
        return self.data(text.encode(errors="surrogateescape")).decode(errors="surrogateescape")

    def note(self, line: bytes, scrubber: Scrubber) -> bool:
        """Whether the line is new."""
        line = _bare(line)
        # One line of a secret that has several is not recognised alone, and is secret as a whole.
        spans = scrubber.spans(line) or [(0, len(line))]
        place = spans[0][0], max(end for _, end in spans)
        checksums = self._lines.setdefault(len(line), {}).setdefault(place, set())
        is_new = (checksum := _checksum(line, *place)) not in checksums
        checksums.add(checksum)
        self.are_saved &= not is_new
        return is_new

    def save(self) -> None:
        rows = (
            f"{length} {start} {end} {checksum}\n"
            for length, places in self._lines.items()
            for (start, end), checksums in places.items()
            for checksum in checksums
        )
        partial = self._memory.with_suffix(".partial")
        partial.write_text("".join(rows))
        partial.replace(self._memory)
        # Release 0.1.0 kept whole digests there.
        self._memory.with_name("secret-lines").unlink(missing_ok=True)
        self.are_saved = True

    def _masked(self, line: bytes) -> bytes:
        bare = _bare(line)
        known = self._lines.get(len(bare), {})
        places = [place for place, checksums in known.items() if _checksum(bare, *place) in checksums]
        return line.replace(bare, masked(bare, sorted(places)), 1) if places else line


def _bare(line: bytes) -> bytes:
    return line.removeprefix(codecs.BOM_UTF8).strip()


def _checksum(line: bytes, start: int, end: int) -> int:
    return zlib.crc32(line[:start] + line[end:]) % 65536 * 256 + sum(line[start:end]) % 256
