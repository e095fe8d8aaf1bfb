"""The `kubectl exec` in which a runner's pod takes a job."""

import contextlib
import subprocess
from collections.abc import Mapping
from pathlib import Path

from seal.common import process
from seal.engine.cluster.kubectl import Cluster, Pod
from seal.engine.runners.pod.manifest import BUSYBOX, CONTAINER

TUNNEL_PORT = 18088


class Connection:
    """An exec in the pod that waits for its job. Opened early, it connects while Seal does other work."""

    def __init__(self, cluster: Cluster, pod: Pod) -> None:
        self.cluster, self.pod = cluster, pod
        script = Path(__file__).with_name("supervise.sh").read_text()
        where = (pod.name, pod.flag, f"--container={CONTAINER}")
        command = cluster.command("exec", "--stdin", "--quiet", *where, "--", *BUSYBOX, "sh", "-c", script)
        self._stack = contextlib.ExitStack()
        pipe = subprocess.PIPE
        self.kubectl = self._stack.enter_context(
            process.contained(command, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0)
        )

    def leads_to(self, pod: Pod) -> bool:
        """Tilt and the cluster describe one pod differently, so only its name and its containers count."""
        ours, theirs = ((p.name, [container.id for container in p.containers]) for p in (self.pod, pod))
        return ours == theirs and self.kubectl.poll() is None

    def send(self, data: bytes) -> None:
        assert self.kubectl.stdin
        # If kubectl has gone, its complaint is read with the rest of its output.
        with contextlib.suppress(BrokenPipeError):
            rest = memoryview(data)
            while rest:
                rest = rest[self.kubectl.stdin.write(rest) :]

    def carry(self, ports: Mapping[int, int]) -> None:
        """Until this closes, lead each of the pod's `ports` to its port on this machine."""
        from seal.engine.runners.pod.tunnel import tunnelled

        self._stack.enter_context(tunnelled(self.cluster, self.pod, TUNNEL_PORT, ports))

    def close(self) -> None:
        """The pod takes the end of its input as the order to end the runner."""
        self._stack.close()
