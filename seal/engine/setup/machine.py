"""What this machine has of all that a gate needs. Each probe only reads, and gives up after a few seconds."""

import json
import re
import shutil
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from seal.common import process
from seal.common.errors import SealError
from seal.engine.cluster.kubectl import LOCAL_CLUSTER, Cluster
from seal.engine.manifests.objects import mapping, mappings
from seal.engine.project import Project
from seal.engine.setup.suggestions import Suggestion

Status = Literal["ok", "note", "problem", "skipped"]

PATIENCE_SECONDS = 8.0
TILT_VERSION = "0.36.3"
NEW_CLUSTER = "kind create cluster"

VERSION_COMMANDS = {
    "git": ("git", "--version"),
    "tilt": ("tilt", "version"),
    "kubectl": ("kubectl", "version", "--client"),
    "kustomize": ("kustomize", "version"),
    "helm": ("helm", "version", "--short"),
}
# What a run does to pods beyond deploying them, as a verb and a subresource.
_PERMISSIONS = (("create", "exec"), ("get", "log"), ("create", "portforward"))


@dataclass(frozen=True, slots=True)
class Probe:
    name: str
    status: Status
    detail: str
    suggestion: Suggestion | None = None


def probe_tool(name: str) -> Probe:
    if not shutil.which(name):
        if name == "kustomize":
            return Probe(name, "note", "not on PATH, so `kubectl kustomize` builds the overlays")
        return _missing(name)
    try:
        said = _answer(*VERSION_COMMANDS[name])
    except SealError as error:
        return Probe(name, "problem", error.message, _missing(name).suggestion)
    version = found[0] if (found := re.search(r"\d+\.\d+(\.\d+)?", said)) else "of an unknown version"
    if name == "tilt" and found and _release(version) < _release(TILT_VERSION):
        why = f"Seal is tested with Tilt {TILT_VERSION}. {process.INSTALL_HINTS['tilt']}"
        return Probe(name, "note", f"{version}, which is old", Suggestion("upgrade:tilt", "tool", why))
    return Probe(name, "ok", version)


def probe_docker() -> Probe:
    if not shutil.which("docker"):
        return _missing("docker")
    try:
        return Probe("docker", "ok", _answer("docker", "version", "--format={{.Server.Version}}"))
    except SealError as error:
        why = "Tilt builds images with Docker. Start it, or point DOCKER_HOST at an engine that runs."
        return Probe("docker", "problem", error.message, Suggestion("start:docker", "tool", why))


def probe_cluster(allows: Callable[[str], bool], namespaces: Collection[str | None]) -> list[Probe]:
    """The context, the cluster, then what may be done there. One that Tilt would refuse is sent nothing.

    Among `namespaces`, None is the context's own.
    """
    if not shutil.which("kubectl"):
        return [Probe(name, "skipped", "needs kubectl") for name in ("context", "cluster")]
    context = _probe_context(allows)
    if context.status == "problem":
        return [context, Probe("cluster", "skipped", "not contacted")]
    try:
        said = _answer(*Cluster().command("get", "--raw=/version"))
        cluster = Probe("cluster", "ok", f"Kubernetes {_json(said).get('gitVersion', 'answers')}")
    except SealError as error:
        why = "The cluster does not answer. Start it, choose another context, or make a new one."
        start = Suggestion("start:cluster", "cluster", why, command=NEW_CLUSTER)
        return [context, Probe("cluster", "problem", error.message, start)]
    return [context, cluster, _probe_permissions(sorted(namespaces, key=str))]


def _probe_permissions(namespaces: list[str | None]) -> Probe:
    def refusal(namespace: str | None, verb: str, subresource: str) -> str:
        words = ["auth", "can-i", verb, "pods", f"--subresource={subresource}"]
        done = Cluster().ask(
            *words, *([f"--namespace={namespace}"] if namespace else []), timeout=PATIENCE_SECONDS
        )
        if done.returncode and not done.stdout.startswith(b"no"):
            raise SealError("environment", process.complaint(done).rpartition("\n")[2], "")
        return (
            f"{verb} pods/{subresource}{f' in {namespace}' if namespace else ''}" if done.returncode else ""
        )

    with ThreadPoolExecutor() as pool:
        asked = [pool.submit(refusal, name, *needed) for name in namespaces for needed in _PERMISSIONS]
    try:
        refused = ", ".join(filter(None, (future.result() for future in asked)))
    except SealError as error:
        return Probe("permissions", "note", f"not known: {error.message}")
    if not refused:
        return Probe("permissions", "ok", "may exec, read logs and forward ports")
    why = f"Seal runs tests, reads logs and reaches ports through pods. Have a Role allow this account: {refused}."
    return Probe("permissions", "problem", f"may not {refused}", Suggestion("permissions", "cluster", why))


