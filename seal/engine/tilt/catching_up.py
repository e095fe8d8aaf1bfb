"""Waiting until a session serves the code on disk, and helping it where Tilt would not get there alone."""

import contextlib
import math
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from seal.common.errors import SealError
from seal.engine.cluster.api import ClusterUnreachable
from seal.engine.cluster.kubectl import Cluster
from seal.engine.cluster.logs import ending_of, last_words, warnings
from seal.engine.events import Listener, Waiting
from seal.engine.tilt.api import poll
from seal.engine.tilt.compose import container_log
from seal.engine.tilt.declarations import OWN_PREFIX
from seal.engine.tilt.intruders import Rival, find_intruder, mark_deployed, refuse_rivals, rivals
from seal.engine.tilt.mending import hurry, mend
from seal.engine.tilt.observing import observe
from seal.engine.tilt.obstacles import Situation
from seal.engine.tilt.remedies import STALL_SECONDS, Obstacle, Remedy
from seal.engine.tilt.secrets import tell_secrets
from seal.engine.tilt.session import Session
from seal.engine.tilt.state import TILTFILE, State
from seal.engine.tilt.tiltfile_errors import tiltfile_error
from seal.engine.tilt.unwatched import UnwatchedEdits
from seal.engine.tilt.watched_files import unseen_edit

_MOST_ATTEMPTS = 4
_ANSWER_SECONDS = 2
_OUTAGE_SECONDS = 10
_LONGEST_JOB_SECONDS = 1800
# Tilt asks after the cluster's health every 15 s, and builds nothing after one failure until the next succeeds.
_TWO_HEALTH_CHECKS_SECONDS = 35
_LONG_ENOUGH_TO_EDIT_SECONDS = 0.2
# Each look costs Tilt time that it needs to build.
_SHORTEST_LOOK_SECONDS = 0.04


