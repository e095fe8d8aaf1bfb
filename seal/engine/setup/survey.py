"""The Tiltfiles, Dockerfiles, manifests and charts that a repository already has."""

import contextlib
import os
import re
from dataclasses import dataclass
from pathlib import Path

from seal.common.errors import SealError
from seal.common.text import read_text
from seal.engine.manifests.objects import group_of, parse_objects
from seal.engine.manifests.overlays import KUSTOMIZATION_NAMES
from seal.engine.project import TREE_CONFIG, Project
from seal.engine.setup.application import read_manifest
from seal.engine.tilt.tiltfiles import TILTFILE

_DEEPEST = 4
_NOT_THE_TEAMS = frozenset(
    {"node_modules", "vendor", "venv", ".venv", ".git", "tilt_modules", "testdata", "docs", "examples"}
)
_NOT_THE_APPLICATION = _NOT_THE_TEAMS | {"target", "dist", "test", "tests"}
# Other tools write their settings in the form of a Kubernetes object.
_NOT_FOR_A_CLUSTER = ("backstage.io", "ctlptl.dev", "k3d.io", "kind.x-k8s.io", "eksctl.io", "skaffold")
_COMPOSE_FILES = ("compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml")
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
        return bool(self.for_development(self.manifests + self.kustomizations) or self.charts)

    @staticmethod
    def for_development(paths: list[str]) -> list[str]:
        """Less those that are named as what ships."""
        return [path for path in paths if not _SHIPS.search(path)]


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
            found.charts.extend([] if _is_library(Path(parent, "Chart.yaml")) else [str(here)])
            directories.clear()
            continue
        if "Dockerfile" in files:
            found.dockerfiles.append(str(here / "Dockerfile"))
        if set(files) & set(KUSTOMIZATION_NAMES):
            found.kustomizations.append(str(here))
        elif not any(here.is_relative_to(other) for other in found.kustomizations):
            names = sorted(name for name in files if name.endswith((".yaml", ".yml")))
            paths = (Path(parent, name) for name in names)
            found.manifests.extend(project.relative(path) for path in paths if _is_manifest(path))
    return found


def _is_manifest(path: Path) -> bool:
    objects = read_manifest(path)
    return bool(objects) and all(group_of(obj) not in _NOT_FOR_A_CLUSTER for obj in objects)


def _is_library(chart: Path) -> bool:
    with contextlib.suppress(SealError):
        return any(document.get("type") == "library" for document in parse_objects(read_text(chart)))
    return False


def compose_file(project: Project) -> str | None:
    return next((name for name in _COMPOSE_FILES if (project.root / name).is_file()), None)


def tiltfiles_below(project: Project) -> list[Path]:
    """Those in subdirectories, the shallowest first, less those of another repository or project."""
    found = []
    for parent, directories, files in os.walk(project.root):
        deeper = len(Path(parent).relative_to(project.root).parts) < _DEEPEST
        directories[:] = [
            name
            for name in directories
            if deeper
            and name not in _NOT_THE_TEAMS
            and not any(
                os.path.lexists(Path(parent, name, own)) for own in (".git", f"outcomes/{TREE_CONFIG}")
            )
        ]
        found += [Path(parent, TILTFILE)] if TILTFILE in files else []
    return sorted(found, key=lambda path: (len(path.parts), path))