def probe_session(project: Project) -> Probe:
    from seal.engine.tilt.session import find_session

    try:
        session = find_session(project)
    except SealError as error:
        return Probe("session", "problem", error.message, Suggestion("one-session", "cluster", error.fix))
    if session is None:
        return Probe("session", "note", "none: `seal up` starts one, and `seal ci` its own")
    session.api.close()
    return Probe("session", "ok", f"tilt {'ci' if session.is_ci else 'up'}, on port {session.port}")


def probe_providers(project: Project) -> list[Probe]:
    from seal.engine.credentials.usage import provider_uses

    try:
        uses = provider_uses(project)
    except SealError:
        return [Probe("providers", "skipped", "their config has findings")]
    probes = []
    for use in uses:
        name, cli = f"{use.provider.scheme}://", use.provider.cli
        if use.installed:
            probes.append(Probe(name, "ok", f"{cli} is there, and was not called"))
        elif use.env_files:
            why = f"{use.env_files[0]} refers to {use.provider.title}. {use.provider.how_to_install}"
            install = Suggestion(f"install:{name}", "credentials", why)
            probes.append(Probe(name, "problem", f"{cli} is missing", install))
        else:
            probes.append(Probe(name, "note", f"{cli} is missing, and no .env needs it"))
    return probes


def _probe_context(allows: Callable[[str], bool]) -> Probe:
    try:
        config = _json(_answer("kubectl", "config", "view", "--output=json"))
    except SealError as error:
        repair = Suggestion("context:unreadable", "cluster", "Correct the kubeconfig, or KUBECONFIG.")
        return Probe("context", "problem", error.message, repair)
    name = str(config.get("current-context") or "")
    cluster = _entry(config, "context", name).get("cluster")
    if not cluster:
        why = "There is no cluster to deploy to. Any local one will do: kind, k3d, minikube, Docker Desktop."
        create = Suggestion("context:none", "cluster", why, command=NEW_CLUSTER)
        return Probe("context", "problem", f"`{name}` names no cluster" if name else "none is set", create)
    authority = Path(_entry(config, "cluster", cluster).get("certificate-authority", ""))
    if LOCAL_CLUSTER.match(cluster) or authority.is_relative_to(Path.home() / ".minikube"):
        return Probe("context", "ok", f"{name}, a local cluster")
    if allows(name):
        return Probe("context", "ok", f"{name}, which the project allows")
    why = (
        f"Tilt refuses `{name}`, and a reset would wipe its data. Switch to a local cluster. "
        "Only if this one is for throwing away, give `seal up` and `seal ci` these flags."
    )
    flags = ("--", "--allowed_k8s_contexts", name)
    switch = Suggestion("context:unsafe", "cluster", why, flags=flags, command=NEW_CLUSTER)
    return Probe("context", "problem", f"{name} might be production", switch)


def _missing(name: str) -> Probe:
    return Probe(
        name, "problem", "not on PATH", Suggestion(f"install:{name}", "tool", process.missing(name).fix)
    )


def _answer(*command: str) -> str:
    done = process.run(command, env={"TILT_DISABLE_ANALYTICS": "1"}, timeout=PATIENCE_SECONDS)
    if done.returncode:
        reason = process.complaint(done).rpartition("\n")[2] or f"`{command[0]}` exited {done.returncode}"
        raise SealError("environment", reason, f"Run `{command[0]}` by hand to see why.")
    return done.stdout.decode(errors="replace").strip()


def _json(text: str) -> dict[str, Any]:
    try:
        return mapping(json.loads(text))
    except ValueError:
        raise SealError("environment", "the answer is not JSON", "Check the kubeconfig.") from None


def _entry(config: dict[str, Any], kind: str, name: str) -> dict[str, Any]:
    return next(
        (mapping(each, kind) for each in mappings(config, f"{kind}s") if each.get("name") == name), {}
    )


def _release(version: str) -> list[int]:
    return [int(number) for number in version.split(".")[:2]]
