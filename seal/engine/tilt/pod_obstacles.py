"""What is wrong with the pods or containers of a resource that Tilt has built and deployed."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from seal.engine.cluster.kubectl import Pod
from seal.engine.cluster.workloads import made_by, outlives_its_template
from seal.engine.manifests.objects import is_custom_resource
from seal.engine.manifests.workloads import containers, pod_template
from seal.engine.tilt.declarations import OWN_PREFIX
from seal.engine.tilt.images import is_mentioned, is_named_by_content, same_image, same_repository
from seal.engine.tilt.remedies import STALL_SECONDS, Obstacle, Remedy
from seal.engine.tilt.state import Image, Resource

if TYPE_CHECKING:
    from seal.engine.tilt.obstacles import Situation

_CANNOT_START = ("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull")
_CRASH_LOOP_RESTARTS = 2
# Tilt's answer to an apply reaches Seal a moment after the cluster has it.
_APPLY_SECONDS = 0.5
# A team that tells Tilt to ignore readiness may have a pod that never gets there.
_IGNORED_READINESS_SECONDS = 30
_PASS_THE_IMAGE = "Have the deploy use the image that Tilt gives it; for `helm_resource`, check `image_keys`."


def of_pods(situation: "Situation", resource: Resource) -> Iterator[Obstacle]:
    name = resource.name
    current, old = resource.split_pods()
    last_full_build = next((b.started for b in resource.builds if not b.synced and not b.error), 0)
    if resource.applied < last_full_build:
        yield Obstacle(name, f"{name} to be deployed", Remedy.TRIGGER, STALL_SECONDS)
    yield from _of_drift(resource)
    yield from _of_applied_images(situation, resource)
    doubtful = [pod for pod in current if _may_hold_other_code(situation, resource, pod)]
    if doubtful := doubtful + list(filter(outlives_its_template, old)):
        why = next((f" ({pod.outdated_by} has changed)" for pod in doubtful if pod.outdated_by), "")
        yield Obstacle(name, f"a fresh pod of {name}{why}", Remedy.REPLACE_PODS, pods=tuple(doubtful))
    yield from _of_dead_ends(situation, resource, current)
    yield from _of_readiness(situation, resource, current)
    if old:
        # Connections that other services keep open would still reach its code.
        what = f"the old pod of {name} to end (within its terminationGracePeriodSeconds)"
        yield Obstacle(name, what, Remedy.AWAIT_READY, pods=tuple(old))
    yield from _of_running_images(situation, resource, current)


def of_containers(situation: "Situation", resource: Resource) -> Iterator[Obstacle]:
    name = resource.name
    yield from _of_drift(resource)
    for container in resource.containers:
        own = (container,)
        if not container.current or _may_hold_other_code(situation, resource, container):
            yield Obstacle(name, f"a fresh container of {name}", Remedy.REPLACE_PODS, pods=own)
        # One that publishes no port may be a step that is meant to end.
        stopped = container.phase == "Failed" or (container.ended and bool(resource.local_ports))
        if stopped or _is_hopeless(situation, container):
            yield Obstacle(name, f"{name} has stopped: {_trouble(container)}", Remedy.GIVE_UP)
        if not (container.keeps_running or container.ended):
            yield Obstacle(name, f"{name} to finish", Remedy.FINISH)
        if not (container.ready or container.ended):
            yield Obstacle(name, f"{name} to be ready ({container.status})", Remedy.AWAIT_READY)
    if not resource.containers:
        yield Obstacle(name, f"{name} to start", Remedy.AWAIT_READY)


def is_down(pod: Pod) -> bool:
    """Nothing can be synced into a container that has crashed."""
    return not pod.ended and any(container.trouble and container.restarts for container in pod.containers)


def _of_drift(resource: Resource) -> Iterator[Obstacle]:
    if resource.drifts:
        what = f"{resource.name} to be deployed again ({resource.drifts[0].what})"
        fix = "Stop whatever changes it, or put that change in the manifests."
        yield Obstacle(resource.name, what, Remedy.REDEPLOY, _APPLY_SECONDS, fix=fix)


def _images(situation: "Situation", resource: Resource) -> list[Image]:
    return [
        situation.state.images[target]
        for target in resource.image_targets
        if target in situation.state.images
    ]


def _of_applied_images(situation: "Situation", resource: Resource) -> Iterator[Obstacle]:
    name = resource.name
    for image in _images(situation, resource):
        if is_mentioned(image.in_cluster, (*resource.deployed, *resource.hooks)):
            continue
        if not resource.by_command or resource.applied < image.built:
            yield Obstacle(name, f"{name} to be deployed", Remedy.TRIGGER, STALL_SECONDS)
        what = f"Tilt built the image {image.name or image.local}, and nothing that {name} deploys runs it."
        yield Obstacle(name, what, Remedy.GIVE_UP, fix=_PASS_THE_IMAGE)


def _of_running_images(situation: "Situation", resource: Resource, pods: list[Pod]) -> Iterator[Obstacle]:
    name, built = resource.name, situation.state.images.values()
    running = [(pod, c.image) for pod in pods if not pod.ended for c in (*pod.first_steps, *pod.containers)]
    for pod, runs in running:
        if any(same_image(runs, image.in_cluster) for image in built):
            continue
        for image in built:
            if image.name and any(same_repository(runs, own) for own in (image.name, image.in_cluster)):
                what = f"{pod.name} runs {runs}, and not the image {image.name} that Tilt built"
                if _has_custom_resources(resource) or resource.applied < image.built:
                    yield Obstacle(name, f"{name} to be updated ({what})", Remedy.AWAIT_READY, pods=(pod,))
                yield Obstacle(name, f"{what}.", Remedy.GIVE_UP, fix=_PASS_THE_IMAGE)
    # Where no workload shows the image, and no pod runs it, the code on disk is not what serves.
    templates = filter(None, map(pod_template, (*resource.deployed, *resource.hooks)))
    named = [str(container.get("image")) for template in templates for container in containers(template)]
    for image in _images(situation, resource) if running and _has_custom_resources(resource) else ():
        if not any(same_image(runs, image.in_cluster) for runs in (*named, *(runs for _, runs in running))):
            what = f"a pod of {name} to run the image {image.name or image.local}"
            yield Obstacle(name, what, Remedy.AWAIT_READY, fix=_PASS_THE_IMAGE)


def _of_dead_ends(situation: "Situation", resource: Resource, pods: list[Pod]) -> Iterator[Obstacle]:
    name = resource.name
    failed = sorted((pod for pod in pods if pod.phase == "Failed"), key=lambda pod: pod.created)[-1:]
    for workload in resource.workloads:
        if workload.progress == "failed":
            why = _trouble(failed[0]) if failed else f"{workload.title} gave up, and has no pod left"
            yield Obstacle(name, f"{name} failed: {why}", Remedy.GIVE_UP, pods=tuple(failed))
        if workload.progress == "vanished":
            what = f"{workload.title} to run again (it is gone, with no word of how it ended)"
            yield Obstacle(name, what, Remedy.TRIGGER, STALL_SECONDS)
    unfinished = {workload.title for workload in resource.workloads if workload.progress != "ready"}
    for title in unfinished:
        tries = [
            pod for pod in pods if pod.phase == "Failed" and pod.owner == title and not pod.keeps_running
        ]
        last = max(tries, key=lambda pod: pod.started, default=None)
        if last and len(tries) >= _CRASH_LOOP_RESTARTS and _all_else_was_up(situation, last):
            yield Obstacle(name, f"{name} failed: {_trouble(last)}", Remedy.GIVE_UP, pods=(last,))
    for pod in pods if not resource.ignores_readiness else ():
        if any(reason in pod.status for reason in _CANNOT_START) or _is_hopeless(situation, pod):
            yield Obstacle(name, f"{name} cannot start: {_trouble(pod)}", Remedy.GIVE_UP, pods=(pod,))


def _of_readiness(situation: "Situation", resource: Resource, pods: list[Pod]) -> Iterator[Obstacle]:
    name = resource.name
    if resource.ignores_readiness and situation.now - resource.applied > _IGNORED_READINESS_SECONDS:
        return
    unready = tuple(pod for pod in pods if not pod.ended and not pod.ready)
    state = f" ({_trouble(unready[0])})" if unready else ""
    unfinished = [workload for workload in resource.workloads if workload.progress != "ready"]
    # Only Tilt knows whether a custom resource is meant to have pods.
    unborn = (
        _has_custom_resources(resource) and not (pods or resource.workloads) and resource.runtime == "pending"
    )
    if unborn or any(pod.keeps_running for pod in unready) or any(not w.is_job for w in unfinished):
        yield Obstacle(name, f"{name} to be ready{state}", Remedy.AWAIT_READY, pods=unready)
    for job in unfinished:
        remedy = Remedy.FINISH if job.progress == "working" else Remedy.AWAIT_READY
        yield Obstacle(name, f"{name} to finish", remedy, pods=unready)


def _has_custom_resources(resource: Resource) -> bool:
    return any(map(is_custom_resource, resource.deployed))


def _may_hold_other_code(situation: "Situation", resource: Resource, pod: Pod) -> bool:
    """Whether a pod's image and manifest may not be all there is to what it runs."""
    state = situation.state
    # The two clocks may differ, so a pod that took the place of a doubtful one is not doubted in turn.
    # What it reads can change again, though.
    replaced = None if pod.outdated_by else situation.replaced.get(resource.name)
    if (replaced and (pod.name, pod.created) not in replaced) or (
        pod.ended and pod.keeps_running and pod.namespace
    ):
        return False
    if pod.namespace and not situation.shared.isdisjoint(made_by(pod) if pod.live else ()):
        return False
    inherited = pod.created < int(situation.session_started)
    if pod.outdated_by or (inherited and situation.is_gate):
        return True
    if resource.name.startswith(OWN_PREFIX):
        return False
    syncing = any(name == resource.name for name, _ in state.live_updates)
    # An earlier session may have synced into it.
    if inherited and syncing:
        return True
    images = [state.images[target] for target in resource.targets if target in state.images]
    # An edit that was undone builds the image that the pod already has, so the synced pod stays.
    # So does a pod whose image was built again under a fixed tag.
    fixed_tag = pod.namespace and not all(
        is_named_by_content(image.in_cluster) for image in _images(situation, resource)
    )
    if fixed_tag or syncing or any(build.synced for build in resource.builds):
        runs_one = not pod.namespace or any(
            same_repository(c.image, i.in_cluster) for c in pod.containers for i in images
        )
        return (
            runs_one
            and not pod.ended
            and pod.created < int(max((image.built for image in images), default=0))
        )
    return False


