"""Reaching a port inside the cluster from this machine."""

import contextlib
import re
import subprocess
from collections.abc import Iterator

from seal.common import process
from seal.common.errors import SealError
from seal.engine.cluster.kubectl import Cluster

_LISTENING = re.compile(r"Forwarding from 127\.0\.0\.1:(\d+)")


@contextlib.contextmanager
def forwarded(cluster: Cluster, name: str, namespace: str, port: int) -> Iterator[int]:
    """A free port of this machine that leads to `port` of `name`, which is `pod/x` or `service/x`."""
    command = cluster.command(
        "port-forward", f"--namespace={namespace}", "--address=127.0.0.1", name, f":{port}"
    )
    pipe = subprocess.PIPE
    with process.contained(
        command, stdin=subprocess.DEVNULL, stdout=pipe, stderr=subprocess.STDOUT
    ) as kubectl:
        assert kubectl.stdout
        said = ""
        # Warnings may come first.
        for line in kubectl.stdout:
            if local := _LISTENING.search(said := line.decode(errors="replace")):
                break
        else:
            message = f"Port {port} of {name} cannot be forwarded to this machine: {said.strip()}"
            raise SealError(
                "environment", message, "Check that it has a ready pod; `seal doctor` tests your access."
            )
        # kubectl prints a line for each connection, and would stop once the pipe was full.
        with process.contained(["cat"], stdin=kubectl.stdout, stdout=subprocess.DEVNULL):
            yield int(local[1])
