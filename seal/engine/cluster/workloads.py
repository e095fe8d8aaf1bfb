"""How far each workload has come, by the API server's account of it and of its pods."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from seal.engine.cluster.kubectl import Container, Pod, moment
from seal.engine.cluster.live import is_deleting, uid_of
from seal.engine.manifests.objects import Object, group_of, mapping, mappings, title_of
from seal.engine.manifests.workloads import containers

WORKLOAD_KINDS = {
    "apps": ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"),
    "batch": ("Job", "CronJob"),
    "": ("Pod",),
}
_REVISION = "deployment.kubernetes.io/revision"
_DEFAULT_GRACE_SECONDS = 30
# A run waits for old pods to end, and most development servers ignore SIGTERM as a container's first process.
GRACE_SECONDS = 2

Progress = Literal["ready", "starting", "working", "failed", "vanished"]


@dataclass(frozen=True, slots=True)
class Workload:
    title: str
    progress: Progress
    """A Job is `working` until it is `ready` or has `failed`; one that `vanished` left no word of which."""
    is_job: bool = False
    replicas: int = 0


def is_workload(obj: Object) -> bool:
    return obj.get("kind") in WORKLOAD_KINDS.get(group_of(obj), ())


def is_idle(obj: Object) -> bool:
    """Whether its pods are no part of the application: they come on a schedule, or when someone asks."""
    hook = str(mapping(obj, "metadata", "annotations").get("helm.sh/hook") or "")
    return (
        obj.get("kind") == "CronJob" or hook.startswith("test") or bool(mapping(obj, "spec").get("suspend"))
    )


def workload_of(live: Object, pods: Sequence[Pod]) -> Workload:
    """`pods` are those that it made."""
    kind, spec, status = live["kind"], mapping(live, "spec"), mapping(live, "status")
    if kind == "Job":
        return Workload(title_of(live), _job_progress(status, pods), is_job=True)
    if kind == "Pod":
        phase = status.get("phase")
        done = phase == "Succeeded" or any(pod.ready for pod in pods)
        return Workload(title_of(live), "failed" if phase == "Failed" else "ready" if done else "starting")
    wanted = status.get("desiredNumberScheduled", 0) if kind == "DaemonSet" else spec.get("replicas", 0)
    serving = sum(pod.current and pod.ready and not pod.deleting for pod in pods)
    ready = _is_observed(live) and serving >= wanted
    return Workload(title_of(live), "ready" if ready else "starting", replicas=wanted)


def pod_of(pod: Object, owners: Sequence[Object]) -> Pod:
    metadata, spec, status = pod["metadata"], pod["spec"], mapping(pod, "status")
    statuses = [*mappings(status, "initContainerStatuses"), *mappings(status, "containerStatuses")]
    by_name = {each["name"]: each for each in statuses}
    sidecars = [each for each in mappings(spec, "initContainers") if each.get("restartPolicy") == "Always"]
    running = [*spec["containers"], *sidecars]
    first_steps = [
        _container(each, by_name.get(each["name"], {})) for each in containers(pod) if each not in running
    ]
    own = tuple(_container(each, by_name.get(each["name"], {})) for each in running)
    blocked = next((step for step in first_steps if not step.ready), None)
    troubles = [container.trouble for container in own if container.trouble]
    conditions = {condition["type"]: condition for condition in mappings(status, "conditions")}
    is_ready = mapping(conditions, "Ready").get("status") == "True"
    messages = [mapping(each, "state", "waiting").get("message") for each in statuses]
    return Pod(
        name=metadata["name"],
        namespace=metadata["namespace"],
        created=moment(metadata["creationTimestamp"]),
        phase=status.get("phase", ""),
        status=f"Init:{blocked.trouble or blocked.name}"
        if blocked
        else next(iter(troubles), status["phase"]),
        deleting=is_deleting(pod),
        current=_is_current(pod, owners),
        containers=own,
        errors=tuple(filter(None, [*messages, mapping(conditions, "PodScheduled").get("message")])),
        ready_since=moment(conditions["Ready"].get("lastTransitionTime")) if is_ready else 0,
        first_steps=tuple(first_steps),
        address=status.get("podIP", ""),
        keeps_running=spec.get("restartPolicy") == "Always",
        owner=title_of(owners[0]) if owners else "",
        live=pod,
        owners=tuple(owners),
    )


def keeps_data(pod_spec: Object) -> bool:
    """Whether it has a volume that outlives it."""
    return any(
        {"persistentVolumeClaim", "hostPath", "nfs"} & volume.keys()
        for volume in mappings(pod_spec, "volumes")
    )


def is_slow_to_end(pod: Pod) -> bool:
    """Whether it has Kubernetes' default time to end, which nobody chose, and no volume that needs it."""
    grace = mapping(pod.live, "metadata").get("deletionGracePeriodSeconds")
    return grace == _DEFAULT_GRACE_SECONDS and not keeps_data(pod.live["spec"])


