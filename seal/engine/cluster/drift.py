"""How an object in the cluster differs from what Tilt applied."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from seal.engine.cluster.hand_edits import (
    DEPLOY_TOOLS,
    PEOPLES_TOOLS,
    REPLICAS,
    RESTARTED,
    Edits,
    Path,
    Span,
    by_whom,
    clients,
    content_of,
    content_paths,
    hand_edits,
    has,
    is_during,
)
from seal.engine.cluster.kubectl import moment
from seal.engine.cluster.live import is_deleting, uid_of
from seal.engine.manifests.objects import Object, mapping, title_of

# Kubernetes fills these in as it goes.
COMPLETED_LATER = ("PersistentVolumeClaim", "ServiceAccount", "Endpoints")


@dataclass(frozen=True, slots=True)
class Drift:
    what: str
    """What happened, in words."""
    live: Object = field(default_factory=dict, repr=False)
    by_hand: Edits = field(default_factory=dict, repr=False)
    """What must be undone before it is applied again."""


def find_drift(
    applied: Object, live: Object | None, wanted: Object | None, when: float, own_steps: Sequence[Span]
) -> Drift | None:
    """`applied` is the server's answer `when` Tilt applied the YAML `wanted`, or a command did if that is None.

    What was changed during one of `own_steps`, the times when the Tiltfile's commands ran, is as it should be.
    """
    title = title_of(applied)
    if live is None or is_deleting(live):
        return Drift(f"{title} was deleted")
    if uid_of(live) != uid_of(applied):
        return Drift(f"{title} was deleted and made again{by_whom(live)}", live)
    meant = [entry for entry in clients(live) if is_during(entry, own_steps)]
    others = [entry for entry in clients(live) if entry not in meant]
    if "namespace" not in live["metadata"] or live["kind"] in COMPLETED_LATER:
        edited = any(PEOPLES_TOOLS.match(e["manager"]) and moment(e.get("time")) > when for e in others)
        return Drift(f"{title} was changed by hand", live) if edited else None
    # The server notes no client for scaling to none, unless it has scaled the object before, as an autoscaler has.
    autoscaled = any(
        e.get("subresource") == "scale" and not PEOPLES_TOOLS.match(e["manager"]) for e in others
    )
    if (
        mapping(live, "spec").get("replicas") == 0
        and mapping(applied, "spec").get("replicas")
        and not autoscaled
    ):
        return Drift(f"{title} was scaled to none", live, {REPLICAS: None})
    by_hand = hand_edits(live, wanted, own_steps)
    amended = any(PEOPLES_TOOLS.match(entry["manager"]) and content_paths(entry, live) for entry in meant)
    deploys = (entry for entry in others if DEPLOY_TOOLS.match(entry["manager"]))
    added = any(not has(applied, path) for entry in deploys for path in content_paths(entry, live))
    if by_hand or added or not (amended or _holds(content_of(live), content_of(applied))):
        return Drift(f"{title} was changed{by_whom(live)}", live, by_hand)
    return None


def data_changed(live: Object) -> float:
    """When a person or a deploy last changed a Secret or ConfigMap after making it. 0 if none has."""
    made = moment(live["metadata"]["creationTimestamp"])
    tools = (
        e for e in clients(live) if PEOPLES_TOOLS.match(e["manager"]) or DEPLOY_TOOLS.match(e["manager"])
    )
    times = (moment(entry.get("time")) for entry in tools if content_paths(entry, live))
    return max((time for time in times if time > made), default=0)


def _holds(live: Any, applied: Any, path: Path = ()) -> bool:
    """Whether all that was applied is still there. Controllers may add to a mapping, and may scale."""
    if path in (RESTARTED, REPLICAS) or not (applied or live):
        return True
    if isinstance(applied, dict):
        return all(_holds(mapping(live).get(key), value, (*path, key)) for key, value in applied.items())
    if isinstance(applied, list):
        same_length = isinstance(live, list) and len(live) == len(applied)
        return same_length and all(_holds(one, other, path) for one, other in zip(live, applied, strict=True))
    return bool(live == applied) or applied is None
