"""A session's state at one moment, out of the several kinds of object that Tilt spreads it over."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from seal.engine.cluster.kubectl import Container, Pod
from seal.engine.project import WORKSPACE
from seal.engine.tilt.api import Api, Object
from seal.engine.tilt.images import image_target
from seal.engine.tilt.wiring import Service, Wiring, read_wiring

TILTFILE = "(Tiltfile)"
# Applied objects come as Kubernetes prints them, so these need no YAML parser, which would double a look's cost.
_TEMPLATE_HASH = re.compile(r"tilt\.dev/pod-template-hash: \"?(\w+)")
_SERVICE_ADDRESS = re.compile(
    r"^  clusterIP: ([0-9a-f.:]+)$.*?^  [- ] +port: (\d+)\n +protocol: TCP$", re.M | re.S
)
_IMAGE = re.compile(r"^[ -]*image: [\"']?([^\s\"']+)", re.MULTILINE)
LONG_LIVED = ("deployment", "statefulset", "daemonset")
_MANUAL_ON_CHANGE, _MANUAL_AT_START = (1, 2), (2, 3)  # Tilt's trigger modes


@dataclass(frozen=True, slots=True)
class Build:
    started: float
    finished: float
    error: str | None
    synced: bool
    """Whether it was a live update."""


@dataclass(frozen=True, slots=True)
class Resource:
    name: str
    targets: tuple[str, ...]
    objects: tuple[tuple[str, str], ...]
    """The name of each, and its kind in lower case."""
    disabled: bool
    starts_itself: bool
    updates_itself: bool
    building: bool
    pending: bool
    held_by: tuple[str, ...]
    builds: tuple[Build, ...]
    """The last two, newest first."""
    runtime: str
    """Tilt's word: ok, pending, error, none or not_applicable."""
    ready_since: float
    pods: tuple[Pod, ...]
    shown_pod: str | None
    applied: float
    """When its objects were last applied to the cluster."""
    manifests: str
    """Those objects. They can hold secrets: never print or record them."""

    @property
    def in_cluster(self) -> bool:
        return any(target.startswith("k8s:") for target in self.targets)

    @property
    def long_lived(self) -> bool:
        """Whether it is a workload that keeps running, unlike a Job."""
        return any(kind in LONG_LIVED for _, kind in self.objects)

    @property
    def built(self) -> float:
        return self.builds[0].started if self.builds else 0

    @property
    def build_error(self) -> str | None:
        return self.builds[0].error if self.builds else None

    @property
    def deployed_images(self) -> list[str]:
        return _IMAGE.findall(self.manifests)

    @property
    def job_retries(self) -> int:
        """How often Kubernetes will replace a failed pod of its Job."""
        match = re.search(r"^  backoffLimit: (\d+)$", self.manifests, re.MULTILINE)
        return int(match[1]) if match else 0

    @property
    def pods_changed(self) -> float:
        """When a pod last became ready. Tilt's own readiness does not move in a quick rolling update."""
        return max(self.ready_since, *(pod.ready_since for pod in self.pods)) if self.pods else 0

    @property
    def service_addresses(self) -> list[str]:
        """`ip:port` of each of its Services, at the first TCP port."""
        matches = map(_SERVICE_ADDRESS.search, self.manifests.split("\n---\n"))
        return [f"{match[1]}:{match[2]}" for match in matches if match]

    def split_pods(self) -> tuple[list[Pod], list[Pod]]:
        """The pods made from what was last applied, and those still running that were not, or are ending."""
        templates = set(_TEMPLATE_HASH.findall(self.manifests))
        current = [p for p in self.pods if not p.deleting and (p.template in templates or not p.template)]
        return current, [pod for pod in self.pods if pod not in current and not pod.ended]


@dataclass(frozen=True, slots=True)
class Watch:
    """The files that Tilt watches for one target."""

    name: str
    target: str
    paths: tuple[str, ...]
    ignores: tuple[Object, ...]
    since: float
    last_event: float
    overlooked: tuple[Object, ...] = ()
    """Those of `ignores`, such as .tiltignore's, that hide files which are in the image all the same."""


@dataclass(frozen=True, slots=True)
class Image:
    built: float
    local: str
    in_cluster: str


@dataclass(frozen=True, slots=True)
class LiveUpdate:
    failed: bool
    synced: dict[str, float]
    """For each container's id, the time of the last file event that reached it."""


@dataclass(frozen=True, slots=True)
class State:
    resources: dict[str, Resource]
    watches: list[Watch]
    images: dict[str, Image]
    """By target, such as `image:api`."""
    live_updates: dict[tuple[str, str], LiveUpdate]
    """By resource and watch."""
    wiring: Wiring

    def serving(self, services: Iterable[Service]) -> frozenset[str]:
        """The resources that keep these services' images running, and so no Job that shares one."""
        images = {image_target(service.name) for service in services}
        return frozenset(r.name for r in self.resources.values() if images & set(r.targets) and r.long_lived)


