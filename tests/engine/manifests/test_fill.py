import copy

import pytest

from seal.common.errors import FindingsError
from seal.engine.manifests.fill import VALUES_DIGEST, fill, services_to_fill
from seal.engine.manifests.workloads import pod_template
from tests.manifests import config_map, container, one_key, secret, whole, workload

VALUES = {"A": "é", "B": "2", "C": "3"}


@pytest.fixture
def project(checkout):
    return checkout.write({"Tiltfile": "", "services/api/.env": "A=é\nB=2\nC=3\nK=k8s://\n"}).project


def test_listed_keys_go_to_their_object_and_the_rest_to_the_other(project):
    rest = secret("rest", fill="api", stringData={"A": "old", "X": "kept"}, data=None, immutable=True)
    listed = config_map("listed", fill="api", keys=" B, C,", data={"B": "old", "Y": "kept"})
    plain = secret("plain", immutable=True)
    assert services_to_fill([rest, listed, plain]) == ["api"]
    fill(project, [rest, listed, plain], {"api": VALUES}, b"key")
    assert rest == secret("rest", fill="api", stringData={"X": "kept"}, data={"A": "w6k="})
    assert listed["data"] == {"B": "2", "C": "3", "Y": "kept"}
    assert plain == secret("plain", immutable=True)


def test_without_values_nothing_is_filled(project):
    objects = [secret("env", fill="api")]
    fill(project, objects, None, b"key")
    assert objects == [secret("env", fill="api")]


@pytest.mark.parametrize(
    ("objects", "code"),
    [
        ([secret("a", fill="apii")], "fill-unknown-service"),
        ([secret("a", fill="../services/api")], "fill-unknown-service"),
        ([secret("a", keys="A")], "fill-unknown-service"),
        ([secret("a", fill="api", keys="A,Z")], "fill-unknown-key"),
        ([secret("a", fill="api", keys="K")], "fill-unknown-key"),
        ([secret("a", fill="api", keys="A,B"), secret("b", fill="api", keys="B")], "fill-key-claimed-twice"),
        ([secret("a", fill="api"), config_map("b", fill="api")], "fill-key-claimed-twice"),
    ],
)
def test_a_wrong_annotation_fills_nothing(project, objects, code):
    with pytest.raises(FindingsError) as raised:
        fill(project, objects, {"api": VALUES}, b"key")
    assert [finding.code for finding in raised.value.findings] == [code]
    assert not any("data" in obj for obj in objects)


def test_a_workload_changes_exactly_when_a_value_that_it_reads_does(project):
    only_b = {"name": "env", "items": [{"key": "B", "path": "b"}]}
    workloads = [
        workload(container(whole("env")), name="whole", kind="CronJob"),
        workload(container(), name="a", initContainers=[container(env=[one_key("X", "env", "A")])]),
        workload(
            container(), name="b", kind="Pod", volumes=[{"projected": {"sources": [{"secret": only_b}]}}]
        ),
        workload(
            container(), name="mounted", kind="StatefulSet", volumes=[{"secret": {"secretName": "env"}}]
        ),
        workload(container(), name="flags", volumes=[{"configMap": {"name": "env"}}]),
        workload(container(whole("env")), name="elsewhere", namespace="other"),
    ]

    def digests(flag="on", digest_key=b"key", **values):
        filled = copy.deepcopy(workloads)
        held = [secret("env", fill="api"), config_map("env", data={"F": flag})]
        fill(project, held + filled, {"api": VALUES | values}, digest_key)
        return {
            (
                obj["metadata"]["name"],
                pod_template(obj).get("metadata", {}).get("annotations", {}).get(VALUES_DIGEST),
            )
            for obj in filled
        }

    def restarted(**change):
        return {name for name, _ in digests(**change) - digests()}

    assert restarted() == set()
    assert restarted(A="new") == {"whole", "a", "mounted"}
    assert restarted(B="new") == {"whole", "b", "mounted"}
    assert restarted(flag="off") == {"flags"}
    assert restarted(digest_key=b"other") == {"whole", "a", "b", "mounted", "flags"}
