"""Whether the last test brought anything down. The API server hears of a crash a second or more late."""

from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor

from seal.engine.cluster.inside import is_running, listening_ports
from seal.engine.cluster.kubectl import Cluster, Container, Pod
from seal.engine.targets.answering import known_ports
from seal.engine.targets.routes import every_route, serving_pods
from seal.engine.tilt.state import Resource, State


def server_addresses(state: State, resources: Collection[Resource]) -> dict[str, tuple[str, str]]:
    """The pod and container behind each address at which a runner can try whether it still runs."""
    led_to = {route.pod.name: route.port for route in every_route(state)}
    found = {}
    for pod, container in _containers(resources):
        own = [container.probed_port, *(port for _, port in container.ports)]
        if port := next(filter(None, own), None) or (len(pod.containers) == 1 and led_to.get(pod.name)):
            found[f"{pod.address}:{port}"] = (pod.name, container.name)
    return found


def find_crashes(
    cluster: Cluster, state: State, resources: Collection[Resource], answered: Collection[tuple[str, str]]
) -> list[str] | None:
    """What has stopped listening, of the containers that have not `answered`. None if one does not run.

    Under a reloader the container outlives its server, and only the port shows it.
    """

    def closed(pod: Pod, container: str) -> list[str] | None:
        ports = listening_ports(cluster, pod, container)
        if ports is None:
            return [] if is_running(cluster, pod, container) else None
        return [
            f"{pod.name} stopped listening on port {port} while the tests ran."
            for port in known_ports(state, pod) - ports
        ]

    doubted = [(pod, c.name) for pod, c in _containers(resources) if (pod.name, c.name) not in answered]
    if not doubted:
        return []
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda each: closed(*each), doubted))
    return None if None in found else sorted({line for lines in found for line in lines or ()})


def _containers(resources: Collection[Resource]) -> Iterator[tuple[Pod, Container]]:
    pods = (pod for resource in resources for pod in serving_pods(resource) if pod.keeps_running)
    return ((pod, container) for pod in pods for container in pod.containers if container.ready)
