"""Carrying out an obstacle's remedy."""

import time
from collections.abc import Iterable

from seal.engine.cluster.hand_edits import undo
from seal.engine.cluster.kubectl import Pod
from seal.engine.cluster.live import uid_of
from seal.engine.cluster.workloads import GRACE_SECONDS, is_slow_to_end, keeps_data
from seal.engine.tilt.compose import docker
from seal.engine.tilt.observing import UNDONE
from seal.engine.tilt.remedies import Obstacle, Remedy
from seal.engine.tilt.session import Session
from seal.engine.tilt.state import State
from seal.engine.tilt.triggers import CONFIG_CHANGED, enable_resource, mark_images_changed


def mend(session: Session, state: State, obstacle: Obstacle) -> None:
    resource, deploys = state.resources[obstacle.resource], True
    match obstacle.remedy:
        case Remedy.ENABLE:
            enable_resource(session, resource.name)
        case Remedy.REBUILD:
            mark_images_changed(session, state, resource)
        case Remedy.REDEPLOY:
            for drift in resource.drifts:
                if drift.by_hand:
                    undo(session.cluster_api, drift.live, drift.by_hand, knows_values=not resource.by_command)
                    # The server notes no time for a removed key, and pods may have read it.
                    session.remember(state, f"{UNDONE}{uid_of(drift.live)}", str(int(time.time())))
        case Remedy.RESTART_CONTAINERS:
            docker("restart", "-t", str(GRACE_SECONDS), *(container.name for container in obstacle.pods))
            deploys = False
        case Remedy.REPLACE_PODS if resource.compose:
            docker("rm", "--force", *(container.name for container in obstacle.pods))
        case Remedy.REPLACE_PODS:
            for pod in obstacle.pods:
                _remove(session, pod)
            # Nothing else makes a bare Pod, or a finished Job's, a second time.
            deploys = any(not pod.owners or pod.owners[0]["kind"] == "Job" for pod in obstacle.pods)
    if deploys:
        session.api.trigger(resource.name, CONFIG_CHANGED)


def hurry(session: Session, pods: Iterable[Pod]) -> None:
    """Cut short the wait for old pods to end."""
    for pod in filter(is_slow_to_end, pods):
        session.cluster_api.delete(pod.live, grace_seconds=GRACE_SECONDS)


def _remove(session: Session, pod: Pod) -> None:
    if pod.owners and pod.owners[0]["kind"] == "Job":
        session.cluster_api.delete(pod.owners[0])
    grace = None if keeps_data(pod.live["spec"]) else GRACE_SECONDS
    session.cluster_api.delete(pod.live, grace_seconds=grace)