def _is_hopeless(situation: "Situation", pod: Pod) -> bool:
    return _crash_looping(pod) and _all_else_was_up(situation, pod)


def _all_else_was_up(situation: "Situation", pod: Pod) -> bool:
    """Whether its last try cannot merely have come before its database, or before that was migrated."""
    for other in situation.needed():
        if other.name.startswith(OWN_PREFIX) or other.held_by:
            continue
        if other.building or not other.builds:
            return False
        for each in (*other.split_pods()[0], *other.containers):
            if each == pod or _crash_looping(each) or each.phase == "Failed":
                continue
            since = each.started if each.ended else each.ready_since if each.keeps_running else 0
            if not 0 < since < pod.started:
                return False
    return True


def _crash_looping(pod: Pod) -> bool:
    crashed = (c for c in (*pod.first_steps, *pod.containers) if c.trouble and not c.ready and not pod.ended)
    return any(container.restarts >= _CRASH_LOOP_RESTARTS for container in crashed)


def _trouble(pod: Pod) -> str:
    if pod.phase == "Running" and not any(container.trouble for container in pod.containers):
        port = next((each.probed_port for each in pod.containers if not each.ready), None)
        return f"its readiness probe{f' on port {port}' if port else ''} has not passed"
    if lacks := next(filter(None, (each.lacks for each in (*pod.first_steps, *pod.containers))), None):
        return lacks
    return f"{pod.status}, {pod.restarts} restart(s)" if pod.restarts else pod.status
