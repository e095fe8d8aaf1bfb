"""The states that a session passes through too quickly for a cluster test to stop it in."""

from dataclasses import replace

import pytest

from seal.engine.cluster.drift import Drift
from seal.engine.cluster.kubectl import Container, Pod
from seal.engine.cluster.workloads import Workload
from seal.engine.tilt.declarations import Declarations, Service
from seal.engine.tilt.disturbances import disturbances
from seal.engine.tilt.obstacles import Situation
from seal.engine.tilt.remedies import Remedy
from seal.engine.tilt.state import (
    TILTFILE,
    Build,
    Image,
    LiveUpdate,
    Resource,
    Server,
    State,
    Watch,
    unmet_dependencies,
)
from seal.engine.tilt.watched_files import Edit

STARTED, BUILT, EDITED, NOW = 100, 110, 120, 130
IMAGE = "registry/api:tilt-one"
CONTAINER = Container("api", "c1", IMAGE, True, 0, None, started=BUILT + 1)
POD = Pod("api-1", "default", BUILT + 1, "Running", "Running", False, True, (CONTAINER,), (), BUILT + 2)
BUILD = Build(BUILT, BUILT + 1, None, synced=False)


def running(image, kind="Deployment", group="apps/v1"):
    pod = {"spec": {"containers": [{"name": "api", "image": image}]}}
    return ({"apiVersion": group, "kind": kind, "metadata": {"name": "api"}, "spec": {"template": pod}},)


API = Resource(
    name="api",
    targets=("image:api", "k8s:api"),
    objects=(("api", "deployment"),),
    disabled=False,
    starts_itself=True,
    updates_itself=True,
    building=False,
    pending=False,
    held_by=(),
    builds=(BUILD,),
    runtime="ok",
    ready_since=BUILT + 2,
    pods=(POD,),
    applied=BUILT + 1,
    deployed=running(IMAGE),
    apply={"imageMaps": ["api"]},
    workloads=(Workload("Deployment api", "ready"),),
)
LOCAL = replace(API, targets=(), runtime="not_applicable", pods=(), deployed=(), apply={}, workloads=())
SYNC = Build(EDITED + 0.1, EDITED + 1, None, synced=True)


def situation(
    *others,
    event=0,
    synced=None,
    settled=False,
    edit=None,
    image_built=BUILT,
    named=(),
    replaced=None,
    unwatched=None,
    is_gate=False,
    **changes,
):
    tiltfile = replace(LOCAL, name=TILTFILE, builds=(replace(BUILD, started=STARTED),))
    resources = {resource.name: resource for resource in (tiltfile, replace(API, **changes), *others)}
    state = State(
        resources,
        [Watch("image:api", "image:api", (), (), STARTED, event)],
        {"image:api": Image(image_built, IMAGE, IMAGE, "api")},
        {} if synced is None else {("api", "image:api"): LiveUpdate(False, synced)},
        Declarations(services=[Service("api", "", None, settled, None, None, None, [])]),
    )
    return Situation(
        state,
        {"image:api": edit} if edit else {},
        frozenset(named),
        STARTED,
        NOW,
        replaced=replaced or {},
        unwatched={"api": unwatched} if unwatched else {},
        is_gate=is_gate,
    )


def remedies(*others, **changes):
    return [obstacle.remedy for obstacle in situation(*others, **changes).obstacles()]


def pod(**changes):
    return replace(POD, **changes)


