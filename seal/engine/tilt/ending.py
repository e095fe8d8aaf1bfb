"""Why a `tilt ci` ended. It exits at its first failure, so the reason has to be caught as it goes by."""

import contextlib
import os
from dataclasses import replace
from types import TracebackType
from typing import Self

from seal.common.errors import SealError
from seal.engine.cluster.kubectl import Cluster
from seal.engine.tilt.api import Object
from seal.engine.tilt.catching_up import explain_obstacle
from seal.engine.tilt.obstacles import Situation
from seal.engine.tilt.remedies import Obstacle, Remedy
from seal.engine.tilt.session import Session


class Ending:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._status: Object = {}
        self._stack = contextlib.ExitStack()

    def __enter__(self) -> Self:
        self._stack.enter_context(self._session.api.watching_to_the_end("sessions", self._keep))
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._stack.close()

    def explain(self, latest: Situation | None, exit_code: int | None) -> SealError:
        """Which resource ended the session and why, as far as that was seen. Scrub its message."""
        obstacles = latest.obstacles() if latest else []
        for target in self._status.get("targets") or []:
            if error := (target["state"].get("terminated") or {}).get("error"):
                name = target["resources"][0]
                resource = latest.state.resources.get(name) if latest else None
                built = target["name"].endswith(":update")
                pods = tuple(resource.split_pods()[0]) if resource and not built else ()
                what = f"{name} {'failed' if built or all(pod.ended for pod in pods) else 'cannot start'}: {error}"
                return explain_obstacle(
                    what, Obstacle(name, what, Remedy.GIVE_UP, pods=pods), self._session, self._cluster()
                )
        cause = self._status.get("error") or f"it exited {exit_code}"
        if culprit := next((o for o in obstacles if o.pods), next(iter(obstacles), None)):
            what = f"Tilt ended ({cause}) while Seal was waiting for {culprit.what}"
            return explain_obstacle(what, culprit, self._session, self._cluster())
        message = f"Tilt ended ({cause}) before the gate had its verdict."
        return SealError("environment", message, "Read what Tilt said above.")

    def _keep(self, session: Object) -> None:
        self._status = session.get("status") or self._status

    def _cluster(self) -> Cluster | None:
        """Tilt may have removed its frozen kubeconfig, but the context's name still finds that cluster."""
        cluster = self._session.known_cluster
        return (
            replace(cluster, kubeconfig=None)
            if cluster and not os.path.exists(cluster.kubeconfig or "")
            else cluster
        )
