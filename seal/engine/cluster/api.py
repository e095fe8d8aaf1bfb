"""The Kubernetes API server. A read here takes a few milliseconds, where `kubectl get` takes sixty.

It is reached through `kubectl proxy`, which knows every way that a kubeconfig can log in.
"""

import contextlib
import http.client
import json
import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from seal.common import process
from seal.common.errors import SealError
from seal.engine.cluster.kubectl import Cluster
from seal.engine.manifests.objects import Object, mapping, name_of

_TIMEOUT_SECONDS = 20
_AT_ONCE = 32
_JSON = "application/json"
_METADATA_ONLY = f"{_JSON};as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,{_JSON}"
# The proxy holds the user's credentials, so it must not outlive the process that it was started for.
_WHILE_ALIVE = """pid=$1 directory=$2; shift 2
"$@" >/dev/null 2>"$directory/log" &
while kill -0 "$pid" && kill -0 $!; do sleep 1; done
kill $!; rm -rf "$directory"
"""


class ClusterUnreachable(SealError):
    def __init__(self, why: object) -> None:
        fix = "Start the cluster again; `seal doctor` tests it."
        super().__init__("environment", f"The Kubernetes cluster cannot be reached: {why}", fix)


@dataclass(frozen=True, slots=True)
class Kind:
    api_version: str
    name: str
    plural: str
    namespaced: bool = True

    def path(self, namespace: str | None, name: str = "") -> str:
        within = f"/namespaces/{quote(namespace)}" if namespace and self.namespaced else ""
        return f"{_root(self.api_version)}{within}/{self.plural}/{quote(name, safe='')}".rstrip("/")


# Those that nearly every look needs, and so are not asked about.
USUAL_KINDS = {
    name: Kind(version, name, f"{name.lower()}s", name != "Namespace")
    for version, names in {
        "v1": ("Pod", "Service", "ConfigMap", "Secret", "Namespace", "Event", "ServiceAccount"),
        "apps/v1": ("Deployment", "ReplicaSet", "StatefulSet", "DaemonSet"),
        "batch/v1": ("Job", "CronJob"),
    }.items()
    for name in names
}


@dataclass(frozen=True, slots=True)
class Query:
    kind: Kind
    namespace: str | None
    """None for every namespace."""
    parameters: str = ""
    metadata_only: bool = False


def start_proxy(cluster: Cluster, pid: int) -> str:
    """Start a proxy that lasts as long as the process `pid`. Gives its socket, in a private directory."""
    directory = Path(tempfile.mkdtemp(prefix="seal-"))
    address, log = directory / "cluster", directory / "log"
    command = cluster.command("proxy", "--append-server-path", f"--unix-socket={address}")
    quiet = subprocess.DEVNULL
    guard = ["/bin/sh", "-c", _WHILE_ALIVE, "seal", str(pid), str(directory), *command]
    process.start(guard, stdin=quiet, stdout=quiet, stderr=quiet, cwd="/", start_new_session=True)
    deadline, said = time.monotonic() + _TIMEOUT_SECONDS, ""
    while not is_listening(str(address)):
        with contextlib.suppress(OSError):
            said = log.read_text(errors="replace").strip()
        if not directory.exists() or time.monotonic() > deadline:
            raise ClusterUnreachable(said or "`kubectl proxy` did not start")
        time.sleep(0.01)
    return str(address)


def is_listening(address: str) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(address) == 0


