"""What stands between a session and serving the code on disk. A pure function of its state and the clock."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from seal.engine.tilt.declarations import OWN_PREFIX
from seal.engine.tilt.images import image_target, same_repository
from seal.engine.tilt.pod_obstacles import is_down, of_containers, of_pods
from seal.engine.tilt.remedies import STALL_SECONDS, Obstacle, Remedy
from seal.engine.tilt.state import TILTFILE, Resource, State, Watch
from seal.engine.tilt.tiltfile_errors import unused_image
from seal.engine.tilt.watched_files import Edit

# How long Tilt gets to act by itself. Neither is a wait: each ends as soon as the state moves.
DELETION_SECONDS = 0.8
EVENT_SECONDS = 3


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
    unwatched: Mapping[str, Edit] = field(default_factory=dict)
    """By resource: the last edit to a file that it may read and that Tilt does not watch for it."""
    is_gate: bool = False
    shared: frozenset[str] = frozenset()
    """The uids of the objects that another running session deploys too."""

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
            return resource.name in self.named and resource.name.startswith(OWN_PREFIX)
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
        if resource.disabled:
            yield Obstacle(name, f"{name} to be enabled", Remedy.ENABLE)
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
        yield from self._unwatched_edit(resource, shown)
        if resource.build_error and self._may_be_redefined(resource):
            yield Obstacle(name, f"{shown} to take up its changes", Remedy.WAIT)
        if resource.build_error:
            yield Obstacle(name, f"{shown} failed: {resource.build_error}", Remedy.GIVE_UP)
        if name == TILTFILE and (unused := unused_image(resource.builds[0].warnings)):
            yield Obstacle(name, unused.message, Remedy.GIVE_UP, fix=unused.fix)
        if resource.in_cluster:
            yield from of_pods(self, resource)
        elif resource.compose:
            yield from of_containers(self, resource)
        elif resource.server and resource.runtime == "ok" and resource.server.started < resource.built:
            yield Obstacle(name, f"{name} to be started again", Remedy.AWAIT_READY)
        elif resource.runtime in ("pending", "error"):
            remedy = Remedy.GIVE_UP if resource.runtime == "error" else Remedy.AWAIT_READY
            yield Obstacle(
                name, f"{name} {'has exited' if resource.runtime == 'error' else 'to be ready'}", remedy
            )

    def _unwatched_edit(self, resource: Resource, shown: str) -> Iterator[Obstacle]:
        if edit := self.unwatched.get(resource.name):
            last_build = next(
                (build.started for build in resource.builds if not build.synced), resource.applied
            )
            running = [container for container in resource.containers if not container.ended]
            what = (
                f"{shown} to take up the edit of {os.path.basename(edit.path)}{'' if edit.certain else '/'}"
            )
            if running and edit.time > running[0].started:
                yield Obstacle(resource.name, what, Remedy.RESTART_CONTAINERS, pods=tuple(running))
            elif not running and edit.time > last_build:
                yield Obstacle(resource.name, what, Remedy.TRIGGER)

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
        elif not (self._settles(watch) and resource.updates_itself) or any(map(is_down, resource.pods)):
            yield Obstacle(
                name, f"{name} to be rebuilt: a live update is synced, not serving", Remedy.REBUILD
            )
        elif resource.build_error and resource.built >= watch.last_event:
            return
        else:
            current = [*resource.split_pods()[0], *resource.containers]
            containers = {
                c.id for pod in current for c in pod.containers if same_repository(c.image, image.in_cluster)
            }
            synced = [live_update.synced.get(container, 0) for container in containers or live_update.synced]
            if min(synced, default=0) < watch.last_event:
                yield Obstacle(name, f"{name} to be synced and settled", Remedy.REBUILD, 5 * STALL_SECONDS)

    def _settles(self, watch: Watch) -> bool:
        return any(
            image_target(service.name) == watch.target
            for service in self.state.declared.services
            if service.settled
        )
