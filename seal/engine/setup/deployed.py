"""What a Tiltfile deploys, as far as its text shows. `evaluation.py` has Tilt's own account."""

import ast
import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from seal.common.errors import SealError
from seal.common.text import read_text
from seal.engine.manifests.objects import Object, mapping, name_of, parse_objects
from seal.engine.manifests.overlays import overlay_names
from seal.engine.manifests.workloads import image_of
from seal.engine.project import Project
from seal.engine.setup import addresses, application
from seal.engine.setup.addresses import Address
from seal.engine.tilt.tiltfiles import BY_KEYWORD, SELECT, Call, Tiltfiles, literals

DOCKER_BUILDS = ("docker_build", "docker_build_with_restart", "seal_service")
CUSTOM_BUILDS = ("custom_build", "custom_build_with_restart")


@dataclass(frozen=True, slots=True)
class Build:
    """A directory that goes into an image, or whose changes rebuild one."""

    directory: Path
    dockerfile: Path | None = None
    ignores: tuple[tuple[str, ...], ...] = ()
    """Lists of `.dockerignore` patterns that the Tiltfile gives, from `directory`."""


@dataclass(slots=True)
class Deployed:
    ports: list[Address] = field(default_factory=list)
    """Those that answer at localhost."""
    objects: list[Object] = field(default_factory=list)
    images: set[str] = field(default_factory=set)
    builds: list[Build] = field(default_factory=list)
    uses_cluster: bool = True
    complete: bool = False
    """Whether Tilt gave it, so that nothing computed is missing."""

    def candidates(self) -> list[Address]:
        """The addresses to propose, the likeliest first."""
        return addresses.likeliest_first(self.ports) or addresses.likeliest_first(self.services())

    def services(self) -> list[Address]:
        return list(addresses.of_services(self.objects, self.images))

    def at(self, url: str) -> Address:
        """What is known of an address that a person gave."""
        for known in (*self.ports, *self.services()):
            if addresses.same_server(known.url, url):
                # Under a path of the application's, the probe's own would be another.
                path = known.health_path if url.count("/") == 2 else None
                return Address(url, known.resource, known.in_cluster, health_path=path)
        unforwarded = self.complete and addresses.is_this_machine(url)
        return Address(url, in_cluster=self.uses_cluster and not unforwarded)


def read_deployed(project: Project, tiltfiles: Tiltfiles) -> Deployed:
    found = Deployed(uses_cluster=tiltfiles.needs_a_cluster)
    for call in tiltfiles.named(*DOCKER_BUILDS, *CUSTOM_BUILDS):
        image = call.word(0, "service_name" if call.name == "seal_service" else "ref")
        found.images |= {image_of({"image": image})} if image else set()
        found.builds += _builds(project, call)
    for call in tiltfiles.named("k8s_yaml", "kustomize", "helm", SELECT):
        # What does not build is for the checks, or Tilt, to report.
        with contextlib.suppress(SealError):
            found.objects += _objects(project, call)
    for call in tiltfiles.calls:
        found.ports += _forwards(call, found)
    for call in tiltfiles.named("docker_compose"):
        for path in literals(call.argument(0, "configPaths")) or []:
            add_compose_file(found, _whole(project, call, path))
    for call in tiltfiles.named("local_resource"):
        found.ports += _served(call)
    return found


def add_compose_file(found: Deployed, path: Path) -> None:
    with contextlib.suppress(SealError):
        services = mapping(next(iter(parse_objects(read_text(path))), {}), "services")
        for name in services:
            service = mapping(services, name)
            ports = addresses.published_ports(service)
            found.ports += [addresses.served_here(name, *pair, built="build" in service) for pair in ports]
            if build := service.get("build"):
                settings = build if isinstance(build, dict) else {"context": build}
                context = Path(os.path.normpath(path.parent / str(settings.get("context") or ".")))
                found.builds.append(Build(context, context / str(settings.get("dockerfile") or "Dockerfile")))


def _whole(project: Project, call: Call, path: str) -> Path:
    return Path(os.path.normpath(project.root / call.from_root(path)))


