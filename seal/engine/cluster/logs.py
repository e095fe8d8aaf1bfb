"""What pods logged and what the cluster warned of, with the time of each line."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime

from seal.common.text import printable
from seal.engine.cluster.kubectl import Cluster, Pod
from seal.engine.cluster.tracebacks import Frame, find_tracebacks

MAX_LINES = 50_000
_TRACEBACK_LINES = 500
_LAST_LINES = 12
_MOST_FRAMES = 5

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


def last_words(cluster: Cluster, pod: Pod, locate: Callable[[Frame], object] | None = None) -> str:
    """How each container that is not ready ended, or its last run if it has just restarted.

    `locate` gives a frame's line in the checkout, if it has one.
    """
    unready = [f"--container={container.name}" for container in pod.containers if not container.ready]
    said = []
    for which in ["--all-containers"] if pod.status.startswith("Init:") else unready:
        flags = ("logs", pod.name, pod.flag, which, f"--tail={_TRACEBACK_LINES}")
        log = cluster.ask(*flags).stdout or cluster.ask(*flags, "--previous").stdout
        said.append(ending_of(log.decode(errors="replace"), locate))
    return "\n".join(filter(None, said))


def ending_of(log: str, locate: Callable[[Frame], object] | None = None) -> str:
    """A log's last exception and the project's own frames of it, and then its last lines."""
    last = log.rstrip().splitlines()[-_LAST_LINES:]
    # The last of a chain of exceptions may have passed through libraries alone.
    for traceback in reversed(tracebacks := find_tracebacks(printable(log))):
        frames = list(dict.fromkeys(traceback.frames))
        own = [line for frame in frames if (line := locate and locate(frame))] or [
            f"{frame.path}:{frame.line}  {frame.code}" for frame in frames if not frame.in_library
        ]
        if own:
            lead = [tracebacks[-1].error, *(f"  {line}".rstrip() for line in own[:_MOST_FRAMES])]
            return "\n".join([*lead, "The end of its log:", *(f"  {line}" for line in last)])
    return "\n".join(last)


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
