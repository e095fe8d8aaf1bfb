"""What an overlay deploys, as far as wiring it up needs: its images, its ports and its front door."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from seal.engine.errors import SealError
from seal.engine.manifests.objects import Object, mapping, mappings, name_of, namespace_of, parse_objects
from seal.engine.manifests.overlays import build_overlay, kustomization_in, overlay_names
from seal.engine.manifests.workloads import image_of, pod_template
from seal.engine.project import Project
from seal.engine.text import read_text

DEFAULT_OVERLAY = "dev"
_FOR_DEVELOPMENT = (DEFAULT_OVERLAY, "development", "local", "tilt", "kind", "test", "ci", "base")
_FRONT = re.compile(r"web|front|ui\b|site|gateway|proxy|nginx")
_NOT_HTTP = (1433, 3306, 4222, 5432, 5672, 6379, 9092, 11211, 27017)


@dataclass(frozen=True, slots=True)
class FrontDoor:
    """Where tests reach the application. `path` is one that is known to answer, or else `/`."""

    url: str
    path: str
    workload: str


def for_development(directories: Iterable[str]) -> str | None:
    """The one that is named as a developer's own. Any other might be what ships."""
    by_name = {os.path.basename(directory): directory for directory in sorted(directories, reverse=True)}
    return next((by_name[name] for name in _FOR_DEVELOPMENT if name in by_name), None)


def development_overlay(project: Project, deployed: Sequence[str]) -> str | None:
    """The overlay that a Tiltfile deploys (`deployed`, from the project root), or else should."""
    names = overlay_names(project)
    return next((name for name in names if project.relative(project.k8s_dir / name) in deployed), None) or (
        for_development(names)
    )


def read_manifest(path: Path) -> list[Object]:
    """The Kubernetes objects of a file, which may turn out to be any other YAML."""
    with contextlib.suppress(SealError):
        objects = parse_objects(read_text(path))
        return [obj for obj in objects if obj.get("apiVersion") and obj.get("kind") and name_of(obj)]
    return []


def read_kustomization(directory: Path) -> Object:
    with contextlib.suppress(SealError):
        if file := kustomization_in(directory):
            return next(iter(parse_objects(read_text(file))), {})
    return {}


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
            yield from ((obj, port) for port in _tcp_ports(mapping(obj, "spec")))


def port_of(objects: Iterable[Object], workload: Object, container: Object) -> int | None:
    """A port that the container listens on, by its own word or, if it is alone in its pod, by a Service's."""
    ports = [port.get("containerPort") for port in _tcp_ports(container)]
    if len(list(main_containers([workload]))) == 1 and container is next(main_containers([workload]))[1]:
        ports += [port.get("targetPort") or port.get("port") for _, port in service_ports(objects, workload)]
    return next((port for port in ports if isinstance(port, int)), None)


def front_door(objects: Sequence[Object], built: Iterable[str]) -> FrontDoor | None:
    """The Service most likely to be the one that users reach: one with a name like that, or one built here."""
    doors, own = [], set(built)
    spread = len({namespace_of(workload) for workload, _ in main_containers(objects)}) > 1
    for workload, container in servers(objects):
        for service, port in service_ports(objects, workload):
            if port.get("port") not in _NOT_HTTP:
                host = name_of(service) + (f".{namespace_of(service)}" if spread else "")
                path = str(mapping(container, "readinessProbe", "httpGet").get("path") or "/")
                door = FrontDoor(
                    f"http://{host}:{port.get('port')}", f"/{path.lstrip('/')}", name_of(workload)
                )
                doors.append(((not _FRONT.search(name_of(service)), image_of(container) not in own), door))
    return min(doors, key=lambda ranked: ranked[0])[1] if doors else None


def _tcp_ports(holder: Object) -> list[Object]:
    return [port for port in mappings(holder, "ports") if port.get("protocol", "TCP") == "TCP"]
