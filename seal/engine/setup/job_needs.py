"""What a CI machine must be given before it can start a project's Tiltfile."""

import os
import re
from dataclasses import dataclass

from seal.engine.checks.rules import uses_overlays
from seal.engine.git.pipelines import on_disk
from seal.engine.manifests.overlays import chart_homes, overlay_names
from seal.engine.project import Project
from seal.engine.setup.tiltfile_fixes import has_runner_pods
from seal.engine.tilt.tiltfiles import Tiltfiles, literals, read_tiltfiles

_HELM = re.compile(r"(?m)^[^#\n]*\bhelm(?:\b|_)")
_KUBECTL = re.compile(r"(?m)^[^#\n]*\bkubectl\b")
_DOCKER = re.compile(r"(?m)^[^#\n]*\bdocker(?:\b|_)")
# Any other extension may deploy something.
_DEPLOY_NOTHING = {"seal", "restart_process", "dotenv", "uibutton", "color", "cancel", "min_tilt_version"}


@dataclass(frozen=True, slots=True)
class Needs:
    """`compose` holds the arguments that name the Compose files, once for each Compose project."""

    cluster: bool
    docker: bool
    helm: bool = False
    compose: tuple[tuple[str, ...], ...] = ()
    host_programs: bool = False


def find_needs(project: Project) -> Needs:
    if not project.uses_tilt:
        # A place with no project yet will get one with a cluster.
        planned = not project.outcomes_dir.is_dir()
        return Needs(cluster=planned, docker=planned, host_programs=not planned)
    tiltfiles = read_tiltfiles(project)
    text = "\n".join(text for file in tiltfiles.files for text in on_disk(project.root)(file))
    compose = tuple(
        tuple(f"--file={call.from_root(path)}" for path in literals(call.argument(0, "configPaths")) or [])
        or (f"--project-directory={os.path.dirname(call.file) or '.'}",)
        for call in tiltfiles.named("docker_compose")
    )
    helm = bool(_HELM.search(text)) or _inflates_a_chart(project, tiltfiles)
    extended = not _DEPLOY_NOTHING.issuperset(re.findall(r"ext://([\w-]+)", text))
    deploys = tiltfiles.needs_a_cluster or helm or extended or _KUBECTL.search(text)
    cluster = bool(deploys) or has_runner_pods(project)
    on_the_host = not cluster and bool(tiltfiles.named("local_resource"))
    return Needs(cluster, cluster or bool(_DOCKER.search(text)), helm, compose, on_the_host)


def _inflates_a_chart(project: Project, tiltfiles: Tiltfiles) -> bool:
    built = (call.from_root(call.word(0, "pathToDir") or ".") for call in tiltfiles.named("kustomize"))
    overlays = overlay_names(project) if uses_overlays(project, tiltfiles) else []
    directories = (*(project.root / path for path in built), *(project.k8s_dir / name for name in overlays))
    return any(map(chart_homes, directories))
