"""Whether an application answers yet. Without a readiness probe, a pod counts as ready before it does."""

import contextlib
import http.client
import socket
import ssl
import time
from collections.abc import Callable
from dataclasses import dataclass

from seal.common.text import printable
from seal.engine.cluster.api import USUAL_KINDS
from seal.engine.cluster.inside import listening_ports
from seal.engine.cluster.kubectl import Pod
from seal.engine.cluster.leftovers import short_digest
from seal.engine.cluster.logs import ending_of
from seal.engine.cluster.tracebacks import find_tracebacks
from seal.engine.manifests.objects import mapping, mappings
from seal.engine.targets.routes import (
    Address,
    Route,
    behind_service,
    every_route,
    forwarded_ports,
    port_forwards,
)
from seal.engine.tilt.session import DEFAULT_READINESS_SECONDS, Session
from seal.engine.tilt.state import State

# What is up, by its own probe or its own list of ports, has little left to do before it answers.
_UP_SECONDS = 5
_UNDECLARED_PORT_SECONDS = 15
_UNPROBED_SECONDS = 30
_UNPROBED_SERVER_SECONDS = 60
_CRASHED_SECONDS = 20
_LOG_LINES = 300
_IF_SLOW = "If it is only slow, give it a readiness probe."
_FIX = "Correct `base_url` in `register_outcome_runner()`"


@dataclass(frozen=True, slots=True)
class Silence:
    what: str
    """What a run waits for."""
    patience: float
    cause: str = ""
    fix: str = ""


