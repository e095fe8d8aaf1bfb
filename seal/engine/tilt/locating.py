"""From a frame of a traceback to its line in the checkout. A doubtful match is none."""

import contextlib
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from seal.common.errors import SealError
from seal.common.text import printable, read_text
from seal.engine.cluster.tracebacks import Frame, is_library
from seal.engine.git.repo import find_repository
from seal.engine.git.snapshots import holds_secrets
from seal.engine.project import Project
from seal.engine.tilt.dockerfile import Copy, below
from seal.engine.tilt.layout import Origin
from seal.engine.tree.model import files_under

_ORIGIN = re.compile(r"^[a-z-]+://[^/]*|[?#].*")
# The lines of compiled code are not those of its source.
_COMPILED = frozenset({"dist", "build", ".next", ".output"})
_BUILT_INTO_A_BINARY = (".go", ".java", ".kt", ".scala", ".groovy")
_INSTALLED = re.compile(r".*/(?:site|dist)-packages/(.+)")
_PACKAGE_FILES = ("pyproject.toml", "setup.py")


@dataclass(frozen=True, slots=True)
class Line:
    path: str
    """From the project root. In a monorepo it may lead above it."""
    number: int
    code: str

    def __str__(self) -> str:
        return f"{self.path}:{self.number}  {self.code}"


class Locator:
    def __init__(self, project: Project, scrub: Callable[[str], str] = str) -> None:
        self._project, self._scrub = project, scrub
        repository = find_repository(project.root)
        self._top = str(repository.top if repository else project.root)
        self._by_name: dict[str, dict[str, list[str]]] = {}

    def locate(self, origins: Sequence[Origin], frame: Frame) -> Line | None:
        """The one line that `frame` plainly means, if it is from one of `origins`."""
        path = unquote(_ORIGIN.sub("", frame.path)) if "://" in frame.path else frame.path
        served = frame.path.startswith(("http://", "https://"))
        # Vite serves the files outside its root by their whole path.
        if served and (whole := below("/@fs", path)):
            path, served = f"/{whole}", False
        roots = [root for origin in origins for root in origin.roots]
        if installed := _INSTALLED.match(path):
            files = self._installed(roots, installed[1])
        else:
            copied = [_copied(origin, path.lstrip("/") if served else path) for origin in origins]
            files = [file for file in copied if file]
            if not is_library(path) and not (served and files):
                others = (origin for origin, file in zip(origins, copied, strict=True) if not file)
                unexplained = [origin for origin in others if served or not _accounts_for(origin, path)]
                files += self._most_alike([root for o in unexplained for root in _roots(o, path)], path)
        lines = {file: self.line(Path(file), frame.line) for file in files}
        found = [line for line in lines.values() if line]
        if len(lines) > 1:
            found = [line for line in found if frame.code and line.code == frame.code[:160]]
        return found[0] if len(found) == 1 else None

    def line(self, path: Path, number: int) -> Line | None:
        """Nothing outside the repository is read, since a frame's path may come from anywhere."""
        try:
            real = os.path.realpath(path)
            if not os.path.isfile(real) or below(self._top, real) is None or holds_secrets(real):
                return None
            lines = read_text(path).split("\n")
        except (SealError, ValueError):
            return None
        if not 0 < number <= len(lines):
            return None
        # Tilt keeps the links in the path that it was started by, and the project's root does not.
        shown = os.path.relpath(real if below(self._top, str(path)) is None else path, self._project.root)
        return Line(shown, number, printable(self._scrub(lines[number - 1])).strip()[:160])

    def _most_alike(self, roots: Iterable[str], path: str) -> list[str]:
        seen = path.removeprefix("./").strip("/").split("/")
        scores = {
            file: score
            for root, file in self._named(roots, seen[-1])
            if (score := _likeness(seen, file.split("/"), (below(root, file) or "").count("/") + 1))
        }
        return [file for file, score in scores.items() if score == max(scores.values())]

    def _installed(self, roots: Iterable[str], module: str) -> list[str]:
        """The sources of a Python module that was installed from one of the project's own packages."""
        return [
            file
            for _, file in self._named(roots, posixpath.basename(module))
            if file.endswith(f"/{module}")
            for package in [file.removesuffix(f"/{module}").removesuffix("/src")]
            if any(os.path.isfile(f"{package}/{name}") for name in _PACKAGE_FILES)
        ]

    def _named(self, roots: Iterable[str], name: str) -> Iterator[tuple[str, str]]:
        project = self._project
        for root in roots:
            if root not in self._by_name and below(self._top, os.path.realpath(root)) is not None:
                found = self._by_name[root] = defaultdict(list)
                ours = (project.outcomes_dir, project.results_dir, project.workspace)
                skipped = {".git", *(os.path.relpath(directory, root) for directory in ours)}
                with contextlib.suppress(SealError):
                    for path in [""] if os.path.isfile(root) else files_under(root, skipped):
                        file = os.path.normpath(f"{root}/{path}")
                        found[os.path.basename(file)] += [] if is_library(path) else [file]
            yield from ((root, file) for file in self._by_name.get(root, {}).get(name, ()))


def _copied(origin: Origin, path: str) -> str | None:
    """The file that was copied, synced or mounted to `path`."""
    copies = origin.built_from + origin.copies if path.endswith(_BUILT_INTO_A_BINARY) else origin.copies
    for local, rest in _covering(copies, posixpath.normpath(posixpath.join(origin.workdir, path))):
        if local and os.path.isfile(file := os.path.normpath(os.path.join(local, rest))):
            made = _COMPILED.intersection([*rest.split("/"), os.path.basename(local)])
            return None if made or is_library(rest) else file
    return None


def _roots(origin: Origin, path: str) -> list[str]:
    compiled = origin.built_from if path.endswith(_BUILT_INTO_A_BINARY) else []
    return [*origin.roots, *(local for _, local in compiled if local)]


def _accounts_for(origin: Origin, path: str) -> bool:
    """Whether `path` is in a directory whose sources are known: a file that they lack was made by a build."""
    inner = [copy for copy in origin.copies if copy[0] != "/"]
    return not path.endswith(_BUILT_INTO_A_BINARY) and any(_covering(inner, path))


def _covering(copies: list[Copy], path: str) -> Iterator[tuple[str | None, str]]:
    return ((local, rest) for to, local in reversed(copies) if (rest := below(to, path)) is not None)


def _likeness(seen: list[str], path: list[str], depth: int) -> int:
    """How many last parts two paths share, or 0 if what is left of both says that they are two files.

    `depth` is how many parts of `path` lie below its root.
    """
    shared = max(count for count in range(1, len(path) + 1) if seen[-count:] == path[-count:])
    rest = seen[:-shared]
    plain = shared > 1 or shared == depth or len(rest) <= 1
    return shared if plain and not _COMPILED.intersection([*rest, *path[-depth:]]) else 0
