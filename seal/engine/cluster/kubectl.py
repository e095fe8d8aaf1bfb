"""kubectl, held to one cluster whatever the user's current context becomes."""

import contextlib
import json
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from seal.common import process
from seal.common.errors import SealError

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
    namespace: str = "default"
    """That of an object that names none."""

    def flags(self) -> list[str]:
        flags = {"--kubeconfig": self.kubeconfig, "--context": self.context}
        return [f"{flag}={value}" for flag, value in flags.items() if value]

    def command(self, *arguments: str) -> list[str]:
        return ["kubectl", *self.flags(), *arguments]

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

    def reached(self) -> "Cluster":
        """This cluster with all that its kubeconfig says of it, once it has answered."""
        self.require_reachable()
        context = self._context()
        local = bool(LOCAL_CLUSTER.match(context["context"]["cluster"]))
        return Cluster(
            context["name"], self.kubeconfig, local, context["context"].get("namespace") or "default"
        )

    @contextlib.contextmanager
    def as_if_in(self, namespace: str | None) -> Iterator[dict[str, str]]:
        """The variables that give the context that namespace, for a program that has no flag for one."""
        if namespace is None:
            yield {}
            return
        context = self._context()
        context["context"]["namespace"] = namespace
        with tempfile.NamedTemporaryFile("w", prefix="seal-") as first:
            json.dump({"apiVersion": "v1", "kind": "Config", "contexts": [context]}, first)
            first.flush()
            # Of several kubeconfigs, the first that names a context defines it.
            usual = os.environ.get("KUBECONFIG") or os.path.expanduser("~/.kube/config")
            yield {"KUBECONFIG": os.pathsep.join([first.name, usual])}

    def _context(self) -> dict[str, Any]:
        return dict(json.loads(self.output("config", "view", "--minify", "--output=json"))["contexts"][0])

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
    started: float = 0
    ports: tuple[tuple[str, int], ...] = ()
    """The name and number of each TCP port that it declares."""
    probed_port: int | None = None
    """The port that its readiness probe asks: 0 if the probe is a command, None if there is no probe."""
    lacks: str = ""
    """The kubelet's words for a Secret, ConfigMap or key that it reads and that is not there."""


@dataclass(frozen=True, slots=True)
class Pod:
    """Times are by the cluster's clock, rounded down to a second."""

    name: str
    namespace: str
    created: float
    phase: str
    status: str
    deleting: bool
    current: bool
    """Whether it was made from what was last applied."""
    containers: tuple[Container, ...]
    errors: tuple[str, ...]
    ready_since: float = 0
    first_steps: tuple[Container, ...] = ()
    """Its init containers."""
    address: str = ""
    keeps_running: bool = True
    """False for one that is meant to end, as a Job's is."""
    owner: str = ""
    """The title of the object that made it, such as `Job shop/migrate`."""
    outdated_by: str | None = None
    """A Secret or ConfigMap that it reads, and that has changed since it started."""
    live: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)
    """The API server's object. It can hold secrets."""
    owners: tuple[dict[str, Any], ...] = field(default=(), compare=False, repr=False)

    @property
    def ended(self) -> bool:
        return self.phase in ("Succeeded", "Failed")

    @property
    def ready(self) -> bool:
        return bool(self.containers) and all(container.ready for container in self.containers)

    @property
    def restarts(self) -> int:
        return sum(container.restarts for container in (*self.first_steps, *self.containers))

    @property
    def started(self) -> float:
        """When one of its containers last started."""
        return max((container.started for container in (*self.first_steps, *self.containers)), default=0)

    @property
    def flag(self) -> str:
        return f"--namespace={self.namespace}"


def moment(text: str | None) -> float:
    """A time as Kubernetes, Tilt and Docker write it."""
    return max(0, datetime.fromisoformat(text).timestamp()) if text else 0
