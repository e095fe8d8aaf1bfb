"""What stands between a session and serving the code on disk. A pure function of its state and the clock."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from seal.engine.cluster.kubectl import Pod
from seal.engine.manifests.annotations import VALUES_DIGEST
from seal.engine.tilt.images import image_target, same_repository
from seal.engine.tilt.state import TILTFILE, Resource, State, Watch
from seal.engine.tilt.watched_files import Edit
from seal.engine.tilt.wiring import OWN_PREFIX

# How long Tilt gets to act by itself. None of these is a wait: each ends as soon as the state moves.
DELETION_SECONDS = 0.8
EVENT_SECONDS = 3
STALL_SECONDS = 3
_POD_START_SECONDS = 0.25
_CANNOT_START = ("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull")
_CRASH_LOOP_RESTARTS = 2
_FIRST_BACK_OFF_SECONDS = 10


class Remedy(Enum):
    WAIT = auto()
    """Tilt is working on it, for as long as a build takes."""
    AWAIT_READY = auto()
    """The cluster is working on it, within the readiness timeout."""
    TRIGGER = auto()
    REBUILD = auto()
    """Build its images again, although Tilt holds them up to date."""
    REPLACE_PODS = auto()
    GIVE_UP = auto()


@dataclass(frozen=True, slots=True)
class Obstacle:
    resource: str
    what: str
    remedy: Remedy
    patience: float = 0
    """The remedy is for when Tilt has been idle this long with the obstacle still there."""
    pods: tuple[Pod, ...] = ()


@dataclass(frozen=True, slots=True)
class Situation:
    state: State
    edits: Mapping[str, Edit]
    """By watch: what Tilt has not noticed."""
    named: frozenset[str]
    """Resources that must be up even if they do not start themselves."""
    session_started: float
    now: float
    only_named: bool = False
    replaced: Mapping[str, set[tuple[str, float]]] = field(default_factory=dict)
    """By resource, the name and birth of each pod that this run has had replaced."""

    def needed(self) -> list[Resource]:
        """What the application is made of: all that Tilt runs unasked, and all that was named."""
        return [resource for resource in self.state.resources.values() if self._needs(resource)]

    def watches_to_scan(self) -> Iterator[tuple[Watch, float]]:
        """Each watch that matters, and when the last build of its files began: that one has all before it."""
        built = {
            target: resource for resource in self.needed() if resource.builds for target in resource.targets
        }
        for watch in self.state.watches:
            if resource := built.get(watch.target):
                image, last = self.state.images.get(watch.target), resource.builds[0]
                yield watch, image.built if image and (last.synced or not last.error) else last.started

    def obstacles(self) -> list[Obstacle]:
        """The first obstacle of each needed resource. While the Tiltfile has one, nothing else is known."""
        if TILTFILE not in self.state.resources:
            return [Obstacle(TILTFILE, "the Tiltfile to load", Remedy.WAIT)]
        found = [next(self._of(resource), None) for resource in self.needed()]
        obstacles = [obstacle for obstacle in found if obstacle]
        return [obstacle for obstacle in obstacles if obstacle.resource == TILTFILE] or obstacles

    def _needs(self, resource: Resource) -> bool:
        if resource.disabled:
            return False
        # One that waits for a reset or for the suite comes after the application.
        if not resource.builds and self._comes_after_seal(resource):
            return False
        if resource.name == TILTFILE or resource.name in self.named:
            return True
        if self.only_named or resource.name.startswith(OWN_PREFIX):
            return False
        return resource.starts_itself or (resource.updates_itself and bool(resource.builds))

    def _comes_after_seal(self, resource: Resource, depth: int = 0) -> bool:
        holders = [self.state.resources[name] for name in resource.held_by if name in self.state.resources]
        return depth < len(self.state.resources) and any(
            not holder.builds
            and not holder.building
            and holder.name not in self.named
            and (holder.name.startswith(OWN_PREFIX) or self._comes_after_seal(holder, depth + 1))
            for holder in holders
        )

    def _of(self, resource: Resource) -> Iterator[Obstacle]:
        name = resource.name
        shown = "the Tiltfile" if name == TILTFILE else name
        watches = [watch for watch in self.state.watches if watch.target in resource.targets]
        if resource.building:
            yield Obstacle(name, f"{shown} to {'load' if name == TILTFILE else 'build'}", Remedy.WAIT)
        for watch in watches:
            if (edit := self.edits.get(watch.name)) and (
                edit.certain or self.now - edit.time < DELETION_SECONDS
            ):
                remedy = Remedy.REBUILD if edit.certain else Remedy.WAIT
                # Of an edit that it was told to ignore, or one from before its watch began, Tilt never hears.
                seconds = (
                    0 if edit.certain and (edit.overlooked or edit.time < watch.since) else EVENT_SECONDS
                )
                yield Obstacle(name, f"Tilt to notice the edit of {edit.path}", remedy, seconds)
        if not resource.builds:
            asked = resource.starts_itself or resource.pending
            after = f" (after {', '.join(resource.held_by)})" if resource.held_by else ""
            yield Obstacle(name, f"{shown} to start{after}", Remedy.AWAIT_READY if asked else Remedy.TRIGGER)
        patience = STALL_SECONDS if resource.updates_itself else 0
        for watch in watches:
            yield from self._behind(resource, watch, patience)
        if resource.pending:
            yield Obstacle(name, f"{shown} to take up its changes", Remedy.TRIGGER, patience)
        if resource.build_error and self._may_be_redefined(resource):
            yield Obstacle(name, f"{shown} to take up its changes", Remedy.WAIT)
        if resource.build_error:
            yield Obstacle(name, f"{shown} failed: {resource.build_error}", Remedy.GIVE_UP)
        if resource.in_cluster:
            yield from self._of_pods(resource)
        elif resource.runtime in ("pending", "error"):
            remedy = Remedy.GIVE_UP if resource.runtime == "error" else Remedy.AWAIT_READY
            yield Obstacle(
                name, f"{name} {'has exited' if resource.runtime == 'error' else 'to be ready'}", remedy
            )

    def _may_be_redefined(self, resource: Resource) -> bool:
        """Whether its last build is of the Tiltfile before, and Tilt may have yet to show that another is due."""
        loads = self.state.resources[TILTFILE].builds if resource.name != TILTFILE else ()
        return bool(loads) and resource.built < loads[0].finished > self.now - STALL_SECONDS

    def _behind(self, resource: Resource, watch: Watch, patience: float) -> Iterator[Obstacle]:
        name, image = resource.name, self.state.images.get(watch.target)
        live_update = self.state.live_updates.get((name, watch.name))
        if watch.last_event <= (image.built if image else resource.built):
            return
        if resource.build_error and not resource.builds[0].synced and resource.built >= watch.last_event:
            return
        if live_update is None or live_update.failed or image is None:
            remedy = Remedy.REBUILD if image else Remedy.TRIGGER
            yield Obstacle(name, f"{name} to take up its changes", remedy, patience)
        elif not (self._settles(watch) and resource.updates_itself) or any(map(_is_down, resource.pods)):
            yield Obstacle(
                name, f"{name} to be rebuilt: a live update is synced, not serving", Remedy.REBUILD
            )
        elif resource.build_error and resource.built >= watch.last_event:
            return
        else:
            current, _ = resource.split_pods()
            containers = {
                c.id for pod in current for c in pod.containers if same_repository(c.image, image.in_cluster)
            }
            synced = [live_update.synced.get(container, 0) for container in containers or live_update.synced]
            if min(synced, default=0) < watch.last_event:
                yield Obstacle(name, f"{name} to be synced and settled", Remedy.REBUILD, 5 * STALL_SECONDS)

    def _of_pods(self, resource: Resource) -> Iterator[Obstacle]:
        name = resource.name
        current, old = resource.split_pods()
        images = [self.state.images[target] for target in resource.targets if target in self.state.images]
        outdated = (
            same_repository(deployed, image.in_cluster) and image.in_cluster not in resource.deployed_images
            for image in images
            for deployed in resource.deployed_images
        )
        if resource.applied < self._last_full_build(resource) or any(outdated):
            yield Obstacle(name, f"{name} to be deployed", Remedy.TRIGGER, STALL_SECONDS)
        if doubtful := tuple(pod for pod in current if self._may_hold_other_code(resource, pod)):
            yield Obstacle(name, f"a fresh pod of {name}", Remedy.REPLACE_PODS, pods=doubtful)
        for pod in current:
            if self._cannot_recover(resource, pod):
                verb = "failed" if pod.ended else "cannot start"
                yield Obstacle(name, f"{name} {verb}: {_trouble(pod)}", Remedy.GIVE_UP, pods=(pod,))
        unready = tuple(pod for pod in current if not pod.ended and not pod.ready)
        shown = next((pod for pod in current if pod.name == resource.shown_pod), None)
        # Tilt judges by the newest pod alone, and for a moment after a deploy by the one before it.
        lagging = resource.shown_pod is not None and (shown is None or (shown.ready and bool(unready)))
        if resource.runtime not in ("ok", "not_applicable") or lagging:
            state = f" ({_trouble(unready[0])})" if unready else ""
            is_job = not resource.long_lived and any(kind == "job" for _, kind in resource.objects)
            what = f"{name} to finish" if is_job else f"{name} to be ready{state}"
            at_work = is_job and any(pod.phase == "Running" for pod in current)
            yield Obstacle(name, what, Remedy.WAIT if at_work else Remedy.AWAIT_READY, pods=unready)
        if old:
            # Connections that other services keep open would still reach its code.
            what = f"the old pod of {name} to end (within its terminationGracePeriodSeconds)"
            yield Obstacle(name, what, Remedy.AWAIT_READY, pods=tuple(old))

    def _may_hold_other_code(self, resource: Resource, pod: Pod) -> bool:
        """Whether a pod's image and manifest may not be all there is to what it runs."""
        # The two clocks may differ, so a pod that took the place of a doubtful one is not doubted in turn.
        replaced = self.replaced.get(resource.name)
        if resource.name.startswith(OWN_PREFIX) or (replaced and (pod.name, pod.created) not in replaced):
            return False
        syncing = [
            watch for watch in self.state.watches if (resource.name, watch.name) in self.state.live_updates
        ]
        # An earlier session may have synced into it. A gate watches nothing, and trusts no such pod at all.
        builds_image = any(target.startswith("image:") for target in resource.targets)
        if pod.created < int(self.session_started) and builds_image and (syncing or not self.state.watches):
            return True
        # An edit that was undone builds the image that the pod already has, so the synced pod stays.
        built = max(
            (self.state.images[t].built for t in resource.targets if t in self.state.images), default=0
        )
        if pod.created < int(built) and (syncing or any(build.synced for build in resource.builds)):
            return not pod.ended
        # Tilt may apply a workload before the Secret that it reads.
        values, reloaded = self.state.resources.get("uncategorized"), self.state.resources[TILTFILE].built
        if values and VALUES_DIGEST in resource.manifests and not pod.ended:
            raced = reloaded < resource.applied < values.applied - _POD_START_SECONDS
            return raced and int(reloaded) <= pod.created < int(values.applied)
        return False

    def _cannot_recover(self, resource: Resource, pod: Pod) -> bool:
        if pod.name != resource.shown_pod:
            return False
        if any(reason in pod.status for reason in _CANNOT_START):
            return True
        if not _crash_looping(pod):
            # A Job's first pod, too, may only have come before its database.
            failed = sum(other.phase == "Failed" for other in resource.split_pods()[0])
            retried = failed < _CRASH_LOOP_RESTARTS and failed <= resource.job_retries
            return pod.phase == "Failed" and resource.runtime == "error" and not retried
        # It may only have come up before its database. Kubernetes doubles the pause between its attempts.
        last_attempt = pod.created + _FIRST_BACK_OFF_SECONDS * (2 ** min(pod.restarts - 1, 20) - 1)
        others = (r for r in self.needed() if r.pods and not r.name.startswith(OWN_PREFIX))
        return all(0 < r.ready_since < last_attempt or any(map(_crash_looping, r.pods)) for r in others)

    def _settles(self, watch: Watch) -> bool:
        return any(
            image_target(service.name) == watch.target
            for service in self.state.wiring.services
            if service.settled
        )

    def _last_full_build(self, resource: Resource) -> float:
        return next((build.started for build in resource.builds if not build.synced and not build.error), 0)


def _is_down(pod: Pod) -> bool:
    """Nothing can be synced into a container that has crashed."""
    return not pod.ended and any(container.trouble and container.restarts for container in pod.containers)


def _crash_looping(pod: Pod) -> bool:
    crashed = (container for container in pod.containers if container.trouble and not pod.ended)
    return any(container.restarts >= _CRASH_LOOP_RESTARTS for container in crashed)


def _trouble(pod: Pod) -> str:
    if pod.phase == "Running" and not any(container.trouble for container in pod.containers):
        return "its readiness probe has not passed"
    return f"{pod.status}, {pod.restarts} restart(s)" if pod.restarts else pod.status
