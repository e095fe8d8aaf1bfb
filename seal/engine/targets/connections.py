"""A run's connections to its runners' pods. Connecting takes as long as all else before a test."""

from seal.engine.cluster.kubectl import Pod
from seal.engine.runners.pod.connection import Connection
from seal.engine.tilt.declarations import runner_resource
from seal.engine.tilt.session import Session
from seal.engine.tilt.state import discovered_pods


class Connections:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._of_group: dict[str, Connection] = {}

    def open_ahead(self, group: str) -> None:
        """Start connecting to the pod that will probably run `group`."""
        pods = discovered_pods(self._session.api, runner_resource(group))
        if ready := [pod for pod in pods if pod.ready and not pod.deleting]:
            self.open(group, max(ready, key=lambda pod: pod.created))

    def open(self, group: str, pod: Pod) -> None:
        self._of_group[group] = self.take(group, pod)

    def take(self, group: str, pod: Pod) -> Connection:
        """The caller closes it."""
        known = self._of_group.pop(group, None)
        if known and known.leads_to(pod):
            return known
        if known:
            known.close()
        return Connection(self._session.cluster, pod)

    def close(self) -> None:
        for connection in self._of_group.values():
            connection.close()
