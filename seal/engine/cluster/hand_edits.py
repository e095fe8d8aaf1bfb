"""What people have set on an object in the cluster, and taking that off again.

The API server notes which client set each field. Applying an object again leaves what another client added.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from seal.common.errors import SealError
from seal.engine.cluster.api import ClusterApi
from seal.engine.cluster.kubectl import moment
from seal.engine.cluster.workloads import is_workload
from seal.engine.manifests.objects import (
    Object,
    is_custom_resource,
    mapping,
    mappings,
    namespace_of,
    title_of,
)

# Any other client is taken for a controller at its work.
PEOPLES_TOOLS = re.compile(
    r"kubectl|oc$|k9s|Mozilla|node-fetch|[Ll]ens|headlamp|dashboard|curl|OpenAPI-Generator|python-"
)
# Tilt gives no name of its own to its requests, so the server knows it by that of its HTTP library.
DEPLOY_TOOLS = re.compile(r"tilt|Go-http-client|helm|skaffold|kubectl(-client-side-apply|-create|-replace)?$")
RESTARTED = ("spec", "template", "metadata", "annotations", "kubectl.kubernetes.io/restartedAt")
REPLICAS = ("spec", "replicas")
_BOOKKEEPING = ("kubectl.kubernetes.io/", "kubernetes.io/change-cause", "seal-test.dev/", "meta.helm.sh/")
_KEEP = ("tilt.dev/down-policy", "helm.sh/resource-policy")
_FREE_KEYS = ("data", "binaryData", "labels", "annotations", "selector")

Path = tuple[str, ...]
Span = tuple[float, float]
Edits = Mapping[Path, Any]
"""The value that each edited field should have, or None if it should not be there."""


def hand_edits(live: Object, wanted: Object | None, own_steps: Sequence[Span] = ()) -> Edits:
    """`wanted` is its YAML, or None if a command deploys it. What changed during `own_steps` is meant."""
    edits: dict[Path, Any] = {}
    for entry in clients(live):
        deploys = wanted is None and DEPLOY_TOOLS.match(entry["manager"]) and "subresource" not in entry
        if PEOPLES_TOOLS.match(entry["manager"]) and not deploys and not is_during(entry, own_steps):
            edits |= {path: _at(wanted, path) for path in (*content_paths(entry, live), *_note_paths(entry))}
    if wanted is None:
        return edits
    return {path: value for path, value in edits.items() if _outlasts_an_apply(live, path, value)}


def undo(api: ClusterApi, live: Object, edits: Edits, *, knows_values: bool) -> None:
    """Leave an object so that applying it again makes it as its YAML says, or refuse by name."""
    beyond_notes = any(path[0] != "metadata" for path in edits)
    if beyond_notes and is_workload(live) and not is_kept(live):
        delete_workload(api, live)
        return
    # An operator acts at once on a field that is taken away, so a custom resource gets only known values.
    blind = beyond_notes and is_custom_resource(live) and not knows_values
    rest = [
        entry
        for entry in live["metadata"].get("managedFields", [])
        if not PEOPLES_TOOLS.match(entry["manager"])
    ]
    changes: Object = {"metadata": {"managedFields": rest or [{}]}}
    for path, value in sorted(edits.items(), key=lambda edit: -len(edit[0])):
        parent = changes
        for key in path[:-1]:
            parent = parent.setdefault(key, {})
        parent[path[-1]] = value
    if is_kept(live) or blind or not api.patch(live, changes):
        fields = ", ".join(".".join(path) for path in list(edits)[:3])
        message = f"{title_of(live)} was changed{by_whom(live)} ({fields}), and Seal cannot safely undo that."
        raise SealError("environment", message, "Put the change in the manifests, or delete the object.")


def delete_workload(api: ClusterApi, live: Object) -> None:
    """Its volumes stay, even those of a StatefulSet that asks for them to go with it."""
    policy = mapping(live, "spec", "persistentVolumeClaimRetentionPolicy")
    api.delete(live, keep_dependents=policy.get("whenDeleted") == "Delete")


def is_kept(obj: Object) -> bool:
    """Whether it asks not to be deleted, or is the cluster's own."""
    notes = mapping(obj, "metadata", "annotations")
    return namespace_of(obj) == "kube-system" or any(notes.get(name) == "keep" for name in _KEEP)


