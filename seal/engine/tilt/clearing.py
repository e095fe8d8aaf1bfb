"""Before a gate starts Tilt: removing what earlier sessions left running, so that the gate makes all it tests.

Volumes, namespaces, Secrets and custom resources are never deleted, nor is anything that this run will not deploy.
"""

import os
from collections.abc import Sequence
from urllib.parse import quote

from seal.engine.cluster.api import USUAL_KINDS, ClusterApi, Query, start_proxy
from seal.engine.cluster.drift import delete_workload, hand_edits, undo
from seal.engine.cluster.leftovers import RESOURCE_LABEL, Marks, label, marked_objects, short_digest
from seal.engine.cluster.live import Live, uid_of
from seal.engine.cluster.workloads import is_workload, mounts_a_claim
from seal.engine.manifests.objects import Object, mapping, namespace_of, title_of
from seal.engine.manifests.workloads import pod_template
from seal.engine.project import Project
from seal.engine.tilt import compose
from seal.engine.tilt.discovery import Discovery, Planned
from seal.engine.tilt.intruders import Rival, rivals
from seal.engine.tilt.state import objects_in

_KEEP = ("tilt.dev/down-policy", "helm.sh/resource-policy")
_RELEASE = "meta.helm.sh/release-name"


def clear_the_way(project: Project, discovery: Discovery) -> None:
    held = rivals(None)
    _clear_containers(discovery.planned, held)
    if any(planned.in_cluster for planned in discovery.planned):
        api = ClusterApi(start_proxy(discovery.cluster, os.getpid()))
        _clear_cluster(api, Marks(project), discovery, held)


def _clear_containers(plan: Sequence[Planned], held: dict[str, Rival]) -> None:
    for name in {planned.compose_project for planned in plan if planned.compose_project}:
        ids = compose.docker(
            "ps", "--all", "--quiet", "--no-trunc", f"--filter=label={compose.PROJECT_LABEL}={name}"
        )
        if rival := next(filter(None, map(held.get, ids.split())), None):
            raise rival.error(f"the Compose project {name}")
        if ids.split():
            # Stopped first, so that a database leaves its volume in order.
            compose.docker("stop", "-t", "2", *ids.split())
            compose.docker("rm", *ids.split())


def _clear_cluster(api: ClusterApi, marks: Marks, discovery: Discovery, held: dict[str, Rival]) -> None:
    cluster = discovery.cluster
    wanted = [
        (planned, obj | {"metadata": {"namespace": cluster.namespace} | obj["metadata"]})
        for planned in discovery.planned
        for obj in objects_in(planned.yaml)
    ]
    # What a command will deploy is known only by the labels that an earlier session gave it.
    if by_command := {short_digest(p.name): p for p in discovery.planned if p.by_command}:
        namespaces = {cluster.namespace, *(namespace_of(obj) for _, obj in wanted), *discovery.namespaces}
        for obj in filter(marks.is_mine, marked_objects(api, marks, None if cluster.local else namespaces)):
            if planned := by_command.get(label(obj, RESOURCE_LABEL) or ""):
                wanted.append((planned, obj))
    live = Live(api, (obj for _, obj in wanted))
    found = [(planned, there) for planned, obj in wanted if (there := live.find(obj))]
    for _, obj in found:
        if "namespace" in obj["metadata"] and (rival := held.get(uid_of(obj))):
            raise rival.error(title_of(obj))
    for planned, obj in found:
        if not planned.starts and not marks.is_projects(obj):
            # This gate will not deploy it, so it is a leftover, and is reported as one.
            api.patch(obj, {"metadata": {"labels": marks.labels()}})
    ours = [(planned, obj) for planned, obj in found if planned.starts and "namespace" in obj["metadata"]]
    made = [(obj, live.owners(obj)) for obj in (*live.all("ReplicaSet"), *live.pods())]
    _clear_objects(api, ours, made)


def _clear_objects(
    api: ClusterApi, ours: Sequence[tuple[Planned, Object]], made: Sequence[tuple[Object, list[Object]]]
) -> None:
    """`made` is each ReplicaSet and pod, with its owners."""
    releases = {release: False for planned, obj in ours if planned.by_command and (release := _release(obj))}
    releases |= {
        release: True for _, obj in ours if (release := _release(obj)) in releases and _holds_data(obj)
    }
    deleted = set()
    for planned, obj in ours:
        # Helm will upgrade a release that has data, and its hooks may need the database that is there.
        kept = _is_kept(obj) or (releases.get(_release(obj), False) and obj["kind"] not in ("Job", "Pod"))
        by_hand = hand_edits(obj, by_command=planned.by_command)
        if is_workload(obj) and (by_hand or not kept):
            delete_workload(api, obj)
            deleted.add(uid_of(obj))
        elif obj["kind"] == "ConfigMap" and not kept:
            api.delete(obj)
        elif by_hand:
            undo(api, obj, by_hand)
    uids = {uid_of(obj) for _, obj in ours}
    for obj, owners in made:
        lineage = {uid_of(each) for each in (obj, *owners)}
        if obj["kind"] == "Pod" and lineage & uids:
            api.delete(obj, grace_seconds=None if mounts_a_claim(obj["spec"]) else 1)
        elif lineage & deleted:
            api.delete(obj)
    for (namespace, name), has_data in releases.items():
        if not has_data:
            _forget_release(api, namespace, name)


def _forget_release(api: ClusterApi, namespace: str, name: str) -> None:
    """Have Helm install the release anew, with the hooks that fill its empty database."""
    history = Query(
        USUAL_KINDS["Secret"], namespace, f"labelSelector={quote(f'owner=helm,name={name}')}", True
    )
    for revision in api.lists([history])[0] or []:
        api.delete(revision)


def _release(obj: Object) -> tuple[str, str]:
    notes = mapping(obj, "metadata", "annotations")
    return (
        (notes.get("meta.helm.sh/release-namespace", ""), notes[_RELEASE]) if _RELEASE in notes else ("", "")
    )


def _holds_data(obj: Object) -> bool:
    """A custom resource may, for all that Seal knows."""
    claims = mapping(obj, "spec").get("volumeClaimTemplates") or mounts_a_claim(
        mapping(pod_template(obj), "spec")
    )
    return (
        bool(claims)
        or obj["kind"] == "PersistentVolumeClaim"
        or ("." in obj["apiVersion"] and ".k8s.io/" not in obj["apiVersion"])
    )


def _is_kept(obj: Object) -> bool:
    notes = mapping(obj, "metadata", "annotations")
    return namespace_of(obj) == "kube-system" or any(notes.get(name) == "keep" for name in _KEEP)
