"""A session's state with what really runs in place of Tilt's account, which lags and has gaps."""

import json
import math
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import quote

from seal.common import process
from seal.engine.cluster.api import USUAL_KINDS, Query
from seal.engine.cluster.drift import Drift, data_changed, find_drift
from seal.engine.cluster.hand_edits import Span
from seal.engine.cluster.kubectl import Pod, moment
from seal.engine.cluster.leftovers import CHECKOUT_LABEL, label, short_digest
from seal.engine.cluster.live import Live, uid_of
from seal.engine.cluster.workloads import (
    Progress,
    Workload,
    is_idle,
    is_workload,
    made_by,
    pod_of,
    workload_of,
)
from seal.engine.manifests.objects import Object, mapping, name_of, namespace_of, title_of
from seal.engine.manifests.workloads import pod_reads
from seal.engine.tilt.compose import bound_paths, with_containers
from seal.engine.tilt.declarations import OWN_PREFIX
from seal.engine.tilt.images import is_mentioned
from seal.engine.tilt.session import Session
from seal.engine.tilt.state import TILTFILE, Resource, State, objects_in

# A gate looks for leftovers of every kind. A round has time for those that could serve a test.
SERVING_KINDS = ("Deployment", "StatefulSet", "DaemonSet", "Service", "ConfigMap", "Secret")
UNDONE = "undone."
"""Leads an object's uid in the session's memory, for when Seal took a hand edit off it."""
_RELEASE, _RELEASE_NAMESPACE = "meta.helm.sh/release-name", "meta.helm.sh/release-namespace"
_MOST_STEPS = 100
_JOB_ENDINGS: dict[str, Progress] = {
    "Completed": "ready",
    "BackoffLimitExceeded": "failed",
    "DeadlineExceeded": "failed",
    "PodFailurePolicy": "failed",
}


def observe(session: Session, state: State) -> State:
    state = with_containers(state)
    deploying = [
        resource for resource in state.resources.values() if resource.deployed and not resource.disabled
    ]
    if not deploying:
        return state
    live = Live(
        session.cluster_api, (obj for resource in deploying for obj in resource.deployed), SERVING_KINDS
    )
    observer = _Observer(session, state, live)
    seen = {resource.name: observer.resource(resource) for resource in deploying}
    return replace(state, resources=state.resources | seen, live=live, pods=observer.pods)


def command_spans(session: Session, state: State) -> list[Span]:
    """When a command of the Tiltfile may have been running, and so writing to the checkout."""
    custom = {
        item["metadata"].get("annotations", {}).get("tilt.dev/resource")
        for item in session.api.list("cmdimages")
    }
    spans = []
    for each in state.resources.values():
        if each.name == TILTFILE or each.is_local or each.by_command or each.name in custom:
            spans += [(build.started, build.finished) for build in each.builds]
        if each.builds and (each.server or any(map(bound_paths, each.containers))):
            spans.append((each.built, math.inf))
    return spans