UNREADY = (replace(CONTAINER, ready=False),)
CRASHING = {
    "runtime": "pending",
    "pods": (pod(containers=(replace(UNREADY[0], restarts=2, trouble="Error", started=EDITED),)),),
}
BY_COMMAND = {"apply": {"imageMaps": ["api"], "applyCmd": {}}}
OPERATED = BY_COMMAND | {
    "deployed": ({"apiVersion": "acme.dev/v1", "kind": "App", "spec": {"tag": "tilt-one"}},),
    "workloads": (),
}
OLD_IMAGE, OTHER_IMAGE = (
    pod(containers=(replace(CONTAINER, image=image),)) for image in ("registry/api:v0", "other")
)
CASES = {
    "serving": ({}, None),
    "building": ({"building": True}, Remedy.WAIT),
    "not built yet": ({"builds": ()}, Remedy.AWAIT_READY),
    "started by hand, and not": ({"builds": (), "starts_itself": False}, None),
    "started by hand, and named": ({"builds": (), "starts_itself": False, "named": ["api"]}, Remedy.TRIGGER),
    "failed": ({"builds": (replace(BUILD, error="no"),)}, Remedy.GIVE_UP),
    "failed before the last edit": (
        {"builds": (replace(BUILD, error="no"),), "event": EDITED},
        Remedy.REBUILD,
    ),
    "failed after the last edit": (
        {"builds": (Build(NOW, NOW, "no", False),), "event": EDITED},
        Remedy.GIVE_UP,
    ),
    "an edit that Tilt has not heard of": ({"edit": Edit("a", NOW, True)}, Remedy.REBUILD),
    "perhaps a deletion": ({"edit": Edit("a", NOW - 0.1, False)}, Remedy.WAIT),
    "no deletion after all": ({"edit": Edit("a", EDITED, False)}, None),
    "heard of, and not yet pending": ({"event": EDITED}, Remedy.REBUILD),
    "pending": ({"pending": True}, Remedy.TRIGGER),
    "synced": ({"event": EDITED, "synced": {"c1": EDITED}, "builds": (SYNC, BUILD)}, Remedy.REBUILD),
    "synced and settled": ({"event": EDITED, "synced": {"c1": EDITED}, "settled": True}, None),
    "synced up to the edit before": (
        {"event": EDITED, "synced": {"c1": BUILT}, "settled": True},
        Remedy.REBUILD,
    ),
    "synced into a container since restarted": (
        {"event": EDITED, "synced": {"c0": EDITED}, "settled": True},
        Remedy.REBUILD,
    ),
    "never settled": (
        {
            "event": EDITED,
            "synced": {"c1": EDITED},
            "settled": True,
            "builds": (replace(SYNC, error="no"), BUILD),
        },
        Remedy.GIVE_UP,
    ),
    "rebuilt to the same image": ({"event": EDITED, "synced": {}, "image_built": NOW}, Remedy.REPLACE_PODS),
    "the same, although it settles": (
        {"event": EDITED, "synced": {}, "image_built": NOW, "settled": True},
        Remedy.REPLACE_PODS,
    ),
    "the same, with its watch made anew": ({"synced": {}, "image_built": NOW}, Remedy.REPLACE_PODS),
    "the same, with its live update taken out": (
        {"builds": (BUILD, SYNC), "image_built": NOW},
        Remedy.REPLACE_PODS,
    ),
    "the same, and never synced into": ({"image_built": NOW}, None),
    "a pod of an earlier session": ({"synced": {}, "pods": (pod(created=STARTED - 5),)}, Remedy.REPLACE_PODS),
    "such a pod that nothing syncs into": ({"pods": (pod(created=STARTED - 5),)}, None),
    "built and not applied": ({"applied": BUILT - 1}, Remedy.TRIGGER),
    "applied with the image before": ({"deployed": running("registry/api:tilt-zero")}, Remedy.TRIGGER),
    "Tilt still shows the old pod": ({"pods": (pod(current=False),)}, Remedy.AWAIT_READY),
    "the old pod is still ending": ({"pods": (POD, pod(name="api-0", deleting=True))}, Remedy.AWAIT_READY),
    "an old pod has ended": ({"pods": (POD, pod(name="api-0", current=False, phase="Failed"))}, None),
    "another replica is not ready": (
        {"pods": (POD, pod(name="api-2", containers=UNREADY))},
        Remedy.AWAIT_READY,
    ),
    "crashed once": ({"runtime": "error", "pods": (pod(containers=UNREADY),)}, Remedy.AWAIT_READY),
    "crashes again and again": (CRASHING, Remedy.GIVE_UP),
    "its image cannot be pulled": (
        {"runtime": "error", "pods": (pod(status="ErrImagePull"),)},
        Remedy.GIVE_UP,
    ),
    "no pod, as it has no replicas or is a CronJob": (
        {"runtime": "pending", "pods": (), "workloads": ()},
        None,
    ),
    "a custom resource with no pod yet": (OPERATED | {"runtime": "pending", "pods": ()}, Remedy.AWAIT_READY),
    "a custom resource whose pod runs the image before": (
        OPERATED | {"pods": (OLD_IMAGE,)},
        Remedy.AWAIT_READY,
    ),
    "a custom resource whose pod runs some other image": (
        OPERATED | {"pods": (OTHER_IMAGE,)},
        Remedy.AWAIT_READY,
    ),
    "a command that deploys some other image": (
        BY_COMMAND | {"deployed": running("acme/api:v1")},
        Remedy.GIVE_UP,
    ),
    "the same, beside a custom resource": (
        BY_COMMAND
        | {"deployed": (*running("acme/api:v1"), {"apiVersion": "acme.dev/v1", "kind": "Monitor"})},
        Remedy.GIVE_UP,
    ),
    "an image that only a hook runs": (
        BY_COMMAND | {"deployed": running("other"), "hooks": running(IMAGE, "Job"), "pods": (OTHER_IMAGE,)},
        None,
    ),
    "a pod given another tag by hand": ({"pods": (OLD_IMAGE,)}, Remedy.GIVE_UP),
    "a pod whose image came through a mirror": (
        {"pods": (pod(containers=(replace(CONTAINER, image=f"mirror/{IMAGE}"),)),)},
        None,
    ),
    "an object that someone changed": ({"drifts": (Drift("Deployment api was changed"),)}, Remedy.REDEPLOY),
    "a Job that is gone, with no word": (
        {"workloads": (Workload("Job api", "vanished", True),)},
        Remedy.TRIGGER,
    ),
    "a Job that failed, and is gone": ({"workloads": (Workload("Job api", "failed", True),)}, Remedy.GIVE_UP),
    "a Job at work": ({"workloads": (Workload("Job api", "working", True),)}, Remedy.FINISH),
    "readiness that Tilt ignores": (
        {"ignores_readiness": True, "applied": NOW, "pods": (pod(containers=UNREADY),)},
        Remedy.AWAIT_READY,
    ),
    "an edit that only a command reads": (
        BY_COMMAND | {"unwatched": Edit("a", EDITED, True)},
        Remedy.TRIGGER,
    ),
    "such an edit before it ran": (BY_COMMAND | {"unwatched": Edit("a", STARTED, True)}, None),
    "a server from before its last update": (
        {"targets": (), "server": Server(("serve",), STARTED, False)},
        Remedy.AWAIT_READY,
    ),
    "disabled": ({"disabled": True, "building": True}, None),
}


