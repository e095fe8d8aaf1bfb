"""A session's state at one moment, out of the several kinds of object that Tilt spreads it over."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from seal.engine.cluster.drift import Drift
from seal.engine.cluster.kubectl import Container, Pod, moment
from seal.engine.cluster.live import Live
from seal.engine.cluster.workloads import Workload
from seal.engine.manifests.objects import mapping, mappings, parse_objects
from seal.engine.manifests.workloads import pod_template
from seal.engine.project import WORKSPACE
from seal.engine.tilt.api import Api, Object
from seal.engine.tilt.declarations import Declarations, Service, read_declarations
from seal.engine.tilt.images import image_target
from seal.engine.tilt.layout import localhost_port

TILTFILE = "(Tiltfile)"
MEMORY = "seal-memory"
LONG_LIVED = ("deployment", "statefulset", "daemonset")
_MANUAL_ON_CHANGE, MANUAL_AT_START = (1, 2), (2, 3)  # Tilt's trigger modes


@dataclass(frozen=True, slots=True)
class Build:
    started: float
    finished: float
    error: str | None
    synced: bool
    """Whether it was a live update."""
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Server:
    """The process of a `serve_cmd`."""

    command: tuple[str, ...]
    started: float
    """0 if it is not running."""
    probed: bool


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
    applied: float
    """When its objects were last applied to the cluster."""
    deployed: tuple[Object, ...] = field(default=(), repr=False)
    """Those objects, as the API server gave them back. They can hold secrets: never print or record them."""
    apply: Object = field(default_factory=dict, repr=False)
    """What Tilt is to apply: its `yaml` or `applyCmd`, with the images and port-forwards."""
    compose: Object = field(default_factory=dict, repr=False)
    """Its Compose service, as Tilt has it."""
    server: Server | None = None
    building_since: float = 0
    local_ports: tuple[int, ...] = ()
    """The ports of this machine at which Tilt says that it can be reached."""
    ignores_readiness: bool = False
    """Whether Tilt counts it ready although its pod is not, as `pod_readiness='ignore'` asks."""

    # These come from the cluster or Docker, and only a run asks them: see `observing`.
    workloads: tuple[Workload, ...] = ()
    drifts: tuple[Drift, ...] = ()
    forwards_to: frozenset[str] = frozenset()
    """The pods among which Tilt chooses one for its port-forwards."""
    hooks: tuple[Object, ...] = field(default=(), repr=False)
    containers: tuple[Pod, ...] = ()
    """Its Compose containers, each as a pod of one."""

    @property
    def in_cluster(self) -> bool:
        return any(target.startswith("k8s:") for target in self.targets)

    @property
    def is_local(self) -> bool:
        return any(target.startswith("local:") for target in self.targets)

    @property
    def by_command(self) -> bool:
        """Whether a command deploys it, as under `k8s_custom_deploy` and `helm_resource`."""
        return "applyCmd" in self.apply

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
    def image_targets(self) -> list[str]:
        """The images that it deploys, without those that they are built on."""
        names = self.apply.get("imageMaps") or mapping(self.compose, "spec").get("imageMaps") or []
        return [f"image:{name}" for name in names]

    @property
    def pods_changed(self) -> float:
        """When a pod last became ready. Tilt's own readiness does not move in a quick rolling update."""
        return max(self.ready_since, *(pod.ready_since for pod in self.pods)) if self.pods else 0

    @property
    def services(self) -> list[Object]:
        return [obj for obj in self.deployed if (obj["apiVersion"], obj["kind"]) == ("v1", "Service")]

    @property
    def service_addresses(self) -> list[str]:
        """`ip:port` of each of its Services, at the first TCP port."""
        specs = (mapping(service, "spec") for service in self.services)
        ports = (
            (spec, [p["port"] for p in mappings(spec, "ports") if p.get("protocol") == "TCP"])
            for spec in specs
        )
        return [
            f"{spec['clusterIP']}:{tcp[0]}"
            for spec, tcp in ports
            if tcp and spec.get("clusterIP", "None") != "None"
        ]

    def split_pods(self) -> tuple[list[Pod], list[Pod]]:
        """The pods made from what was last applied, and those still running that were not, or are ending."""
        current = [pod for pod in self.pods if pod.current and not pod.deleting]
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
    """Those of `ignores`, such as .tiltignore's, that hide files which are read all the same."""


