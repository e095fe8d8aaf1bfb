"""The files that an outcome left, read a little at a time. They may be huge, binary or from elsewhere."""

import contextlib
import os
from pathlib import Path

from seal.common.errors import SealError
from seal.common.text import printable, read_text
from seal.engine.project import Project
from seal.engine.results.directory import ResultsDirectory
from seal.engine.tilt.layout import LAYOUT_FILE
from seal.engine.verdicts import Result

QUOTES_FILE = "quoted-lines.json"
EDGE_BYTES = 256 * 1024
"""How much of each end of a file is read."""
_LONGEST_LINE = 16 * 1024
_IMAGES = (".png", ".jpg", ".jpeg")
_FIRST = ("log.txt", "screenshot.png", "trace.zip", "video.webm", "error-context.md", "report.json")


class EvidenceFiles:
    def __init__(self, result: Result) -> None:
        self.directory = Path(result.location or "")
        # A link could bring any file on this machine into a report that is then shared.
        names = (path.relative_to(self.directory).as_posix() for path in result.evidence() if _is_plain(path))
        self._all = list(names)
        self.names = sorted(
            (name for name in self._all if name not in ("reason.txt", LAYOUT_FILE, QUOTES_FILE)),
            key=lambda name: _FIRST.index(name) if name in _FIRST else len(_FIRST),
        )

    def text(self, name: str) -> str:
        return read_ends(self.directory / name) if name in self.names else ""

    def own_text(self, name: str) -> str:
        """The whole of a file that Seal saved for itself."""
        with contextlib.suppress(SealError):
            return read_text(self.directory / name) if name in self._all else ""
        return ""

    @property
    def screenshot(self) -> Path | None:
        return next((self.directory / name for name in self.names if name.lower().endswith(_IMAGES)), None)


def require_results(project: Project) -> None:
    """For a directory that a person named: a mistyped one must not read as a suite that never ran."""
    if not ResultsDirectory(project.results_dir).directory.is_dir():
        message = f"--results-dir names {project.results_dir}, which holds no outcomes/ directory."
        fix = "Give --results-dir the directory above outcomes/; a relative path starts at the project root."
        raise SealError("usage", message, fix)


def read_ends(path: Path) -> str:
    """The start and the end of a text file, harmless to show. Nothing of a binary or unreadable one."""
    if not _is_plain(path):
        return ""
    try:
        with path.open("rb") as file:
            data, size = file.read(EDGE_BYTES), os.fstat(file.fileno()).st_size
            if size > 2 * EDGE_BYTES:
                file.seek(size - EDGE_BYTES)
                data += b"\n[...]\n"
            data += file.read(EDGE_BYTES)
    except OSError:
        return ""
    text = data.decode("utf-8-sig", errors="replace").replace("\0", "")
    if text.count("\ufffd") > len(text) / 10:
        return ""
    return "\n".join(line[:_LONGEST_LINE] for line in printable("\n".join(text.splitlines())).split("\n"))


def last_lines(text: str, most: int) -> str:
    return "\n".join(text.rstrip().split("\n")[-most:])


def _is_plain(path: Path) -> bool:
    return not os.path.islink(path) and os.path.isfile(path)
