"""A Tiltfile for a repository that has none, which deploys what is there from where it lies."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from seal.common.text import read_text
from seal.engine.manifests.objects import Object, name_of, parse_objects
from seal.engine.manifests.overlays import build_overlay, chart_homes
from seal.engine.manifests.workloads import image_of
from seal.engine.project import Project
from seal.engine.setup import addresses, application, scaffold
from seal.engine.setup.deployed import Build, Deployed, add_compose_file
from seal.engine.setup.scaffold import Service, starlark
from seal.engine.setup.survey import Survey
from seal.engine.tilt.tiltfiles import SELECT, TILTFILE
from seal.engine.tree.editing import as_name

_USUAL_PORT = 8080


@dataclass(slots=True)
class NewTiltfile:
    """`parts` are its paragraphs. `files` are the others that it needs, by path from the project root."""

    parts: list[str]
    deployed: Deployed
    files: dict[str, str] = field(default_factory=dict)
    loaded: tuple[str, ...] = ()
    forwards: dict[str, str] = field(default_factory=dict)
    """The line that makes each address answer."""

    def text(self, url: str) -> str:
        forward = (line for known, line in self.forwards.items() if addresses.same_server(known, url))
        return scaffold.root_tiltfile([*self.parts, *forward], url, self.loaded)


def for_the_starter(project: Project) -> NewTiltfile:
    new = _laid_out(project, [scaffold.STARTER])
    new.files |= scaffold.STARTER_FILES
    return new


def for_dockerfiles(project: Project, dockerfiles: list[str]) -> NewTiltfile:
    services: dict[str, Service] = {}
    for dockerfile in dockerfiles:
        name, context = _named(project, dockerfile)
        services.setdefault(name, Service(name, context, _exposed_port(project, dockerfile)))
    return _laid_out(project, list(services.values()))


def for_compose(project: Project, file: str) -> NewTiltfile:
    deployed = Deployed(uses_cluster=False)
    add_compose_file(deployed, project.root / file)
    return NewTiltfile([f"docker_compose({starlark(file)})\n"], deployed)


def for_manifests(project: Project, found: Survey) -> NewTiltfile:
    sources = list(_sources(project, found))
    objects = [obj for _, held in sources for obj in held]
    contexts = dict(_images(project, found.dockerfiles, objects))
    builds = "".join(
        f"docker_build({starlark(image)}, {starlark(path)})\n" for image, path in contexts.items()
    )
    deploys = "".join(f"k8s_yaml({source})\n" for source, _ in sources)
    return _forwarding(project, NewTiltfile([builds, deploys], Deployed(objects=objects)), contexts)


def _laid_out(project: Project, services: list[Service]) -> NewTiltfile:
    """With nothing to deploy them yet, services get Seal's own layout, and with it credentials."""
    overlay = project.relative(project.k8s_dir / application.DEFAULT_OVERLAY)
    files = {f"{overlay}/kustomization.yaml": scaffold.kustomization(f"{s.name}.yaml" for s in services)}
    includes, objects = "", []
    for service in services:
        home, own = f"services/{service.name}", scaffold.objects_of(service)
        context = os.path.relpath(project.root / service.context, project.root / home)
        files[f"{home}/{TILTFILE}"] = scaffold.service_tiltfile(service, context)
        files[f"{home}/.env"] = scaffold.ENV_FILE
        files[f"{overlay}/{service.name}.yaml"] = scaffold.as_yaml(*own)
        includes += f"include({starlark(f'{home}/{TILTFILE}')})\n"
        objects += own
    new = NewTiltfile([includes, f"{SELECT}()\n"], Deployed(objects=objects), files, (SELECT,))
    return _forwarding(project, new, {service.name: service.context for service in services})


