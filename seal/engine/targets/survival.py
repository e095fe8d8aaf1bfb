"""Whether the last test brought anything down. The API server hears of a crash a second or more late."""

from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor

from seal.engine.cluster.inside import is_running
from seal.engine.cluster.kubectl import Cluster, Container, Pod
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


def all_run(cluster: Cluster, resources: Collection[Resource], answered: Collection[tuple[str, str]]) -> bool:
    """Whether each container has `answered`, or else is found running."""
    doubted = [(pod, c.name) for pod, c in _containers(resources) if (pod.name, c.name) not in answered]
    if not doubted:
        return True
    with ThreadPoolExecutor(8) as pool:
        return all(pool.map(lambda each: is_running(cluster, *each), doubted))


def _containers(resources: Collection[Resource]) -> Iterator[tuple[Pod, Container]]:
    pods = (pod for resource in resources for pod in serving_pods(resource) if pod.keeps_running)
    return ((pod, container) for pod in pods for container in pod.containers if container.ready)
