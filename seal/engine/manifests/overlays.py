"""Finding a project's overlays, and building one as Tilt does."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from seal.common import process
from seal.common.errors import SealError
from seal.common.text import read_text
from seal.engine.project import Project

KUSTOMIZATION_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")


def overlay_names(project: Project) -> list[str]:
    """The directories directly under the manifests that hold a kustomization other than a Component."""
    directories = project.k8s_dir.iterdir() if project.k8s_dir.is_dir() else ()
    files = {directory.name: kustomization_in(directory) for directory in directories}
    return sorted(name for name, file in files.items() if file and not _is_component(file))


def kustomization_in(directory: Path) -> Path | None:
    return next((path for name in KUSTOMIZATION_NAMES if (path := directory / name).is_file()), None)


def build_overlay(project: Project, name: str) -> str:
    """The overlay's objects as YAML. One that does not build raises a `config` error."""
    if shutil.which("kustomize"):
        command = ["kustomize", "build"]
    elif shutil.which("kubectl"):
        command = ["kubectl", "kustomize"]
    else:
        message = "Neither `kustomize` nor `kubectl` is on PATH, so no overlay can be built."
        raise SealError("environment", message, process.INSTALL_HINTS["kubectl"])
    directory = project.k8s_dir / name
    if charts := chart_homes(directory):
        if not shutil.which("helm"):
            raise process.missing("helm")
        command.append("--enable-helm")
    with _copied(directory, charts) if any(charts.values()) else contextlib.nullcontext("") as copy:
        # kustomize spends a third of its time collecting garbage that its exit would free anyway.
        target = f"{copy}{os.path.realpath(directory)}" if copy else str(directory)
        done = process.run([*command, target], cwd=project.root, env={"GOGC": "400"}, timeout=300)
    if done.returncode:
        lines = process.complaint(done).replace(f"{copy}{project.root}/", "").splitlines()
        reason = "\n".join(line for line in lines if not line.startswith("# Warning"))
        fix = f"Correct it until `{' '.join(command)} {project.relative(directory)}` succeeds."
        raise SealError("config", f"The overlay `{name}` does not build: {reason}", fix)
    return done.stdout.decode(errors="replace")


def read_kustomization(directory: Path) -> dict[str, Any]:
    """Every value is text. One that cannot be read is empty, and building it reports the fault."""
    import yaml

    with contextlib.suppress(SealError, yaml.YAMLError):
        file = kustomization_in(directory)
        if file and isinstance(document := yaml.load(read_text(file), yaml.CBaseLoader), dict):
            return document
    return {}


def chart_homes(directory: Path) -> dict[Path, bool]:
    """Where the `helmCharts` of a kustomization and its bases lie, and whether kustomize would download there."""
    homes: dict[Path, bool] = {}
    for each, document in _with_bases(directory).items():
        settings, charts = document.get("helmGlobals"), document.get("helmCharts")
        if charts and isinstance(charts, list):
            named = settings.get("chartHome") if isinstance(settings, dict) else None
            home = Path(os.path.normpath(each / str(named or "charts")))
            homes[home] = homes.get(home) or any(isinstance(c, dict) and "repo" in c for c in charts)
    return homes


def _with_bases(directory: Path) -> dict[Path, dict[str, Any]]:
    documents, waiting = {}, [directory]
    while waiting:
        if (each := Path(os.path.realpath(waiting.pop()))) not in documents:
            document = documents[each] = read_kustomization(each)
            for key in ("resources", "bases", "components", "generators", "transformers"):
                if isinstance(entries := document.get(key), list):
                    waiting += filter(os.path.isdir, (each / str(entry) for entry in entries))
    return documents


@contextlib.contextmanager
def _copied(directory: Path, charts: dict[Path, bool]) -> Iterator[str]:
    """A directory under which all that the build reads has its own path again, for kustomize to download into."""
    with tempfile.TemporaryDirectory() as copy:
        for source in filter(os.path.isdir, (*_with_bases(directory), *charts)):
            shutil.copytree(
                source,
                f"{copy}{source}",
                ignore=shutil.ignore_patterns(".git", "node_modules"),
                copy_function=shutil.copyfile,
                ignore_dangling_symlinks=True,
                dirs_exist_ok=True,
            )
        yield os.path.realpath(copy)


def _is_component(kustomization: Path) -> bool:
    with contextlib.suppress(SealError):
        # Looking for the word first spares most projects the import of YAML before their builds start.
        if "Component" in read_text(kustomization):
            return read_kustomization(kustomization.parent).get("kind") == "Component"
    return False