class ClusterApi:
    """What an account may not read, or what does not exist, is None."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._kinds = {(kind.api_version, kind.name): kind for kind in USUAL_KINDS.values()}

    def kind_of(self, obj: Object) -> Kind | None:
        key = (str(obj.get("apiVersion")), str(obj.get("kind")))
        if key not in self._kinds:
            self._learn([key[0]])
        return self._kinds.get(key)

    def every_kind(self) -> list[Kind]:
        """Each kind that can be listed and deleted, at its preferred version."""
        groups = (self.get("/apis") or {}).get("groups", [])
        return self._learn(["v1", *(group["preferredVersion"]["groupVersion"] for group in groups)])

    def get(self, path: str) -> Object | None:
        return self._receive(self._send("GET", path))

    def lists(self, queries: Sequence[Query]) -> list[list[Object] | None]:
        """The answer to each query. The server works on them at the same time."""
        requests = [
            (f"{q.kind.path(q.namespace)}?{q.parameters}", _METADATA_ONLY if q.metadata_only else _JSON)
            for q in queries
        ]
        found: list[list[Object] | None] = []
        for query, answer in zip(queries, self._get_all(requests), strict=True):
            identity = {"apiVersion": query.kind.api_version, "kind": query.kind.name}
            found.append(None if answer is None else [item | identity for item in answer["items"] or []])
        return found

    def patch(self, obj: Object, changes: Object) -> bool:
        """Whether the server took the change."""
        path = f"{self._path_of(obj)}?fieldManager=seal"
        return self._receive(self._send("PATCH", path, changes)) is not None

    def delete(self, obj: Object, *, grace_seconds: int | None = None, keep_dependents: bool = False) -> None:
        """Ask for that very object to be deleted, and not another that has taken its name since."""
        options = {
            "preconditions": {"uid": obj["metadata"]["uid"]},
            "propagationPolicy": "Orphan" if keep_dependents else "Background",
            "gracePeriodSeconds": grace_seconds,
        }
        self._receive(self._send("DELETE", self._path_of(obj), options))

    def _path_of(self, obj: Object) -> str:
        kind = self.kind_of(obj)
        assert kind
        return kind.path(mapping(obj, "metadata").get("namespace"), name_of(obj))

    def _learn(self, api_versions: Sequence[str]) -> list[Kind]:
        answers = self._get_all([(_root(version), _JSON) for version in api_versions])
        kinds = [
            Kind(version, each["kind"], each["name"], each["namespaced"])
            for version, answer in zip(api_versions, answers, strict=True)
            for each in (answer or {}).get("resources") or []
            if {"list", "delete"} <= set(each["verbs"] or ())
        ]
        self._kinds |= {(kind.api_version, kind.name): kind for kind in kinds}
        return kinds

    def _get_all(self, requests: Sequence[tuple[str, str]]) -> Iterable[Object | None]:
        for start in range(0, len(requests), _AT_ONCE):
            with contextlib.ExitStack() as stack:
                sent = [
                    stack.enter_context(contextlib.closing(self._send("GET", path, accept=accept)))
                    for path, accept in requests[start : start + _AT_ONCE]
                ]
                answers = [self._receive(connection) for connection in sent]
            yield from answers

    def _send(
        self, method: str, path: str, body: Object | None = None, accept: str = _JSON
    ) -> http.client.HTTPConnection:
        content_type = "application/merge-patch+json" if method == "PATCH" else _JSON
        connection = http.client.HTTPConnection("localhost")
        connection.sock = socket.socket(socket.AF_UNIX)
        try:
            connection.sock.settimeout(_TIMEOUT_SECONDS)
            connection.sock.connect(self._address)
            headers = {"Accept": accept, "Content-Type": content_type}
            connection.request(method, path, json.dumps(body) if body else None, headers)
        except OSError as error:
            connection.close()
            raise ClusterUnreachable(os.strerror(error.errno) if error.errno else error) from None
        return connection

    def _receive(self, connection: http.client.HTTPConnection) -> Object | None:
        try:
            with contextlib.closing(connection):
                response = connection.getresponse()
                content = response.read()
        except (OSError, http.client.HTTPException) as error:
            raise ClusterUnreachable(error) from None
        if response.status < http.HTTPStatus.BAD_REQUEST:
            return dict(json.loads(content))
        # 503 is one extension's server being down, such as that of metrics, and says nothing of the rest.
        if response.status in (400, 403, 404, 405, 409, 422, 503):
            return None
        raise ClusterUnreachable(content.decode(errors="replace")[:300].strip() or response.reason)


def _root(api_version: str) -> str:
    return f"/apis/{quote(api_version)}" if "/" in api_version else f"/api/{quote(api_version)}"