class Listening:
    """`reach` gives a port of this machine that leads to a route. What has answered once is not asked again."""

    def __init__(self, session: Session, state: State, reach: Callable[[Route], int]) -> None:
        self._session, self._state, self._reach = session, state, reach

    def of_servers(self) -> Silence | None:
        """Something with no probe that listens on none of its ports. Only a silence with a cause is a fault."""
        return self._of_new_pods() or self._of_serve_commands()

    def _of_serve_commands(self) -> Silence | None:
        for resource in self._state.resources.values():
            server, name, ports = resource.server, resource.name, resource.local_ports
            if not (server and server.started and ports) or server.probed or any(map(_accepts, ports)):
                continue
            age, what = time.time() - server.started, f"{name} to listen on port {ports[0]}"
            if age < min(self._longest_start, _CRASHED_SECONDS):
                return Silence(what, _CRASHED_SECONDS + _UP_SECONDS)
            if find_tracebacks(printable(log := self._session.last_lines(name, _LOG_LINES))):
                cause = f"{name} has crashed: nothing listens on port {ports[0]}.{_indented_ending(log)}"
                return Silence(what, 0, cause, f"Fix {name}. {_IF_SLOW}")
            if age < min(self._longest_start, _UNPROBED_SECONDS):
                return Silence(what, _UNPROBED_SECONDS)
        return None

    def _of_new_pods(self) -> Silence | None:
        routes = every_route(self._state)
        for route in routes:
            pod = route.pod
            unprobed = all(container.probed_port is None for container in pod.containers)
            if (
                unprobed
                and time.time() < pod.started + _UNPROBED_SECONDS
                and not self._knows(pod.name, _life(pod))
            ):
                ports = listening_ports(self._session.cluster, pod)
                if ports is not None and ports.isdisjoint(other.port for other in routes if other.pod == pod):
                    what = f"{route.resource} to listen on port {route.port}"
                    return Silence(what, self._patience(pod, min(self._longest_start, _UNPROBED_SECONDS))[0])
                self._note(pod.name, _life(pod))
                for port in {other.port for other in routes if other.pod == pod} & (ports or set()):
                    self._note(f"{pod.name}.{port}", _life(pod))
        return None

    def of_address(self, address: Address, namespace: str) -> Silence | None:
        """`namespace` is that of the runners' pods."""
        if address.is_local:
            route = port_forwards(self._state).get(address.port)
            return self._of_route(address, route) if route else self._of_this_machine(address)
        named = address.service(namespace) if self._state.live else None
        return self._of_service(address, *named) if named else None

    def _of_route(self, address: Address, route: Route) -> Silence | None:
        pod, key = route.pod, f"{route.pod.name}.{route.port}"
        if any(container.probed_port == route.port for container in pod.containers) or self._knows(
            key, _life(pod)
        ):
            return None
        ports = listening_ports(self._session.cluster, pod)
        if route.port in ports if ports is not None else _answers(address, self._reach(route)):
            self._note(key, _life(pod))
            return None
        declared = {port for container in pod.containers for _, port in container.ports}
        longest = self._longest_start
        if all(container.probed_port is not None for container in pod.containers):
            longest = _UP_SECONDS
        elif (ports or declared) and route.port not in declared:
            longest = min(longest, _UNDECLARED_PORT_SECONDS)
        patience, log = self._patience(pod, longest)
        instead = f" It listens on {', '.join(map(str, sorted(ports)))}." if ports else ""
        cause = f"It leads to port {route.port} of {pod.name}, where nothing listens.{instead}{log}"
        fix = f"Fix {route.resource}, or lead the address to the port that it serves. {_IF_SLOW}"
        return Silence(f"{route.resource} to answer on port {route.port}", patience, cause, fix)

    def _of_service(self, address: Address, name: str, namespace: str) -> Silence | None:
        assert self._state.live
        like = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": name, "namespace": namespace}}
        what, service = f"the Service {name}", self._state.live.find(like)
        if service is None:
            # `shop.example` may as well be a host outside the cluster.
            in_cluster = "." not in address.host or self._state.live.api.get(
                USUAL_KINDS["Namespace"].path(None, namespace)
            )
            if not (in_cluster and self._state.live.sees(like)) or _resolves(address.host):
                return None
            return Silence(
                what, 0, f"The namespace {namespace} has no Service {name}.", f"{_FIX}{self._offers()}."
            )
        spec = mapping(service, "spec")
        ports = [each["port"] for each in mappings(spec, "ports")]
        if spec.get("type") == "ExternalName" or spec.get("clusterIP") == "None" or not spec.get("selector"):
            return None
        if address.port not in ports:
            return Silence(
                what, 0, f"The Service {name} has only port {', '.join(map(str, ports))}.", f"{_FIX}."
            )
        if route := next(behind_service(self._state, service, address.port), None):
            return self._of_route(address, route)
        if any(
            spec["selector"].items() <= mapping(p.live, "metadata", "labels").items()
            for p in self._state.pods
        ):
            return None
        ours = any(
            each["metadata"] == service["metadata"] or each["metadata"]["name"] == name
            for r in self._state.resources.values()
            for each in r.services
        )
        fix = f"Make its selector match the labels of a pod, or {_FIX[0].lower()}{_FIX[1:]}."
        return Silence(what, 0, f"The Service {name} selects no running pod.", fix) if ours else None

    def _of_this_machine(self, address: Address) -> Silence | None:
        resources = self._state.resources.values()
        what = f"localhost:{address.port} to answer"
        if idle := next((r.name for r in resources if address.port in forwarded_ports(r)), None):
            fix = f"Have {idle} run, by naming it in `resource_deps` of `register_outcome_runner()`."
            return Silence(what, 0, f"It is the port-forward of {idle}, which has no running pod.", fix)
        servers = [(r.server.probed, r.server.started) for r in resources if r.server and r.server.started]
        servers += [
            (c.probed_port is not None, c.started)
            for r in resources
            for p in r.containers
            for c in p.containers
        ]
        key, life = f"localhost.{address.port}", short_digest(str(servers))
        if (servers and self._knows(key, life)) or _answers(address, address.port):
            self._note(key, life)
            return None
        slow = not all(probed for probed, _ in servers)
        patience = self._longest_start if slow else _UP_SECONDS
        known = {port for resource in resources for port in resource.local_ports}
        patience = (
            min(patience, _UNDECLARED_PORT_SECONDS) if known and address.port not in known else patience
        )
        more = f" {_IF_SLOW}" if slow else ""
        if owner := next((r.name for r in resources if address.port in r.local_ports), None):
            cause, fix = (
                f"It is the address of {owner}, which does not answer.",
                f"Read its log in Tilt.{more}",
            )
        else:
            cause = "No port-forward or server of the session has that port."
            fix = f"{_FIX}{self._offers()}.{more}"
        return Silence(what, patience if servers else 1, cause, fix)

    @property
    def _longest_start(self) -> float:
        """How long a server with no probe may take to answer. Only a team that set a timeout has said."""
        seconds = self._session.readiness_seconds
        return _UNPROBED_SERVER_SECONDS if seconds == DEFAULT_READINESS_SECONDS else seconds

    def _patience(self, pod: Pod, longest: float) -> tuple[float, str]:
        """How long to wait for a silent pod, and the end of its log. A reloader outlives its server's crash."""
        age = time.time() - max(pod.started, pod.ready_since)
        if age < min(longest, _CRASHED_SECONDS):
            return longest, ""
        asked = ("logs", pod.name, pod.flag, "--all-containers", f"--tail={_LOG_LINES}")
        log = self._session.cluster.ask(*asked).stdout.decode(errors="replace")
        crashed = bool(find_tracebacks(printable(log)))
        return 0 if crashed or age > longest else longest, _indented_ending(log)

    def _offers(self) -> str:
        resources = self._state.resources.values()
        ports = sorted({port for r in resources for port in (*r.local_ports, *forwarded_ports(r))})
        return (
            f": the session has {', '.join(f'http://localhost:{port}' for port in ports)}"
            if ports
            else ", or add a port-forward"
        )

    def _knows(self, key: str, life: str) -> bool:
        return self._state.memory.get(f"answers.{key}") == life

    def _note(self, key: str, life: str) -> None:
        if not self._knows(key, life):
            self._session.remember(self._state, f"answers.{key}", life)