def clients(live: Object) -> list[Object]:
    """The server's entry for each client that has set any of the object's fields."""
    entries = mappings(live["metadata"], "managedFields")
    return [entry for entry in entries if entry.get("subresource") != "status" and "manager" in entry]


def is_during(entry: Object, spans: Sequence[Span]) -> bool:
    # The server rounds its times down to a second.
    return any(int(start) <= moment(entry.get("time")) <= end for start, end in spans)


def by_whom(live: Object) -> str:
    """` by <client>`, naming the last person's tool that changed it or else the last client."""
    editors = [entry for entry in clients(live) if content_paths(entry, live) or any(_note_paths(entry))]
    people = [entry for entry in editors if PEOPLES_TOOLS.match(entry["manager"])]
    last = max(people or editors, key=lambda entry: entry.get("time", ""), default=None)
    return f" by {last['manager']}" if last else ""


def content_of(obj: Object) -> Object:
    return {
        key: value for key, value in obj.items() if key not in ("apiVersion", "kind", "metadata", "status")
    }


def content_paths(entry: Object, live: Object) -> list[Path]:
    """The fields that a client set and that matter. A restart does not, nor scaling to anything but none."""
    fields = {key: value for key, value in mapping(entry, "fieldsV1").items() if key[2:] in content_of(live)}
    harmless = [RESTARTED, *([REPLICAS] if mapping(live, "spec").get("replicas") else [])]
    paths = [path for path in _leaves(fields, ()) if path not in harmless and has(live, path)]
    # The server notes a selector as one field, but an apply sets its labels one by one.
    selectors = [path for path in paths if path[-1] in ("selector", "nodeSelector") and mapping(live, *path)]
    labels = [(*path, key) for path in selectors for key in mapping(live, *path)]
    return [path for path in paths if path not in selectors] + labels


def has(obj: Object, path: Path) -> bool:
    return path[-1] in mapping(obj, *path[:-1])


def _note_paths(entry: Object) -> Iterator[Path]:
    for field in ("labels", "annotations"):
        keys = (key[2:] for key in mapping(entry, "fieldsV1", "f:metadata", f"f:{field}") if key != ".")
        yield from (("metadata", field, key) for key in keys if not key.startswith(_BOOKKEEPING))


def _leaves(fields: Object, path: Path) -> Iterator[Path]:
    """`f:` marks a mapping's key and `.` the mapping itself. A list's items count as the whole list."""
    keys = [key for key in fields if key != "."]
    if path and not (keys and all(key.startswith("f:") for key in keys)):
        yield path
        return
    for key in keys:
        yield from _leaves(fields[key], (*path, key[2:]))


def _at(obj: Object | None, path: Path) -> Any:
    value = mapping(obj, *path[:-1]).get(path[-1])
    return mapping(obj, "stringData").get(path[-1]) if value is None and path[0] == "data" else value


def _outlasts_an_apply(live: Object, path: Path, wanted: Any) -> bool:
    """An apply sets each value that the YAML has. It removes no key, and no item of a list."""
    if isinstance(value := _at(live, path), list):
        return wanted is None or _has_more_items(value, wanted) or (is_workload(live) and not is_kept(live))
    # What is kept is never changed, so there a default that a person's tool happens to own must not count.
    return wanted is None and (not is_kept(live) or (len(path) > 1 and path[-2] in _FREE_KEYS))


def _has_more_items(live: Any, wanted: Any) -> bool:
    if isinstance(live, dict):
        return any(_has_more_items(value, mapping(wanted).get(key)) for key, value in live.items())
    items = wanted if isinstance(wanted, list) else []
    return isinstance(live, list) and (len(live) > len(items) or any(map(_has_more_items, live, items)))