class _Observer:
    def __init__(self, session: Session, state: State, live: Live) -> None:
        self._session, self._state, self._live = session, state, live
        self._configs = {
            (obj["kind"], namespace_of(obj), name_of(obj)): (found, resource)
            for resource in state.resources.values()
            for obj in resource.deployed
            if obj["kind"] in ("Secret", "ConfigMap") and (found := live.find(obj))
        }
        self.pods = tuple(self._with_config(pod_of(pod, live.owners(pod))) for pod in live.pods())

    def resource(self, resource: Resource) -> Resource:
        found = [(obj, self._live.find(obj)) for obj in resource.deployed]
        uids = {uid_of(live) for _, live in found if live}
        # Tilt also knows the pods that `extra_pod_selectors` give a resource.
        selected = {(pod.namespace, pod.name) for pod in resource.pods}
        own = [pod for pod in self.pods if uids & made_by(pod) or (pod.namespace, pod.name) in selected]
        pods = tuple(pod for pod in own if not any(map(is_idle, (pod.live, *pod.owners))))
        workloads, drifts = [], []
        for obj, live in found:
            if live is None and obj["kind"] == "Job":
                workloads.append(self._vanished(obj))
                continue
            if live and is_workload(live) and not is_idle(live):
                workloads.append(workload_of(live, [pod for pod in pods if uid_of(live) in made_by(pod)]))
            if drift := self._drift(resource, obj, live):
                drifts.append(drift)
        # With `selectors-only`, Tilt forwards ports to the selected pods alone.
        by_selectors = resource.apply.get("discoveryStrategy") == "selectors-only"
        return replace(
            resource,
            pods=pods,
            workloads=tuple(workloads),
            drifts=tuple(drifts),
            forwards_to=frozenset(pod.name for pod in (resource.pods if by_selectors else pods)),
            hooks=self._hooks(resource),
        )

    def _hooks(self, resource: Resource) -> tuple[Object, ...]:
        """A release's hooks are not among the objects that Helm lists for it. They may run an image of their own."""
        built = (self._state.images[t].in_cluster for t in resource.image_targets if t in self._state.images)
        if not resource.by_command or all(is_mentioned(image, resource.deployed) for image in built):
            return ()
        notes = (mapping(obj, "metadata", "annotations") for obj in resource.deployed)
        releases = {(n[_RELEASE], n[_RELEASE_NAMESPACE]) for n in notes if _RELEASE in n}
        asked = (["helm", "get", "hooks", name, f"--namespace={namespace}"] for name, namespace in releases)
        said = (process.run(command, env=self._session.variables()).stdout for command in asked)
        return tuple(obj for text in said for obj in objects_in(text.decode(errors="replace")))

    def _drift(self, resource: Resource, applied: Object, live: Object | None) -> Drift | None:
        # A hook is there to be removed, and a command may print an object without asking the server for it.
        if "helm.sh/hook" in mapping(applied, "metadata", "annotations") or (live and not uid_of(applied)):
            return None
        alike = (
            o
            for o in objects_in(resource.apply.get("yaml", ""))
            if (o["kind"], name_of(o)) == (applied["kind"], name_of(applied))
        )
        namespace = mapping(applied, "metadata").get("namespace")
        wanted = next(
            (o for o in alike if mapping(o, "metadata").get("namespace") in (namespace, None)), None
        )
        drift = find_drift(applied, live, wanted, resource.applied, self._own_steps(resource))
        synced_into = any(name == resource.name for name, _ in self._state.live_updates)
        another_checkouts = live and label(live, CHECKOUT_LABEL) not in (
            None,
            self._session.marks.of_checkout,
        )
        if live and not drift and synced_into and another_checkouts and is_workload(live):
            return Drift(f"{title_of(live)} was used by another checkout", live, {("spec",): None})
        return drift

    def _own_steps(self, resource: Resource) -> list[Span]:
        """When the Tiltfile's own commands ran. They may go on to change what Tilt applied."""
        commands = [
            r for r in self._state.resources.values() if r.is_local and not r.name.startswith(OWN_PREFIX)
        ]
        known = [(start, end) for start, end in json.loads(self._state.memory.get("steps", "[]"))]
        # Tilt lists only a resource's last two builds, and a repeated change is not timed again.
        if news := {(b.started, b.finished) for r in commands if not r.server for b in r.builds}.difference(
            known
        ):
            known = sorted([*known, *news])
            self._session.remember(self._state, "steps", json.dumps(known[:_MOST_STEPS]))
        deploys = [resource] if resource.by_command else []
        running = [(r.building_since, math.inf) for r in (*commands, *deploys) if r.building_since]
        return [
            *known,
            *running,
            *((b.started, b.finished) for r in deploys for b in r.builds if not b.synced),
        ]

    def _vanished(self, job: Object) -> Workload:
        """Its TTL removes a Job that failed too, and only its events tell the two apart."""
        key = f"job.{uid_of(job)}"
        if key not in self._state.memory:
            about = f"fieldSelector={quote(f'involvedObject.uid={uid_of(job)}')}"
            (events,) = self._live.api.lists([Query(USUAL_KINDS["Event"], namespace_of(job), about)])
            if endings := [event["reason"] for event in events or [] if event.get("reason") in _JOB_ENDINGS]:
                # The cluster keeps events for an hour.
                self._session.remember(self._state, key, endings[0])
        return Workload(
            title_of(job), _JOB_ENDINGS.get(self._state.memory.get(key, ""), "vanished"), is_job=True
        )

    def _with_config(self, pod: Pod) -> Pod:
        starts: Sequence[float] = [c.started for c in (*pod.first_steps, *pod.containers) if c.started]
        for read in pod_reads(pod.live) if starts else ():
            if found := self._configs.get((read.kind, pod.namespace, read.name)):
                config, resource = found
                undone = float(self._state.memory.get(f"{UNDONE}{uid_of(config)}", 0))
                changed = max(data_changed(config), self._keys_changed(config, resource), undone)
                # Times are to the second. A gate applies each thing once, and its Secrets before its workloads.
                tied = changed == min(starts) and not self._session.is_ci
                if tied or max(changed, moment(config["metadata"]["creationTimestamp"])) > min(starts):
                    return replace(pod, outdated_by=title_of(config))
        return pod

    def _keys_changed(self, config: Object, resource: Resource) -> float:
        """The server notes no time for a change that only removes keys, as one by Helm 3 may."""
        if not resource.by_command:
            return 0
        key, keys = f"keys.{uid_of(config)}", short_digest("\0".join(sorted(mapping(config, "data"))))
        known, _, since = self._state.memory.get(key, "").partition(" ")
        if known != keys:
            # A gate cannot know the keys that an object had before it.
            inherited = self._session.is_ci and moment(config["metadata"]["creationTimestamp"]) < int(
                self._session.started
            )
            since = str(int(resource.applied) if known or inherited else 0)
            self._session.remember(self._state, key, f"{keys} {since}")
        return float(since)
