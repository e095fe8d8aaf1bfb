"""How an object in the cluster differs from what was applied, who changed it, and how to undo that."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from seal.engine.cluster.api import ClusterApi
from seal.engine.cluster.kubectl import moment
from seal.engine.cluster.live import is_deleting, uid_of
from seal.engine.cluster.workloads import is_workload
from seal.engine.manifests.objects import Object, mapping, mappings, title_of

# The API server notes which client set each field. Any other is taken for a controller at its work.
_PEOPLES_TOOLS = re.compile(
    r"kubectl|oc$|k9s|Mozilla|node-fetch|[Ll]ens|headlamp|dashboard|curl|OpenAPI-Generator|python-"
)
# Tilt gives no name of its own to its requests, so the server knows it by that of its HTTP library.
_DEPLOY_TOOLS = re.compile(
    r"tilt|Go-http-client|helm|skaffold|kubectl(-client-side-apply|-create|-replace)?$"
)
# Kubernetes fills these in as it goes.
_COMPLETED_LATER = ("PersistentVolumeClaim", "ServiceAccount", "Endpoints")
_TEMPLATE_NOTES = ("spec", "template", "metadata", "annotations")
_RESTARTED = (*_TEMPLATE_NOTES, "kubectl.kubernetes.io/restartedAt")
_REPLICAS = ("spec", "replicas")

Path = tuple[str, ...]
Span = tuple[float, float]


@dataclass(frozen=True, slots=True)
class Drift:
    what: str
    """What happened, in words."""
    live: Object = field(default_factory=dict, repr=False)
    by_hand: tuple[Path, ...] = ()
    """The fields that a person set. Applying the object again would leave them."""


def find_drift(
    applied: Object, live: Object | None, *, by_command: bool, own_steps: Sequence[Span]
) -> Drift | None:
    """`applied` is the server's answer when Tilt applied it, `by_command` if through a command of the project's.

    What was changed during one of `own_steps`, the times when the Tiltfile's commands ran, is as it should be.
    """
    title = title_of(applied)
    if live is None or is_deleting(live):
        return Drift(f"{title} was deleted")
    if uid_of(live) != uid_of(applied):
        return Drift(f"{title} was deleted and made again{_by(live)}", live)
    if "namespace" not in live["metadata"] or live["kind"] in _COMPLETED_LATER:
        return None
    entries = [entry for entry in _entries(live) if not _during(entry, own_steps)]
    # The server notes no client for scaling to none, unless that client has scaled it before, as an autoscaler has.
    scalers = [
        e
        for e in _entries(live)
        if e.get("subresource") == "scale" and not _PEOPLES_TOOLS.match(e["manager"])
    ]
    if (
        mapping(live, "spec").get("replicas") == 0
        and mapping(applied, "spec").get("replicas")
        and not scalers
    ):
        return Drift(f"{title} was scaled to none", live, (_REPLICAS,))
    if by_hand := hand_edits(live, by_command=by_command, entries=entries):
        return Drift(f"{title} was changed{_by(live)}", live, by_hand)
    amended = any(
        _PEOPLES_TOOLS.match(e["manager"]) and _paths(e, live) for e in _entries(live) if e not in entries
    )
    tools = (entry for entry in entries if _DEPLOY_TOOLS.match(entry["manager"]))
    added = any(not _has(applied, path) for entry in tools for path in _paths(entry, live))
    if added or not (amended or _holds(_content(live), _content(applied))):
        return Drift(f"{title} was changed{_by(live)}", live)
    return None


def hand_edits(
    live: Object, *, by_command: bool, entries: Sequence[Object] | None = None
) -> tuple[Path, ...]:
    return tuple(
        path
        for entry in (_entries(live) if entries is None else entries)
        if _PEOPLES_TOOLS.match(entry["manager"])
        and not (by_command and _DEPLOY_TOOLS.match(entry["manager"]) and "subresource" not in entry)
        for path in _paths(entry, live)
    )


def undo(api: ClusterApi, live: Object, by_hand: Sequence[Path]) -> None:
    """Take a person's fields off an object, so that applying it again makes it as its YAML says."""
    if is_workload(live):
        delete_workload(api, live)
        return
    changes: Object = {}
    for path in sorted(by_hand, key=len, reverse=True):
        parent = changes
        for key in path[:-1]:
            parent = parent.setdefault(key, {})
        parent[path[-1]] = None
    # The server refuses to be left without a field that it needs. Applying sets that one right.
    api.patch(live, changes)


