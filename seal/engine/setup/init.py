"""`seal init`: the files that a directory lacks to be a project behind the gate. It never overwrites one."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from seal.engine.errors import SealError
from seal.engine.manifests.objects import Object, mapping, name_of
from seal.engine.manifests.overlays import kustomization_in, overlay_names
from seal.engine.manifests.workloads import image_of
from seal.engine.project import Project
from seal.engine.setup import application, scaffold
from seal.engine.setup.application import DEFAULT_OVERLAY, front_door, read_manifest
from seal.engine.setup.ownership import first_codeowners
from seal.engine.setup.scaffold import STARTER, Service
from seal.engine.setup.survey import Survey, deployed_by, survey
from seal.engine.text import read_text
from seal.engine.tilt.tiltfiles import TILTFILE, Tiltfiles, read_tiltfiles
from seal.engine.tree.editing import as_name
from seal.engine.tree.model import NAME, files_under

_USUAL_PORT = 8080


@dataclass
class Plan:
    """`files` are by path from the project root, and none of them exists."""

    project: Project
    files: dict[str, str] = field(default_factory=dict)

    def add(self, path: str | Path, text: str) -> None:
        whole = Path(os.path.normpath(self.project.root / path))
        if not os.path.lexists(whole):
            self.files[os.path.relpath(whole, self.project.root)] = text

    def write(self) -> None:
        for path in self.files:
            for parent in (self.project.root / path).parents:
                if os.path.lexists(parent) and not parent.is_dir():
                    shown = self.project.relative(parent)
                    message = f"{shown} is not a directory, and {path} belongs in it. Nothing was written."
                    raise SealError("config", message, f"Move or rename {shown}.")
        for path, text in self.files.items():
            (self.project.root / path).parent.mkdir(parents=True, exist_ok=True)
            with (self.project.root / path).open("x", encoding="utf-8") as file:
                file.write(text)


def plan_init(project: Project, owner: str | None) -> Plan:
    plan, found, tiltfiles = Plan(project), survey(project), read_tiltfiles(project)
    if tiltfiles.fault:
        raise SealError("config", tiltfiles.fault, "Correct it, then run `seal init` again.")
    has_tree = any(files_under(str(project.outcomes_dir)))
    has_application = bool(tiltfiles.files or found.dockerfiles or found.describes_a_deployment)
    # A tree with no application beside it is a project that needs no cluster.
    if has_application or not has_tree:
        door = _plan_application(plan, found, tiltfiles, starter=not has_application)
        if not has_tree:
            promise = scaffold.first_promise(door.path if door else "/", starter=not has_application)
            for path, text in promise.items():
                plan.add(project.outcomes_dir / path, text)
    if codeowners := first_codeowners(project, owner):
        plan.add(*codeowners)
    return plan


def _plan_application(
    plan: Plan, found: Survey, tiltfiles: Tiltfiles, *, starter: bool
) -> application.FrontDoor | None:
    project = plan.project
    overlay, objects = _plan_overlay(plan, found, tiltfiles)
    services = [] if tiltfiles.files else _services(project, found.dockerfiles, objects)
    if starter:
        services = [STARTER]
        for path, text in scaffold.STARTER_FILES.items():
            plan.add(path, text)
    if services and not found.describes_a_deployment:
        objects = _plan_manifests(plan, services)
    images = tiltfiles.images() | {service.image: service.context for service in services}
    door = front_door(objects, images)
    for service in services:
        home = f"services/{service.name}"
        running = (name_of(w) for w, c in application.servers(objects) if image_of(c) == service.image)
        context = os.path.relpath(project.root / service.context, project.root / home)
        plan.add(f"{home}/{TILTFILE}", scaffold.service_tiltfile(service, context, next(running, None)))
        plan.add(f"{home}/.env", scaffold.ENV_FILE)
    includes = [f"services/{service.name}/{TILTFILE}" for service in services]
    plan.add(TILTFILE, scaffold.root_tiltfile(includes, overlay, door))
    if not services and not any(project.services_dir.glob("*")):
        # It is what marks the project's root, and git keeps no empty directory.
        plan.add("services/.gitkeep", "")
    if "." in images.values():
        plan.add(".dockerignore", "".join(f"{path}\n" for path in scaffold.not_for_images(project)))
    return door


def _plan_overlay(plan: Plan, found: Survey, tiltfiles: Tiltfiles) -> tuple[str, list[Object]]:
    """The overlay to deploy, made of the manifests there are if there is none, and what it holds."""
    project, deployed = plan.project, deployed_by(tiltfiles)
    home = project.k8s_dir / DEFAULT_OVERLAY
    overlay = application.development_overlay(project, deployed)
    if not deployed and not tiltfiles.named("helm", "docker_compose", "k8s_custom_deploy", "helm_resource"):
        kustomization = application.for_development(found.kustomizations)
        only = found.kustomizations if len(found.kustomizations) == 1 and not overlay_names(project) else []
        deployed = [kustomization] if kustomization else only or found.manifests_for_development
    deployed = [path for path in deployed if os.path.exists(project.root / path)]
    # `k8s/base` has the place of an overlay, but `k8s/overlays/dev` beside it is the one that is meant.
    meant = overlay and (
        overlay != "base" or not deployed or project.relative(home.with_name("base")) in deployed
    )
    if overlay and (meant or tiltfiles.named("select_k8s_overlay")):
        return overlay, application.built_objects(project, overlay) or []
    resources, objects = [], []
    by_directory = defaultdict(list)
    for path in (Path(os.path.normpath(project.root / path)) for path in deployed):
        if path.is_file():
            by_directory[path.parent].append(path.name)
            objects += read_manifest(path)
        elif not home.is_relative_to(path):
            resources.append(os.path.relpath(path, home))
            objects += application.built_objects(project, str(path)) or []
    for directory, names in by_directory.items():
        # kustomize reads no file outside an overlay, and no directory around one: those files must move in.
        listed = {os.path.basename(path) for path in application.listed_resources(project, directory)}
        if home.is_relative_to(directory) or (kustomization_in(directory) and listed != set(names)):
            resources += names
            continue
        if not listed:
            plan.add(directory / "kustomization.yaml", scaffold.kustomization(names))
        resources.append(os.path.relpath(directory, home))
    if resources and not tiltfiles.named("select_k8s_overlay"):
        if service := _missing_service(objects, tiltfiles.images()):
            resources.append(name := f"{name_of(service)}-service.yaml")
            plan.add(home / name, scaffold.as_yaml(service))
            objects.append(service)
        plan.add(home / "kustomization.yaml", scaffold.kustomization(resources))
    return DEFAULT_OVERLAY, objects


def _plan_manifests(plan: Plan, services: list[Service]) -> list[Object]:
    home = plan.project.k8s_dir / DEFAULT_OVERLAY
    files = {f"{service.name}.yaml": scaffold.objects_of(service) for service in services}
    for name, objects in files.items():
        plan.add(home / name, scaffold.as_yaml(*objects))
    plan.add(home / "kustomization.yaml", scaffold.kustomization(files))
    return [obj for objects in files.values() for obj in objects]


def _missing_service(objects: list[Object], built: Iterable[str]) -> Object | None:
    """A port-forward is enough for a browser, but tests in the cluster need a Service."""
    if front_door(objects, built):
        return None
    for workload, container in sorted(
        application.servers(objects), key=lambda p: image_of(p[1]) not in built
    ):
        port, labels = application.port_of(objects, workload, container), application.pod_labels(workload)
        if port and labels and NAME.fullmatch(name_of(workload)):
            namespace = mapping(workload, "metadata").get("namespace")
            service = scaffold.service_object(name_of(workload), labels, port, namespace)
            if front_door([workload, service], built):
                return service
    return None


def _services(project: Project, dockerfiles: list[str], objects: list[Object]) -> list[Service]:
    """One for each Dockerfile. Where there are manifests, one for each that builds an image of theirs."""
    containers = [container for _, container in application.main_containers(objects)]
    images = list(dict.fromkeys(map(image_of, containers)))
    services: dict[str, Service] = {}
    for dockerfile in dockerfiles:
        context = os.path.dirname(dockerfile) or "."
        words = as_name((project.root / context).resolve().name)[:50].rstrip("-")
        name = words if words[:1].isalpha() else f"app-{words}".rstrip("-")
        alike = [image for image in images if name in image.rpartition("/")[2]]
        if len(dockerfiles) == 1 and not alike:
            # What is built on the spot is written without a version.
            unversioned = (c for c in containers if c.get("image") in (image_of(c), f"{image_of(c)}:latest"))
            alike = images if len(images) == 1 else list(dict.fromkeys(map(image_of, unversioned)))
        if alike or not objects:
            image = min(alike, key=len, default=name)
            name = Path(context).name if os.path.dirname(context) == "services" and objects else name
            services.setdefault(name, Service(name, image, context, _exposed_port(project, dockerfile)))
    return list(services.values())


def _exposed_port(project: Project, dockerfile: str) -> int:
    ports = re.findall(
        r"(?im)^[ \t]*EXPOSE[ \t]+(\d{1,5})\b", read_text(project.root / dockerfile, dockerfile)
    )
    return int(ports[-1]) if ports else _USUAL_PORT
