"""What pods logged and what the cluster warned of, with the time of each line."""

from collections.abc import Iterable
from datetime import UTC, datetime

from seal.engine.cluster.kubectl import Cluster, Pod

MAX_LINES = 50_000

TimedLine = tuple[float, bytes]


def container_log(
    cluster: Cluster, pod: Pod, container: str, since: float, *, previous: bool
) -> list[TimedLine]:
    """A container's lines since a moment. `previous` reads its run before the last restart."""
    start = datetime.fromtimestamp(int(since), UTC).isoformat()
    flags = [pod.flag, f"--container={container}", f"--since-time={start}", f"--previous={previous}"]
    done = cluster.ask("logs", pod.name, *flags, "--timestamps", f"--tail={MAX_LINES}")
    lines = []
    for line in done.stdout.split(b"\n"):
        moment, _, text = line.partition(b" ")
        if moment[:4].isdigit():
            lines.append((datetime.fromisoformat(moment.decode()).timestamp(), text))
    return lines


def last_words(cluster: Cluster, pod: Pod, lines: int = 12) -> str:
    """The end of the log of each container that is not ready, or of its last run if it has just restarted."""
    unready = [f"--container={container.name}" for container in pod.containers if not container.ready]
    said = []
    for which in ["--all-containers"] if pod.status.startswith("Init:") else unready:
        flags = ("logs", pod.name, pod.flag, which, f"--tail={lines}")
        said.append(cluster.ask(*flags).stdout or cluster.ask(*flags, "--previous").stdout)
    return b"".join(said).decode(errors="replace").rstrip()


def warnings(cluster: Cluster, pods: Iterable[Pod]) -> list[tuple[float, str]]:
    """The warning events of `pods`, oldest first. Kubernetes times them to the second."""
    names = {(pod.namespace, pod.name) for pod in pods}
    found = []
    for namespace in sorted({namespace for namespace, _ in names}):
        for event in cluster.items("events", f"--namespace={namespace}", "--field-selector=type=Warning"):
            name = event["involvedObject"].get("name")
            moment = (
                event.get("lastTimestamp") or event.get("eventTime") or event["metadata"]["creationTimestamp"]
            )
            if (namespace, name) in names:
                text = f"{name}: {event.get('reason')}: {event.get('message', '').strip()}"
                found.append((datetime.fromisoformat(moment).timestamp(), text))
    return sorted(found)
