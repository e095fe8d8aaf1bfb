import pytest

from seal.engine.cluster.leftovers import CHECKOUT_LABEL, Marks, find_leftovers, leftovers_error


@pytest.fixture
def marks(checkout):
    return Marks(checkout.promises({"g/e/a": "true"}).project)


def obj(kind, name, labels=None, namespace="shop", **more):
    return {
        "apiVersion": "v1",
        "kind": kind,
        "metadata": {"name": name, "namespace": namespace, "labels": labels},
        **more,
    }


def names(marks, candidates, *deployed):
    found = find_leftovers(marks, candidates, [obj("Service", "web"), *deployed])
    return [each["metadata"]["name"] for each in found]


def test_another_checkouts_objects_count_only_in_this_ones_namespaces(marks):
    mine, theirs = marks.labels(), marks.labels() | {CHECKOUT_LABEL: "other"}
    candidates = [
        obj("Service", "web", mine),
        obj("Service", "mine-elsewhere", mine, "old"),
        obj("Service", "theirs-here", theirs),
        obj("Service", "theirs-elsewhere", theirs, "shop-b"),
        obj("Service", "nobodys"),
    ]
    assert names(marks, candidates) == ["mine-elsewhere", "theirs-here"]
    assert leftovers_error(candidates[2:3], marks, "kind-kind").message.startswith("Another checkout")


@pytest.mark.parametrize(
    ("kind", "name"), [("PersistentVolumeClaim", "data"), ("ConfigMap", "words-2456789bcd")]
)
def test_a_volume_or_a_superseded_version_counts_only_while_it_is_named(marks, kind, name):
    candidates, newer = [obj(kind, name, marks.labels())], obj("ConfigMap", "words-fghkmt2456")
    assert names(marks, candidates, newer) == []
    assert names(marks, candidates, newer, obj("Pod", "api", spec={"claimName": name})) == [name]
    assert ("delete" in leftovers_error(candidates, marks, None).fix) is (kind == "ConfigMap")
