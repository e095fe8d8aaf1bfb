"""The containers of a session's `docker_compose` services, as Docker has them."""

import contextlib
import json
import os
from collections.abc import Iterable
from dataclasses import replace

from seal.common import process
from seal.common.errors import SealError
from seal.common.text import read_text
from seal.engine.cluster.drift import Drift
from seal.engine.cluster.kubectl import Container, Pod, moment
from seal.engine.manifests.objects import Object, mapping, mappings
from seal.engine.tilt.state import Resource, State, objects_in

_DIRECTORY_LABEL = "com.docker.compose.project.working_dir"


def with_containers(state: State) -> State:
    services = [r for r in state.resources.values() if _container_id(r) and not r.disabled]
    if not services:
        return state
    images = {state.images[t].local for r in services for t in r.image_targets if t in state.images}
    found = inspect([*map(_container_id, services), *images])
    return replace(state, resources=state.resources | {r.name: _observed(r, state, found) for r in services})


def inspect(names: Iterable[str]) -> list[Object]:
    """What Docker knows of those containers and images that exist."""
    done = process.run(["docker", "inspect", *names], timeout=60)
    if done.returncode and b"no such" not in done.stderr.lower():
        raise _failure("inspect", process.complaint(done))
    return list(json.loads(done.stdout or "[]"))


def docker(*arguments: str) -> str:
    done = process.run(["docker", *arguments])
    if done.returncode:
        raise _failure(arguments[0], process.complaint(done))
    return done.stdout.decode(errors="replace")


def container_log(container: Pod) -> str:
    """The end of it. Scrub it before showing it."""
    done = process.run(["docker", "logs", "--tail=300", container.name])
    return (done.stdout + done.stderr).decode(errors="replace")


def _was_made_in(container: Object, directory: str) -> bool:
    made_in = mapping(container, "Config", "Labels").get(_DIRECTORY_LABEL)
    return not made_in or os.path.realpath(made_in) == os.path.realpath(directory)


def bound_paths(container: Pod) -> list[str]:
    """The files and directories of this machine that are mounted in it."""
    mounts = (mount["Source"] for mount in mappings(container.live, "Mounts") if mount["Type"] == "bind")
    # Docker Desktop shows a path as its virtual machine has it.
    return [path.removeprefix("/host_mnt") for path in mounts]


def _container_id(resource: Resource) -> str:
    return str(mapping(resource.compose, "status").get("containerID") or "")


def _observed(resource: Resource, state: State, found: list[Object]) -> Resource:
    container = next((each for each in found if each["Id"] == _container_id(resource)), None)
    if container is None:
        return replace(resource, drifts=(Drift(f"the container of {resource.name} was removed"),))
    built = {state.images[target].local for target in resource.image_targets if target in state.images}
    ids = {each["Id"] for each in found if built & set(each.get("RepoTags") or ())}
    directory = mapping(resource.compose, "spec", "project").get("projectPath", "")
    current = container["Image"] in (ids or {container["Image"]}) and _was_made_in(container, directory)
    return replace(
        resource, containers=(replace(_as_pod(container, current), keeps_running=not _is_a_step(resource)),)
    )


def _is_a_step(resource: Resource) -> bool:
    """Whether another service waits for it to end, as for a migration."""
    spec = mapping(resource.compose, "spec")
    texts = [mapping(spec, "project").get("yaml", "")]
    with contextlib.suppress(SealError):
        texts += map(read_text, mapping(spec, "project").get("configPaths") or ())
    services = (
        s for text in texts for config in objects_in(text) for s in mapping(config, "services").values()
    )
    conditions = (mapping(service, "depends_on", spec["service"]).get("condition") for service in services)
    return "service_completed_successfully" in conditions


def _as_pod(container: Object, current: bool) -> Pod:
    facts, name = container["State"], container["Name"].lstrip("/")
    health = mapping(facts, "Health").get("Status")
    running = facts["Status"] == "running"
    phase = "Running" if facts["Running"] else "Failed" if facts["ExitCode"] else "Succeeded"
    trouble = None if running else f"exit code {facts['ExitCode']}" if facts["ExitCode"] else facts["Status"]
    only = Container(
        name=name,
        id=container["Id"],
        image=container["Config"]["Image"],
        ready=running and health in (None, "healthy"),
        restarts=container["RestartCount"],
        trouble=trouble,
        started=moment(facts["StartedAt"]),
        probed_port=0 if health else None,
    )
    return Pod(
        name=name,
        namespace="",
        created=moment(container["Created"]),
        phase="Pending" if facts["Status"] == "created" else phase,
        status=trouble or health or "running",
        deleting=False,
        current=current,
        containers=(only,),
        errors=(),
        ready_since=only.started if only.ready else 0,
        live=container,
    )


def _failure(verb: str, complaint: str) -> SealError:
    return SealError("environment", f"`docker {verb}` failed: {complaint}", "`seal doctor` tests Docker.")
