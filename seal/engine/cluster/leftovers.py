"""Objects that a project once deployed and no longer does. They could keep a broken application working.

Tilt forgets them when its session ends, so Seal labels what each session applies.
"""

import hashlib
import json
import os
import re
import shlex
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from seal.common.errors import SealError
from seal.engine.cluster.api import ClusterApi, Query
from seal.engine.cluster.live import is_deleting
from seal.engine.git.repo import find_repository
from seal.engine.manifests.objects import Object, group_of, mapping, name_of
from seal.engine.project import Project

PROJECT_LABEL = "seal-test.dev/project"
CHECKOUT_LABEL = "seal-test.dev/checkout"
RESOURCE_LABEL = "seal-test.dev/resource"

# Kubernetes copies a Service's labels to the first two, and the others are many and never deployed.
_NEVER_DEPLOYED = ("Endpoints", "EndpointSlice", "Event", "ComponentStatus", "Node", "Lease")
# Deleting one of these loses data, so Seal never advises it. Each matters only while such a field names it.
_HOLD_DATA = {
    "Namespace": "namespace",
    "PersistentVolumeClaim": "claimName",
    "PersistentVolume": "volumeName",
    "CustomResourceDefinition": "apiVersion",
}
_HASH = "[2456789bcdfghkmt]{10}"


@dataclass(frozen=True)
class Marks:
    """The labels by which a checkout knows its objects."""

    project: Project

    @cached_property
    def of_project(self) -> str:
        return project_label(self.project)

    @property
    def of_checkout(self) -> str:
        return short_digest(str(self.project.root))

    def labels(self) -> dict[str, str]:
        return {PROJECT_LABEL: self.of_project, CHECKOUT_LABEL: self.of_checkout}

    def is_mine(self, obj: Object) -> bool:
        return label(obj, CHECKOUT_LABEL) == self.of_checkout

    def is_projects(self, obj: Object) -> bool:
        """Whether this checkout, or another of the same repository, deployed it."""
        return self.is_mine(obj) or (
            bool(label(obj, PROJECT_LABEL)) and label(obj, PROJECT_LABEL) == self.of_project
        )


@cache
def project_label(project: Project) -> str:
    """The same for every clone of a repository, so that a CI job knows what the job before it deployed."""
    repository = find_repository(project.root)
    origin = repository and repository.answer("remote", "get-url", "origin")
    # A CI system puts a new token in the URL of each job.
    name = f"{origin.rpartition('@')[2]} {repository.prefix}" if repository and origin else str(project.root)
    return short_digest(name)


def short_digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]


def label(obj: Object, name: str) -> str | None:
    return mapping(obj, "metadata", "labels").get(name)


def is_tilts(obj: Object) -> bool:
    return label(obj, "app.kubernetes.io/managed-by") == "tilt"


def marked_objects(api: ClusterApi, marks: Marks, namespaces: Iterable[str] | None) -> list[Object]:
    """The metadata of all that carries the project's label in `namespaces`; with None, in the whole cluster."""
    selector = f"labelSelector={PROJECT_LABEL}%3D{marks.of_project}"
    queries = [
        Query(kind, namespace, selector, metadata_only=True)
        for kind in api.every_kind()
        if kind.name not in _NEVER_DEPLOYED and (kind.namespaced or namespaces is None)
        for namespace in ([None] if namespaces is None else namespaces)
    ]
    return [item for items in api.lists(queries) for item in items or []]


def find_leftovers(marks: Marks, candidates: Iterable[Object], deployed: Sequence[Object]) -> list[Object]:
    """The project's `candidates` that are not `deployed`. Another checkout's count only beside what is."""
    identities = {_identity(obj) for obj in deployed}
    namespaces = {namespace for _, _, namespace, _ in identities if namespace}
    found = [
        obj
        for obj in candidates
        if _identity(obj) not in identities
        and not (is_deleting(obj) or obj["metadata"].get("ownerReferences"))
        and (
            marks.is_mine(obj) or (obj["metadata"].get("namespace") in namespaces and marks.is_projects(obj))
        )
    ]
    said = json.dumps(deployed) if found else ""
    return [obj for obj in found if _could_matter(obj, said)]


def leftovers_error(leftovers: Sequence[Object], marks: Marks, context: str | None) -> SealError:
    lasting = [obj for obj in leftovers if obj["kind"] in _HOLD_DATA]
    keep = len(lasting) == len(leftovers)
    by_namespace: dict[str, set[str]] = defaultdict(set)
    for obj in (obj for obj in leftovers if keep or obj not in lasting):
        kind = ".".join(filter(None, (obj["kind"].lower(), group_of(obj))))
        by_namespace[obj["metadata"].get("namespace", "")].add(f"{kind}/{name_of(obj)}")
    verb, unlabel = ("label", [f"{PROJECT_LABEL}-", f"{CHECKOUT_LABEL}-"]) if keep else ("delete", [])
    commands = [
        ["kubectl", f"--context={context}", verb, *sorted(names), *unlabel]
        + [f"--namespace={namespace}"] * bool(namespace)
        for namespace, names in sorted(by_namespace.items())
    ]
    listing = ", ".join(sorted(set().union(*by_namespace.values())))
    others = any(label(obj, CHECKOUT_LABEL) and not marks.is_mine(obj) for obj in leftovers)
    who = "Another checkout of this project" if others else "This project"
    message = f"{who} once deployed {listing}, which this run did not. They could hide a fault."
    lead = "Give each checkout a namespace of its own, or delete them" if others else "Delete them"
    lead = "Deploy them again. If something else is to provide them, say so" if keep else lead
    return SealError("environment", message, f"{lead}: {' && '.join(map(shlex.join, commands))}")


def _identity(obj: Object) -> tuple[str, str, str, str]:
    return group_of(obj), str(obj.get("kind")), mapping(obj, "metadata").get("namespace", ""), name_of(obj)


def _could_matter(obj: Object, deployed: str) -> bool:
    name = name_of(obj)
    if field := _HOLD_DATA.get(obj["kind"]):
        value = f'"{name.partition(".")[2]}/' if field == "apiVersion" else json.dumps(name)
        return f'"{field}": {value}' in deployed
    # kustomize makes a generated object again under another hash, and leaves the last.
    generated = re.fullmatch(f"(.+)-{_HASH}", name) if obj["kind"] in ("ConfigMap", "Secret") else None
    superseded = generated and re.search(f'"{re.escape(generated[1])}-{_HASH}"', deployed)
    return not superseded or json.dumps(name) in deployed
