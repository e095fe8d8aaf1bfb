"""What manifests deploy, as far as setting up needs: their containers, ports and Services."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from seal.common import process
from seal.common.errors import SealError
from seal.common.text import read_text
from seal.engine.manifests.objects import Object, mapping, mappings, name_of, namespace_of, parse_objects
from seal.engine.manifests.overlays import build_overlay, read_kustomization
from seal.engine.manifests.workloads import pod_template
from seal.engine.project import Project

DEFAULT_OVERLAY = "dev"
_FOR_DEVELOPMENT = (DEFAULT_OVERLAY, "development", "local", "tilt", "kind", "test", "ci", "base")


def for_development(directories: Iterable[str]) -> str | None:
    """The one that is named as a developer's own. Any other might be what ships."""
    by_name = {os.path.basename(directory): directory for directory in sorted(directories, reverse=True)}
    return next((by_name[name] for name in _FOR_DEVELOPMENT if name in by_name), None)


def read_manifest(path: Path) -> list[Object]:
    """The Kubernetes objects of a file, which may turn out to be any other YAML."""
    with contextlib.suppress(SealError):
        objects = parse_objects(read_text(path))
        return [obj for obj in objects if obj.get("apiVersion") and obj.get("kind") and name_of(obj)]
    return []


def chart_objects(project: Project, chart: str, *options: str) -> list[Object]:
    """What helm would install. No file is written."""
    done = process.run(["helm", "template", *options, str(project.root / chart)], cwd=project.root)
    if done.returncode:
        message = f"The chart {chart} does not render: {process.complaint(done)}"
        raise SealError("config", message, f"Correct it until `helm template {chart}` succeeds.")
    return parse_objects(done.stdout.decode(errors="replace"))


def listed_resources(project: Project, directory: Path) -> list[str]:
    """A kustomization's `resources`, from the project root."""
    listed = read_kustomization(directory).get("resources")
    paths = (os.path.normpath(directory / str(entry)) for entry in listed) if isinstance(listed, list) else ()
    return [project.relative(path) for path in paths]


def built_objects(project: Project, overlay: str) -> list[Object] | None:
    with contextlib.suppress(SealError):
        return parse_objects(build_overlay(project, overlay))
    return None


def main_containers(objects: Iterable[Object]) -> Iterator[tuple[Object, Object]]:
    """Each workload with each of its containers, the init containers left out."""
    for obj in objects:
        for container in mappings(mapping(pod_template(obj), "spec"), "containers"):
            yield obj, container


def servers(objects: Iterable[Object]) -> list[tuple[Object, Object]]:
    return [pair for pair in main_containers(objects) if pair[0].get("kind") not in ("Job", "CronJob")]


def pod_labels(workload: Object) -> Object:
    return mapping(pod_template(workload), "metadata", "labels")


def service_ports(objects: Iterable[Object], workload: Object) -> Iterator[tuple[Object, Object]]:
    """Each Service that selects `workload`, with each of its TCP ports."""
    for obj in objects:
        selector = mapping(obj, "spec", "selector")
        beside = obj.get("kind") == "Service" and namespace_of(obj) == namespace_of(workload)
        if beside and selector and selector.items() <= pod_labels(workload).items():
            yield from ((obj, port) for port in tcp_ports(mapping(obj, "spec")))


def port_of(objects: Iterable[Object], workload: Object, container: Object) -> int | None:
    """A port that the container listens on, by its own word or, if it is alone in its pod, by a Service's."""
    ports = [port.get("containerPort") for port in tcp_ports(container)]
    if len(list(main_containers([workload]))) == 1 and container is next(main_containers([workload]))[1]:
        ports += [port.get("targetPort") or port.get("port") for _, port in service_ports(objects, workload)]
    return next((port for port in ports if isinstance(port, int)), None)


def tcp_ports(holder: Object) -> list[Object]:
    return [port for port in mappings(holder, "ports") if port.get("protocol", "TCP") == "TCP"]