def outlives_its_template(pod: Pod) -> bool:
    """Whether it is an old pod that Kubernetes will not replace by itself."""
    owner = pod.owners[0] if pod.owners else {}
    if pod.current or pod.deleting or owner.get("kind") not in ("StatefulSet", "DaemonSet"):
        return False
    by_hand = mapping(owner, "spec", "updateStrategy").get("type") == "OnDelete"
    # A StatefulSet waits for a broken pod to be ready before it updates it.
    return _is_observed(owner) and (by_hand or not pod.ready)


def _job_progress(status: Object, pods: Sequence[Pod]) -> Progress:
    holding = {each["type"] for each in mappings(status, "conditions") if each["status"] == "True"}
    if holding & {"Failed", "FailureTarget"}:
        return "failed"
    if holding & {"Complete", "SuccessCriteriaMet"}:
        return "ready"
    return "working" if any(pod.phase == "Running" for pod in pods) else "starting"


def _is_observed(workload: Object) -> bool:
    return bool(
        mapping(workload, "status").get("observedGeneration", 0) >= workload["metadata"]["generation"]
    )


def _is_current(pod: Object, owners: Sequence[Object]) -> bool:
    """Whether it was made from its workload's present template."""
    labels, kinds = mapping(pod, "metadata", "labels"), [owner["kind"] for owner in owners]
    notes = [mapping(owner, "metadata", "annotations") for owner in owners]
    if kinds[:2] == ["ReplicaSet", "Deployment"]:
        return _is_observed(owners[1]) and notes[0].get(_REVISION) == notes[1].get(_REVISION)
    if kinds[:1] == ["StatefulSet"]:
        revision = mapping(owners[0], "status").get("updateRevision")
        return _is_observed(owners[0]) and labels.get("controller-revision-hash") == revision
    if kinds[:1] == ["DaemonSet"]:
        return labels.get("pod-template-generation") == notes[0].get(
            "deprecated.daemonset.template.generation"
        )
    return True


def _container(spec: Object, status: Object) -> Container:
    state, last = mapping(status, "state"), mapping(status, "lastState", "terminated")
    run = state.get("running") or state.get("terminated") or last
    waiting = mapping(state, "waiting")
    probe = mapping(spec, "readinessProbe") or mapping(spec, "startupProbe")
    ports = [each for each in mappings(spec, "ports") if each.get("protocol", "TCP") == "TCP"]
    named = {each.get("name", ""): each["containerPort"] for each in ports}
    probed = (probe.get("httpGet") or probe.get("tcpSocket") or probe.get("grpc") or {}).get("port", 0)
    return Container(
        name=spec["name"],
        id=status.get("containerID", "").rpartition("://")[2],
        image=spec.get("image", ""),
        ready=status.get("ready", False),
        restarts=status.get("restartCount", 0),
        trouble=(waiting or mapping(state, "terminated")).get("reason"),
        started=moment(run.get("startedAt")),
        ports=tuple((each.get("name", ""), each["containerPort"]) for each in ports),
        probed_port=(named.get(probed, 0) if isinstance(probed, str) else probed) if probe else None,
        lacks=waiting.get("message", "") if waiting.get("reason") == "CreateContainerConfigError" else "",
    )


def made_by(pod: Pod) -> set[str]:
    """The uid of the pod and of each of its owners."""
    return {uid_of(obj) for obj in (pod.live, *pod.owners)}