def _forwarding(project: Project, new: NewTiltfile, contexts: dict[str, str]) -> NewTiltfile:
    """Offer a port-forward to each server. `contexts` has the directory that each image is built from."""
    deployed, taken = new.deployed, set[int]()
    deployed.images, deployed.complete = set(contexts), True
    deployed.builds = [Build(project.root / c, project.root / c / "Dockerfile") for c in contexts.values()]
    offers = []
    for workload, container in application.servers(deployed.objects):
        built = contexts.get(image_of(container))
        port = application.port_of(deployed.objects, workload, container)
        if port := port or (_exposed_port(project, f"{built}/Dockerfile") if built else None):
            offers.append(addresses.forwarded(name_of(workload), port, port, [workload], bool(built)))
    # Two servers may listen on one port, so until each has its own, its name tells them apart.
    for offer in addresses.likeliest_first(replace(o, url=f"{o.url}/{o.resource}") for o in offers):
        local = addresses.free_port(offer.port)
        while local in taken:
            local = addresses.free_port(local + 1)
        taken.add(local)
        url = f"{offer.url.partition(':')[0]}://localhost:{local}"
        deployed.ports.append(replace(offer, url=url))
        new.forwards[url] = scaffold.forward_line(offer.resource, local, offer.port)
    return new


def _sources(project: Project, found: Survey) -> Iterator[tuple[str, list[Object]]]:
    """Each argument for `k8s_yaml`, with its objects. Of several ways to deploy the same, it takes one."""
    bases = {p for k in found.kustomizations for p in application.listed_resources(project, project.root / k)}
    outermost = [each for each in found.kustomizations if each not in bases]
    chosen = application.for_development(found.kustomizations)
    manifests = found.for_development(found.manifests)
    plain = [obj for path in manifests for obj in application.read_manifest(project.root / path)]
    if not chosen and (application.servers(plain) or not (found.charts or outermost)):
        files = "".join(f"    {starlark(path)},\n" for path in manifests)
        yield starlark(manifests[0]) if len(manifests) == 1 else f"[\n{files}]", plain
    elif chosen or not found.charts:
        for directory in [chosen] if chosen else found.for_development(outermost):
            flags = ", flags=['--enable-helm']" if chart_homes(project.root / directory) else ""
            objects = parse_objects(build_overlay(project, str(project.root / directory)))
            yield f"kustomize({starlark(directory)}{flags})", objects
    else:
        for chart in found.charts:
            name, _ = _named(project, f"{chart}/Chart.yaml")
            objects = application.chart_objects(project, chart, f"--name-template={name}", "--skip-tests")
            yield f"helm({starlark(chart)}, name={starlark(name)})", objects


def _images(project: Project, dockerfiles: list[str], objects: list[Object]) -> Iterator[tuple[str, str]]:
    """The image of the manifests that each Dockerfile seems to build, with its directory."""
    containers = [container for _, container in application.main_containers(objects)]
    images = list(dict.fromkeys(map(image_of, containers)))
    for dockerfile in dockerfiles:
        name, context = _named(project, dockerfile)
        alike = [image for image in images if name in image.rpartition("/")[2]]
        if len(dockerfiles) == 1 and not alike:
            # What is built on the spot is written without a version.
            unversioned = (c for c in containers if c.get("image") in (image_of(c), f"{image_of(c)}:latest"))
            alike = images if len(images) == 1 else list(dict.fromkeys(map(image_of, unversioned)))
        if alike:
            yield min(alike, key=len), context


def _named(project: Project, file: str) -> tuple[str, str]:
    """A name that Kubernetes takes, after the file's directory, and that directory."""
    directory = str(Path(file).parent)
    words = as_name((project.root / directory).resolve().name)[:50].rstrip("-")
    return words if words[:1].isalpha() else f"app-{words}".rstrip("-"), directory


def _exposed_port(project: Project, dockerfile: str) -> int:
    text = read_text(project.root / dockerfile, dockerfile)
    ports = re.findall(r"(?im)^[ \t]*EXPOSE[ \t]+(\d{1,5})\b", text)
    return int(ports[-1]) if ports else _USUAL_PORT
