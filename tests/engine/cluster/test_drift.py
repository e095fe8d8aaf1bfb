"""Telling a person's change to an object from a controller's."""

import copy

import pytest

from seal.common.errors import SealError
from seal.engine.cluster.drift import data_changed, find_drift
from seal.engine.cluster.hand_edits import hand_edits, undo
from seal.engine.cluster.kubectl import moment

MADE, LATER = "2030-01-01T00:00:00Z", "2030-01-01T00:01:00Z"
POD = {"metadata": {}, "spec": {"containers": [{"name": "api", "image": "api:1"}]}}
CONTAINERS = {"f:spec": {"f:template": {"f:spec": {"f:containers": {'k:{"name":"api"}': {"f:env": {}}}}}}}
RESTART = {
    "f:spec": {
        "f:template": {"f:metadata": {"f:annotations": {".": {}, "f:kubectl.kubernetes.io/restartedAt": {}}}}
    }
}


def applied(kind="Deployment", **content):
    metadata = {"name": "api", "namespace": "shop", "uid": "1", "creationTimestamp": MADE}
    group = "apps/v1" if kind == "Deployment" else "v1"
    return {
        "apiVersion": group,
        "kind": kind,
        "metadata": metadata,
        **(content or {"spec": {"replicas": 2, "template": POD}}),
    }


def changed(obj, change, manager=None, fields=None, **entry):
    live = copy.deepcopy(obj)
    change(live)
    live["metadata"]["managedFields"] = (
        [{"manager": manager, "time": LATER, "fieldsV1": fields, **entry}] if manager else []
    )
    return live


def drift(obj, live, by_command=False, own_steps=()):
    found = find_drift(obj, live, None if by_command else obj, moment(MADE), own_steps)
    return found and (found.what.removeprefix(f"{obj['kind']} shop/api "), bool(found.by_hand))


def set_env(live):
    live["spec"]["template"]["spec"]["containers"][0]["env"] = [{"name": "A", "value": "b"}]


def scale(replicas):
    return lambda live: live["spec"].update(replicas=replicas)


def restart(live):
    live["spec"]["template"]["metadata"]["annotations"] = {"kubectl.kubernetes.io/restartedAt": LATER}


def add_key(live):
    live["data"]["b"] = "2"


WORKLOAD, SETTINGS, KEY = applied(), applied("ConfigMap", data={"a": "1"}), {"f:data": {"f:b": {}}}
SCALED = {"fields": {"f:spec": {"f:replicas": {}}}, "subresource": "scale"}
CASES = {
    "untouched": (WORKLOAD, changed(WORKLOAD, len), None),
    "deleted": (WORKLOAD, None, ("was deleted", False)),
    "made again": (
        WORKLOAD,
        changed(WORKLOAD, lambda o: o["metadata"].update(uid="2")),
        ("was deleted and made again", False),
    ),
    "set by hand": (
        WORKLOAD,
        changed(WORKLOAD, set_env, "kubectl-set", CONTAINERS),
        ("was changed by kubectl-set", True),
    ),
    "restarted": (WORKLOAD, changed(WORKLOAD, restart, "kubectl-rollout", RESTART), None),
    "scaled up": (WORKLOAD, changed(WORKLOAD, scale(5), "kubectl", **SCALED), None),
    "scaled to none": (WORKLOAD, changed(WORKLOAD, scale(0)), ("was scaled to none", True)),
    "scaled to none by an autoscaler": (WORKLOAD, changed(WORKLOAD, scale(0), "keda", **SCALED), None),
    "a key removed": (SETTINGS, changed(SETTINGS, lambda o: o.pop("data")), ("was changed", False)),
    "a key added by a controller": (SETTINGS, changed(SETTINGS, add_key, "cainjector", KEY), None),
    "a key added by hand": (SETTINGS, changed(SETTINGS, add_key, "k9s", KEY), ("was changed by k9s", True)),
    "a key added by another Tilt": (
        SETTINGS,
        changed(SETTINGS, add_key, "tilt", KEY),
        ("was changed by tilt", False),
    ),
}


