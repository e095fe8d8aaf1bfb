"""A session's layout, out of Tilt's builds, live updates, Compose services and commands."""

import contextlib
import os
from collections import defaultdict
from collections.abc import Callable, Iterator

import yaml

from seal.common.errors import SealError
from seal.common.text import read_text
from seal.engine.manifests.objects import mapping, mappings, name_of, parse_objects
from seal.engine.tilt.api import Object
from seal.engine.tilt.declarations import OWN_PREFIX
from seal.engine.tilt.dockerfile import Copy, Stage, read_dockerfile
from seal.engine.tilt.images import image_target, untagged
from seal.engine.tilt.layout import Layout, Origin, localhost_port

Listing = Callable[[str], list[Object]]
"""Tilt's objects of one kind."""


def read_layout(listed: Listing) -> Layout:
    resources = {name_of(item): item["status"] for item in listed("uiresources")}
    sources = _Sources(listed)
    origins = {
        name: list(sources.of(name, [spec["id"] for spec in status.get("specs") or []]))
        for name, status in resources.items()
        if not name.startswith(OWN_PREFIX)
    }
    ports = {
        port: name
        for name, status in resources.items()
        for link in status.get("endpointLinks") or []
        if (port := localhost_port(link.get("url", "")))
    }
    return Layout(origins, ports, dict(_services(listed)))


class _Sources:
    def __init__(self, listed: Listing) -> None:
        self._builds = {image_target(item["spec"]["ref"]): item["spec"] for item in listed("dockerimages")}
        self._watched = {_noted(i, "target-id"): i["spec"]["watchedPaths"] for i in listed("filewatches")}
        self._compose = {_noted(item, "resource"): item["spec"] for item in listed("dockercomposeservices")}
        servers = (item for item in listed("cmds") if _noted(item, "owner-kind") == "CmdServer")
        self._serve_dirs = {_noted(item, "resource"): item["spec"].get("dir") for item in servers}
        # A `local_resource` often compiles the program that an image or a server then only holds.
        local = (paths for target, paths in self._watched.items() if target.startswith("local:"))
        self._built_here = _in_place([path for paths in local for path in paths])
        self._syncs: dict[tuple[str, str], list[Copy]] = defaultdict(list)
        for item in listed("liveupdates"):
            spec, resource = item["spec"], _noted(item, "resource")
            # Its name is the resource's, then the image's.
            target = image_target(name_of(item).removeprefix(f"{resource}:"))
            for sync in spec.get("syncs") or []:
                local = os.path.normpath(os.path.join(spec["basePath"], sync["localPath"]))
                self._syncs[resource, target].append((os.path.normpath(sync["containerPath"]), local))

    def of(self, resource: str, targets: list[str]) -> Iterator[Origin]:
        if directory := self._serve_dirs.get(resource):
            roots = [directory, *(path for target in targets for path in self._watched.get(target, []))]
            yield Origin(roots, directory, _in_place(roots), self._built_here)
        bases: set[str] = set()
        stages = {name: self._stage(name, bases) for name in targets if name.startswith("image:")}
        compose = _compose_service(self._compose.get(resource, {}))
        for target in [name for name in stages if name not in bases] or ([""] if compose else []):
            stage = stages.get(target) or self._compose_stage(compose)
            copies = [*stage.copies, *self._syncs[resource, target], *_mounts(compose)]
            roots = [local for _, local in (*copies, *stage.built_from) if local]
            # Of a `custom_build`, its deps are all that is known.
            unread = [name for name in stages if name in (target, *bases) and not stages[name]]
            roots += [path for name in unread for path in self._watched.get(name, [])]
            workdir = str(compose.get("working_dir") or stage.workdir)
            yield Origin(list(dict.fromkeys(roots)), workdir, copies, stage.built_from + self._built_here)

    def _stage(self, target: str, bases: set[str]) -> Stage | None:
        """It adds to `bases` the project's images that this one is built on."""

        def base(reference: str) -> Stage | None:
            other = image_target(untagged(reference))
            # Tilt refuses a longer cycle.
            if other == target:
                return None
            bases.add(other)
            return self._stage(other, bases)

        if not (build := self._builds.get(target)):
            return None
        text, stage = build.get("dockerfileContents", ""), build.get("target", "")
        return read_dockerfile(text, build["context"], stage, _arguments(build.get("args")), base)

    def _compose_stage(self, service: Object) -> Stage:
        """Compose builds these itself, so Tilt holds no Dockerfile of them."""
        build = mapping(service, "build")
        context = os.path.join(service.get("directory", ""), str(build.get("context", ".")))
        with contextlib.suppress(SealError):
            if build:
                path = os.path.join(context, str(build.get("dockerfile", "Dockerfile")))
                text, stage = str(build.get("dockerfile_inline") or read_text(path)), build.get("target", "")
                return read_dockerfile(
                    text, context, str(stage), _arguments(build.get("args")), lambda _: None
                )
        return Stage()


def _in_place(paths: list[str]) -> list[Copy]:
    """What runs or is compiled in the checkout names its files by their paths on this machine."""
    return [(seen, path) for path in paths for seen in sorted({path, os.path.realpath(path)})]


def _compose_service(spec: Object) -> Object:
    """A service's settings in all of its project's files, and the `directory` that their paths start at."""
    project, service = spec.get("project", {}), Object()
    for path in project.get("configPaths") or []:
        with contextlib.suppress(SealError, yaml.YAMLError):
            more = mapping(yaml.load(read_text(path), yaml.CSafeLoader), "services", spec["service"])
            build = (
                {"context": more["build"]} if isinstance(more.get("build"), str) else mapping(more, "build")
            )
            service |= more | {
                "build": mapping(service, "build") | build,
                "volumes": [*service.get("volumes", []), *(more.get("volumes") or [])],
                "directory": project.get("projectPath") or os.path.dirname(project["configPaths"][0]),
            }
    return service


def _mounts(service: Object) -> list[Copy]:
    """Its bind mounts, the innermost last."""
    mounts = []
    for volume in service.get("volumes", []):
        long = volume if isinstance(volume, dict) else dict(enumerate(str(volume).split(":")))
        source, path = str(long.get("source", long.get(0))), long.get("target", long.get(1))
        if path and (source.startswith((".", "/")) or long.get("type") == "bind"):
            mounts.append(
                (os.path.normpath(path), os.path.normpath(os.path.join(service["directory"], source)))
            )
    return [*sorted(mounts)]


def _arguments(given: list[str] | Object | None) -> dict[str, str]:
    if isinstance(given, dict):
        return {name: str(value) for name, value in given.items()}
    return dict(str(pair).partition("=")[::2] for pair in given or [] if "=" in str(pair))


def _services(listed: Listing) -> Iterator[tuple[str, tuple[str, dict[int, int]]]]:
    for item in listed("kubernetesapplys"):
        objects = parse_objects(item["status"].get("resultYAML", ""))
        named = {
            port.get("name"): port.get("containerPort")
            for obj in objects
            for container in mappings(mapping(obj, "spec", "template", "spec"), "containers")
            for port in mappings(container, "ports")
        }
        for service in (obj for obj in objects if obj.get("kind") == "Service"):
            ports = {}
            for port in mappings(mapping(service, "spec"), "ports"):
                behind = port.get("targetPort")
                ports[port["port"]] = behind if isinstance(behind, int) else named.get(behind) or port["port"]
            yield name_of(service), (_noted(item, "resource"), ports)


def _noted(item: Object, name: str) -> str:
    return str(mapping(item, "metadata", "annotations").get(f"tilt.dev/{name}", ""))
