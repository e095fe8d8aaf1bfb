"""States in which overlooking one fact would test old code, or wait for ever."""

from dataclasses import replace

import pytest

from seal.engine.cluster.workloads import Workload
from seal.engine.tilt.declarations import Declarations, Service
from seal.engine.tilt.obstacles import Situation
from seal.engine.tilt.remedies import Remedy
from seal.engine.tilt.state import TILTFILE, Build, Image, LiveUpdate, State, Watch
from seal.engine.tilt.watched_files import Edit
from tests.engine.tilt.test_obstacles import (
    API,
    BUILD,
    BUILT,
    CONTAINER,
    CRASHING,
    EDITED,
    IMAGE,
    LOCAL,
    NOW,
    STARTED,
    SYNC,
    pod,
    remedies,
)

WATCH = Watch("image:api", "image:api", (), (), STARTED, 0)
STATE = State(
    {TILTFILE: replace(LOCAL, name=TILTFILE, starts_itself=False, updates_itself=False), "api": API},
    [WATCH],
    {"image:api": Image(BUILT, IMAGE, IMAGE)},
    {},
    Declarations(services=[Service("api", "", None, True, None, None, None, [])]),
)
SETTLED = {"event": EDITED, "synced": {"c1": EDITED}, "settled": True}
FAILED, LATE = replace(BUILD, error="no"), Build(NOW, NOW, None, synced=False)


def situation(*resources, **changes):
    state = replace(STATE, resources=STATE.resources | {r.name: r for r in resources})
    return Situation(replace(state, **changes), {}, frozenset(), STARTED, NOW)


def found(situation):
    return [(obstacle.resource, obstacle.remedy) for obstacle in situation.obstacles()]


CASES = {
    "an old edit that Tilt never heard of": ({"edit": Edit("a", EDITED, True)}, Remedy.REBUILD),
    "started by hand, and kept up to date": ({"starts_itself": False, "pending": True}, Remedy.TRIGGER),
    "settled, but updated by hand": (SETTLED | {"updates_itself": False}, Remedy.REBUILD),
    "settled, in a container that has crashed": (SETTLED | CRASHING, Remedy.REBUILD),
    "settled, in a container that once restarted": (
        SETTLED | {"pods": (pod(containers=(replace(CONTAINER, restarts=3),)),)},
        None,
    ),
    "synced into nothing yet": (SETTLED | {"synced": {}, "builds": (SYNC, BUILD)}, Remedy.REBUILD),
    "an edit since a sync that failed": (SETTLED | {"synced": {}, "builds": (FAILED,)}, Remedy.REBUILD),
    "a sync that failed, with no `settled`": (
        {"event": EDITED, "synced": {}, "builds": (replace(SYNC, error="no"), BUILD)},
        Remedy.REBUILD,
    ),
    "built since the edit, but not this image": (
        {"event": EDITED, "builds": (LATE,), "applied": NOW},
        Remedy.REBUILD,
    ),
    "a sync deploys nothing": (SETTLED | {"builds": (SYNC, BUILD)}, None),
    "a pod made after the last sync": (
        {"event": EDITED, "synced": {}, "image_built": NOW, "pods": (pod(created=NOW),)},
        None,
    ),
    "a pod that failed": (
        {"workloads": (Workload("Pod api", "failed"),), "pods": (pod(phase="Failed"),)},
        Remedy.GIVE_UP,
    ),
    "a pod that failed, and is tried again": (
        {"workloads": (Workload("Deployment api", "starting"),), "pods": (pod(phase="Failed"),)},
        Remedy.AWAIT_READY,
    ),
    "a local server that is starting": ({"targets": (), "runtime": "pending"}, Remedy.AWAIT_READY),
    "a local server that has exited": ({"targets": (), "runtime": "error"}, Remedy.GIVE_UP),
}


@pytest.mark.parametrize(("changes", "remedy"), CASES.values(), ids=CASES)
def test_a_state_has_its_remedy(changes, remedy):
    assert remedies(**changes) == ([remedy] if remedy else [])


def test_the_tiltfile_comes_before_all_else():
    assert found(situation(resources={})) == [(TILTFILE, Remedy.WAIT)]
    loading = replace(STATE.resources[TILTFILE], building=True)
    assert found(situation(loading, replace(API, builds=(FAILED,)))) == [(TILTFILE, Remedy.WAIT)]


def test_seals_own_resources_and_those_not_named_are_not_awaited():
    assert found(situation(replace(LOCAL, name="seal_outcomes", building=True))) == []
    assert found(replace(situation(replace(API, building=True)), only_named=True)) == []


def test_what_waits_for_a_reset_that_is_running_or_named_is_awaited():
    reset = replace(LOCAL, name="seal_reset_db", builds=(), starts_itself=False)
    seed = replace(LOCAL, name="seed", builds=(), held_by=(reset.name,))
    assert remedies(replace(reset, building=True), seed) == [Remedy.AWAIT_READY]
    assert Remedy.AWAIT_READY in remedies(reset, seed, named=[reset.name])
    assert remedies(reset, replace(seed, builds=(BUILD,), pending=True)) == [Remedy.TRIGGER]


def test_resources_that_wait_for_each_other_are_both_awaited():
    first, second = (replace(LOCAL, name=a, builds=(), held_by=(b,)) for a, b in ("ab", "ba"))
    assert remedies(first, second) == [Remedy.AWAIT_READY] * 2


def test_a_live_update_that_failed_is_rebuilt_whatever_it_says_it_synced():
    updates = {("api", WATCH.name): LiveUpdate(True, {"c1": EDITED})}
    edited = situation(watches=[replace(WATCH, last_event=EDITED)], live_updates=updates)
    assert found(edited) == [("api", Remedy.REBUILD)]


def test_a_local_step_is_run_again_after_an_edit():
    step, watch = (
        replace(LOCAL, name="compile", targets=("local:compile",)),
        replace(WATCH, target="local:compile"),
    )
    assert found(situation(step, watches=[replace(watch, last_event=EDITED)])) == [
        ("compile", Remedy.TRIGGER)
    ]


@pytest.mark.parametrize("name", ["api", "db", "seal_outcome_tests_ui"])
def test_a_gate_trusts_no_earlier_pod(name):
    old = situation(
        replace(API, name=name, targets=(f"k8s:{name}",), pods=(pod(created=STARTED - 5),)), watches=[]
    )
    old = replace(old, named=frozenset({name}))
    assert found(replace(old, is_gate=True)) == [(name, Remedy.REPLACE_PODS)]
    assert found(old) == []


def test_two_services_that_both_crash_do_not_wait_for_each_other():
    crashing = CRASHING | {"ready_since": 0}
    assert remedies(replace(API, name="db", **crashing), **crashing) == [Remedy.GIVE_UP] * 2


@pytest.mark.parametrize(
    ("last", "since"),
    [(LATE, BUILT), (SYNC, BUILT), (replace(SYNC, error="no"), BUILT), (replace(LATE, error="no"), NOW)],
)
def test_files_are_scanned_from_the_last_build_that_read_them(last, since):
    assert list(situation(replace(API, builds=(last, BUILD))).watches_to_scan()) == [(WATCH, since)]
    assert list(situation(replace(API, builds=(last, BUILD)), images={}).watches_to_scan()) == [
        (WATCH, last.started)
    ]
