import pytest

from seal.engine.checks import readiness
from tests.manifests import container, workload

BARE = {"name": "bare"}


@pytest.mark.parametrize(
    ("obj", "count"),
    [
        (workload(container()), 0),
        (workload(container(), BARE), 1),
        (workload(BARE, BARE, kind="StatefulSet"), 2),
        (workload(BARE, kind="DaemonSet"), 1),
        (workload(BARE | {"readinessProbe": None, "livenessProbe": {"grpc": {"port": 1}}}), 1),
        (workload(BARE | {"readinessProbe": {"periodSeconds": 1}}), 1),
        (workload(container(), initContainers=[BARE]), 0),
        (workload(container(), initContainers=[BARE | {"restartPolicy": "Always"}]), 1),
        (workload(BARE, kind="Job"), 0),
        (workload(BARE, kind="CronJob"), 0),
    ],
)
def test_every_long_running_container_needs_a_probe(obj, count):
    found = readiness.findings([obj], "k8s/dev")
    assert ["`bare`" in finding.message for finding in found] == [True] * count