class CatchUp:
    """`named` gives the resources that must be up even if they do not start themselves.

    A pod that was made before `since`, by default the session's start, is some earlier session's.
    """

    def __init__(
        self,
        session: Session,
        named: Callable[[State], frozenset[str]],
        emit: Listener,
        only_named: bool = False,
        since: float | None = None,
    ) -> None:
        self._since = since or session.started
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
        self._unwatched = UnwatchedEdits(session.project)
        self._cluster_trouble_since = 0.0
        self._rivals: dict[str, Rival] = {}
        self._told: set[str] = set()
        self.latest: Situation | None = None
        self.inherited = False
        """Whether it has had to put right an object, or replace a pod, that was there before."""

    def look(self) -> Situation:
        session = self._session
        state = self._observed()
        tell_secrets(state, self._told)
        unscanned = Situation(
            state=state,
            edits={},
            named=self._named(state),
            session_started=self._since,
            now=0,
            only_named=self._only_named,
            replaced=self._replaced,
            is_gate=session.is_ci,
            shared=frozenset(self._rivals),
        )
        found = ((watch.name, unseen_edit(watch, built)) for watch, built in unscanned.watches_to_scan())
        edits = {name: edit for name, edit in found if edit}
        # A gate has just read every file, and refuses an edit made since.
        readers = [] if session.is_ci or self._only_named else unscanned.needed()
        unwatched = {r.name: edit for r in readers if (edit := self._unwatched.latest(r))}
        self.latest = replace(unscanned, edits=edits, unwatched=unwatched, now=time.time())
        return self.latest

    def wait(self) -> Situation:
        """Return once nothing is in the way. Raises `SealError` for what waiting cannot cure."""
        self._began, self._said = time.time(), set()
        self._attempts.clear()
        self._first_seen.clear()
        self._unwatched = UnwatchedEdits(self._session.project)
        self._rivals = rivals(self._session.port)
        try:
            situation, waited = self._wait_out_obstacles()
            if waited > _LONG_ENOUGH_TO_EDIT_SECONDS and situation.unwatched:
                self._unwatched = UnwatchedEdits(self._session.project)
                situation, _ = self._wait_out_obstacles()
        finally:
            # What a run that fails has deployed can be left over too.
            with contextlib.suppress(SealError):
                if self.latest:
                    mark_deployed(self._session, self.latest.state, self._rivals)
        return situation

    def _wait_out_obstacles(self) -> tuple[Situation, float]:
        clear_since = 0.0
        for waited in poll(_SHORTEST_LOOK_SECONDS):
            situation = self.look()
            refuse_rivals(self._rivals, situation.state)
            if obstacles := situation.obstacles():
                clear_since = waited
                self._refuse_dead_ends(situation, obstacles)
                self._say(obstacles)
                self._help(situation, obstacles)
            elif self._only_named or not (intruder := find_intruder(self._session, situation.state)):
                break
            # Tilt deletes what has left the manifests, a moment after it has applied the rest.
            elif waited - clear_since > STALL_SECONDS:
                raise intruder
        return situation, waited

    def _observed(self) -> State:
        """One request that fails says little: a cluster's API server may be restarting."""
        for waited in poll(_SHORTEST_LOOK_SECONDS):
            try:
                state = self._session.state()
                # Asked of Tilt's account too, so that whatever it starts need not wait for the cluster's.
                self._named(state)
                return observe(self._session, state)
            except ClusterUnreachable:
                if waited > _OUTAGE_SECONDS:
                    raise
        raise AssertionError

    def stand_by(self) -> Situation:
        """Wait only for what Tilt does unasked.

        For a resource's command: it holds one of Tilt's few build slots, so a queued build may never start.
        """
        limits = {
            Remedy.WAIT: math.inf,
            Remedy.FINISH: _LONGEST_JOB_SECONDS,
            Remedy.AWAIT_READY: self._session.readiness_seconds,
            Remedy.TRIGGER: STALL_SECONDS,
            Remedy.REBUILD: STALL_SECONDS,
            Remedy.GIVE_UP: 0,
        }
        since: dict[Remedy, float] = {}
        for _ in poll(_SHORTEST_LOOK_SECONDS):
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
        # Whoever made a hand edit must hear that it is undone.
        for obstacle in (first, *(each for each in obstacles if each.remedy is Remedy.REDEPLOY)):
            if obstacle.what not in self._said and obstacle.remedy is not Remedy.GIVE_UP:
                self._said.add(obstacle.what)
                self._emit(Waiting(obstacle.what))

    def _refuse_dead_ends(self, situation: Situation, obstacles: list[Obstacle]) -> None:
        session, resources = self._session, situation.state.resources
        needs_cluster = any(resources[o.resource].in_cluster for o in obstacles if o.resource in resources)
        error = session.ask_about_cluster() if needs_cluster else None
        self._cluster_trouble_since = (self._cluster_trouble_since or time.time()) if error else 0
        if error and time.time() - self._cluster_trouble_since > _TWO_HEALTH_CHECKS_SECONDS:
            fix = "Start the cluster again; `seal doctor` tests it."
            raise SealError("environment", f"Tilt cannot reach the cluster: {error}", fix)
        now, busy = time.time(), any(resource.building for resource in resources.values())
        keys = [(obstacle.resource, obstacle.remedy) for obstacle in obstacles]
        self._first_seen = {key: now if busy else self._first_seen.get(key, now) for key in keys}
        for obstacle in obstacles:
            waited = now - self._first_seen[obstacle.resource, obstacle.remedy]
            if obstacle.remedy is Remedy.GIVE_UP and not self._deserves_another_try(situation, obstacle):
                raise self._failure(obstacle.what, obstacle)
            unready = (
                obstacle.remedy is Remedy.AWAIT_READY and waited > 1 and waited > session.readiness_seconds
            )
            if unready or (obstacle.remedy is Remedy.FINISH and waited > _LONGEST_JOB_SECONDS):
                culprit = next((other for other in obstacles if other.pods), obstacle)
                raise self._failure(f"Gave up after {waited:.0f} s of waiting for {culprit.what}", culprit)

    def _deserves_another_try(self, situation: Situation, obstacle: Obstacle) -> bool:
        """Whether it failed before this run, and is of a kind that nothing else would try again.

        Only a run builds a runner, a Tiltfile may have failed on a provider, and only Kubernetes restarts a server.
        """
        resource = situation.state.resources[obstacle.resource]
        retried = resource.name == TILTFILE or resource.name.startswith(OWN_PREFIX)
        stopped = not resource.build_error and bool(resource.server or resource.containers)
        return (stopped or (retried and bool(resource.build_error))) and resource.built < self._began

    def _help(self, situation: Situation, obstacles: list[Obstacle]) -> None:
        now, state = time.time(), situation.state
        for obstacle in obstacles:
            name, remedy = obstacle.resource, obstacle.remedy
            if remedy in (Remedy.WAIT, Remedy.AWAIT_READY, Remedy.FINISH):
                hurry(self._session, obstacle.pods)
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
                fix = obstacle.fix or "If a file keeps changing, list it in .dockerignore."
                raise SealError("environment", message, fix)
            if remedy in (Remedy.REPLACE_PODS, Remedy.REDEPLOY):
                if remedy is Remedy.REDEPLOY or any(pod.created < int(self._since) for pod in obstacle.pods):
                    self.inherited = True
                self._replaced.setdefault(name, set()).update(
                    (pod.name, pod.created) for pod in obstacle.pods
                )
            mend(self._session, state, obstacle)
            self._asked[name] = time.time()

    def _failure(self, what: str, obstacle: Obstacle) -> SealError:
        if obstacle.fix and not obstacle.pods:
            return SealError("config", what, obstacle.fix)
        if obstacle.resource == TILTFILE:
            return tiltfile_error(obstacle.what.partition(" failed: ")[2] or what)
        if obstacle.pods:
            return explain_obstacle(what, obstacle, self._session, self._session.cluster)
        resource = self.latest.state.resources[obstacle.resource] if self.latest else None
        if resource and resource.containers and not resource.build_error:
            log = ending_of(container_log(resource.containers[0]))
        else:
            log = self._session.last_lines(obstacle.resource)
        return explain_obstacle(what, obstacle, self._session, None, log)


def explain_obstacle(
    what: str, obstacle: Obstacle, session: Session, cluster: Cluster | None, log: str = ""
) -> SealError:
    """The error for an obstacle that will not go away, with the last words of its pod. Scrub its message."""
    details = [log]
    if cluster and obstacle.pods:
        from seal.engine.tilt.layout_reading import read_layout
        from seal.engine.tilt.locating import Locator

        layout = read_layout(lambda kind: session.api.last_listed.get(kind, []))
        locate = partial(Locator(session.project).locate, layout.origins.get(obstacle.resource, []))
        pod = obstacle.pods[0]
        events = [text for _, text in warnings(cluster, [pod])][-3:]
        details += [last_words(cluster, pod, locate), *pod.errors, *events]
    lines = "".join(f"\n  {line}" for detail in details for line in detail.splitlines())
    return SealError(
        "environment", f"{what}{lines}", obstacle.fix or f"Fix {obstacle.resource}, then run again."
    )
