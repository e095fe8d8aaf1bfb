"""Where tests could reach the application, and which of those places is the likeliest."""

import re
import socket
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from seal.common.errors import SealError
from seal.engine.manifests.objects import Object, mapping, name_of
from seal.engine.manifests.workloads import image_of
from seal.engine.setup.application import servers, service_ports, tcp_ports

_FRONT = re.compile(r"web|front|\bui\b|site|gateway|proxy|nginx|client")
_SIDELINE = re.compile(
    r"grafana|prometheus|jaeger|zipkin|adminer|pgadmin|mailhog|mailpit|minio|kibana|metrics|debug|delve|grpc"
)
_WEB_PORTS = (80, 3000, 4000, 4200, 5000, 5173, 8000, 8080)
# Databases, brokers, mail and debuggers.
_NOT_HTTP = (
    *(22, 25, 1025, 1433, 2181, 2345, 3306, 4222, 5005, 5432, 5672, 5678),
    *(6379, 9042, 9092, 9229, 11211, 26257, 27017, 40000, 50051),
)


@dataclass(frozen=True, slots=True)
class Address:
    url: str
    resource: str = ""
    in_cluster: bool = True
    """Whether a runner in the cluster reaches it: a port-forward does, and a port of this machine does not."""
    port: int = 0
    """The one that the server itself listens on."""
    label: str = ""
    health_path: str | None = None
    """A path that a readiness probe asks for."""
    built: bool = False
    """Whether it runs the project's own code."""


def likeliest_first(addresses: Iterable[Address]) -> list[Address]:
    """Those that may speak HTTP, each once."""

    def rank(address: Address) -> tuple[bool, ...]:
        words = f"{address.resource} {address.label}".lower().replace("_", "-")
        web = address.port in _WEB_PORTS
        return bool(_SIDELINE.search(words)), not address.built, not _FRONT.search(words), not web

    ranked = sorted((address for address in addresses if address.port not in _NOT_HTTP), key=rank)
    return [a for index, a in enumerate(ranked) if all(a.url != earlier.url for earlier in ranked[:index])]


def forwarded(
    resource: str, local_port: int, port: int | None, objects: Sequence[Object], built: bool, label: str = ""
) -> Address:
    """A port-forward to the pod among `objects`. Without `port`, Tilt takes the same number or else the first."""
    declared = [(c, each.get("containerPort")) for _, c in servers(objects) for each in tcp_ports(c)]
    numbers = [number for _, number in declared if isinstance(number, int)]
    port = port or (local_port if local_port in numbers or not numbers else numbers[0])
    containers = [container for _, container in servers(objects)]
    return _address(f"localhost:{local_port}", resource, port, containers, built, label)


def served_here(resource: str, local_port: int, port: int, built: bool, path: str | None = None) -> Address:
    """A port that Compose publishes, or that a `serve_cmd` listens on."""
    scheme = "https" if port in (443, 8443) else "http"
    return Address(f"{scheme}://localhost:{local_port}", resource, False, port, "", path, built)


def published_ports(service: Object) -> Iterator[tuple[int, int]]:
    """Each TCP port of this machine that a Compose service takes, with the container's."""
    entries = service.get("ports")
    for entry in entries if isinstance(entries, list) else ():
        if isinstance(entry, dict):
            entry = f"{entry.get('published')}:{entry.get('target')}/{entry.get('protocol', 'tcp')}"
        if ports := re.search(r"(?:^|:)(\d{1,5}):(\d{1,5})(?:/tcp)?$", str(entry)):
            yield int(ports[1]), int(ports[2])


def ports_named(text: str) -> list[int]:
    """The ports in a server's command line, variables or links."""
    before = r"(?:localhost|127\.0\.0\.1|0\.0\.0\.0|[ =]):|\bport[= ]+|\s-p\s*|(?:http\.server|runserver)\s+"
    return [int(port) for port in re.findall(rf"(?i)(?:{before})(\d{{2,5}})\b", text) if int(port) < 65536]


def of_services(objects: Sequence[Object], images: Collection[str]) -> Iterator[Address]:
    """The address of each Service in the cluster. `images` are those that the project builds."""
    for workload, container in servers(objects):
        for service, port in service_ports(objects, workload):
            namespace = mapping(service, "metadata").get("namespace")
            host = name_of(service) + (f".{namespace}" if namespace else "")
            target = port_number(container, port.get("targetPort") or port.get("port"))
            if target and isinstance(port.get("port"), int):
                built, label = image_of(container) in images, str(port.get("name") or "")
                yield _address(f"{host}:{port['port']}", name_of(workload), target, [container], built, label)


def port_number(container: Object, port: object) -> int | None:
    """A port that may be given by its name."""
    named = (each.get("containerPort") for each in tcp_ports(container) if each.get("name") == port)
    return next((number for number in (port, *named) if isinstance(number, int)), None)


def free_port(wanted: int) -> int:
    """A port of this machine for a new port-forward: one that takes no privilege, and that nothing holds now."""
    first = wanted if wanted >= 1024 else 8000 + wanted
    for port in range(first, min(first + 100, 65536)):
        with socket.socket() as trial:
            trial.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            try:
                trial.bind(("127.0.0.1", port))
            except OSError:
                continue
        return port
    return first


def checked_url(url: str) -> str:
    """A `--base-url` as tests get it, with no slash at its end."""
    fix = "Write it as a browser shows it, such as http://localhost:8080, with no login, query or fragment."
    try:
        parts = urlsplit(url.strip())
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or re.search(r"[\s@?#]", url.strip()) or not url.strip().isprintable():
        raise SealError("usage", "--base-url is not the address of a web server.", fix)
    return parts.geturl().rstrip("/")


def is_this_machine(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    return host in ("localhost", "127.0.0.1", "::1", "0.0.0.0") or host.endswith(".localhost")


def same_server(one: str, other: str) -> bool:
    first, second = urlsplit(one), urlsplit(other)
    here = is_this_machine(one) and is_this_machine(other)
    return (here or first.hostname == second.hostname) and (first.port or 80) == (second.port or 80)


def _address(
    host: str, resource: str, port: int, containers: Sequence[Object], built: bool, label: str
) -> Address:
    probes = ((c, mapping(c, "readinessProbe", "httpGet")) for c in containers)
    probe = next((p for c, p in probes if p and port_number(c, p.get("port")) == port), {})
    names = (p.get("name") for c in containers for p in tcp_ports(c) if p.get("containerPort") == port)
    scheme = "https" if probe.get("scheme") == "HTTPS" or (not probe and port in (443, 8443)) else "http"
    # A probe that sends headers of its own may be refused without them.
    path = f"/{str(probe.get('path') or '').lstrip('/')}" if probe and not probe.get("httpHeaders") else None
    label = " ".join(str(word) for word in (label, *names) if word)
    return Address(f"{scheme}://{host}", resource, True, port, label, path, built)