@pytest.mark.parametrize(("obj", "live", "expected"), CASES.values(), ids=CASES)
def test_a_change_is_told_by_who_made_it(obj, live, expected):
    assert drift(obj, live) == expected


def test_kubectl_apply_is_a_hand_edit_unless_a_command_deploys_the_object():
    live = changed(SETTINGS, add_key, "kubectl-client-side-apply", KEY)
    assert drift(SETTINGS, live) == ("was changed by kubectl-client-side-apply", True)
    assert drift(live, live, by_command=True) is None


def test_what_a_step_of_the_tiltfile_changes_is_meant():
    live = changed(SETTINGS, lambda o: o["data"].update(a="9"), "kubectl-patch", {"f:data": {"f:a": {}}})
    assert drift(SETTINGS, live, own_steps=[(moment(LATER) + 0.4, moment(LATER) + 2)]) is None
    assert drift(SETTINGS, live, own_steps=[(moment(MADE), moment(MADE) + 2)])


def test_only_a_person_or_a_deploy_outdates_the_pods_that_read_an_object():
    assert data_changed(changed(SETTINGS, add_key, "helm", KEY)) == moment(LATER)
    assert data_changed(changed(SETTINGS, add_key, "the-application", KEY)) == 0
    assert data_changed(changed(SETTINGS, len, "seal", {"f:metadata": {"f:labels": {}}})) == 0


class Calls(list):
    def patch(self, obj, changes):
        self.append({key: value for key, value in changes.items() if key != "metadata"})
        return True

    def delete(self, obj, **options):
        self.append(options)


def undone(live, wanted):
    calls = Calls()
    undo(calls, live, hand_edits(live, wanted), knows_values=wanted is not None)
    return calls


def test_undoing_takes_fields_off_and_never_a_volume_away():
    assert undone(changed(SETTINGS, add_key, "k9s", KEY), SETTINGS) == [{"data": {"b": None}}]
    edited = changed(WORKLOAD, set_env, "kubectl-set", CONTAINERS)
    assert undone(edited, WORKLOAD) == [{"keep_dependents": False}]
    edited["spec"]["persistentVolumeClaimRetentionPolicy"] = {"whenDeleted": "Delete"}
    assert undone(edited | {"kind": "StatefulSet"}, WORKLOAD) == [{"keep_dependents": True}]


def test_a_list_gets_its_items_back_and_a_value_is_left_to_the_apply():
    service = applied("Service", spec={"ports": [{"port": 80}], "type": "NodePort"})
    owned = {"f:spec": {"f:type": {}, "f:ports": {'k:{"port":80}': {}}}}
    assert hand_edits(changed(service, len, "kubectl-client-side-apply", owned), service) == {}
    edited = changed(service, lambda o: o["spec"]["ports"].append({"port": 81}), "kubectl-edit", owned)
    assert undone(edited, service) == [{"spec": {"ports": [{"port": 80}]}}]


def test_what_is_kept_or_is_an_operators_is_refused_and_not_changed():
    kept = changed(SETTINGS, add_key, "kubectl-edit", KEY)
    kept["metadata"]["annotations"] = {"tilt.dev/down-policy": "keep"}
    database = applied("Cluster", spec={"instances": 3}) | {"apiVersion": "postgresql.example.com/v1"}
    edited = changed(database, len, "kubectl-edit", {"f:spec": {"f:instances": {}}})
    for live, wanted in ((kept, SETTINGS), (edited, None)):
        with pytest.raises(SealError, match="changed by kubectl-edit"):
            undone(live, wanted)


def test_an_annotation_is_a_hand_edit_and_a_value_that_the_server_omits_is_none():
    notes = {"f:metadata": {"f:annotations": {"f:rewrite": {}, "f:kubernetes.io/change-cause": {}}}}
    annotated = changed(WORKLOAD, len, "kubectl-annotate", notes)
    assert hand_edits(annotated, WORKLOAD) == {("metadata", "annotations", "rewrite"): None}
    assert undone(annotated, WORKLOAD) == [{}]
    assert (
        drift(WORKLOAD, changed(WORKLOAD, len, "helm", {"f:spec": {"f:paused": {}}}), by_command=True) is None
    )
