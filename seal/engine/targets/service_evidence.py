"""What the application's servers did while a failing test ran."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

from seal.engine.cluster.kubectl import Cluster, Pod
from seal.engine.cluster.logs import TimedLine, container_log, warnings
from seal.engine.runners.interface import Concluded, Evidence, Log
from seal.engine.tilt.layout import LAYOUT_FILE
from seal.engine.tilt.layout_reading import read_layout
from seal.engine.tilt.server_logs import server_logs
from seal.engine.tilt.session import Session
from seal.engine.tilt.state import TILTFILE, Resource

SERVICES_DIRECTORY = "services"
EVENTS_FILE = "cluster-events.txt"
# A server often logs a traceback just after it has answered the request that the test then fails on.
_LOGGED_LATE_SECONDS = 0.1
_EVENT_SECONDS = 2


def what_services_did(
    session: Session, before: Sequence[Resource], after: Sequence[Resource], failures: Sequence[Concluded]
) -> Iterator[Evidence]:
    """For each failure, each service's log lines from that test's time, with restarts and warning events."""
    logs, restarted, events = _what_pods_did(
        session, before, after, min(failure.started for failure in failures)
    )
    if outside := {r.name for r in after if not r.in_cluster and r.runtime != "not_applicable"}:
        logs |= {name: lines for name, lines in server_logs(session.port).items() if name in outside}
    tiltfile = (session.api.get("tiltfiles", TILTFILE) or {}).get("spec", {}).get("path", "")
    layout = read_layout(session.api.list).dump(os.path.dirname(tiltfile))
    for failure in failures:
        yield Evidence(failure.name, LAYOUT_FILE, layout)
        start, end = failure.started, failure.ended + _LOGGED_LATE_SECONDS
        for service, lines in logs.items():
            log = Log()
            for moment, text in lines:
                if start <= moment <= end:
                    log.add(text + b"\n")
            yield Evidence(
                failure.name, f"{SERVICES_DIRECTORY}/{service.replace('/', '_')}.log", log.content()
            )
        warned = [
            f"{datetime.fromtimestamp(moment, UTC):%H:%M:%S} {text}"
            for moment, text in events
            if int(start) <= moment <= end + _EVENT_SECONDS
        ]
        yield Evidence(
            failure.name, EVENTS_FILE, "".join(f"{line}\n" for line in (*restarted, *warned)).encode()
        )


def _what_pods_did(
    session: Session, before: Sequence[Resource], after: Sequence[Resource], since: float
) -> tuple[dict[str, list[TimedLine]], list[str], list[tuple[float, str]]]:
    """Their logs by resource, their restarts and their warning events."""
    pods = [(resource.name, pod) for resource in after for pod in resource.pods if not pod.ended]
    if not pods:
        return {}, [], []
    cluster = session.cluster
    restarts = {
        (pod.name, c.name): c.restarts for resource in before for pod in resource.pods for c in pod.containers
    }
    restarted = [
        f"{pod.name}: the container {c.name} restarted during this run ({c.trouble or 'it is running again'})"
        for _, pod in pods
        for c in pod.containers
        if c.restarts > restarts.get((pod.name, c.name), 0)
    ]
    with ThreadPoolExecutor(8) as pool:
        events = pool.submit(warnings, cluster, [pod for _, pod in pods])
        logs: dict[str, list[TimedLine]] = {}
        for (service, _), lines in zip(
            pods, pool.map(lambda item: _log_of(cluster, item[1], since, restarts), pods), strict=True
        ):
            logs.setdefault(service, []).extend(lines)
    return logs, restarted, events.result()


def _log_of(
    cluster: Cluster, pod: Pod, since: float, restarts: dict[tuple[str, str], int]
) -> list[TimedLine]:
    lines = []
    for container in pod.containers:
        current = container_log(cluster, pod, container.name, since, previous=False)
        if container.restarts > restarts.get((pod.name, container.name), 0):
            earlier = container_log(cluster, pod, container.name, since, previous=True)
            # Between a crash and the next start, both name the same run.
            current = earlier if earlier == current else earlier + current
        lines += current
    return lines
