"""Reaching an address inside the cluster from this machine."""

import contextlib
import re
import subprocess
from collections.abc import Iterator
from urllib.parse import urlsplit

from seal.engine import process
from seal.engine.cluster.kubectl import Cluster
from seal.engine.errors import SealError

_SERVICE_HOST = re.compile(r"([a-z0-9-]+)(?:\.([a-z0-9-]+)(?:\.svc(?:\..+)?)?)?")


@contextlib.contextmanager
def forwarded(cluster: Cluster, url: str, namespace: str | None) -> Iterator[str]:
    """`url` through a port-forward if it names a Service, as a pod in `namespace` would read it; else as is."""
    parts = urlsplit(url)
    host = _SERVICE_HOST.fullmatch(parts.hostname or "")
    where = [f"--namespace={name}" for name in [host[2] or namespace] if name] if host else []
    if not host or cluster.ask("get", f"service/{host[1]}", *where).returncode:
        yield url
        return
    port = parts.port or (443 if parts.scheme == "https" else 80)
    command = cluster.command("port-forward", *where, "--address=127.0.0.1", f"service/{host[1]}", f":{port}")
    pipe = subprocess.PIPE
    with process.contained(
        command, stdin=subprocess.DEVNULL, stdout=pipe, stderr=subprocess.STDOUT
    ) as kubectl:
        assert kubectl.stdout
        first = kubectl.stdout.readline().decode(errors="replace")
        local = re.search(r"Forwarding from (127\.0\.0\.1:\d+)", first)
        if not local:
            fix = "Check `base_url` in `register_outcome_runner()`, and that the Service has a ready pod."
            raise SealError("environment", f"{url} cannot be forwarded to this machine: {first.strip()}", fix)
        # kubectl prints a line for each connection, and would stop once the pipe was full.
        with process.contained(["cat"], stdin=kubectl.stdout, stdout=subprocess.DEVNULL):
            credentials, at, _ = parts.netloc.rpartition("@")
            yield parts._replace(netloc=f"{credentials}{at}{local[1]}").geturl()
