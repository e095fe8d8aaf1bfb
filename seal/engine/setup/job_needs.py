"""What a CI machine must be given before it can start a project's Tiltfile."""

import os
import re
from dataclasses import dataclass

from seal.engine.git.pipelines import on_disk
from seal.engine.project import Project
from seal.engine.tilt.tiltfiles import literals, read_tiltfiles
from seal.engine.tree.model import read_tree

_HELM = re.compile(r"(?m)^[^#\n]*\bhelm(?:\b|_)")
_KUBERNETES = re.compile(
    r"(?m)^[^#\n]*\b(?:k8s_(?:yaml|resource|custom_deploy)|select_k8s_overlay|kubectl)\b"
)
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
    local, helm = bool(tiltfiles.named("local_resource")), bool(_HELM.search(text))
    extensions = set(re.findall(r"ext://([\w-]+)", text)) - _DEPLOY_NOTHING
    deploys = helm or extensions or _KUBERNETES.search(text) or tiltfiles.fault or not (compose or local)
    cluster = bool(deploys) or any(runner.in_cluster for runner in read_tree(project).config.runner)
    return Needs(cluster, cluster or bool(_DOCKER.search(text)), helm, compose, local and not cluster)
