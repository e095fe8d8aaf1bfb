"""The readiness rule: "ready" must mean that every long-running container answered a probe."""

from collections.abc import Sequence

from seal.common.errors import Finding
from seal.engine.manifests.objects import Object, mapping, mappings, title_of
from seal.engine.manifests.workloads import pod_template

_LONG_RUNNING = ("Deployment", "StatefulSet", "DaemonSet")
_HANDLERS = ("httpGet", "tcpSocket", "exec", "grpc")


def findings(objects: Sequence[Object], overlay: str) -> list[Finding]:
    """`overlay` is the directory that `objects` were built from."""
    found = []
    for obj in objects:
        if obj.get("kind") not in _LONG_RUNNING:
            continue
        spec = mapping(pod_template(obj), "spec")
        sidecars = [
            each for each in mappings(spec, "initContainers") if each.get("restartPolicy") == "Always"
        ]
        for container in sidecars + mappings(spec, "containers"):
            if not any(mapping(container, "readinessProbe", handler) for handler in _HANDLERS):
                what = "sidecar" if container in sidecars else "container"
                message = f"The {what} `{container.get('name')}` of {title_of(obj)} has no readinessProbe."
                fix = "Add a `readinessProbe` (httpGet, tcpSocket, exec or grpc) that passes once it serves."
                found.append(Finding("readiness", "no-readiness-probe", message, overlay, None, fix))
    return found
