"""What a session would deploy, learnt by having Tilt evaluate the Tiltfile before one starts."""

import json
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from seal.common import process
from seal.common.errors import SealError
from seal.engine.cluster.kubectl import Cluster
from seal.engine.credentials.env_file import ENV_NAME
from seal.engine.manifests.objects import Object, mapping, mappings
from seal.engine.project import Project
from seal.engine.tilt.declarations import OWN_PREFIX, VERDICT_RESOURCE, Declarations, read_declarations
from seal.engine.tilt.flags import resource_names, tilt_option, tiltfile_arguments
from seal.engine.tilt.session import find_session
from seal.engine.tilt.state import MANUAL_AT_START
from seal.engine.tilt.tiltfile_errors import tiltfile_error

_EVALUATION_SECONDS = 900
_PORT = re.compile(r'(?:"port": |"Opaque": "|"Host": "[^"]*:)(\d+)')


@dataclass(frozen=True, slots=True)
class Planned:
    """One resource of the session to come."""

    name: str
    enabled: bool
    starts: bool
    """Whether it will be deployed before the tests run."""
    yaml: str
    by_command: bool
    builds: bool
    compose_project: str
    compose_service: str
    serves: bool
    ports: frozenset[int]
    """Those that its readiness probe and its links name."""

    @property
    def in_cluster(self) -> bool:
        return bool(self.yaml) or self.by_command


@dataclass(frozen=True, slots=True)
class Discovery:
    declared: Declarations
    env_files: list[Path]
    planned: list[Planned]
    cluster: Cluster
    namespaces: set[str]
    """Those that `helm_resource` is told to install into."""
    forwarded_ports: set[int]
    sources: list[Path]
    """What Tilt would watch under `tilt up`. A gate watches nothing, and so cannot be asked."""


def discover(project: Project, arguments: Sequence[str], environment: dict[str, str]) -> Discovery:
    """Evaluate the Tiltfile with nothing filled, and make sure that a session can start."""
    if session := find_session(project):
        message = f"This project already has a Tilt session (pid {session.pid}, port {session.port})."
        raise SealError("environment", message, "End it first, or use it: `seal outcomes run --all`.")
    context, namespace = tilt_option(arguments, "--context"), tilt_option(arguments, "--namespace")
    options = [f"--file={file}"] if (file := tilt_option(arguments, "-f", "--file")) else []
    words = [*resource_names(arguments), *tiltfile_arguments(arguments)]
    cluster = Cluster(context)
    with ThreadPoolExecutor() as pool, cluster.as_if_in(namespace) as variables:
        reached = pool.submit(cluster.reached)
        try:
            result = evaluate(project, [*options, *cluster.flags(), "--", *words], environment | variables)
        except SealError as error:
            if "kube context" in error.message or "KUBECONFIG" in error.message:
                reached.result()
            raise
        declared, manifests = declarations_of(result), mappings(result, "Manifests")
        planned = _plan(manifests, result.get("EnabledManifests") or [], declared)
        if any(each.in_cluster for each in planned):
            cluster = reached.result()
    deploys = [mapping(manifest, "DeployTarget") for manifest in manifests]
    settings = [variable for deploy in deploys for variable in mapping(deploy, "applyCmd").get("env") or ()]
    return Discovery(
        declared=declared,
        env_files=_env_files(project, manifests, declared),
        planned=planned,
        sources=_sources(result),
        cluster=replace(cluster, namespace=namespace or cluster.namespace),
        namespaces={v.removeprefix("NAMESPACE=") for v in settings if v.startswith("NAMESPACE=")} - {""},
        forwarded_ports={
            forward.get("localPort", 0)
            for deploy in deploys
            for forward in mappings(mapping(deploy, "portForwardTemplateSpec"), "forwards")
        },
    )


def evaluate(project: Project, arguments: Sequence[str], environment: dict[str, str]) -> Object:
    """Tilt's own account of the Tiltfile, which it runs to give it. Nothing is built or deployed."""
    command = ["tilt", "alpha", "tiltfile-result", *arguments]
    environment = {**environment, "IS_BUILD_OR_TEST": "1"}
    done = process.run(command, cwd=project.root, env=environment, timeout=_EVALUATION_SECONDS)
    if done.returncode:
        raise tiltfile_error(done.stderr.decode(errors="replace"))
    return mapping(json.loads(done.stdout or "{}"))


def declarations_of(result: Object) -> Declarations:
    return read_declarations(mapping(result, "ObjectSet", "tilt.dev/v1alpha1, Resource=configmaps").values())


def env_file_of(project: Project, directory: Path) -> Path:
    """The `.env` of the service, or third-party service, that `directory` is in."""
    for home in (project.services_dir, project.root / "third-party"):
        if directory.is_relative_to(home) and directory != home:
            return home / directory.relative_to(home).parts[0] / ENV_NAME
    # A `.env` at the root is some other tool's.
    return project.services_dir / ENV_NAME


def _plan(manifests: list[Object], enabled: list[str], declared: Declarations) -> list[Planned]:
    dependencies = {manifest["Name"]: manifest.get("ResourceDependencies") or [] for manifest in manifests}
    after_verdict = {VERDICT_RESOURCE}
    for _ in manifests:
        after_verdict |= {name for name, needs in dependencies.items() if after_verdict.intersection(needs)}
    asked = declared.runners.resource_deps if declared.runners else []
    planned = []
    for manifest in manifests:
        name, deploy = manifest["Name"], mapping(manifest, "DeployTarget")
        unasked = manifest["TriggerMode"] not in MANUAL_AT_START
        planned.append(
            Planned(
                name=name,
                enabled=name in enabled,
                starts=name.startswith(OWN_PREFIX)
                or (name in enabled and (unasked or name in asked) and name not in after_verdict),
                yaml=deploy.get("yaml", ""),
                by_command="applyCmd" in deploy,
                builds=bool(manifest.get("ImageTargets")),
                compose_service=mapping(deploy, "Spec").get("service", ""),
                compose_project=mapping(deploy, "Spec", "project").get("name", ""),
                serves=bool(mapping(deploy, "ServeCmd").get("Argv")),
                ports=frozenset(
                    map(int, _PORT.findall(json.dumps([deploy.get("Links"), deploy.get("ReadinessProbe")])))
                ),
            )
        )
    return planned


def _sources(result: Object) -> list[Path]:
    paths = list(result.get("ConfigFiles") or [])
    for manifest in mappings(result, "Manifests"):
        builds = (mapping(image, "BuildDetails") for image in mappings(manifest, "ImageTargets"))
        for part in (mapping(manifest, "DeployTarget"), *builds):
            paths += [part.get("context"), part.get("Context"), *(part.get("Deps") or ())]
    return sorted({Path(path) for path in paths if path})


def _env_files(project: Project, manifests: list[Object], declared: Declarations) -> list[Path]:
    """A `services/` that Seal fills nothing from is the team's own, and so are its `.env` files."""
    images = (image for manifest in manifests for image in mappings(manifest, "ImageTargets"))
    contexts = [mapping(image, "BuildDetails").get("context") for image in images] if declared.k8s_dir else []
    named = [
        *contexts,
        *(each.directory for each in declared.services),
        *(each.directory for each in declared.resets),
    ]
    directories = [
        *(Path(path).resolve() for path in named if path),
        *(project.services_dir / n for n in declared.filled),
    ]
    return sorted({env_file_of(project, directory) for directory in directories})
