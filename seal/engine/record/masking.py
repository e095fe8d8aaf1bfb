"""Keeping secrets out of snapshots, also those that only an earlier run knew."""

import contextlib
import hashlib
import os
import re
from collections.abc import Collection, Iterable

from seal.common import process
from seal.common.scrub import Scrubber
from seal.common.text import read_bounded
from seal.engine.credentials.sightings import Sightings
from seal.engine.git.snapshots import MAX_FILE_BYTES, Snapshots
from seal.engine.project import Project

# A lone brace from a secret of many lines gives nothing away, and is in every other file.
_WORD = re.compile(rb"[\w\x80-\xff]")
_PLACEHOLDER = re.compile(rb"\x00[0-9a-f]{16}")


class Masking:
    def __init__(self, project: Project, scrubber: Scrubber) -> None:
        self._project = project
        self._scrubber = scrubber
        self._sightings = Sightings(project)
        self._learned = False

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
                    self._learned |= self._sightings.note(line, self._scrubber)
        return self._sightings.data(masked)

    def learn(self, paths: Collection[bytes], names: Iterable[bytes] = ()) -> None:
        """Remember what shows a secret in these files, in their names and in `names`."""
        self(b"\n".join([*paths, *names]))
        for path in paths:
            with contextlib.suppress(OSError, ValueError):
                self(read_bounded(self._project.root / os.fsdecode(path), MAX_FILE_BYTES))
        if self._learned:
            self.save()

    def save(self) -> None:
        """Remember what was learned, and take it out of what was stored before it was known."""
        if not self._sightings.are_saved:
            Snapshots(self._project, self).mask_again()
            self._sightings.save()
            self._learned = False


def tracked_with_secrets(project: Project, scrubber: Scrubber) -> list[bytes]:
    """The tracked files that hold a value as it is or in base64. Scrubbing them all would take far longer."""
    import base64

    from seal.common.sought import SHORTEST_INSIDE_A_WORD

    values = [value.encode(errors="replace") for value in scrubber.sought.values]
    short = {value for value in values if len(value) < SHORTEST_INSIDE_A_WORD}
    # A piece is enough to find a file by, and this much is on one line even where base64 is wrapped.
    pieces = {max(value.splitlines(), key=len).strip()[-45:] for value in values if value not in short}
    pieces |= {
        base64.b64encode(value[: min(len(value) // 3 * 3, 45)]) for value in values if value not in short
    }
    return [*_grep(project, pieces), *_grep(project, short, "--word-regexp")]


def _grep(project: Project, texts: set[bytes], *options: str) -> list[bytes]:
    if not (wanted := b"\n".join(filter(None, texts))):
        return []
    command = ["git", "grep", "-Ilz", "--no-full-name", "--no-color", "--fixed-strings", *options, "-f", "-"]
    return process.run(command, cwd=project.root, stdin=wanted, env={"LC_ALL": "C"}).stdout.split(b"\0")[:-1]
