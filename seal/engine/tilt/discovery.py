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
from seal.engine.tilt.flags import resource_names, tilt_option, tiltfile_arguments
from seal.engine.tilt.session import find_session
from seal.engine.tilt.state import MANUAL_AT_START
from seal.engine.tilt.tiltfile_errors import tiltfile_error
from seal.engine.tilt.wiring import OWN_PREFIX, VERDICT_RESOURCE, Wiring, read_wiring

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
    compose_project: str
    serves: bool
    ports: frozenset[int]
    """Those that its readiness probe and its links name."""

    @property
    def in_cluster(self) -> bool:
        return bool(self.yaml) or self.by_command


@dataclass(frozen=True, slots=True)
class Discovery:
    wiring: Wiring
    env_files: list[Path]
    planned: list[Planned]
    cluster: Cluster
    namespaces: set[str]
    """Those that `helm_resource` is told to install into."""
    forwarded_ports: set[int]


def discover(project: Project, arguments: Sequence[str], environment: dict[str, str]) -> Discovery:
    """Evaluate the Tiltfile with nothing filled, and make sure that a session can start."""
    if session := find_session(project):
        message = f"This project already has a Tilt session (pid {session.pid}, port {session.port})."
        raise SealError("environment", message, "End it first, or use it: `seal outcomes run --all`.")
    given = {
        name: tilt_option(arguments, f"--{name}", *short)
        for name, *short in (("file", "-f"), ("context",), ("namespace",))
    }
    options = [f"--{name}={value}" for name, value in given.items() if value]
    words = [*resource_names(arguments), *tiltfile_arguments(arguments)]
    cluster = Cluster(given["context"])
    with ThreadPoolExecutor() as pool:
        reached = pool.submit(cluster.reached)
        environment = {**environment, "IS_BUILD_OR_TEST": "1"}
        command = ["tilt", "alpha", "tiltfile-result", *options, "--", *words]
        done = process.run(command, cwd=project.root, env=environment, timeout=_EVALUATION_SECONDS)
        if done.returncode:
            complaint = done.stderr.decode(errors="replace")
            if "kube context" in complaint or "KUBECONFIG" in complaint:
                reached.result()
            raise tiltfile_error(complaint)
        result = json.loads(done.stdout or "{}")
        wiring = read_wiring(mapping(result, "ObjectSet", "tilt.dev/v1alpha1, Resource=configmaps").values())
        manifests = mappings(result, "Manifests")
        planned = _plan(manifests, result.get("EnabledManifests") or [], wiring)
        if any(each.in_cluster for each in planned):
            cluster = reached.result()
    deploys = [mapping(manifest, "DeployTarget") for manifest in manifests]
    variables = [variable for deploy in deploys for variable in mapping(deploy, "applyCmd").get("env") or ()]
    return Discovery(
        wiring=wiring,
        env_files=_env_files(project, manifests, wiring),
        planned=planned,
        cluster=replace(cluster, namespace=given["namespace"] or cluster.namespace),
        namespaces={v.removeprefix("NAMESPACE=") for v in variables if v.startswith("NAMESPACE=")} - {""},
        forwarded_ports={
            forward.get("localPort", 0)
            for deploy in deploys
            for forward in mappings(mapping(deploy, "portForwardTemplateSpec"), "forwards")
        },
    )


def env_file_of(project: Project, directory: Path) -> Path:
    """The `.env` of the service, or third-party service, that `directory` is in."""
    for home in (project.services_dir, project.root / "third-party"):
        if directory.is_relative_to(home) and directory != home:
            return home / directory.relative_to(home).parts[0] / ENV_NAME
    # A `.env` at the root is some other tool's.
    return project.services_dir / ENV_NAME


def _plan(manifests: list[Object], enabled: list[str], wiring: Wiring) -> list[Planned]:
    dependencies = {manifest["Name"]: manifest.get("ResourceDependencies") or [] for manifest in manifests}
    after_verdict = {VERDICT_RESOURCE}
    for _ in manifests:
        after_verdict |= {name for name, needs in dependencies.items() if after_verdict.intersection(needs)}
    asked = wiring.runners.resource_deps if wiring.runners else []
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
                compose_project=mapping(deploy, "Spec", "project").get("name", ""),
                serves=bool(mapping(deploy, "ServeCmd").get("Argv")),
                ports=frozenset(
                    map(int, _PORT.findall(json.dumps([deploy.get("Links"), deploy.get("ReadinessProbe")])))
                ),
            )
        )
    return planned


def _env_files(project: Project, manifests: list[Object], wiring: Wiring) -> list[Path]:
    """A `services/` that Seal fills nothing from is the team's own, and so are its `.env` files."""
    images = (image for manifest in manifests for image in mappings(manifest, "ImageTargets"))
    contexts = [mapping(image, "BuildDetails").get("context") for image in images] if wiring.k8s_dir else []
    declared = [
        *contexts,
        *(each.directory for each in wiring.services),
        *(each.directory for each in wiring.resets),
    ]
    directories = [
        *(Path(path).resolve() for path in declared if path),
        *(project.services_dir / n for n in wiring.filled),
    ]
    return sorted({env_file_of(project, directory) for directory in directories})
