"""Keeping secrets out of snapshots, also those that only an earlier run knew."""

import contextlib
import hashlib
import os
import re
import zlib
from collections.abc import Iterable

from seal.common.scrub import MASK, Scrubber
from seal.common.text import read_bounded
from seal.engine.git.snapshots import MAX_FILE_BYTES, Snapshots
from seal.engine.project import Project

MEMORY_NAME = "masked-lines"
# A lone brace from a secret of many lines gives nothing away, and is in every other file.
_WORD = re.compile(rb"[\w\x80-\xff]")
_PLACEHOLDER = re.compile(rb"\x00[0-9a-f]{16}")


class Masking:
    """Remembers each line that showed a secret by its length, the secret's place in it, and a checksum.

    The checksum covers the rest of the line, but of the secret only the sum of its bytes modulo 256. That is
    the same on every line, so it cannot confirm a guess: one in 256 of the right length fits.
    """

    def __init__(self, project: Project, scrubber: Scrubber) -> None:
        self._project = project
        self._memory = project.workspace / MEMORY_NAME
        self._scrubber = scrubber
        self._lines: dict[int, dict[tuple[int, int], set[int]]] = {}
        self._learned = False
        self._recall()

    def __call__(self, content: bytes) -> bytes:
        """What may be stored in place of `content`."""
        if b"\0" in content:
            # An archive hides what it holds, and a diff says no more of it than that it changed.
            digest = hashlib.sha256(content).hexdigest()[:16].encode()
            return content if _PLACEHOLDER.fullmatch(content) else b"\0" + digest
        masked = self._scrubber.data(content)
        if masked != content:
            for line in set(content.split(b"\n")).difference(masked.split(b"\n")):
                if _WORD.search(line):
                    self._note(line.strip())
        if not self._lines:
            return masked
        return b"\n".join(MASK if self._knows(line.strip()) else line for line in masked.split(b"\n"))

    def learn(self, paths: Iterable[bytes]) -> None:
        """Remember what shows a secret in these files, and in their names."""
        for path in paths:
            self(path)
            with contextlib.suppress(OSError, ValueError):
                self(read_bounded(self._project.root / os.fsdecode(path), MAX_FILE_BYTES))
        if self._learned:
            self.save()

    def save(self) -> None:
        """Remember what was learned, and take it out of what was stored before it was known."""
        if not self._learned and self._memory.exists():
            return
        Snapshots(self._project, self).mask_again()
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
        self._learned = False

    def _note(self, line: bytes) -> None:
        # One line of a secret that has several is not recognised alone, and is secret as a whole.
        masked = self._scrubber.data(line)
        masked = masked if masked != line and MASK in masked else MASK
        start, end = masked.index(MASK), len(line) - len(masked.rpartition(MASK)[2])
        checksums = self._lines.setdefault(len(line), {}).setdefault((start, end), set())
        self._learned |= (checksum := _checksum(line, start, end)) not in checksums
        checksums.add(checksum)

    def _knows(self, line: bytes) -> bool:
        return any(
            _checksum(line, *place) in known for place, known in self._lines.get(len(line), {}).items()
        )

    def _recall(self) -> None:
        with contextlib.suppress(OSError, ValueError):
            for row in self._memory.read_bytes().splitlines():
                length, start, end, checksum = map(int, row.split())
                self._lines.setdefault(length, {}).setdefault((start, end), set()).add(checksum)


def _checksum(line: bytes, start: int, end: int) -> int:
    return zlib.crc32(line[:start] + line[end:]) % 65536 * 256 + sum(line[start:end]) % 256