def _written(call: Call, position: int, keyword: str, default: list[str]) -> list[str] | None:
    """The strings of an optional argument. None if it is computed."""
    return default if (given := call.argument(position, keyword)) is None else literals(given)


def _builds(project: Project, call: Call) -> Iterator[Build]:
    custom = call.name in CUSTOM_BUILDS
    directories = _written(call, 2, "deps", []) if custom else _written(call, 1, "context", ["."])
    dockerfile = _written(call, BY_KEYWORD, "dockerfile", [])
    only, ignore = _written(call, BY_KEYWORD, "only", []), _written(call, BY_KEYWORD, "ignore", [])
    if dockerfile is None or only is None or ignore is None:
        return
    ignores = (tuple(ignore), ("**", *(f"!{os.path.normpath(path)}" for path in only)) if only else ())
    for directory in (_whole(project, call, path) for path in directories or []):
        file = _whole(project, call, dockerfile[0]) if dockerfile else directory / "Dockerfile"
        yield Build(directory, None if custom else file, ignores)


def _objects(project: Project, call: Call) -> list[Object]:
    if call.name == SELECT:
        overlay = call.word(1, "default_overlay") or application.DEFAULT_OVERLAY
        return (overlay in overlay_names(project) and application.built_objects(project, overlay)) or []
    first = next(iter(call.node.args), None) or next((each.value for each in call.node.keywords), None)
    paths = [_whole(project, call, path) for path in literals(first) or []]
    if call.name == "k8s_yaml":
        return [obj for path in paths for obj in application.read_manifest(path)]
    if call.name == "kustomize":
        return [obj for path in paths for obj in application.built_objects(project, str(path)) or []]
    name, namespace = _written(call, 1, "name", ["chart"]), _written(call, 2, "namespace", [])
    values, settings = _written(call, 3, "values", []), _written(call, 4, "set", [])
    if not paths or not name or namespace is None or values is None or settings is None:
        return []
    options = [
        f"--name-template={name[0]}",
        *(f"--namespace={each}" for each in namespace),
        *(f"--values={_whole(project, call, each)}" for each in values),
        *(f"--set={each}" for each in settings),
    ]
    return application.chart_objects(project, project.relative(paths[0]), *options)


def _forwards(call: Call, found: Deployed) -> Iterator[Address]:
    """Extensions that deploy take `port_forwards` as `k8s_resource` does."""
    given = call.argument(2 if call.name == "k8s_resource" else BY_KEYWORD, "port_forwards")
    if given is None:
        return
    resource = call.word(0, "workload") or call.word(0, "name") or ""
    objects = [obj for obj in found.objects if name_of(obj) == resource.partition(":")[0]]
    built = any(image_of(container) in found.images for _, container in application.servers(objects))
    for item in given.elts if isinstance(given, ast.List | ast.Tuple) else [given]:
        if ports := re.fullmatch(r"(?:[\w.-]+:(?=\d+:))?([1-9]\d*)(?::(\d+))?", _forward_text(item)):
            yield addresses.forwarded(resource, int(ports[1]), int(ports[2] or 0), objects, built)


def _forward_text(item: ast.expr | None) -> str:
    """One of `port_forwards`, as Tilt's own short form."""
    parts: Sequence[ast.expr | None] = [item]
    if isinstance(item, ast.Call) and ast.unparse(item.func) == "port_forward":
        named = {each.arg: each.value for each in item.keywords}
        parts = [*item.args[:2], *(named[key] for key in ("local_port", "container_port") if key in named)]
    return ":".join(str(part.value) if isinstance(part, ast.Constant) else "?" for part in parts)


def _served(call: Call) -> Iterator[Address]:
    given = {each.arg: each.value for each in call.node.keywords}
    if "serve_cmd" in given:
        telling = (
            given[key] for key in ("readiness_probe", "links", "serve_cmd", "serve_env") if key in given
        )
        text = re.sub(r"""["',\[\]]|: """, " ", " ".join(map(ast.unparse, telling)))
        text = re.sub(r"_action\((?=\d)", " port=", text)
        for port in addresses.ports_named(text)[:1]:
            yield addresses.served_here(call.word(0, "name") or "", port, port, built=True)
