"""Keeping secrets out of snapshots, also those that only an earlier run knew."""

import contextlib
import hashlib
import os
import re
from collections.abc import Iterable

from seal.common.scrub import MASK, Scrubber
from seal.common.text import read_bounded
from seal.engine.git.snapshots import MAX_FILE_BYTES, Snapshots
from seal.engine.project import Project

MEMORY_NAME = "secret-lines"
# A lone brace from a secret of many lines gives nothing away, and is in every other file.
_WORD = re.compile(rb"[\w\x80-\xff]")
_STAND_IN = re.compile(rb"\x00[0-9a-f]{16}")


class Masking:
    """A secret cannot be written down, so what is remembered is a digest of each line that showed one."""

    def __init__(self, project: Project, scrubber: Scrubber) -> None:
        self._project = project
        self._memory = project.workspace / MEMORY_NAME
        self._scrubber = scrubber
        self._remembered = self._recall()
        self._lines = set(self._remembered)

    def __call__(self, content: bytes) -> bytes:
        """What may be stored in place of `content`."""
        if b"\0" in content:
            # An archive hides what it holds, and a diff says no more of it than that it changed.
            return content if _STAND_IN.fullmatch(content) else b"\0" + _digest(content)
        masked = self._scrubber.data(content)
        if masked != content:
            changed = set(content.split(b"\n")).difference(masked.split(b"\n"))
            self._lines.update(_digest(line) for line in changed if _WORD.search(line))
        if not self._lines:
            return masked
        return b"\n".join(MASK if _digest(line) in self._lines else line for line in masked.split(b"\n"))

    def learn(self, paths: Iterable[bytes]) -> None:
        """Remember what shows a secret in these files, and in their names."""
        for path in paths:
            self(path)
            with contextlib.suppress(OSError, ValueError):
                self(read_bounded(self._project.root / os.fsdecode(path), MAX_FILE_BYTES))
        if self._lines != self._remembered:
            self.save()

    def save(self) -> None:
        """Remember what was learned, and take it out of what was stored before it was known."""
        if self._lines == self._remembered and self._memory.exists():
            return
        self._lines |= self._recall()
        Snapshots(self._project, self).mask_again()
        partial = self._memory.with_suffix(".partial")
        partial.write_bytes(b"\n".join(sorted(self._lines)))
        partial.replace(self._memory)
        self._remembered = set(self._lines)

    def _recall(self) -> set[bytes]:
        try:
            return set(self._memory.read_bytes().split())
        except OSError:
            return set()


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data.strip()).hexdigest()[:16].encode()
