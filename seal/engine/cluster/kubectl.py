"""kubectl, held to one cluster whatever the user's current context becomes."""

import json
import re
import subprocess
from dataclasses import dataclass
from typing import Any

from seal.engine import process
from seal.engine.errors import SealError

# Tilt deploys unasked to a cluster whose name in the kubeconfig starts like a local one's.
LOCAL_CLUSTER = re.compile(
    "minikube|docker-desktop|docker-for-desktop-cluster|kind$|kind-|microk8s-cluster|api-crc-testing"
    "|krucible-|k3d-|rancher-desktop|colima|orbstack"
)


@dataclass(frozen=True, slots=True)
class Cluster:
    context: str | None = None
    kubeconfig: str | None = None
    local: bool = False
    """Whether it is one person's development cluster, such as kind, and so shared with no one."""

    def command(self, *arguments: str) -> list[str]:
        flags = {"--kubeconfig": self.kubeconfig, "--context": self.context}
        return ["kubectl", *(f"{flag}={value}" for flag, value in flags.items() if value), *arguments]

    def ask(self, *arguments: str, timeout: float = 60) -> subprocess.CompletedProcess[bytes]:
        return process.run(self.command(*arguments), timeout=timeout)

    def output(self, *arguments: str, timeout: float = 60) -> bytes:
        done = self.ask(*arguments, timeout=timeout)
        if done.returncode:
            message = f"`kubectl {arguments[0]}` failed: {process.complaint(done)}"
            raise SealError("environment", message, "Check that the cluster is up; `seal doctor` tests it.")
        return done.stdout

    def items(self, *arguments: str) -> list[dict[str, Any]]:
        """The objects that `kubectl get` lists, or none if the cluster will not say."""
        listed = self.ask("get", *arguments, "--output=json").stdout
        return list(json.loads(listed)["items"]) if listed else []

    def require_reachable(self) -> None:
        done = self.ask("get", "--raw=/version", "--request-timeout=10s")
        if done.returncode:
            reason = process.complaint(done).rpartition("\n")[2]
            fix = "Start the cluster, or choose another with `kubectl config use-context`."
            raise SealError("environment", f"The Kubernetes cluster cannot be reached: {reason}", fix)


@dataclass(frozen=True, slots=True)
class Container:
    name: str
    id: str
    image: str
    ready: bool
    restarts: int
    trouble: str | None
    """Why it is not running, such as `CrashLoopBackOff`."""


@dataclass(frozen=True, slots=True)
class Pod:
    name: str
    namespace: str
    created: float
    phase: str
    status: str
    deleting: bool
    owned: bool
    template: str
    """Tilt's hash of the pod template that it was made from."""
    containers: tuple[Container, ...]
    errors: tuple[str, ...]
    ready_since: float = 0
    """By the cluster's clock, rounded down to a second."""

    @property
    def ended(self) -> bool:
        return self.phase in ("Succeeded", "Failed")

    @property
    def ready(self) -> bool:
        return bool(self.containers) and all(container.ready for container in self.containers)

    @property
    def restarts(self) -> int:
        return sum(container.restarts for container in self.containers)

    @property
    def flag(self) -> str:
        return f"--namespace={self.namespace}"
