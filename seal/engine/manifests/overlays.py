"""Finding a project's overlays, and building one as Tilt does."""

import shutil
from pathlib import Path

from seal.engine import process
from seal.engine.errors import SealError
from seal.engine.project import Project
from seal.engine.text import read_text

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
    # kustomize spends a third of its time collecting garbage that its exit would free anyway.
    done = process.run([*command, str(directory)], cwd=project.root, env={"GOGC": "400"}, timeout=300)
    if done.returncode:
        lines = process.complaint(done).replace(f"{project.root}/", "").splitlines()
        reason = "\n".join(line for line in lines if not line.startswith("# Warning"))
        fix = f"Correct it until `{' '.join(command)} {project.relative(directory)}` succeeds."
        raise SealError("config", f"The overlay `{name}` does not build: {reason}", fix)
    return done.stdout.decode(errors="replace")


def _is_component(kustomization: Path) -> bool:
    try:
        text = read_text(kustomization)
    except SealError:
        return False
    if "Component" not in text:
        return False
    import yaml

    try:
        document = yaml.load(text, yaml.CBaseLoader)
    except yaml.YAMLError:
        # It counts as an overlay, so that building it reports the fault.
        return False
    return isinstance(document, dict) and document.get("kind") == "Component"
