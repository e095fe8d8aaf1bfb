"""The idle pod that a group's runner is started in, so that a round costs no pod start."""

import os
from dataclasses import dataclass
from typing import Any

BUSYBOX = ("/seal/start", "--library-path", "/seal/lib", "/seal/busybox")
BUSYBOX_IMAGE = "busybox:1.37.0"
CONTAINER = "runner"
RESULTS = "/outcome-results"
WORK = "/seal/work"

# A runner's image needs no shell, so the pod brings its own. A busybox that is linked dynamically comes
# with its loader and libraries; for a static one, `start` drops the loader's arguments.
_BRING_BUSYBOX = """
cp /bin/busybox /seal/busybox
set -- /lib/ld-*.so.*
if [ -e "$1" ]; then
  mkdir -p /seal/lib && cp -L /lib/*.so* /seal/lib/ && cp -L "$1" /seal/start
else
  printf '#!/seal/busybox sh\\nshift 2; exec "$@"\\n' >/seal/start && chmod +x /seal/start
fi
"""
# `wait` reaps the processes that a round leaves to the pod's first one.
_IDLE = f"trap 'exit 0' TERM; while :; do {' '.join(BUSYBOX)} sleep 86400 & wait; done"


def runner_image(group: str) -> str:
    return f"seal-runner-{group}"


@dataclass(frozen=True, slots=True)
class PodSettings:
    """What `register_outcome_runner()` said of the runners' pods."""

    namespace: str | None
    user: int | None
    """With one the pod meets the `restricted` Pod Security Standard; without, it runs as its image says."""
    resources: dict[str, Any]
    spec: dict[str, Any]
    labels: dict[str, str]
    annotations: dict[str, str]
    volume_mounts: list[dict[str, Any]]


def runner_deployment(group: str, owner: str, settings: PodSettings) -> dict[str, Any]:
    """`owner` tells it from another project's runner for a group of the same name."""
    name = f"{runner_image(group)[:48].rstrip('-')}-{owner[:6]}"
    labels = {"seal-test.dev/runner": group[:63].rstrip("-"), "seal-test.dev/runner-of": owner}
    namespace, user = settings.namespace, settings.user
    busybox_image = os.environ.get("SEAL_BUSYBOX_IMAGE") or BUSYBOX_IMAGE
    security: dict[str, Any] = {"allowPrivilegeEscalation": False}
    if user is not None:
        security |= {
            "runAsUser": user,
            "runAsNonRoot": True,
            "capabilities": {"drop": ["ALL"]},
            "seccompProfile": {"type": "RuntimeDefault"},
        }
    mounts = [{"name": "seal", "mountPath": "/seal"}, {"name": "results", "mountPath": RESULTS}]

    def container(name: str, image: str, *command: str) -> dict[str, Any]:
        fields = {
            "command": command,
            "volumeMounts": [*mounts, *settings.volume_mounts],
            "securityContext": security,
            "resources": settings.resources,
        }
        return {"name": name, "image": image, "imagePullPolicy": "IfNotPresent", **fields}

    lists = {
        "initContainers": [container("busybox", busybox_image, "sh", "-ec", _BRING_BUSYBOX)],
        "containers": [container(CONTAINER, runner_image(group), *BUSYBOX, "sh", "-c", _IDLE)],
        "volumes": [{"name": mount["name"], "emptyDir": {}} for mount in mounts],
    }
    pod = {
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        # So that a runner that is not root can answer at localhost:80.
        "securityContext": {"sysctls": [{"name": "net.ipv4.ip_unprivileged_port_start", "value": "0"}]},
        **settings.spec,
        "terminationGracePeriodSeconds": 1,
        **{field: [*own, *settings.spec.get(field, [])] for field, own in lists.items()},
    }
    if settings.spec.get("hostNetwork"):
        pod["securityContext"] = settings.spec.get("securityContext", {})
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name, **({"namespace": namespace} if namespace else {})},
        "spec": {
            "selector": {"matchLabels": labels},
            "template": {
                "metadata": {"labels": settings.labels | labels, "annotations": settings.annotations},
                "spec": pod,
            },
        },
    }
