"""Waiting until a session serves the code on disk, and helping it where Tilt would not get there alone."""

import math
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from seal.engine.cluster.kubectl import Cluster, Pod
from seal.engine.cluster.logs import last_words, warnings
from seal.engine.errors import SealError
from seal.engine.events import Listener, Waiting
from seal.engine.tilt.api import looks
from seal.engine.tilt.obstacles import STALL_SECONDS, Obstacle, Remedy, Situation
from seal.engine.tilt.session import Session
from seal.engine.tilt.state import TILTFILE, Resource, State
from seal.engine.tilt.tiltfile_errors import tiltfile_error
from seal.engine.tilt.triggers import BY_HAND, CONFIG_CHANGED, mark_images_changed
from seal.engine.tilt.watched_files import unseen_edit
from seal.engine.tilt.wiring import OWN_PREFIX

_MOST_ATTEMPTS = 4
_ANSWER_SECONDS = 2
# Each look costs Tilt time that it needs to build.
_SHORTEST_LOOK_SECONDS = 0.04


class CatchUp:
    """`named` gives the resources that must be up even if they do not start themselves."""

    def __init__(
        self,
        session: Session,
        named: Callable[[State], frozenset[str]],
        emit: Listener,
        only_named: bool = False,
    ) -> None:
        self._session = session
        self._named = named
        self._emit = emit
        self._only_named = only_named
        self._began = time.time()
        self._said: set[str] = set()
        self._first_seen: dict[tuple[str, Remedy], float] = {}
        self._asked: dict[str, float] = {}
        self._replaced: dict[str, set[tuple[str, float]]] = {}
        self._attempts: Counter[str] = Counter()
        self.latest: Situation | None = None

    def look(self) -> Situation:
        state = self._session.state()
        unscanned = Situation(
            state, {}, self._named(state), self._session.started, 0, self._only_named, self._replaced
        )
        found = ((watch.name, unseen_edit(watch, built)) for watch, built in unscanned.watches_to_scan())
        self.latest = replace(unscanned, edits={name: edit for name, edit in found if edit}, now=time.time())
        return self.latest

    def wait(self) -> Situation:
        """Return once nothing is in the way. Raises `SealError` for what waiting cannot cure."""
        self._began, self._said = time.time(), set()
        self._attempts.clear()
        self._first_seen.clear()
        for _ in looks(_SHORTEST_LOOK_SECONDS):
            situation = self.look()
            if not (obstacles := situation.obstacles()):
                break
            self._refuse_dead_ends(situation, obstacles)
            self._say(obstacles)
            self._help(situation, obstacles)
        return situation

    def stand_by(self) -> Situation:
        """Wait only for what Tilt does unasked.

        For a resource's command: it holds one of Tilt's few build slots, so a queued build may never start.
        """
        limits = {
            Remedy.WAIT: math.inf,
            Remedy.AWAIT_READY: self._session.readiness_seconds,
            Remedy.TRIGGER: STALL_SECONDS,
            Remedy.REBUILD: STALL_SECONDS,
            Remedy.GIVE_UP: 0,
        }
        since: dict[Remedy, float] = {}
        for _ in looks(_SHORTEST_LOOK_SECONDS):
            situation = self.look()
            resources = situation.state.resources
            # A rebuild that Tilt does not plan is for a server's sake: the files in its container are new.
            obstacles = [
                obstacle
                for obstacle in situation.obstacles()
                if obstacle.remedy in limits
                and (obstacle.remedy is not Remedy.REBUILD or resources[obstacle.resource].pending)
            ]
            if not obstacles:
                break
            since = {obstacle.remedy: since.get(obstacle.remedy, situation.now) for obstacle in obstacles}
            for obstacle in obstacles:
                if situation.now - since[obstacle.remedy] >= limits[obstacle.remedy]:
                    lead = "" if obstacle.remedy is Remedy.GIVE_UP else "Gave up waiting for "
                    raise self._failure(lead + obstacle.what, obstacle)
        return situation

    def _say(self, obstacles: list[Obstacle]) -> None:
        # What has not started yet waits for one of the others.
        first = min(obstacles, key=lambda obstacle: " to start" in obstacle.what)
        if first.what not in self._said and first.remedy is not Remedy.GIVE_UP:
            self._said.add(first.what)
            self._emit(Waiting(first.what))

    def _refuse_dead_ends(self, situation: Situation, obstacles: list[Obstacle]) -> None:
        session, resources = self._session, situation.state.resources
        if any(resources[o.resource].in_cluster for o in obstacles if o.resource in resources) and (
            error := session.ask_about_cluster()
        ):
            fix = "Start the cluster again; `seal doctor` tests it."
            raise SealError("environment", f"Tilt cannot reach the cluster: {error}", fix)
        now, busy = time.time(), any(resource.building for resource in resources.values())
        keys = [(obstacle.resource, obstacle.remedy) for obstacle in obstacles]
        self._first_seen = {key: now if busy else self._first_seen.get(key, now) for key in keys}
        for obstacle in obstacles:
            waited = now - self._first_seen[obstacle.resource, obstacle.remedy]
            if obstacle.remedy is Remedy.GIVE_UP and not self._deserves_another_try(situation, obstacle):
                raise self._failure(obstacle.what, obstacle)
            if obstacle.remedy is Remedy.AWAIT_READY and waited > session.readiness_seconds:
                culprit = next((other for other in obstacles if other.pods), obstacle)
                raise self._failure(f"Gave up after {waited:.0f} s of waiting for {culprit.what}", culprit)

    def _deserves_another_try(self, situation: Situation, obstacle: Obstacle) -> bool:
        """Only a run builds a runner, and a Tiltfile may have failed on a provider: neither would retry itself."""
        resource = situation.state.resources[obstacle.resource]
        retried = resource.name == TILTFILE or resource.name.startswith(OWN_PREFIX)
        return retried and bool(resource.build_error) and resource.built < self._began

    def _help(self, situation: Situation, obstacles: list[Obstacle]) -> None:
        now, state = time.time(), situation.state
        for obstacle in obstacles:
            name, remedy = obstacle.resource, obstacle.remedy
            if remedy in (Remedy.WAIT, Remedy.AWAIT_READY):
                continue
            resource, asked = state.resources[name], self._asked.get(name, 0)
            if now - self._first_seen[name, remedy] < obstacle.patience:
                continue
            # Tilt's state lags behind a request, and a queued build may wait for others.
            busy = any(other.building for other in state.resources.values())
            if now - asked < _ANSWER_SECONDS * (1 + 30 * busy) and resource.built < asked:
                continue
            self._attempts[name] += 1
            if self._attempts[name] > _MOST_ATTEMPTS:
                message = f"After {_MOST_ATTEMPTS} tries Seal is still waiting for {obstacle.what}."
                raise SealError("environment", message, "If a file keeps changing, list it in .dockerignore.")
            if remedy is Remedy.REBUILD:
                mark_images_changed(self._session, state, resource)
            self._asked[name] = time.time()
            if remedy is Remedy.REPLACE_PODS:
                self._replace(resource, obstacle.pods)
            else:
                self._session.api.trigger(name, CONFIG_CHANGED)

    def _replace(self, resource: Resource, pods: tuple[Pod, ...]) -> None:
        self._replaced.setdefault(resource.name, set()).update((pod.name, pod.created) for pod in pods)
        for pod in pods:
            self._session.cluster.output(
                "delete", "pod", pod.name, pod.flag, "--wait=false", "--ignore-not-found"
            )
        # Nothing makes a bare Pod or a finished Job's pod again. Their objects are deleted for it, so no others may be.
        if not all(pod.owned and not pod.ended for pod in pods):
            disposable = all(kind in ("job", "pod") for _, kind in resource.objects)
            self._session.api.trigger(resource.name, BY_HAND if disposable else CONFIG_CHANGED)

    def _failure(self, what: str, obstacle: Obstacle) -> SealError:
        if obstacle.resource == TILTFILE:
            return tiltfile_error(obstacle.what.partition(" failed: ")[2] or what)
        if obstacle.pods:
            return explain_obstacle(what, obstacle, self._session.cluster)
        return explain_obstacle(what, obstacle, None, self._session.last_lines(obstacle.resource))


def explain_obstacle(what: str, obstacle: Obstacle, cluster: Cluster | None, log: str = "") -> SealError:
    """The error for an obstacle that will not go away, with the last words of its pod. Scrub its message."""
    details = [log]
    if cluster and obstacle.pods:
        pod = obstacle.pods[0]
        events = [text for _, text in warnings(cluster, [pod])][-3:]
        details += [*pod.errors, *events, last_words(cluster, pod)]
    lines = "".join(f"\n  {line}" for detail in details for line in detail.splitlines())
    return SealError("environment", f"{what}{lines}", f"Fix {obstacle.resource}, then run again.")
