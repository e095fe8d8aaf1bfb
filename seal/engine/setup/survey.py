"""The Dockerfiles, manifests and kustomizations that a repository already has."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from seal.engine.manifests.overlays import KUSTOMIZATION_NAMES
from seal.engine.project import Project
from seal.engine.setup.application import read_manifest
from seal.engine.tilt.tiltfiles import Tiltfiles, deployed_paths

_DEEPEST = 4
_NOT_THE_APPLICATION = frozenset(
    {"node_modules", "vendor", "venv", "target", "dist", "test", "tests", "testdata", "docs", "examples"}
)
_SHIPS = re.compile(r"(?:^|[/._-])(?:prod|production|stag|stage|staging|live)(?:$|[/._-])")


@dataclass(frozen=True, slots=True)
class Survey:
    """Paths from the project root. A manifest is one that belongs to no kustomization or chart."""

    dockerfiles: list[str]
    manifests: list[str]
    kustomizations: list[str]
    charts: list[str]

    @property
    def describes_a_deployment(self) -> bool:
        return bool(self.manifests or self.kustomizations or self.charts)

    @property
    def manifests_for_development(self) -> list[str]:
        return [path for path in self.manifests if not _SHIPS.search(path)]


def survey(project: Project) -> Survey:
    found = Survey([], [], [], [])
    skipped = {project.outcomes_dir, project.results_dir}
    for parent, directories, files in os.walk(project.root):
        here = Path(parent).relative_to(project.root)
        directories[:] = sorted(
            name
            for name in directories
            if not name.startswith(".")
            and name not in _NOT_THE_APPLICATION
            and Path(parent, name) not in skipped
            and len(here.parts) < _DEEPEST
        )
        if "Chart.yaml" in files:
            found.charts.append(str(here))
            directories.clear()
            continue
        if "Dockerfile" in files:
            found.dockerfiles.append(str(here / "Dockerfile"))
        if set(files) & set(KUSTOMIZATION_NAMES):
            found.kustomizations.append(str(here))
        elif not any(here.is_relative_to(other) for other in found.kustomizations):
            names = sorted(name for name in files if name.endswith((".yaml", ".yml")))
            paths = (Path(parent, name) for name in names if not name.startswith("skaffold"))
            found.manifests.extend(project.relative(p) for p in paths if p.is_file() and read_manifest(p))
    return found


def deployed_by(tiltfiles: Tiltfiles) -> list[str]:
    """The files and kustomizations that the Tiltfiles deploy by name, past any overlay."""
    paths = (path for call in tiltfiles.named("k8s_yaml") for path in deployed_paths(call) or [])
    return list(dict.fromkeys(paths))
