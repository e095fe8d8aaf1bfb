"""The objects that run pods, and what their containers read from Secrets and ConfigMaps."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from seal.engine.manifests.objects import Object, group_of, mapping, mappings

_TEMPLATE_PATHS = {"CronJob": ("spec", "jobTemplate", "spec", "template")}


@dataclass(frozen=True, slots=True)
class Read:
    """A use of a Secret or ConfigMap. `keys` is None for all of them."""

    kind: str
    name: str
    keys: tuple[str, ...] | None
    optional: bool
    prefix: str = ""


def pod_template(obj: Object) -> Object | None:
    """The mapping that holds a workload's pod `metadata` and `spec`. A bare Pod is its own.

    A custom resource counts when it has a pod template in the usual place, as an Argo Rollout does.
    """
    kind = str(obj.get("kind"))
    is_pod = kind == "Pod" and not group_of(obj)
    template = obj if is_pod else mapping(obj, *_TEMPLATE_PATHS.get(kind, ("spec", "template")))
    return template if mappings(mapping(template, "spec"), "containers") else None


def containers(template: Object) -> list[Object]:
    """Every container of a pod, the init containers first."""
    spec = mapping(template, "spec")
    return mappings(spec, "initContainers") + mappings(spec, "containers")


def image_of(container: Object) -> str:
    """Without its tag or digest."""
    return re.sub(r"(:[^/@]*)?(@.*)?$", "", str(container.get("image") or ""), count=1)


def env_from_reads(container: Object) -> Iterator[Read]:
    for source in mappings(container, "envFrom"):
        for kind, field in (("Secret", "secretRef"), ("ConfigMap", "configMapRef")):
            if ref := mapping(source, field):
                yield _read(kind, ref, None, str(source.get("prefix") or ""))


def key_read(variable: Object) -> Read | None:
    """What one entry of a container's `env` reads."""
    for kind, field in (("Secret", "secretKeyRef"), ("ConfigMap", "configMapKeyRef")):
        if ref := mapping(variable, "valueFrom", field):
            return _read(kind, ref, (str(ref.get("key")),))
    return None


def pod_reads(template: Object) -> Iterator[Read]:
    """All that a pod reads: through `envFrom`, `env` and volumes."""
    for container in containers(template):
        yield from env_from_reads(container)
        yield from filter(None, map(key_read, mappings(container, "env")))
    for volume in mappings(mapping(template, "spec"), "volumes"):
        for source in (volume, *mappings(mapping(volume, "projected"), "sources")):
            for kind, field in (("Secret", "secret"), ("ConfigMap", "configMap")):
                if ref := mapping(source, field):
                    yield _read(
                        kind, ref, tuple(str(item.get("key")) for item in mappings(ref, "items")) or None
                    )


def _read(kind: str, ref: Object, keys: tuple[str, ...] | None, prefix: str = "") -> Read:
    name = str(ref.get("name") or ref.get("secretName") or "")
    return Read(kind, name, keys, ref.get("optional") is True, prefix)
