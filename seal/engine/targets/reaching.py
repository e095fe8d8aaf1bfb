"""Reaching a session's application from this machine."""

import contextlib
import re
from collections.abc import Iterable

from seal.common.errors import SealError
from seal.engine.manifests.objects import mappings
from seal.engine.targets.routes import Address, Route, behind_service, port_forwards
from seal.engine.tilt.api import poll
from seal.engine.tilt.session import Session
from seal.engine.tilt.state import State

_TILT_FORWARDS_SECONDS = 5


class Reach(contextlib.ExitStack):
    """Holds the port-forwards that Seal opens itself."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._opened: dict[tuple[str, float, int], int] = {}

    def url(self, state: State, url: str, namespace: str) -> str:
        """`url` as a program on this machine must have it. `namespace` is where a pod would look for a Service."""
        address = Address.of(url)
        if address.is_local:
            port = self.local_port(state, address.port)
            return url if port == address.port else address.at(address.host, port)
        # On this machine, a Service's name could be some other host's.
        name, namespace = address.service(namespace) or ("", "")
        like = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": name, "namespace": namespace}}
        service = state.live.find(like) if name and state.live else None
        if service is None:
            return url
        route = next(behind_service(state, service, address.port), None)
        port = self.own_forward(route) if route else self._open(f"service/{name}", namespace, address.port)
        return address.at("127.0.0.1", port)

    def local_port(self, state: State, port: int) -> int:
        """The port that leads where the session means `port` to. Another checkout's session may hold that one."""
        route = port_forwards(state).get(port)
        return port if route is None or self._tilt_forwards(state, port, route) else self.own_forward(route)

    def refuse_taken_ports(self, state: State, group: str, texts: Iterable[str]) -> None:
        """Wait for each port-forward that `texts` name. Only the base URL can be given another port."""
        routes = port_forwards(state)
        named = {
            int(port) for text in texts for port in re.findall(r"(?:localhost|127\.0\.0\.1):(\d+)", text)
        }
        for port in sorted(named & routes.keys()):
            if not self._tilt_forwards(state, port, routes[port]):
                message = f"The group `{group}` uses localhost:{port}, which Tilt could not forward for this session."
                fix = "End what holds the port, give this checkout another, or have the tests use SEAL_BASE_URL."
                raise SealError("environment", message, fix)

    def own_forward(self, route: Route) -> int:
        key = (route.pod.name, route.pod.started, route.port)
        if key not in self._opened:
            self._opened[key] = self._open(f"pod/{route.pod.name}", route.pod.namespace, route.port)
        return self._opened[key]

    def forget(self) -> None:
        """kubectl ends when a pod refuses it a connection, so a forward that was tried too early is of no use."""
        self._opened.clear()
        self.close()

    def _open(self, name: str, namespace: str, port: int) -> int:
        from seal.engine.cluster.forwarding import forwarded

        return self.enter_context(forwarded(self._session.cluster, name, namespace, port))

    def _tilt_forwards(self, state: State, port: int, route: Route) -> bool:
        """Tilt takes a moment to follow a new pod."""
        current = {
            pod.name
            for pod in state.resources[route.resource].split_pods()[0]
            if pod.owner == route.pod.owner
        }
        for waited in poll(0.02):
            forwards = [
                each for each in self._session.api.list("portforwards") if each["spec"]["podName"] in current
            ]
            statuses = (status for each in forwards for status in mappings(each["status"], "forwardStatuses"))
            status = next((each for each in statuses if each["localPort"] == port), {})
            if status and not status.get("error"):
                # It is content with either of the two loopback addresses.
                return not {"127.0.0.1", "0.0.0.0"}.isdisjoint(status.get("addresses") or ())
            if "listen" in status.get("error", "") or waited > _TILT_FORWARDS_SECONDS:
                break
        return False