def delete_workload(api: ClusterApi, live: Object) -> None:
    """Its volumes stay, even those of a StatefulSet that asks for them to go with it."""
    policy = mapping(live, "spec", "persistentVolumeClaimRetentionPolicy")
    api.delete(live, keep_dependents=policy.get("whenDeleted") == "Delete")


def data_changed(live: Object) -> float:
    """When a person or a deploy last changed a Secret or ConfigMap after making it. 0 if none has."""
    made = moment(live["metadata"]["creationTimestamp"])
    names = (_PEOPLES_TOOLS, _DEPLOY_TOOLS)
    entries = (
        e for e in _entries(live) if any(name.match(e["manager"]) for name in names) and _paths(e, live)
    )
    return max((time for entry in entries if (time := moment(entry.get("time"))) > made), default=0)


def _entries(live: Object) -> list[Object]:
    entries = mappings(live["metadata"], "managedFields")
    return [entry for entry in entries if entry.get("subresource") != "status" and "manager" in entry]


def _during(entry: Object, spans: Sequence[Span]) -> bool:
    # The server rounds its times down to a second.
    return any(int(start) <= moment(entry.get("time")) <= end for start, end in spans)


def _by(live: Object) -> str:
    others = [entry for entry in _entries(live) if _paths(entry, live)]
    people = [entry for entry in others if _PEOPLES_TOOLS.match(entry["manager"])]
    last = max(people or others, key=lambda entry: entry.get("time", ""), default=None)
    return f" by {last['manager']}" if last else ""


def _paths(entry: Object, live: Object) -> list[Path]:
    """The fields that a client set and that matter. A restart does not, nor scaling to anything but none."""
    fields = {key: value for key, value in mapping(entry, "fieldsV1").items() if key[2:] in _content(live)}
    harmless = [_RESTARTED, *([_REPLICAS] if mapping(live, "spec").get("replicas") else [])]
    return [path for path in _leaves(fields, ()) if path not in harmless]


def _leaves(fields: Object, path: Path) -> Iterator[Path]:
    """`f:` marks a mapping's key and `.` the mapping itself. A list's items count as the whole list."""
    keys = [key for key in fields if key != "."]
    if path and not (keys and all(key.startswith("f:") for key in keys)):
        yield path
        return
    for key in keys:
        yield from _leaves(fields[key], (*path, key[2:]))


def _has(obj: Object, path: Path) -> bool:
    return path[-1] in mapping(obj, *path[:-1])


def _content(obj: Object) -> Object:
    return {
        key: value for key, value in obj.items() if key not in ("apiVersion", "kind", "metadata", "status")
    }


def _holds(live: Any, applied: Any, path: Path = ()) -> bool:
    """Whether all that was applied is still there. Controllers may add to a mapping, and may scale."""
    if path in (_RESTARTED, _REPLICAS) or (not applied and not live):
        return True
    if isinstance(applied, dict):
        held = live if isinstance(live, dict) else {}
        return all(_holds(held.get(key), value, (*path, key)) for key, value in applied.items())
    if isinstance(applied, list):
        same_length = isinstance(live, list) and len(live) == len(applied)
        return same_length and all(_holds(one, other, path) for one, other in zip(live, applied, strict=True))
    return bool(live == applied) or applied is None
