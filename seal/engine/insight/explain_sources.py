"""From a path in a container, a page or a runner to the same line in the checkout."""

import contextlib
import os
import re
from collections import defaultdict
from pathlib import Path
from typing import Literal

from seal.engine.errors import SealError
from seal.engine.git.snapshots import holds_secrets
from seal.engine.insight.explain_packet import Place
from seal.engine.insight.explain_tracebacks import Frame
from seal.engine.project import Project
from seal.engine.text import printable, read_text
from seal.engine.tree.model import files_under, subdirectories

_ORIGIN = re.compile(r"^[a-z-]+://[^/]*|[?#].*")
# The lines of compiled code are not those of its source.
_COMPILED = frozenset({"dist", "build", ".next", ".output"})
_FILE_AND_LINE = re.compile(r'(?<![\w./@+-])([\w@][\w./@+-]*+)(?=(?::|", line )(\d{1,9}))')


class Sources:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._by_name: dict[str, dict[str, list[str]]] = {}

    def in_service(self, service: str | None, frame: Frame) -> Place | None:
        """The one file under `services/` that `frame` plainly means. A doubtful match is none."""
        if frame.in_library:
            return None
        names = [entry.name for entry in subdirectories(str(self._project.services_dir))]
        seen = _ORIGIN.sub("", frame.path).removeprefix("./").strip("/").split("/")
        scored = [
            (score, f"{name}/{path}")
            # A Tilt resource need not be named after its directory.
            for name in ([service] if service and service in names else names)
            for path in self._files(name).get(seen[-1], ())
            if (score := _likeness(seen, path.split("/")))
        ]
        top = max((score for score, _ in scored), default=0)
        best = [path for score, path in scored if score == top]
        if len(best) != 1:
            return None
        return self._place("application", self._project.services_dir / best[0], frame.line)

    def on_this_machine(self, frame: Frame) -> Place | None:
        """A frame of a test that ran in the project's root."""
        path = Path(os.path.normpath(self._project.root / frame.path.removeprefix("file://")))
        role: Literal["test", "application"]
        role = "test" if path.is_relative_to(self._project.outcomes_dir) else "application"
        return None if frame.in_library else self._place(role, path, frame.line)

    def from_project_root(self, group: str, text: str) -> tuple[str, list[Place]]:
        """`text` with the paths that a runner gave from its group made whole, and the lines they name."""
        places: list[Place] = []

        def widen(match: re.Match[str]) -> str:
            path = self._project.outcomes_dir / group / match[1]
            place = self._place("test", path, int(match[2])) if "." in path.name else None
            places.extend([place] if place else [])
            return place.path if place else match[0]

        return _FILE_AND_LINE.sub(widen, text), places

    def _files(self, service: str) -> dict[str, list[str]]:
        if service not in self._by_name:
            found = self._by_name[service] = defaultdict(list)
            with contextlib.suppress(SealError):
                for path in files_under(str(self._project.services_dir / service)):
                    found[os.path.basename(path)].append(path)
        return self._by_name[service]

    def _place(self, role: Literal["application", "test"], path: Path, line: int) -> Place | None:
        real = Path(os.path.realpath(path))
        if not (os.path.isfile(real) and real.is_relative_to(self._project.root)) or holds_secrets(str(real)):
            return None
        try:
            lines = read_text(path).split("\n")
        except SealError:
            return None
        if not 0 < line <= len(lines):
            return None
        return Place(role, self._project.relative(path), line, printable(lines[line - 1]).strip()[:160])


def _likeness(seen: list[str], path: list[str]) -> int:
    """How many last parts two paths share, or 0 if what is left of both says that they are two files."""
    shared = max(count for count in range(1, len(path) + 1) if seen[-count:] == path[-count:])
    rest = seen[:-shared]
    plain = shared > 1 or shared == len(path) or len(rest) <= 1
    return shared if plain and not _COMPILED.intersection(rest) else 0