@dataclass(frozen=True, slots=True)
class Image:
    built: float
    local: str
    in_cluster: str
    name: str = ""
    """What manifests call it. Empty if they must give a tag too, since other tags are then other images."""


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
    declared: Declarations
    memory: dict[str, str] = field(default_factory=dict)
    """What earlier runs noted with `Session.remember`."""
    live: Live | None = None
    pods: tuple[Pod, ...] = ()
    """Every pod in the session's namespaces. Like `live`, only a run has it."""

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
        f"image:{item['metadata']['name']}": _image(item["spec"], item["status"])
        for item in api.list("imagemaps")
        if item["status"].get("image")
    }
    live_updates = {
        (_annotation(item, "resource"), source.get("fileWatch", "")): _live_update(item["status"])
        for item in api.list("liveupdates")
        for source in item["spec"].get("sources") or []
    }
    listed = sorted(api.list("uiresources"), key=lambda item: item["status"].get("order", 0))
    targets = [spec["id"] for item in listed for spec in item["status"].get("specs") or []]
    serves = any(
        item["status"].get("localResourceInfo") is not None
        and item["status"].get("runtimeStatus") != "not_applicable"
        for item in listed
    )

    def by_resource(kind: str, needed: bool = True) -> dict[str, Object]:
        return {_annotation(item, "resource"): item for item in api.list(kind)} if needed else {}

    applies, discoveries = by_resource("kubernetesapplys"), by_resource("kubernetesdiscoveries")
    composed = by_resource(
        "dockercomposeservices", any(target.startswith("docker-compose:") for target in targets)
    )
    commands = sorted(
        api.list("cmds") if serves else [], key=lambda item: item["metadata"]["creationTimestamp"]
    )
    servers = {
        _annotation(c, "resource"): _server(c)
        for c in commands
        if _annotation(c, "owner-kind") == "CmdServer"
    }
    resources = {}
    for item in listed:
        name = item["metadata"]["name"]
        pods = mappings(mapping(discoveries, name, "status"), "pods")
        resources[name] = _resource(
            name, item["status"], applies.get(name, {}), pods, composed.get(name, {}), servers.get(name)
        )
    for target in mappings(mapping(api.get("sessions", "Tiltfile"), "status"), "targets"):
        if target["name"].endswith(":update") and (resource := resources.get(target["resources"][0])):
            resources[resource.name] = _as_of_one_moment(resource, target["state"])
    notes = api.list("configmaps")
    memory = next((item.get("data") or {} for item in notes if item["metadata"]["name"] == MEMORY), {})
    return State(resources, watches, images, live_updates, read_declarations(notes), memory)


def _as_of_one_moment(resource: Resource, update: Object) -> Resource:
    """Tilt publishes its resources one by one, so a Tiltfile can look loaded before what it changed looks due.

    `update` is the same resource in the session's own summary, which is all of one moment.
    """
    if not resource.builds or resource.disabled:
        return resource
    if "waiting" in update:
        return replace(resource, pending=True)
    same_build = moment(mapping(update, "terminated").get("startTime")) == resource.built
    return resource if same_build or not update else replace(resource, building=True)


def is_disabled(status: Object) -> bool:
    return mapping(status, "disableStatus").get("state") == "Disabled"


@lru_cache(maxsize=512)
def objects_in(yaml: str) -> tuple[Object, ...]:
    """A wait asks for the same text many times. Do not change what this gives."""
    return tuple(parse_objects(yaml))


