"""What only a container itself can tell: whether it still runs, and where it listens."""

from seal.engine.cluster.kubectl import Cluster, Pod

_LISTENING = "0A"


def is_running(cluster: Cluster, pod: Pod, container: str) -> bool:
    """Asked of the container runtime, which knows of a crash a second before the API server does."""
    done = cluster.ask("exec", pod.name, pod.flag, f"--container={container}", "--", "true")
    # An image need not have `true`, and only a container that runs is searched for it.
    return done.returncode == 0 or b"executable file" in done.stdout + done.stderr


def listening_ports(cluster: Cluster, pod: Pod, container: str | None = None) -> set[int] | None:
    """Those of the whole pod. None if the container does not run, or has no `cat` to tell with."""
    tables = ("/proc/net/tcp", "/proc/net/tcp6")
    said = cluster.ask(
        "exec", pod.name, pod.flag, f"--container={container or pod.containers[0].name}", "--", "cat", *tables
    ).stdout.decode(errors="replace")
    if "local_address" not in said:
        return None
    rows = (line.split() for line in said.splitlines())
    return {int(row[1].rpartition(":")[2], 16) for row in rows if row[3:4] == [_LISTENING]}