def read_state(api: Api) -> State:
    builds = (item["spec"] for item in api.list("dockerimages"))
    contexts = {image_target(build["ref"]): build.get("contextIgnores") or [] for build in builds}
    # Causes are read before their effects, so that a change between two reads looks unfinished, never done.
    watches = [_watch(item, contexts) for item in api.list("filewatches") if _annotation(item, "target-id")]
    images = {
        f"image:{item['metadata']['name']}": _image(item["status"])
        for item in api.list("imagemaps")
        if item["status"].get("image")
    }
    live_updates = {
        (_annotation(item, "resource"), source.get("fileWatch", "")): _live_update(item["status"])
        for item in api.list("liveupdates")
        for source in item["spec"].get("sources") or []
    }
    listed = sorted(api.list("uiresources"), key=lambda item: item["status"].get("order", 0))
    applies = {_annotation(item, "resource"): item["status"] for item in api.list("kubernetesapplys")}
    pods = {
        _annotation(i, "resource"): i["status"].get("pods") or [] for i in api.list("kubernetesdiscoveries")
    }
    names = [item["metadata"]["name"] for item in listed]
    resources = {
        name: _resource(name, item["status"], applies.get(name, {}), pods.get(name, []))
        for name, item in zip(names, listed, strict=True)
    }
    return State(resources, watches, images, live_updates, read_wiring(api.list("configmaps")))


def moment(text: str | None) -> float:
    return datetime.fromisoformat(text).timestamp() if text else 0


def builds_of(status: Object) -> tuple[Build, ...]:
    return tuple(
        Build(
            started=moment(build.get("startTime")),
            finished=moment(build.get("finishTime")),
            error=build.get("error"),
            synced=build.get("spanID", "").startswith("liveupdate:"),
        )
        for build in status.get("buildHistory") or []
    )


def unmet_dependencies(status: Object) -> tuple[str, ...]:
    """The `resource_deps` that hold a resource back. Tilt's other holds pass by themselves."""
    hold = status.get("waiting") or {}
    return tuple(on["name"] for on in hold.get("on") or []) if hold.get("reason") == "waiting-for-dep" else ()


def _annotation(item: Object, name: str) -> str:
    return str(item["metadata"].get("annotations", {}).get(f"tilt.dev/{name}", ""))


def _watch(item: Object, contexts: dict[str, list[Object]]) -> Watch:
    spec, status, target = item["spec"], item["status"], _annotation(item, "target-id")
    ignores = tuple(spec.get("ignores") or ())
    theirs = (ignore for ignore in ignores if ignore.get("patterns") and not _is_seals(ignore))
    return Watch(
        name=item["metadata"]["name"],
        target=target,
        paths=tuple(spec["watchedPaths"]),
        ignores=ignores,
        overlooked=tuple(ignore for ignore in theirs if ignore not in contexts.get(target, ignores)),
        since=moment(status.get("monitorStartTime")),
        last_event=moment(status.get("lastEventTime")),
    )


def _is_seals(ignore: Object) -> bool:
    return any(pattern.endswith(WORKSPACE) for pattern in ignore["patterns"])


def _image(status: Object) -> Image:
    local = status.get("imageFromLocal") or status["image"]
    return Image(
        moment(status.get("buildStartTime")), local, status.get("imageFromCluster") or status["image"]
    )


def _live_update(status: Object) -> LiveUpdate:
    containers = status.get("containers") or []
    synced = {c.get("containerID", ""): moment(c.get("lastFileTimeSynced")) for c in containers}
    return LiveUpdate(bool(status.get("failed")), synced)


def _resource(name: str, status: Object, apply: Object, pods: list[Object]) -> Resource:
    mode = status.get("triggerMode", 0)
    cluster = status.get("k8sResourceInfo", {})
    shown = (name.split(":") for name in cluster.get("displayNames") or [] if ":" in name)
    update = status.get("updateStatus")
    targets = [spec["id"] for spec in status.get("specs") or []]
    return Resource(
        name=name,
        targets=tuple(targets if name != TILTFILE else [f"configs:{TILTFILE}"]),
        objects=tuple((name, kind) for name, kind, *_ in shown),
        disabled=status.get("disableStatus", {}).get("state") == "Disabled",
        starts_itself=mode not in _MANUAL_AT_START,
        updates_itself=mode not in _MANUAL_ON_CHANGE,
        building=update == "in_progress" or bool(status.get("currentBuild")),
        pending=update == "pending" or bool(status.get("hasPendingChanges") or status.get("queued")),
        held_by=unmet_dependencies(status),
        builds=builds_of(status),
        runtime=status.get("runtimeStatus", "none"),
        ready_since=_ready_since(status),
        pods=tuple(map(_pod, pods)),
        shown_pod=cluster.get("podName"),
        applied=moment(apply.get("lastApplyTime")),
        manifests=apply.get("resultYAML", ""),
    )


def _ready_since(status: Object) -> float:
    ready = (c for c in status.get("conditions") or () if (c["type"], c["status"]) == ("Ready", "True"))
    return next((moment(condition.get("lastTransitionTime")) for condition in ready), 0)


def _pod(pod: Object) -> Pod:
    return Pod(
        name=pod["name"],
        namespace=pod["namespace"],
        created=moment(pod.get("createdAt")),
        phase=pod.get("phase", ""),
        status=pod.get("status", ""),
        deleting=pod.get("deleting", False),
        owned=bool(pod.get("owner")),
        template=pod.get("podTemplateSpecHash", ""),
        containers=tuple(map(_container, pod.get("containers") or [])),
        errors=tuple(pod.get("errors") or ()),
        ready_since=_ready_since(pod),
    )


def _container(container: dict[str, Any]) -> Container:
    state = container.get("state") or {}
    trouble = (state.get("waiting") or state.get("terminated") or {}).get("reason")
    return Container(
        container["name"],
        container["id"],
        container["image"],
        container["ready"],
        container["restarts"],
        trouble,
    )