@pytest.mark.parametrize(("changes", "remedy"), CASES.values(), ids=CASES)
def test_a_state_has_its_remedy(changes, remedy):
    assert remedies(**changes) == ([remedy] if remedy else [])


def test_a_crash_loop_is_final_only_once_it_has_crashed_with_all_else_up():
    database = replace(API, name="db", targets=("k8s:db",))
    assert remedies(database, **CRASHING) == [Remedy.GIVE_UP]
    assert remedies(replace(database, pods=(pod(ready_since=NOW),)), **CRASHING) == [Remedy.AWAIT_READY]
    assert remedies(replace(database, building=True), **CRASHING) == [Remedy.AWAIT_READY, Remedy.WAIT]
    assert (
        remedies(replace(database, pods=(pod(ready_since=0, containers=UNREADY),)), **CRASHING)
        == [Remedy.AWAIT_READY] * 2
    )


def test_a_pod_that_replaced_a_doubtful_one_is_trusted_whatever_the_clusters_clock_says():
    old = {"synced": {}, "pods": (pod(created=STARTED - 50),)}
    assert remedies(**old, replaced={"api": {("api-1", STARTED - 50)}}) == [Remedy.REPLACE_PODS]
    assert remedies(**old, replaced={"api": {("api-0", STARTED - 90)}}) == []


