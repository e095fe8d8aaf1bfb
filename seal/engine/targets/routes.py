"""Where a session's addresses lead: its port-forwards and its Services."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import SplitResult, urlsplit

from seal.common.errors import SealError
from seal.engine.cluster.kubectl import Pod
from seal.engine.manifests.objects import Object, mapping, mappings
from seal.engine.tilt.intruders import selects
from seal.engine.tilt.layout import localhost_port
from seal.engine.tilt.state import Resource, State

_SERVICE_HOST = re.compile(r"([a-z0-9-]+)(?:\.([a-z0-9-]+)(?:\.svc(?:\..+)?)?)?")


@dataclass(frozen=True, slots=True)
class Route:
    """A port of a pod that something leads to."""

    resource: str
    pod: Pod
    port: int

    @property
    def address(self) -> str:
        return f"{self.pod.address}:{self.port}"


@dataclass(frozen=True, slots=True)
class Address:
    parts: SplitResult
    host: str
    port: int

    @staticmethod
    def of(url: str) -> "Address":
        try:
            parts = urlsplit(url if "//" in url else f"//{url}")
            return Address(
                parts, parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)
            )
        except ValueError as error:
            fix = "Write `base_url` in `register_outcome_runner()` like http://localhost:8080."
            raise SealError("config", f"`{url}` is no address: {error}.", fix) from None

    @property
    def is_local(self) -> bool:
        return localhost_port(self.parts.geturl()) is not None

    def service(self, namespace: str) -> tuple[str, str] | None:
        """The name and namespace of the Service that a pod in `namespace` could take it for."""
        match = None if self.is_local else _SERVICE_HOST.fullmatch(self.host)
        return (match[1], match[2] or namespace) if match else None

    def at(self, host: str, port: int) -> str:
        credentials, at, _ = self.parts.netloc.rpartition("@")
        url = self.parts._replace(netloc=f"{credentials}{at}{host}:{port}").geturl()
        return url.removeprefix("//")


def port_forwards(state: State) -> dict[int, Route]:
    """By local port, as the Tiltfile asks for them, whether or not Tilt could take that port on this machine."""
    routes = {}
    for resource in state.resources.values():
        pods = [pod for pod in serving_pods(resource) if pod.name in resource.forwards_to]
        for local, given in forwarded_ports(resource).items() if pods else ():
            # Tilt takes the newest pod, which in a release of several workloads is a matter of luck.
            pod = max(pods, key=lambda pod: ((given or local) in _declared(pod), pod.created, pod.name))
            # With no container port given, Tilt takes the first that the pod declares.
            port = given or (local if local in _declared(pod) else [*_declared(pod), local][0])
            routes[local] = Route(resource.name, pod, port)
    return routes


def forwarded_ports(resource: Resource) -> dict[int, int]:
    forwards = mappings(mapping(resource.apply, "portForwardTemplateSpec"), "forwards")
    return {each["localPort"]: each.get("containerPort", 0) for each in forwards if each.get("localPort")}


def behind_service(state: State, service: Object, port: int | None = None) -> Iterator[Route]:
    """Each of the session's pods that `service` leads to, at `port` or at each of its TCP ports."""
    entries = [
        each for each in mappings(mapping(service, "spec"), "ports") if each.get("protocol", "TCP") == "TCP"
    ]
    wanted = [each.get("targetPort") or each["port"] for each in entries if port in (None, each["port"])]
    for resource in state.resources.values():
        for pod in (pod for pod in serving_pods(resource) if selects(service, pod)):
            named = {name: number for container in pod.containers for name, number in container.ports}
            numbers = (named.get(target) if isinstance(target, str) else target for target in wanted)
            yield from (Route(resource.name, pod, number) for number in numbers if number)


def every_route(state: State) -> list[Route]:
    services = (service for resource in state.resources.values() for service in resource.services)
    return [
        *port_forwards(state).values(),
        *(r for service in services for r in behind_service(state, service)),
    ]


def serving_pods(resource: Resource) -> list[Pod]:
    return [] if resource.disabled else [pod for pod in resource.split_pods()[0] if pod.phase == "Running"]


def _declared(pod: Pod) -> list[int]:
    return [port for container in pod.containers for _, port in container.ports]
