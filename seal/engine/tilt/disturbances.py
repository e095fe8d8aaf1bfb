"""What happened to the application while tests ran, and so voids a green."""

from seal.engine.tilt.declarations import OWN_PREFIX
from seal.engine.tilt.obstacles import Situation
from seal.engine.tilt.remedies import Remedy
from seal.engine.tilt.state import TILTFILE, Resource


def disturbances(ready: Situation, now: Situation) -> list[str]:
    """How the application changed, or stopped serving, since it was found ready."""
    # A directory that changed may be a deletion, which Tilt will confirm in a moment or never.
    obstacles = {o.resource: o for o in now.obstacles() if not (o.remedy is Remedy.WAIT and o.patience)}
    unstarted = (ready.state.resources[name] for name in sorted(ready.named))
    found = [
        f"{r.name} has never started: it waits for {', '.join(r.held_by)}." for r in unstarted if not r.builds
    ]
    for before in ready.needed():
        name, after = before.name, now.state.resources.get(before.name)
        if name == TILTFILE or name.startswith(OWN_PREFIX):
            continue
        if after is None or after.disabled:
            found.append(f"{name} was taken out of the session while the tests ran.")
        elif after.building or _built_since(before, after, ready.now):
            found.append(f"{name} was updated while the tests ran, so they saw two versions of it.")
        elif after.drifts:
            found.append(f"{after.drifts[0].what} while the tests ran.")
        elif _was_scaled(before, after):
            # An autoscaler adds pods that are not ready yet, and takes others away.
            if any(
                pod.restarts > {p.name: p.restarts for p in before.pods}.get(pod.name, 0)
                for pod in after.pods
            ):
                found.append(f"{name} restarted while the tests ran.")
        elif not _lives(before) <= _lives(after):
            found.append(f"{name} restarted while the tests ran.")
        elif name in obstacles:
            found.append(f"{name} was ready when the tests began, and is not now ({obstacles[name].what}).")
    return found


def _built_since(before: Resource, after: Resource, moment: float) -> bool:
    """Tilt may list a live update only after it has shown the files as synced. That is late news, and no change."""
    if after.built == before.built:
        return False
    return not (after.builds and after.builds[0].synced and after.builds[0].finished < moment)


def _was_scaled(before: Resource, after: Resource) -> bool:
    return [each.replicas for each in before.workloads] != [each.replicas for each in after.workloads]


def _lives(resource: Resource) -> set[tuple[str, float, float]]:
    """Each process of it that is meant to keep running, and is."""
    pods = (pod for pod in (*resource.pods, *resource.containers) if pod.keeps_running and not pod.deleting)
    containers = {
        (f"{pod.name}/{c.name}", c.restarts, c.started) for pod in pods for c in pod.containers if c.ready
    }
    return containers | (
        {("", 0, resource.server.started)} if resource.server and resource.server.started else set()
    )