def builds_of(status: Object) -> tuple[Build, ...]:
    return tuple(
        Build(
            started=moment(build.get("startTime")),
            finished=moment(build.get("finishTime")),
            error=build.get("error"),
            synced=build.get("spanID", "").startswith("liveupdate:"),
            warnings=tuple(build.get("warnings") or ()),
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
    # What the Tiltfile has read counts, whatever Tilt is told to ignore.
    left_out = () if target.startswith("configs:") else contexts.get(target, ignores)
    return Watch(
        name=item["metadata"]["name"],
        target=target,
        paths=tuple(spec["watchedPaths"]),
        ignores=ignores,
        overlooked=tuple(ignore for ignore in theirs if ignore not in left_out),
        since=moment(status.get("monitorStartTime")),
        last_event=moment(status.get("lastEventTime")),
    )


def _is_seals(ignore: Object) -> bool:
    return any(pattern.endswith(WORKSPACE) for pattern in ignore["patterns"])


def _image(spec: Object, status: Object) -> Image:
    return Image(
        built=moment(status.get("buildStartTime")),
        local=status.get("imageFromLocal") or status["image"],
        in_cluster=status.get("imageFromCluster") or status["image"],
        name="" if spec.get("matchExact") else spec["selector"],
    )


def _server(command: Object) -> Server:
    started = moment(mapping(command, "status", "running").get("startedAt"))
    return Server(tuple(command["spec"]["args"]), started, "readinessProbe" in command["spec"])


def _live_update(status: Object) -> LiveUpdate:
    containers = status.get("containers") or []
    synced = {c.get("containerID", ""): moment(c.get("lastFileTimeSynced")) for c in containers}
    return LiveUpdate(bool(status.get("failed")), synced)


def _resource(
    name: str, status: Object, apply: Object, pods: list[Object], compose: Object, server: Server | None
) -> Resource:
    mode = status.get("triggerMode", 0)
    cluster = status.get("k8sResourceInfo", {})
    shown = (name.split(":") for name in cluster.get("displayNames") or [] if ":" in name)
    update = status.get("updateStatus")
    targets = [spec["id"] for spec in status.get("specs") or []]
    deployed = objects_in(mapping(apply, "status").get("resultYAML", ""))
    templates = {_template_hash(pod_template(obj)) for obj in deployed}
    links = (localhost_port(link.get("url", "")) for link in mappings(status, "endpointLinks"))
    unready = cluster.get("podName") and not cluster.get("allContainersReady")
    return Resource(
        name=name,
        targets=tuple(targets if name != TILTFILE else [f"configs:{TILTFILE}"]),
        objects=tuple((name, kind) for name, kind, *_ in shown),
        disabled=is_disabled(status),
        starts_itself=mode not in MANUAL_AT_START,
        updates_itself=mode not in _MANUAL_ON_CHANGE,
        building=update == "in_progress" or bool(status.get("currentBuild")),
        pending=update == "pending" or bool(status.get("hasPendingChanges") or status.get("queued")),
        held_by=unmet_dependencies(status),
        builds=builds_of(status),
        runtime=status.get("runtimeStatus", "none"),
        ready_since=_ready_since(status),
        pods=tuple(_pod(pod, templates) for pod in pods),
        applied=moment(mapping(apply, "status").get("lastApplyTime")),
        deployed=deployed,
        apply=mapping(apply, "spec"),
        compose=compose,
        server=server,
        building_since=moment(mapping(status, "currentBuild").get("startTime")),
        local_ports=tuple(filter(None, links)),
        ignores_readiness=bool(
            unready and cluster.get("podStatus") != "Completed" and status.get("runtimeStatus") == "ok"
        ),
    )


def _template_hash(template: Object | None) -> str | None:
    return mapping(template, "metadata", "labels").get("tilt.dev/pod-template-hash")


def _ready_since(status: Object) -> float:
    ready = (c for c in status.get("conditions") or () if (c["type"], c["status"]) == ("Ready", "True"))
    return next((moment(condition.get("lastTransitionTime")) for condition in ready), 0)


def discovered_pods(api: Api, resource: str) -> list[Pod]:
    """One resource's pods, in one request. Which of them are current is not known."""
    listed = mappings(mapping(api.get("kubernetesdiscoveries", resource), "status"), "pods")
    return [_pod(pod, set()) for pod in listed]


def _pod(pod: Object, templates: set[str | None]) -> Pod:
    """As Tilt has it, which is a moment behind the cluster."""
    return Pod(
        name=pod["name"],
        namespace=pod["namespace"],
        created=moment(pod.get("createdAt")),
        phase=pod.get("phase", ""),
        status=pod.get("status", ""),
        deleting=pod.get("deleting", False),
        current=(pod.get("podTemplateSpecHash") or None) in {*templates, None},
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