def test_a_failed_local_step_stops_a_run_and_a_failed_button_does_not():
    failed = replace(LOCAL, name="compile", builds=(replace(BUILD, error="no"),))
    assert remedies(failed) == [Remedy.GIVE_UP]
    assert remedies(replace(failed, starts_itself=False, updates_itself=False)) == []


def test_what_waits_for_a_reset_is_awaited_only_after_it():
    reset = replace(LOCAL, name="seal_reset_db", builds=(), starts_itself=False)
    seed = replace(LOCAL, name="seed", builds=(), held_by=("seal_reset_db",))
    assert remedies(reset, seed, replace(seed, name="index", held_by=("seed",))) == []
    assert remedies(replace(reset, builds=(BUILD,)), seed) == [Remedy.AWAIT_READY]


def test_only_resource_deps_count_as_waiting_for_something():
    on = [{"name": "seal_outcomes"}]
    assert unmet_dependencies({"waiting": {"reason": "waiting-for-dep", "on": on}}) == ("seal_outcomes",)
    assert unmet_dependencies({"waiting": {"reason": "tiltfile-reload", "on": on}}) == ()


def test_a_pod_that_started_before_its_secret_was_applied_is_replaced():
    (obstacle,) = situation(pods=(pod(outdated_by="Secret api-env"),)).obstacles()
    assert obstacle.remedy is Remedy.REPLACE_PODS
    assert obstacle.what == "a fresh pod of api (Secret api-env has changed)"


def test_a_rolling_update_is_noticed_although_tilt_stayed_ready_throughout():
    assert replace(API, pods=(replace(POD, ready_since=NOW),)).pods_changed == NOW


@pytest.mark.parametrize(
    ("limit", "failed", "remedy"),
    [(0, 1, Remedy.GIVE_UP), (6, 1, Remedy.AWAIT_READY), (6, 2, Remedy.GIVE_UP)],
)
def test_a_job_gets_one_of_its_retries(limit, failed, remedy):
    tries = {"phase": "Failed", "keeps_running": False, "owner": "Job api"}
    pods = tuple(pod(name=f"api-{n + 1}", **tries) for n in range(failed))
    job = Workload("Job api", "failed" if failed > limit else "starting", is_job=True)
    assert remedies(runtime="error", pods=pods, workloads=(job,)) == [remedy]


@pytest.mark.parametrize(("loaded", "remedy"), [(NOW - 1, Remedy.WAIT), (EDITED, Remedy.GIVE_UP)])
def test_a_failed_build_of_the_tiltfile_before_is_not_final_at_once(loaded, remedy):
    tiltfile = replace(LOCAL, name=TILTFILE, builds=(Build(EDITED, loaded, None, synced=False),))
    assert remedies(tiltfile, builds=(replace(BUILD, error="no"),)) == [remedy]


@pytest.mark.parametrize(("finished", "disturbed"), [(NOW - 0.01, False), (NOW + 0.01, True)])
def test_a_live_update_that_tilt_lists_late_disturbed_nothing(finished, disturbed):
    synced = {"event": EDITED, "synced": {"c1": EDITED}, "settled": True}
    after = situation(**synced, builds=(replace(SYNC, finished=finished), BUILD))
    assert bool(disturbances(situation(**synced), after)) is disturbed