def known_ports(state: State, pod: Pod) -> set[int]:
    """Those on which a pod has been seen to listen since it started."""
    prefix = f"answers.{pod.name}."
    noted = (
        key.removeprefix(prefix)
        for key, life in state.memory.items()
        if key.startswith(prefix) and life == _life(pod)
    )
    return {
        *map(int, filter(str.isdigit, noted)),
        *filter(None, (each.probed_port for each in pod.containers)),
    }


def _life(pod: Pod) -> str:
    return f"{pod.started} {pod.restarts}"


def _indented_ending(log: str) -> str:
    return "".join(f"\n  {line}" for line in ending_of(log).splitlines())


def _accepts(port: int) -> bool:
    with contextlib.suppress(OSError), socket.create_connection(("localhost", port), timeout=2):
        return True
    return False


def _resolves(host: str) -> bool:
    with contextlib.suppress(OSError):
        return "." in host and bool(socket.getaddrinfo(host, None))
    return False


def _answers(address: Address, port: int) -> bool:
    """A forward accepts every connection, so only a reply shows that a server is behind it."""
    connection = http.client.HTTPConnection("localhost", port, timeout=2)
    if address.parts.scheme == "https":
        # A development certificate is signed by nobody, and nothing is sent but this question.
        connection = http.client.HTTPSConnection(
            "localhost", port, timeout=2, context=ssl._create_unverified_context()
        )
    with contextlib.closing(connection):
        try:
            connection.connect()
            if address.parts.scheme in ("http", "https"):
                connection.request("HEAD", address.parts.path or "/")
                connection.getresponse()
        except TimeoutError:
            return True
        except OSError:
            return False
        except (http.client.HTTPException, ValueError):
            return True
    return True
