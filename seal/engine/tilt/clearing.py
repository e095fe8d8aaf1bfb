"""Before a gate starts Tilt: removing what earlier sessions left running, so that the gate makes all it tests.

Volumes, namespaces and custom resources are never deleted, nor is anything that this run will not deploy.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote

from seal.common.errors import SealError
from seal.engine.cluster.api import USUAL_KINDS, ClusterApi, Query, start_proxy
from seal.engine.cluster.drift import COMPLETED_LATER
from seal.engine.cluster.hand_edits import delete_workload, hand_edits, is_kept, undo
from seal.engine.cluster.leftovers import (
    PROJECT_LABEL,
    RESOURCE_LABEL,
    Marks,
    is_tilts,
    label,
    marked_objects,
    short_digest,
)
from seal.engine.cluster.live import Live, uid_of
from seal.engine.cluster.workloads import is_workload, keeps_data
from seal.engine.manifests.objects import Object, is_custom_resource, mapping, namespace_of, placed, title_of
from seal.engine.manifests.workloads import pod_template
from seal.engine.project import Project
from seal.engine.tilt import compose
from seal.engine.tilt.declarations import OWN_PREFIX
from seal.engine.tilt.discovery import Discovery, Planned
from seal.engine.tilt.intruders import Rival, refuse_sharing, rivals
from seal.engine.tilt.state import objects_in


@dataclass(frozen=True, slots=True)
class _Found:
    """An object that the gate's Tiltfile deploys, and that is in the cluster already."""

    planned: Planned
    live: Object
    wanted: Object | None
    """Its YAML, unless a command deploys it."""

    @property
    def release(self) -> tuple[str, str] | None:
        """The namespace and name of the Helm release that a command installs it with."""
        notes = mapping(self.live, "metadata", "annotations")
        name = notes.get("meta.helm.sh/release-name") if self.wanted is None else None
        return (notes["meta.helm.sh/release-namespace"], name) if name else None


def clear_the_way(project: Project, discovery: Discovery) -> None:
    held = rivals(None)
    for planned in discovery.planned:
        if planned.compose_project and planned.starts:
            _clear_containers(planned, held)
    if any(planned.in_cluster for planned in discovery.planned):
        api = ClusterApi(start_proxy(discovery.cluster, os.getpid()))
        _clear_cluster(api, Marks(project), discovery, held)


def _clear_containers(planned: Planned, held: dict[str, Rival]) -> None:
    labels = {"project": planned.compose_project, "service": planned.compose_service, "oneoff": "False"}
    filters = [f"--filter=label=com.docker.compose.{name}={value}" for name, value in labels.items()]
    if ids := compose.docker("ps", "--all", "--quiet", "--no-trunc", *filters).split():
        if rival := next(filter(None, map(held.get, ids)), None):
            raise rival.error(f"the Compose project {planned.compose_project}")
        # Stopped first, so that a database leaves its volume in order.
        compose.docker("stop", "-t", "2", *ids)
        compose.docker("rm", *ids)


def _clear_cluster(api: ClusterApi, marks: Marks, discovery: Discovery, held: dict[str, Rival]) -> None:
    cluster = discovery.cluster
    sought = [(p, placed(obj, cluster.namespace)) for p in discovery.planned for obj in objects_in(p.yaml)]
    # What a command will deploy is known only by the labels that an earlier session gave it.
    if by_command := {short_digest(p.name): p for p in discovery.planned if p.by_command}:
        namespaces = {cluster.namespace, *(namespace_of(obj) for _, obj in sought), *discovery.namespaces}
        for obj in filter(marks.is_mine, marked_objects(api, marks, None if cluster.local else namespaces)):
            if planned := by_command.get(label(obj, RESOURCE_LABEL) or ""):
                sought.append((planned, obj))
    live = Live(api, (obj for _, obj in sought))
    found = [
        _Found(planned, there, None if planned.by_command else obj)
        for planned, obj in sought
        if (there := live.find(obj))
    ]
    built = (obj for planned, obj in sought if planned.builds and not planned.name.startswith(OWN_PREFIX))
    refuse_sharing(held, built, [each.live for each in found])
    ours = []
    for each in (each for each in found if uid_of(each.live) not in held):
        obj, whose = each.live, label(each.live, PROJECT_LABEL)
        if not each.planned.starts:
            # This gate will not deploy it. If Tilt once did, it is a leftover, and is reported as one.
            if is_tilts(obj) and not whose:
                api.patch(obj, {"metadata": {"labels": marks.labels()}})
        elif whose and not cluster.local and not marks.is_projects(obj) and "namespace" in obj["metadata"]:
            message = f"{title_of(obj)} is another project's, and this Tiltfile would replace it."
            raise SealError("environment", message, "Give this project a namespace of its own.")
        elif "namespace" in obj["metadata"] and obj["kind"] not in COMPLETED_LATER:
            ours.append(each)
    made = [(obj, live.owners(obj)) for obj in (*live.all("ReplicaSet"), *live.pods())]
    with_data = {each.release for each in found if _holds_data(each.live) or is_kept(each.live)}
    _clear_objects(api, ours, made, {each.release for each in ours if each.release} - with_data)


def _clear_objects(
    api: ClusterApi,
    ours: Sequence[_Found],
    made: Sequence[tuple[Object, list[Object]]],
    releases: set[tuple[str, str]],
) -> None:
    """`made` is each ReplicaSet and pod, with its owners. `releases` are those to install anew."""
    deleted = set()
    for each in ours:
        obj = each.live
        # Helm will upgrade a release that has data, and its hooks may need the database that is there.
        stays = is_kept(obj) or (each.release not in (None, *releases) and obj["kind"] not in ("Job", "Pod"))
        if is_workload(obj) and not stays:
            delete_workload(api, obj)
            deleted.add(uid_of(obj))
        elif (obj["kind"] == "ConfigMap" or each.release in releases) and not stays:
            api.delete(obj)
        elif edits := hand_edits(obj, each.wanted):
            undo(api, obj, edits, knows_values=each.wanted is not None)
    uids = {uid_of(each.live) for each in ours}
    for obj, owners in made:
        lineage = {uid_of(each) for each in (obj, *owners)}
        if obj["kind"] == "Pod" and lineage & uids:
            api.delete(obj, grace_seconds=None if keeps_data(obj["spec"]) else 1)
        elif lineage & deleted:
            api.delete(obj)
    # Without its history Helm installs a release anew, with the hooks that fill an empty database.
    for namespace, name in releases:
        selector = f"labelSelector={quote(f'owner=helm,name={name}')}"
        for revision in (
            api.lists([Query(USUAL_KINDS["Secret"], namespace, selector, metadata_only=True)])[0] or []
        ):
            api.delete(revision)


def _holds_data(obj: Object) -> bool:
    """A custom resource may, for all that Seal knows."""
    claims = mapping(obj, "spec").get("volumeClaimTemplates") or keeps_data(
        mapping(pod_template(obj), "spec")
    )
    return bool(claims) or obj["kind"] == "PersistentVolumeClaim" or is_custom_resource(obj)
