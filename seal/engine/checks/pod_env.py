"""The pod-env rule: every key of a service's `.env` reaches each container of that service."""

import json
from collections.abc import Iterator, Sequence

from seal.common.errors import Finding
from seal.engine.credentials.env_file import Entry, EnvFile
from seal.engine.manifests.claims import FILL_FROM, KEYS, annotation, find_claims, holds_data
from seal.engine.manifests.objects import Object, mappings, namespace_of, title_of
from seal.engine.manifests.sources import Source, Sources
from seal.engine.manifests.workloads import (
    Read,
    containers,
    env_from_reads,
    image_of,
    key_read,
    pod_reads,
    pod_template,
)

_Fault = tuple[str, str, str]
"""A code, a message and a fix."""


def findings(objects: Sequence[Object], services: dict[str, EnvFile], overlay: str) -> list[Finding]:
    """`overlay` is the directory that `objects` were built from."""
    claims, found = find_claims(objects, services, overlay)
    sources = Sources(objects, claims)
    pods = [(obj, template) for obj in objects if (template := pod_template(obj))]
    everyone = [_Container(obj, spec, sources) for obj, template in pods for spec in containers(template)]

    faults = list(_misplaced_annotations(objects, sources))
    for container in everyone:
        for service in sorted(container.services & services.keys()):
            faults += container.faults(services[service])
    annotated = {source.service for source in sources.all}
    unattached = (annotated & services.keys()).difference(*(container.services for container in everyone))
    for service in sorted(filter(None, unattached)):
        faults += _read_piecemeal(services[service], sources, objects, everyone)
    for service in sorted(services.keys() - annotated):
        faults += _never_annotated(services[service], everyone)
    return found + [Finding("pod-env", code, message, overlay, None, fix) for code, message, fix in faults]


class _Container:
    """It belongs to the services whose annotated objects it reads whole, through `envFrom`.

    Reading one key does not make it theirs: a database takes its password from the API's Secret.
    """

    def __init__(self, workload: Object, spec: Object, sources: Sources) -> None:
        self._title = f"The container `{spec.get('name')}` of {title_of(workload)}"
        self.image = image_of(spec).rpartition("/")[2]
        self._namespace = namespace_of(workload)
        self._sources = sources
        self._whole = list(env_from_reads(spec))
        self._variables = {str(entry.get("name")): key_read(entry) for entry in mappings(spec, "env")}
        reads = [*self._whole, *filter(None, self._variables.values())]
        self._held = {read: sources.find(read, self._namespace) for read in reads}
        # What it also reads by the right name is not what it meant: a Secret and a ConfigMap often share one.
        self._meant = {
            read: near
            for read, source in self._held.items()
            if not source
            for near in reversed(sources.near_misses(read, self._namespace))
            if near not in self._held.values()
        }
        objects = (self._held[read] or self._meant.get(read) for read in self._whole)
        self.services = {source.service for source in objects if source and source.service}

    def faults(self, file: EnvFile) -> Iterator[_Fault]:
        missing = [entry for entry in file.entries.values() if not self.receives(entry)]
        if not missing:
            return
        message = f"{self._title} has no source for {_keys(missing)} of {file.shown_as}."
        if self._meant:
            read, near = next(iter(self._meant.items()))
            message += (
                f" It reads the {read.kind} `{read.name}`, which the overlay does not hold in the namespace "
                f"`{self._namespace}`; it does hold {near.title}."
            )
            fix = f"Make the reference and {near.title} agree in kind, namespace and name."
            yield "dangling-reference", message, fix
            return
        fix = "Add an `env` entry for each, or an `envFrom` of an object that holds it."
        if any(not entry.from_manifests for entry in missing):
            fix += f" Seal fills the objects annotated `{FILL_FROM}: {file.owner}`, as their `{KEYS}` say."
        if prefixes := [f"`{read.prefix}`" for read in self._whole if read.prefix]:
            fix += f" The `envFrom` prefix {', '.join(prefixes)} renames keys."
        yield "no-source", message, fix

    def receives(self, entry: Entry, provisioned_elsewhere: bool = False) -> bool:
        """An object that the overlay lacks may supply a `k8s://` key, or any if the service is not filled."""
        may_be_elsewhere = provisioned_elsewhere or entry.from_manifests
        if entry.key in self._variables:
            read = self._variables[entry.key]
            if not read or self._supplies(read, (read.keys or ("",))[0], may_be_elsewhere=True):
                return True
        return any(
            self._supplies(read, entry.key.removeprefix(read.prefix), may_be_elsewhere)
            for read in self._whole
            if entry.key.startswith(read.prefix)
        )

    def _supplies(self, read: Read, key: str, may_be_elsewhere: bool) -> bool:
        if source := self._held[read]:
            return source.may_hold(key)
        return may_be_elsewhere and not read.optional and read not in self._meant


def _read_piecemeal(
    file: EnvFile, sources: Sources, objects: Sequence[Object], everyone: list[_Container]
) -> Iterator[_Fault]:
    """With no container of its own, a service's keys must at least each be read by something."""
    own = [source for source in sources.all if source.service == file.owner]
    reads = [
        (read, source)
        for obj in objects
        for read in pod_reads(pod_template(obj) or {})
        if (source := sources.find(read, namespace_of(obj))) in own
    ]
    if not reads and _named_elsewhere(own, objects):
        return
    taken = {key for read, source in reads if source for key in read.keys or source.keys}
    missing = [
        entry
        for entry in file.entries.values()
        if entry.key not in taken and not any(container.receives(entry) for container in everyone)
    ]
    if missing:
        message = f"No container receives {_keys(missing)} of {file.shown_as}."
        yield "no-source", message, f"Give the service's container an `envFrom` of {own[0].title}."


def _never_annotated(file: EnvFile, everyone: list[_Container]) -> Iterator[_Fault]:
    """An overlay may leave a service out. One that runs its image must get its keys somewhere."""
    if not any(container.image == file.owner and not container.services for container in everyone):
        return
    missing = [
        entry
        for entry in file.entries.values()
        if not any(container.receives(entry, provisioned_elsewhere=True) for container in everyone)
    ]
    if missing:
        message = (
            f"`{file.owner}` is deployed, and no container receives {_keys(missing)} of {file.shown_as}."
        )
        fix = f"Annotate a Secret `{FILL_FROM}: {file.owner}`, and give the container an `envFrom` of it."
        yield "no-source", message, fix


def _named_elsewhere(own: list[Source], objects: Sequence[Object]) -> bool:
    """Whether something other than a container may read them: an operator, an Ingress, an image pull."""
    templates = [(obj, pod_template(obj)) for obj in objects if obj.get("kind") != "Service"]
    text = json.dumps([t["spec"].get("imagePullSecrets") if t else obj.get("spec") for obj, t in templates])
    return any(json.dumps(source.name) in text for source in own)


def _misplaced_annotations(objects: Sequence[Object], sources: Sources) -> Iterator[_Fault]:
    # `commonAnnotations` puts it on every object, which does no harm as long as one of them can be filled.
    supplied = {source.service for source in sources.all}
    for obj in objects:
        service = annotation(obj, FILL_FROM)
        if service is not None and not holds_data(obj) and service not in supplied:
            message = f"{title_of(obj)} has `{FILL_FROM}: {service}`, and Seal fills no object of that kind."
            yield "fill-wrong-kind", message, "Move the annotation to the Secret or ConfigMap that it reads."


def _keys(entries: list[Entry]) -> str:
    return ", ".join(entry.key for entry in entries)
