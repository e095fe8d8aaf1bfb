"""From a path in a container, a page or a runner to the same line in the checkout."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from seal.engine.cluster.tracebacks import Frame
from seal.engine.explain.packet import Place
from seal.engine.project import Project
from seal.engine.tilt.layout import Layout, Origin, load_layout
from seal.engine.tilt.locating import Line, Locator
from seal.engine.tree.model import subdirectories

_RUN_AS_WRITTEN = (".js", ".mjs", ".html")
_FILE_AND_LINE = re.compile(r'(?<![\w./@+-])([\w@][\w./@+-]*+)(?=(?::|", line )(\d{1,9}))')


class Sources:
    def __init__(self, project: Project, scrub: Callable[[str], str] = str) -> None:
        self._project = project
        self._locator = Locator(project, scrub)

    def layout(self, saved: str) -> Layout | None:
        return load_layout(saved, str(self._project.tiltfile.parent))

    def in_service(self, layout: Layout | None, service: str | None, frame: Frame) -> Place | None:
        """A frame that the resource `service` logged; with None, one that any resource may have."""
        origins = layout.origins if layout else self._under_services()
        if service in origins:
            candidates = origins[service]
        else:
            candidates = [origin for several in origins.values() for origin in several]
        return _place("application", self._locator.locate(candidates, frame))

    def in_page(self, layout: Layout | None, frame: Frame, *, mapped: bool) -> Place | None:
        """A frame of a script. The resource at its address may only be a proxy for the one that has it."""
        server = layout.resource_at(frame.path) if layout else None
        has_code = layout and server and layout.origins.get(server)
        place = self.in_service(layout, server if has_code else None, frame)
        return place if place and (mapped or not self._is_compiled_as_served(Path(place.path))) else None

    def on_this_machine(self, frame: Frame) -> Place | None:
        """A frame of a test that ran in the project's root."""
        path = Path(os.path.normpath(self._project.root / frame.path.removeprefix("file://")))
        role: Literal["test", "application"]
        role = "test" if path.is_relative_to(self._project.outcomes_dir) else "application"
        return None if frame.in_library else _place(role, self._locator.line(path, frame.line))

    def from_project_root(self, group: str, text: str) -> tuple[str, list[Place]]:
        """`text` with the paths that a runner gave from its group made whole, and the lines they name."""
        places: list[Place] = []

        def widen(match: re.Match[str]) -> str:
            path = self._project.outcomes_dir / group / match[1]
            place = _place("test", self._locator.line(path, int(match[2]))) if "." in path.name else None
            places.extend([place] if place else [])
            return place.path if place else match[0]

        return _FILE_AND_LINE.sub(widen, text), places

    def _is_compiled_as_served(self, script: Path) -> bool:
        """A browser runs only JavaScript, and Vite may print even that anew, on other lines."""
        folders = (self._project.root / parent for parent in script.parents)
        return script.suffix not in _RUN_AS_WRITTEN or any(any(f.glob("vite.config.*")) for f in folders)

    def _under_services(self) -> dict[str, list[Origin]]:
        """All that is known of results with no layout."""
        directories = subdirectories(str(self._project.services_dir))
        return {entry.name: [Origin([entry.path])] for entry in directories}


def _place(role: Literal["application", "test"], line: Line | None) -> Place | None:
    return Place(role, line.path, line.number, line.code) if line else None
