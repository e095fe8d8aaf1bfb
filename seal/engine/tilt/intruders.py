"""What is in a session's part of the cluster and is not the session's: leftovers, strangers and other sessions."""

import contextlib
import ssl
from collections.abc import Container, Iterable
from dataclasses import dataclass

from seal.common.errors import SealError
from seal.engine.cluster.kubectl import Pod
from seal.engine.cluster.leftovers import (
    RESOURCE_LABEL,
    find_leftovers,
    is_tilts,
    label,
    leftovers_error,
    marked_objects,
    short_digest,
)
from seal.engine.cluster.live import uid_of
from seal.engine.cluster.workloads import is_idle, is_workload
from seal.engine.manifests.objects import Object, mapping, namespace_of, placed, title_of
from seal.engine.tilt.api import Api, SessionEnded, addresses
from seal.engine.tilt.declarations import OWN_PREFIX
from seal.engine.tilt.observing import SERVING_KINDS
from seal.engine.tilt.session import Session
from seal.engine.tilt.state import Resource, State, objects_in

_ANSWER_SECONDS = 2


@dataclass(frozen=True, slots=True)
class Rival:
    """Another Tilt on this machine."""

    tiltfile: str
    port: int

    def error(self, title: str) -> SealError:
        message = f"The Tilt session of {self.tiltfile} (port {self.port}) deploys {title} too."
        return SealError(
            "environment", message, "End that session, or give each checkout a namespace of its own."
        )


def rivals(own_port: int | None) -> dict[str, Rival]:
    """Who else has each Kubernetes object or Compose container deployed now, by its id."""
    held: dict[str, Rival] = {}
    for address in addresses():
        if address.port == own_port:
            continue
        with contextlib.suppress(SessionEnded, ssl.SSLError, ValueError):
            with contextlib.closing(Api(address, _ANSWER_SECONDS)) as api:
                tiltfile = mapping(api.get("sessions", "Tiltfile"), "spec").get("tiltfilePath", "")
                applied = (item["status"].get("resultYAML", "") for item in api.list("kubernetesapplys"))
                ids = [uid_of(obj) for text in applied for obj in objects_in(text)]
                ids += [item["status"].get("containerID") for item in api.list("dockercomposeservices")]
            held |= dict.fromkeys(filter(None, ids), Rival(tiltfile, address.port))
    return held


def refuse_sharing(held: dict[str, Rival], built: Iterable[Object], found: Iterable[Object]) -> None:
    """Raise if another session holds one of `found`, beside the objects that this one `built` images for.

    Two sessions may share what lies in a namespace apart, such as an ingress controller.
    """
    own = {namespace_of(obj) for obj in built if is_workload(obj)}
    for obj in found:
        namespace = obj["metadata"].get("namespace")
        if namespace and (namespace in own or not own) and (rival := held.get(uid_of(obj))):
            raise rival.error(title_of(obj))


def refuse_rivals(held: dict[str, Rival], state: State) -> None:
    resources = [r for r in state.resources.values() if held and not r.disabled]
    for container in (container for resource in resources for container in resource.containers):
        if rival := held.get(container.live["Id"]):
            raise rival.error(f"the container {container.name}")
    if state.live:
        built = (
            obj
            for r in resources
            if r.image_targets and not r.name.startswith(OWN_PREFIX)
            for obj in r.deployed
        )
        refuse_sharing(
            held, built, filter(None, (state.live.find(obj) for r in resources for obj in r.deployed))
        )
        # What they share, they must deploy alike.
        refuse_sharing(held, (), (drift.live for r in resources for drift in r.drifts if drift.live))


def find_intruder(
    session: Session, state: State, candidates: Iterable[Object] | None = None
) -> SealError | None:
    """The error for something that could answer a test in the application's place.

    `candidates` are where to look for leftovers; by default, the objects that `state` has read anyway.
    """
    if state.live is None and candidates is None:
        return None
    coming = [r for r in state.resources.values() if _is_coming(r)] if candidates is None else []
    later = {short_digest(resource.name) for resource in coming}
    if candidates is None and state.live:
        candidates = (
            obj for obj in state.live.all(*SERVING_KINDS) if label(obj, RESOURCE_LABEL) not in later
        )
    deployed = [
        obj for resource in state.resources.values() if not resource.disabled for obj in resource.deployed
    ]
    deployed += [
        placed(obj, session.cluster.namespace) for r in coming for obj in objects_in(r.apply.get("yaml", ""))
    ]
    if leftovers := find_leftovers(session.marks, candidates or (), deployed):
        return leftovers_error(leftovers, session.marks, session.cluster.context)
    return _find_stranger(state)


def refuse_leftovers(session: Session, state: State) -> None:
    """Look for leftovers of every kind. On a shared cluster, other namespaces are other people's."""
    if session.known_cluster:
        namespaces = None if session.cluster.local else state.live.namespaces if state.live else []
        if intruder := find_intruder(
            session, state, marked_objects(session.cluster_api, session.marks, namespaces)
        ):
            raise intruder


def mark_deployed(session: Session, state: State, held: Container[str]) -> None:
    """Label what was applied, so that a later session knows what this one left, unless others have `held` it."""
    for resource in state.resources.values():
        if state.live is None or resource.name.startswith(OWN_PREFIX):
            continue
        own = {RESOURCE_LABEL: short_digest(resource.name)} if resource.by_command else {}
        for obj in filter(None, map(state.live.find, resource.deployed)):
            marked = session.marks.is_mine(obj) and all(label(obj, name) == own[name] for name in own)
            if not marked and uid_of(obj) not in held:
                state.live.api.patch(obj, {"metadata": {"labels": session.marks.labels() | own}})


def _is_coming(resource: Resource) -> bool:
    """Whether Tilt will deploy it unasked, as it does what waits for a reset."""
    return resource.starts_itself and not resource.disabled and not resource.deployed


def _find_stranger(state: State) -> SealError | None:
    """A pod that one of the session's Services leads to, and that is not the session's."""
    own = {(pod.namespace, pod.name) for resource in state.resources.values() for pod in resource.pods}
    serving = [pod for pod in state.pods if pod.ready and pod.keeps_running and not pod.deleting]
    for service in (service for resource in state.resources.values() for service in resource.services):
        reached = [
            pod for pod in serving if selects(service, pod) and not any(map(is_idle, (pod.live, *pod.owners)))
        ]
        strangers = [pod for pod in reached if (pod.namespace, pod.name) not in own]
        # A Service may be meant for pods that Tilt knows nothing of, if it leads to none of the session's.
        deployed_by_tilt = (is_tilts(pod.live) for pod in strangers)
        if strangers and (len(strangers) < len(reached) or any(deployed_by_tilt)):
            maker = (strangers[0].live, *strangers[0].owners)[-1]
            message = (
                f"{title_of(service)} also leads to {title_of(maker)}, which this session did not deploy."
            )
            name = f"{maker['kind'].lower()}/{maker['metadata']['name']}"
            return SealError("environment", message, f"Delete it: kubectl delete {name} {strangers[0].flag}")
    return None


def selects(service: Object, pod: Pod) -> bool:
    selector = mapping(service, "spec", "selector")
    labels = mapping(pod.live, "metadata", "labels")
    return bool(selector) and namespace_of(service) == pod.namespace and selector.items() <= labels.items()
